package dev.rabbet.store;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.match.PreparedIndex;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Tuning;
import dev.rabbet.engine.run.Workshop;
import dev.rabbet.engine.table.Input;
import dev.rabbet.engine.table.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One table on disk. Reads, inserts and merges run side by side: each works on the {@link Contents} that it began with,
 * and only putting a new manifest in place is done one at a time.
 */
public final class StoredTable {
    private static final Logger LOG = LoggerFactory.getLogger(StoredTable.class);

    private final Folder folder;
    private final Definition definition;
    private final Workshop workshop;
    private final Consumer<StoredTable> whenChanged;
    /** Held while the contents change. Taken before this table's own monitor, which is held only for moments. */
    private final Object changing = new Object();

    private final Set<Part> merging = new HashSet<>();
    private int waitingToOptimize;
    private Contents current;
    /** Why it can no longer be used, if it cannot. */
    private @Nullable RabbetException closed;

    /** @param whenChanged is told when a background merge may have become worthwhile */
    StoredTable(Folder folder, Manifest manifest, Workshop workshop, Consumer<StoredTable> whenChanged) {
        this.folder = folder;
        this.workshop = workshop;
        this.whenChanged = whenChanged;
        definition = manifest.definition();
        Map<String, PartFile> files = new HashMap<>();
        manifest.parts().forEach(part -> files.put(part.file().name(), new PartFile(folder, part.file())));
        files.values().forEach(file -> file.setListed(true));
        folder.deletePartsOtherThan(files.keySet());
        try (Contents bare = new Contents(manifest, manifest.layout(), files, null)) {
            current = new Contents(manifest, bare.layout(), files, ifPossible(execution -> load(bare, execution)));
        } finally {
            files.values().forEach(PartFile::close);
        }
    }

    Definition definition() {
        return definition;
    }

    private synchronized Contents hold() {
        if (closed != null) {
            throw closed;
        }
        return current.retain();
    }

    /** The table as it is now, which the caller closes. */
    public Input open(boolean isFinal) {
        Contents contents = hold();
        if (contents.layout() == null) {
            contents.close();
            return new Table(new Schema(List.of()), List.of(), workshop.pool(), Tuning.DEFAULT);
        }
        return contents.snapshot(isFinal ? Keep.VISIBLE : Keep.EVERY_ROW);
    }

    static String refusal(String table) {
        return "the insert into \"" + table + "\" is refused";
    }

    /** Begins an insert of batches of this schema, which the caller closes. */
    public Insert insert(Schema arriving, Execution execution) {
        try (Contents contents = hold()) {
            Layout layout = contents.layout() == null ? new Layout(definition, arriving) : contents.layout();
            return new Insert(this, folder, layout, arriving, execution);
        } catch (RabbetException e) {
            throw e.within(refusal(definition.table()));
        }
    }

    /** @param written a file for each partition; the caller closes them */
    void commit(Layout layout, Map<String, PartFile> written, long rows) {
        synchronized (changing) {
            try (Contents before = hold()) {
                Layout fixed = before.layout();
                if (fixed != null && !fixed.stored().equals(layout.stored())) {
                    throw RabbetException.invalid(refusal(definition.table())
                            + ": another insert has given the table its columns meanwhile; send it again");
                }
                Manifest old = before.manifest();
                try {
                    old.prepared().forEach(index -> index.columns(layout.shown()));
                } catch (RabbetException e) {
                    throw e.within(refusal(definition.table()) + ", as it does not fit what was prepared");
                }
                Manifest next = old.afterInsert(layout.shown(), rows);
                List<Part> added = written.entrySet().stream()
                        .map(part -> new Part(
                                part.getKey(),
                                next.inserts(),
                                next.inserts(),
                                0,
                                old.insertedRows(),
                                part.getValue().summary()))
                        .toList();
                Manifest manifest = next.withParts(
                        Stream.concat(old.parts().stream(), added.stream()).toList());
                Layout columns = fixed == null ? layout : fixed;
                try (Contents bare = new Contents(manifest, columns, files(before, written.values()), null)) {
                    save(before, bare);
                    Resident resident = before.resident();
                    publish(
                            bare,
                            ifPossible(execution -> resident != null
                                    ? resident.after(bare.runs(added), execution)
                                    : fixed == null ? load(bare, execution) : null));
                }
            }
        }
        if (definition.backgroundMerges()) {
            whenChanged.accept(this);
            try (Execution execution = workshop.begin()) {
                mergeOnce(MergePolicy.OVERCROWDED, execution);
            }
        }
    }

