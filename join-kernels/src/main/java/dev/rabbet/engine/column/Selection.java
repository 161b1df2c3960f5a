package dev.rabbet.engine.column;

import static dev.rabbet.vector.Memory.intAt;
import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.refusal.Limits;
import dev.rabbet.vector.Gathering;
import dev.rabbet.vector.Kernels;
import dev.rabbet.vector.Memory;
import dev.rabbet.vector.Selecting;
import dev.rabbet.vector.Sorting;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Row numbers: a range, or a list in which -1 stands for no row.
 *
 * @param start the first row of a range
 * @param rows the list; absent for a range
 * @param present which entries of the list are not -1; absent if all are
 * @param runs the list once more, if it is mostly runs of neighbours
 */
public record Selection(
        int start,
        int count,
        @Nullable Buffer rows,
        @Nullable Buffer present,
        @Nullable RowRanges runs) {
    Selection(int start, int count, @Nullable Buffer rows, @Nullable Buffer present) {
        this(start, count, rows, present, null);
    }

    public static Selection range(int start, int count) {
        return new Selection(start, count, null, null);
    }

    /** A list without -1. */
    public static Selection of(Buffer rows, int count) {
        return new Selection(0, count, rows, null);
    }

    /** A list that may hold -1. */
    public static Selection withGaps(Buffer rows, int count, Scope scope) {
        Buffer present = scope.bits(count);
        Kernels.selecting().above(rows.address(), count, -1, present.address());
        return new Selection(0, count, rows, Bitmaps.unlessFull(present, count));
    }

    public static Selection nothing(int count, Scope scope) {
        return new Selection(0, count, scope.filled(4L * count, -1), scope.bits(count, false));
    }

    public static Selection repeated(int row, int count, Scope scope) {
        Buffer rows = scope.ints(count);
        Selecting.repeat(row, count, rows.address());
        return of(rows, count);
    }

    /** The rows whose bit is set. */
    public static Selection where(@Nullable Buffer bitmap, int length, Scope scope) {
        int count = Bitmaps.count(bitmap, length);
        if (bitmap == null || count == length || count == 0) {
            return range(0, count);
        }
        Buffer rows = scope.ints(count);
        Kernels.selecting().positions(bitmap.address(), length, 0, rows.address());
        return new Selection(0, count, rows, null, RowRanges.of(bitmap, length, count, scope));
    }

    /** This list, which is these spans end to end. */
    public Selection inSpans(long starts, long ends, int spans, Scope scope) {
        return present == null
                ? new Selection(0, count, rows, null, RowRanges.ofSpans(starts, ends, spans, count, scope))
                : this;
    }

    public boolean isRange() {
        return rows == null;
    }

    /** The address of the list. */
    public long address() {
        return requireNonNull(rows).address();
    }

    public int get(int index) {
        return rows == null ? start + index : intAt(rows.address(), index);
    }

    /** The row numbers, written out if this is a range. */
    public Buffer listed(Scope scope) {
        if (rows != null) {
            return rows;
        }
        Buffer out = scope.ints(count);
        Kernels.selecting().sequence(start, count, out.address());
        return out;
    }

    /** The entries of this selection that {@code picks} names: taking the result is taking this, then the picks. */
    public Selection then(Selection picks, Scope scope) {
        if (picks.isRange() && picks.count == count) {
            return this;
        }
        if (picks.isRange()) {
            return rows == null
                    ? range(start + picks.start, picks.count)
                    : new Selection(
                            0,
                            picks.count,
                            rows.slice(4L * picks.start, 4L * picks.count),
                            Bitmaps.slice(present, picks.start, picks.count, scope));
        }
        if (rows == null && start == 0) {
            return picks;
        }
        Buffer out = scope.ints(picks.count);
        if (rows == null) {
            Kernels.selecting().shift(picks.address(), picks.count, start, out.address());
            return new Selection(
                    0, picks.count, out, picks.present, picks.runs == null ? null : picks.runs.shifted(start));
        }
        if (picks.runs != null) {
            picks.runs.copy(rows.address(), 4, out.address());
        } else if (picks.present == null) {
            Kernels.gathering().gather(rows.address(), 4, picks.address(), picks.count, out.address());
        } else {
            Gathering.intsOr(rows.address(), picks.address(), picks.count, -1, out.address());
        }
        return present == null ? new Selection(0, picks.count, out, picks.present) : withGaps(out, picks.count, scope);
    }

    /** The inverse of an ascending list: for each of {@code length} rows, its place in the list or -1. */
    public Selection inverse(int length, Scope scope) {
        if (count == length) {
            return range(0, length);
        }
        Buffer out = scope.filled(4L * length, -1);
        Sorting.scatterRows(0, listed(scope).address(), count, out.address());
        return withGaps(out, length, scope);
    }

    public static Selection concatenate(List<Selection> parts, Scope scope) {
        long total = 0;
        boolean consecutive = true;
        boolean gaps = false;
        for (Selection part : parts) {
            consecutive &= part.isRange() && part.start == parts.getFirst().start + total;
            gaps |= part.present != null;
            total += part.count;
        }
        int count = Limits.rows(total);
        if (consecutive) {
            return range(parts.getFirst().start, count);
        }
        Buffer out = scope.ints(count);
        long at = out.address();
        for (Selection part : parts) {
            if (part.isRange()) {
                Kernels.selecting().sequence(part.start, part.count, at);
            } else {
                Memory.copy(part.address(), at, 4L * part.count);
            }
            at += 4L * part.count;
        }
        return gaps ? withGaps(out, count, scope) : of(out, count);
    }

    public void holdIn(Scope scope) {
        scope.hold(rows);
        scope.hold(present);
        scope.hold(runs == null ? null : runs.edges());
    }
}
