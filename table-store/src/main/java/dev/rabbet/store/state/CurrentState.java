package dev.rabbet.store.state;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.match.prepared.PreparedIndex;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.RuntimeEnv;
import dev.rabbet.store.file.Folder;
import dev.rabbet.store.file.Manifest;
import dev.rabbet.store.file.Part;
import dev.rabbet.store.file.PartFile;
import dev.rabbet.store.file.Parts;
import dev.rabbet.store.file.Shape;
import dev.rabbet.store.index.PreparedTable;
import dev.rabbet.store.journal.Journal;
import dev.rabbet.store.schema.IndexDefinition;
import dev.rabbet.store.schema.Layout;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@link TableState} that a table shows. It follows the table's {@link Journal}, and only forwards. A state has all
 * its files in the folder, so a read that has begun needs nothing more, however long it takes.
 */
public final class CurrentState {
    private static final Logger LOG = LoggerFactory.getLogger(CurrentState.class);

    private final Folder folder;
    private final Journal journal;
    private final RuntimeEnv runtime;
    private final PartFiles files = new PartFiles();
    /** Held while the state changes. Taken before this object's own monitor, which is held only for moments. */
    private final Object showing = new Object();
    /** Files that were opened for a state, and are kept for the next attempt if not all of them could be. */
    private final Map<String, PartFile> arriving = new ConcurrentHashMap<>();

    private TableState current;
    private volatile boolean isBehind;
    /** Why the table can no longer be used, if it cannot. */
    private @Nullable RabbetException closed;

    /** It starts as the table did, empty, until it is made to {@link #follow}. */
    public CurrentState(Folder folder, Journal journal, RuntimeEnv runtime) {
        this.folder = folder;
        this.journal = journal;
        this.runtime = runtime;
        current = new TableState(
                Manifest.of(journal.known().shape().definition()), null, files, files.begin(List.of()), null);
    }

    /** The caller closes it. */
    public synchronized TableState hold() {
        if (closed != null) {
            throw closed;
        }
        return current.retain();
    }

    public synchronized Listing listing() {
        return current.listing();
    }

    public synchronized long indexBytes() {
        PreparedTable preparedTable = current.preparedTable();
        return closed != null || preparedTable == null ? 0 : preparedTable.bytes();
    }

    /** Whether a change that this process has made could not be shown. */
    public boolean isBehind() {
        return isBehind;
    }

    /** Commits as {@link Journal#commit} does, and then shows what the journal has. */
    public Manifest change(Collection<PartFile> written, UnaryOperator<Manifest> edit, Execution execution) {
        Manifest after = journal.commit(written, edit, execution);
        afterCommit(this::follow);
        return after;
    }

    /** The change is durable, so its caller must not hear of a failure. */
    private void afterCommit(Runnable show) {
        synchronized (showing) {
            try {
                show.run();
            } catch (RabbetException e) {
                isBehind = true;
            }
        }
    }

    /** Shows the newest manifest that the journal has seen, or a newer one if that one's parts are no longer to be had. */
    public void follow() {
        synchronized (showing) {
            try (TableState before = hold()) {
                Manifest earlier = before.manifest();
                for (Manifest newest = journal.known(); !newest.equals(earlier); ) {
                    try {
                        show(
                                before,
                                newest,
                                before.preparedTable(),
                                earlier.shape().prepared());
                        break;
                    } catch (RabbetException e) {
                        newest = after(newest, e);
                    }
                }
                isBehind = false;
            }
        }
    }

    /** A manifest to show in place of one that failed, as another replica may have replaced and collected its parts. */
    private Manifest after(Manifest failed, RabbetException failure) {
        Manifest latest = failure.code() == RabbetException.Code.UNAVAILABLE ? failed : journal.latest();
        if (latest.sequence() == failed.sequence()) {
            throw failure;
        }
        return latest;
    }