    private static Map<String, PartFile> files(Contents before, Collection<PartFile> added) {
        Map<String, PartFile> files = new HashMap<>(before.files());
        added.forEach(file -> files.put(file.summary().name(), file));
        return files;
    }

    /** Puts a manifest in place, durably. */
    private void save(Contents before, Contents after) {
        try {
            folder.replaceManifest(after.manifest());
        } catch (IOException e) {
            throw folder.unwritable(e);
        }
        after.files().values().forEach(file -> file.setListed(true));
        try {
            folder.sync();
        } catch (IOException e) {
            // Either manifest may survive, so the files of both stay, and the next start finds out.
            RabbetException failure = RabbetException.exhausted("the stored table \"" + definition.table()
                    + "\" could not be synced (" + Disk.reason(e) + "); restart the server to see whether it changed");
            close(failure);
            throw failure;
        }
        before.files().forEach((name, file) -> file.setListed(after.files().containsKey(name)));
    }

    private void publish(Contents contents, @Nullable Resident resident) {
        Contents old;
        synchronized (this) {
            old = current;
            current = new Contents(contents.manifest(), contents.layout(), contents.files(), resident);
        }
        old.close();
    }

    /** All the rows, under all the manifest's indexes; none if it has none. */
    private static @Nullable Resident load(Contents contents, Execution execution) {
        Layout layout = contents.layout();
        Manifest manifest = contents.manifest();
        if (layout == null || manifest.prepared().isEmpty()) {
            return null;
        }
        List<PreparedIndex.Columns> indexes = manifest.prepared().stream()
                .map(index -> index.columns(layout.shown()))
                .toList();
        return new Resident(layout, indexes).after(contents.runs(manifest.parts()), execution);
    }

    /** Indexes only make joins faster, so a table that cannot have them goes on without. */
    private @Nullable Resident ifPossible(Function<Execution, @Nullable Resident> work) {
        try (Execution execution = workshop.begin()) {
            return work.apply(execution);
        } catch (RuntimeException | OutOfMemoryError e) {
            LOG.warn(
                    "The table in {} is without its indexes until it is prepared again: {}",
                    folder.id(),
                    e.getMessage());
            return null;
        }
    }

    /** Keeps an index from now on, and after a restart. The table's rows are then in memory too. */
    public void prepare(IndexDefinition index, Execution execution) {
        synchronized (changing) {
            try (Contents before = hold()) {
                if (before.resident() != null && before.manifest().prepared().contains(index)) {
                    return;
                }
                try (Contents bare = new Contents(
                                before.manifest().withIndex(index), before.layout(), before.files(), null);
                        Resident resident = load(bare, execution)) {
                    save(before, bare);
                    publish(bare, resident == null ? null : resident.share());
                }
            }
        }
    }

    /** Merges each partition into one part. */
    public void optimize(Execution execution) {
        Contents contents;
        synchronized (this) {
            waitingToOptimize++;
            try {
                while (!merging.isEmpty()) {
                    execution.await(this);
                }
            } finally {
                waitingToOptimize--;
            }
            contents = hold();
            merging.addAll(contents.manifest().parts());
        }
        try (contents) {
            merge(contents, contents.partitions(), execution);
        }
    }

