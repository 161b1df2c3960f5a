package dev.rabbet.store;

import dev.rabbet.engine.RabbetException;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A table's present {@link Contents}, and the one way to replace them. Changes run one at a time; a reader never waits
 * for one, and keeps the contents that it began with.
 */
final class Head {
    private final Folder folder;

    /** Held while the contents change. Taken before this object's own monitor, which is held only for moments. */
    private final Object changing = new Object();

    private Contents current;

    /** Why the table can no longer be used, if it cannot. */
    private @Nullable RabbetException closed;

    /** Takes over the contents. */
    Head(Folder folder, Contents first) {
        this.folder = folder;
        current = first;
    }

    /** The caller closes them. */
    synchronized Contents hold() {
        if (closed != null) {
            throw closed;
        }
        return current.retain();
    }

    synchronized Listing listing() {
        return current.listing();
    }

    synchronized long indexBytes() {
        Resident resident = current.resident();
        return closed != null || resident == null ? 0 : resident.bytes();
    }

    /** Runs work that may {@link #replace} the contents that it is given, while no other does. */
    void change(Consumer<Contents> work) {
        synchronized (changing) {
            try (Contents before = hold()) {
                work.accept(before);
            }
        }
    }

    /**
     * Within a {@link #change}: makes the contents durable, and then shows them. The caller still closes them.
     *
     * @param resident gives their rows in memory, which this takes over. It is asked only once they are durable, as the
     *     next generation of a {@link Resident} cannot be taken back, and it must not throw
     */
    void replace(Contents after, Supplier<@Nullable Resident> resident) {
        Contents before;
        synchronized (this) {
            before = current;
        }
        save(before, after);
        Contents shown = after.with(resident.get());
        synchronized (this) {
            current = shown;
        }
        before.close();
    }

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
            RabbetException failure = RabbetException.exhausted("the stored table \"" + folder.table()
                    + "\" could not be synced (" + Disk.reason(e) + "); restart the server to see whether it changed");
            close(failure);
            throw failure;
        }
        before.files().forEach((name, file) -> file.setListed(after.files().containsKey(name)));
    }

    /** Deletes the table; the files go once the reads that have begun are done. */
    void drop() {
        synchronized (changing) {
            try {
                folder.drop();
            } catch (RabbetException e) {
                // The mark may be on disk, and the next start would then delete whatever was inserted after it.
                close(RabbetException.exhausted(
                        "the stored table \"" + folder.table() + "\" could not be dropped cleanly;"
                                + " drop it again, or restart the server to see whether it is gone"));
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
