package dev.rabbet.store;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.store.file.Folder;
import dev.rabbet.store.file.Manifest;
import dev.rabbet.store.journal.Journal;
import dev.rabbet.store.replica.Collector;
import dev.rabbet.store.replica.Entry;
import dev.rabbet.store.replica.SharedJournal;
import dev.rabbet.store.replica.SharedName;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What this replica shows under one name of the object store, and how long ago that was known to be the newest. */
final class FollowedName {
    private record Opened(Folder folder, StoredTable table) {}

    /** @param began by {@link System#nanoTime}, before the store was asked */
    private record Check(long began, @Nullable StoredTable table) {}

    private record Failure(long began, RabbetException why) {}

    /** Makes the parts of a table that is new here. */
    interface Opener {
        Folder folder(String id, String table);

        StoredTable table(Folder folder, Journal journal);
    }

    private final SharedName name;
    private final Collector collector;
    private final Opener opener;
    private volatile @Nullable Opened opened;
    private volatile @Nullable Check check;
    private @Nullable Failure failure;
    private boolean isStarted;
    private boolean isClosed;

    FollowedName(SharedName name, Opener opener) {
        this.name = name;
        this.opener = opener;
        collector = new Collector(name);
    }

    SharedName name() {
        return name;
    }

    Collector collector() {
        return collector;
    }

    /** The table, with every change that was acknowledged at least this long ago, and all that this replica has made. */
    Optional<StoredTable> find(Duration staleness) {
        long now = System.nanoTime();
        Check last = check;
        if (serves(last, now, staleness)) {
            return Optional.ofNullable(Objects.requireNonNull(last).table());
        }
        // Callers that waited here share the next answer, or the next failure.
        synchronized (this) {
            last = check;
            if (serves(last, now, staleness)) {
                return Optional.ofNullable(Objects.requireNonNull(last).table());
            }
            if (failure != null && failure.began() - now >= 0) {
                throw failure.why();
            }
            long began = System.nanoTime();
            try {
                StoredTable table = catchUp();
                check = new Check(began, table);
                return Optional.ofNullable(table);
            } catch (RabbetException e) {
                failure = new Failure(began, e);
                throw e;
            }
        }
    }

    private static boolean serves(@Nullable Check last, long now, Duration staleness) {
        if (last == null) {
            return false;
        }
        StoredTable table = last.table();
        return table == null
                ? last.began() - now >= 0
                : now - last.began() <= staleness.toNanos() && !table.current().isBehind();
    }

    private @Nullable StoredTable catchUp() {
        Entry entry = name.read();
        while (true) {
            try {
                return show();
            } catch (RabbetException e) {
                // The table may have been dropped, and another given its name, since the entry was read.
                Entry earlier = entry;
                entry = e.code() == RabbetException.Code.UNAVAILABLE ? earlier : name.read();
                if (entry.sequence() == earlier.sequence()) {
                    throw e;
                }
            }
        }
    }

    private @Nullable StoredTable show() {
        if (isClosed) {
            throw RabbetException.cancelled();
        }
        forgetIfDropped();
        Entry entry = name.known();
        Manifest manifest = entry.manifest();
        if (manifest == null) {
            return null;
        }
        Opened shown = opened;
        if (shown == null) {
            Folder folder = opener.folder(String.valueOf(entry.id()), manifest.table());
            shown = new Opened(folder, opener.table(folder, new SharedJournal(name, folder)));
            opened = shown;
            isStarted = false;
        }
        shown.folder().recreate();
        if (isStarted) {
            shown.table().current().follow();
        } else {
            shown.table().start();
            shown.folder().deleteLeftovers();
            isStarted = true;
        }
        return shown.table();
    }

    synchronized void forgetIfDropped() {
        Entry entry = name.known();
        Opened shown = opened;
        if (shown != null && (entry.manifest() == null || !shown.folder().id().equals(entry.id()))) {
            opened = null;
            check = null;
            shown.folder().abandon();
            shown.table().current().drop();
            shown.folder().deleteLeftovers();
        }
    }

    long indexBytes() {
        Opened shown = opened;
        return shown == null ? 0 : shown.table().current().indexBytes();
    }

    synchronized void close() {
        isClosed = true;
        Opened shown = opened;
        if (shown != null) {
            shown.table().current().close(RabbetException.cancelled());
        }
    }
}