    /** Keeps an index from now on. Throws, and changes nothing, if the table cannot have it or there is no room. */
    public void prepare(IndexDefinition index, Execution execution) {
        synchronized (showing) {
            try (TableState before = hold()) {
                Shape shape = before.manifest().shape();
                if (before.preparedTable() != null && shape.prepared().contains(index)) {
                    return;
                }
                List<IndexDefinition> indexes = shape.withIndex(index).prepared();
                try (PreparedTable loaded = load(before.layout(), indexes, before.parts(), execution)) {
                    journal.commit(List.of(), manifest -> withIndex(manifest, index), execution);
                    afterCommit(() -> show(before, journal.known(), loaded, indexes));
                }
            }
        }
    }

    private static Manifest withIndex(Manifest manifest, IndexDefinition index) {
        // The columns may have changed since the index was built.
        Layout layout = manifest.shape().layout();
        if (layout != null) {
            var _ = index.onceTyped(layout.shown());
        }
        return manifest.with(manifest.shape().withIndex(index));
    }

    /** @param rows those of {@code before} in memory, if they are, under these indexes */
    private void show(TableState before, Manifest after, @Nullable PreparedTable rows, List<IndexDefinition> indexes) {
        Manifest earlier = before.manifest();
        boolean isLaidOutAlike = after.shape().isLaidOutAs(earlier.shape());
        Layout layout = isLaidOutAlike ? before.layout() : after.shape().layout();
        Parts.Difference difference = after.parts().since(earlier.parts());
        long number = files.begin(open(difference.added(), after.parts()));
        PreparedTable prepared;
        if (!isLaidOutAlike
                || after.purges() != earlier.purges()
                || !after.shape().prepared().equals(indexes)) {
            prepared = after.shape().prepared().isEmpty()
                    ? null
                    : ifPossible(execution ->
                            load(layout, after.shape().prepared(), after.parts().all(), execution));
        } else if (rows == null) {
            // Indexes that found no room wait for prepare.
            prepared = null;
        } else {
            List<Part> newer = difference.added().stream()
                    .filter(part -> part.lastInsert() > earlier.inserts())
                    .sorted(Comparator.comparingLong(Part::firstInsert))
                    .toList();
            prepared = ifPossible(execution -> rows.after(files.runs(newer), earlier.insertedRows(), execution));
        }
        TableState shown = new TableState(after, layout, files, number, prepared);
        before.isLastToList(difference.removed());
        synchronized (this) {
            current = shown;
        }
        before.close();
    }

    private List<PartFile> open(List<Part> parts, Parts listing) {
        journal.open(
                parts.stream()
                        .filter(part -> !arriving.containsKey(part.file().name()))
                        .toList(),
                listing,
                file -> arriving.put(file.summary().name(), file));
        List<PartFile> opened = parts.stream()
                .map(part -> Objects.requireNonNull(arriving.remove(part.file().name())))
                .toList();
        forgetArriving();
        return opened;
    }

    private void forgetArriving() {
        arriving.values().forEach(PartFile::close);
        arriving.clear();
    }

    /** Reads all the rows into memory, under some indexes. */
    private @Nullable PreparedTable load(
            @Nullable Layout layout, List<IndexDefinition> indexes, List<Part> parts, Execution execution) {
        if (layout == null) {
            return null;
        }
        List<PreparedIndex.Columns> columns = indexes.stream()
                .flatMap(index -> index.onceTyped(layout.shown()).stream())
                .toList();
        return new PreparedTable(layout, columns).after(files.runs(parts), 0, execution);
    }

    /** Indexes only make joins faster, so a table that cannot have them goes on without. */
    private @Nullable PreparedTable ifPossible(Function<Execution, @Nullable PreparedTable> work) {
        try (Execution execution = runtime.begin()) {
            return work.apply(execution);
        } catch (RuntimeException | OutOfMemoryError e) {
            LOG.warn(
                    "The table in {} is without its indexes until it is prepared again: {}",
                    folder.id(),
                    e.getMessage());
            return null;
        }
    }

    /** For a table that has been dropped: the files go once the reads that have begun are done. */
    public void drop() {
        synchronized (showing) {
            synchronized (this) {
                if (closed == null) {
                    current.isLastToList(current.parts());
                }
            }
            forgetArriving();
            close(folder.gone());
        }
    }

    /** Frees its memory, and keeps its files. */
    public void close(RabbetException why) {
        synchronized (showing) {
            synchronized (this) {
                if (closed == null) {
                    closed = why;
                    current.close();
                }
            }
        }
    }
}