    /** Runs the best merge of a partition that has more than this many parts, and returns whether one ran. */
    boolean mergeOnce(int moreThan, Execution execution) {
        Contents contents;
        List<Part> chosen;
        synchronized (this) {
            chosen = closed != null || waitingToOptimize > 0
                    ? List.of()
                    : current.partitions().stream()
                            .filter(parts -> parts.size() > moreThan)
                            .sorted(Comparator.comparingInt(parts -> -parts.size()))
                            .map(parts -> MergePolicy.choose(parts, merging))
                            .filter(parts -> !parts.isEmpty())
                            .findFirst()
                            .orElse(List.of());
            if (chosen.isEmpty()) {
                return false;
            }
            contents = hold();
            merging.addAll(chosen);
        }
        try (contents) {
            merge(contents, List.of(chosen), execution);
            return true;
        } catch (RabbetException e) {
            if (e.code() != RabbetException.Code.CANCELLED && e.code() != RabbetException.Code.NOT_FOUND) {
                LOG.warn("A merge in {} failed, and the next insert tries again: {}", folder.id(), e.getMessage());
            }
            return false;
        }
    }

    /** Merges each group of parts, which the caller has marked as merging, and replaces them all at once. */
    private void merge(Contents contents, Collection<List<Part>> groups, Execution execution) {
        Set<Part> replaced = groups.stream().flatMap(List::stream).collect(Collectors.toSet());
        List<PartFile> written = new ArrayList<>();
        List<Part> merged = new ArrayList<>();
        try {
            for (List<Part> group : groups) {
                Merger merger = new Merger(folder, requireNonNull(contents.layout()), Keep.LATEST, execution);
                written.add(merger.merge(contents.runs(group)));
                merged.add(Part.merged(group, written.getLast().summary()));
            }
            synchronized (changing) {
                try (Contents before = hold()) {
                    before.manifest().parts().stream()
                            .filter(part -> !replaced.contains(part))
                            .forEach(merged::add);
                    try (Contents bare = new Contents(
                            before.manifest().withParts(merged), before.layout(), files(before, written), null)) {
                        save(before, bare);
                        publish(
                                bare,
                                before.resident() == null
                                        ? null
                                        : before.resident().share());
                    }
                }
            }
        } finally {
            written.forEach(PartFile::close);
            synchronized (this) {
                merging.removeAll(replaced);
                notifyAll();
            }
        }
        whenChanged.accept(this);
    }

    /** The reply to {@code parts}. */
    public JsonNode parts() {
        ObjectNode reply = Disk.JSON.createObjectNode();
        ArrayNode parts = reply.putArray("parts");
        try (Contents contents = hold()) {
            contents.manifest()
                    .parts()
                    .forEach(part -> parts.addObject()
                            .put("name", part.name())
                            .put("partition", part.partition())
                            .put("rows", part.file().rows()));
        }
        return reply;
    }

    /** The reply to {@code describe}: the fields that {@code create} takes, and the indexes. */
    public JsonNode describe() {
        try (Contents contents = hold()) {
            ObjectNode reply = Disk.JSON.valueToTree(definition);
            ArrayNode indexes = reply.putArray("prepared");
            for (IndexDefinition index : contents.manifest().prepared()) {
                indexes.add(Disk.JSON.<ObjectNode>valueToTree(index).put("ready", contents.resident() != null));
            }
            return reply;
        }
    }

    synchronized Listing listing() {
        List<Part> parts = current.manifest().parts();
        Layout layout = current.layout();
        return new Listing(
                definition.table(),
                layout == null ? new Schema(List.of()) : layout.shown(),
                parts.stream().mapToLong(part -> part.file().rows()).sum(),
                parts.stream().mapToLong(part -> part.file().bytes()).sum());
    }

    synchronized long indexBytes() {
        Resident resident = current.resident();
        return closed != null || resident == null ? 0 : resident.bytes();
    }

    /** Deletes it; the files go once the reads that have begun are done. */
    void drop() {
        synchronized (changing) {
            try {
                folder.drop();
            } catch (RabbetException e) {
                // The mark may be on disk, and the next start would then delete whatever was inserted after it.
                close(
                        RabbetException.exhausted(
                                "the stored table \"" + definition.table()
                                        + "\" could not be dropped cleanly; drop it again, or restart the server to see whether it is gone"));
                throw e;
            }
            synchronized (this) {
                current.files().values().forEach(file -> file.setListed(false));
                close(folder.gone());
            }
        }
    }

    void close(RabbetException why) {
        synchronized (changing) {
            synchronized (this) {
                if (closed == null) {
                    closed = why;
                    current.close();
                }
            }
        }
    }
}
