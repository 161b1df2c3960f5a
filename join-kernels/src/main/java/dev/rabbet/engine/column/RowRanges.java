package dev.rabbet.engine.column;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Bits;
import dev.rabbet.vector.Kernels;
import org.jspecify.annotations.Nullable;

/**
 * Rows as runs of neighbours, which are copied whole: rows {@code 10 11 12 14 15} are the edges {@code 0 3 4 6}
 * from row 10. Each run costs a branch that cannot be foreseen, so short runs lose to a gather.
 */
public record RowRanges(int first, int count, Buffer edges) {
    private static final int LEAST_MEAN_ROWS = 6;

    /** The runs of a bitmap's {@code rows} set bits, if they are long enough to pay. */
    static @Nullable RowRanges of(Buffer bitmap, int length, int rows, Scope scope) {
        if (rows < length / 2) {
            return null;
        }
        long bits = scope.bits(length + 1).address();
        Bits.edges(bitmap.address(), length, bits);
        int count = Bits.count(bits, length + 1) / 2;
        if (count > rows / LEAST_MEAN_ROWS) {
            return null;
        }
        Buffer edges = scope.ints(2L * count);
        Kernels.selecting().positions(bits, length + 1, 0, edges.address());
        return new RowRanges(0, count, edges);
    }

    /** The runs of some spans that hold {@code rows} rows in all, if they are long enough to pay. */
    static @Nullable RowRanges ofSpans(long starts, long ends, int spans, int rows, Scope scope) {
        if (spans > rows / LEAST_MEAN_ROWS) {
            return null;
        }
        Buffer edges = scope.ints(2L * spans);
        long out = edges.address();
        int count = 0;
        for (int span = 0; span < spans; span++) {
            setInt(out, 2L * count, intAt(starts, span));
            setInt(out + 4, 2L * count, intAt(ends, span));
            count += (intAt(starts, span) - intAt(ends, span)) >>> 31;
        }
        return new RowRanges(0, count, edges);
    }

    RowRanges shifted(int rows) {
        return new RowRanges(first + rows, count, edges);
    }

    void copy(long values, int width, long out) {
        Kernels.gathering().copyRuns(values + (long) first * width, width, edges.address(), count, out);
    }

    void copyBits(long bitmap, long out) {
        Bits.copyRuns(bitmap, first, edges.address(), count, out);
    }

    /** Copies text with 32-bit offsets, and returns its bytes. */
    Buffer copyText(long offsets, long data, long outOffsets, Scope scope) {
        try (Scope scratch = scope.fork()) {
            long byteEdges = scratch.ints(2L * count).address();
            Buffer out = scope.allocate(Kernels.gathering()
                    .offsetRuns(offsets + 4L * first, edges.address(), count, outOffsets, byteEdges));
            Kernels.gathering().copyRuns(data, 1, byteEdges, count, out.address());
            return out;
        }
    }
}
