package dev.rabbet.store.index;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.match.prepared.PreparedIndex;
import dev.rabbet.engine.match.prepared.Probe;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.store.schema.Layout;
import dev.rabbet.store.schema.SortKeys;
import dev.rabbet.vector.Bits;
import dev.rabbet.vector.Selecting;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Some rows of a {@link PreparedTable}, one a key and in key order, with its indexes. Each holder closes it once. */
final class Segment implements AutoCloseable {
    private static final int FOREVER = Integer.MAX_VALUE;

    private final Scope scope;
    private final Batch rows;
    private final Column keys;
    private final @Nullable Column versions;
    private final @Nullable Buffer marked;
    /** For each row, the first generation that does not show it. The one thing that changes, and only to the next. */
    private final long hiddenFrom;

    private final List<PreparedIndex> indexes = new ArrayList<>();
    private final long bytes;
    private final ReferenceCount references = new ReferenceCount(this::free);

    Segment(Layout layout, Batch latest, List<PreparedIndex.Columns> indexed, Execution execution) {
        rows = latest.share();
        scope = rows.scope();
        try (Scope scratch = scope.fork()) {
            keys = layout.sortKeys(rows.columns()::get, scratch);
            keys.holdIn(scope);
            versions = layout.versions(rows.columns()::get, scope);
            marked = versions == null ? null : layout.marked(rows.columns()::get, scope);
            long hidden = scope.ints(rows.rows()).address();
            Selecting.repeat(FOREVER, rows.rows(), hidden);
            Buffer deletions = layout.deletions(rows.columns()::get, scratch);
            if (deletions != null) {
                Bitmaps.forEach(deletions, rows.rows(), row -> setInt(hidden, row, 0));
            }
            hiddenFrom = hidden;
            for (PreparedIndex.Columns columns : indexed) {
                indexes.add(new PreparedIndex(columns, layout.stored().getFields(), rows, execution));
            }
            bytes = scope.heldBytes()
                    + indexes.stream().mapToLong(PreparedIndex::bytes).sum();
        } catch (RuntimeException | Error e) {
            free();
            throw e;
        }
    }

    Batch rows() {
        return rows;
    }

    Column keys() {
        return keys;
    }

    long bytes() {
        return bytes;
    }

    /** The row that has this key, or -1. */
    int rowOf(Column others, int other) {
        int row = SortKeys.firstPassing(rows.rows(), at -> SortKeys.compare(keys, at, others, other) >= 0);
        return row < rows.rows() && SortKeys.compare(keys, row, others, other) == 0 ? row : -1;
    }

    /** Whether a row beats a newer one: by a higher version, or by the same if {@code delete} wrote it. */
    boolean outranks(int row, @Nullable Column newerVersions, int newer) {
        if (versions == null || newerVersions == null) {
            return false;
        }
        int sign = SortKeys.compare(versions, row, newerVersions, newer);
        return sign > 0 || (sign == 0 && marked != null && Bits.get(marked.address(), row));
    }

    void hide(int row, int generation) {
        setInt(hiddenFrom, row, Math.min(generation, intAt(hiddenFrom, row)));
    }

    @Nullable
    Selection find(int index, Probe probe, int generation, Scope owner) {
        return indexes.get(index).find(probe, row -> generation < intAt(hiddenFrom, row), owner);
    }

    Segment retain() {
        references.retain();
        return this;
    }

    @Override
    public void close() {
        references.release();
    }

    private void free() {
        indexes.forEach(PreparedIndex::close);
        scope.close();
    }
}
