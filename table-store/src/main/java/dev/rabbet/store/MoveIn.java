package dev.rabbet.store;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.store.file.Disk;
import dev.rabbet.store.file.Folder;
import dev.rabbet.store.file.Manifest;
import dev.rabbet.store.file.Part;
import dev.rabbet.store.file.Parts;
import dev.rabbet.store.replica.Entry;
import dev.rabbet.store.replica.SharedJournal;
import dev.rabbet.store.replica.SharedName;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves a folder's own table into an object store, and leaves its files as the cache. The folder keeps the table until
 * the store has it, so a move that is cut short is made again at the next start.
 */
final class MoveIn {
    private static final Logger LOG = LoggerFactory.getLogger(MoveIn.class);

    private MoveIn() {}

    static void move(Folder folder, SharedName name, Path cache) throws IOException {
        Manifest manifest = folder.readManifest().atRest();
        // An id begins with a digest of the table's state, so a copy that has changed since it was moved is
        // not taken for the same. It ends at random, so one that is moved in again after a drop is a new table.
        long digest = UUID.nameUUIDFromBytes((folder.id() + "/" + state(manifest)).getBytes(StandardCharsets.UTF_8))
                .getMostSignificantBits();
        Entry entry = name.read();
        if (entry.manifest() == null || idOf(entry).getMostSignificantBits() != digest) {
            requireFree(entry, folder);
            String id = new UUID(digest, UUID.randomUUID().getLeastSignificantBits()).toString();
            Parts parts = manifest.parts().spelledOut();
            entry = name.change(
                    SharedJournal.paths(folder, parts.added().stream().map(Part::file)),
                    latest -> requireFree(latest, folder).with(id, manifest.with(parts)),
                    () -> {});
        }
        folder.moveTo(cache.resolve(idOf(entry).toString()));
        LOG.info("The table in {} has been moved to the object store", folder.id());
    }

    private static UUID idOf(Entry entry) {
        return UUID.fromString(String.valueOf(entry.id()));
    }

    /** Two copies of a folder may have had as many changes, but their parts' names are random. */
    private static String state(Manifest manifest) throws IOException {
        return Disk.JSON.writeValueAsString(manifest.with(manifest.parts().spelledOut()));
    }

    private static Entry requireFree(Entry entry, Folder folder) {
        if (entry.manifest() != null) {
            throw RabbetException.invalid(
                    "the folder's table \"" + folder.table() + "\" cannot be moved in, as the store has"
                            + " another of that name; drop one of them, or give an empty folder");
        }
        return entry;
    }
}
