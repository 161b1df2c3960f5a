package dev.rabbet.engine.sort;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.vector.Sorting;

/**
 * A counting sort of rows by a digit each. Digits {@code 2 0 -1 2} give starts {@code 0 1 1 3} and positions {@code 1 0
 * 3 2}: rows with digit -1 go after all buckets.
 *
 * @param starts where each of {@code count} buckets starts, and where the last ends
 * @param positions where each of {@code rows} rows goes
 */
public record Buckets(int count, Buffer starts, int rows, Buffer positions) {
    /** Sorts by digits below {@code count}, which it overwrites with the positions. */
    public static Buckets of(Buffer digits, int rows, int count, Execution execution, Scope scope) {
        // Each share has counters of its own, so there are no more shares than the rows repay.
        int shares = Math.clamp(rows / Math.max(count, execution.tuning().morselRows()), 1, execution.threads());
        int size = Math.ceilDiv(rows, shares);
        Buffer starts = scope.ints(count + 1L);
        try (Scope scratch = scope.fork()) {
            long[] cursors = new long[shares];
            execution.forEach(shares, (share, _) -> {
                cursors[share] = scratch.filled(4 * (count + 1L), 0).address() + 4;
                Sorting.count(
                        digits.address() + 4L * share * size, Math.min(size, rows - share * size), cursors[share]);
            });
            int total = 0;
            for (int digit = 0; digit <= count; digit++) {
                setInt(starts.address(), digit, total);
                int counter = digit == count ? -1 : digit;
                for (long cursor : cursors) {
                    int counted = intAt(cursor, counter);
                    setInt(cursor, counter, total);
                    total += counted;
                }
            }
            execution.forEach(
                    shares,
                    (share, _) -> Sorting.place(
                            digits.address() + 4L * share * size, Math.min(size, rows - share * size), cursors[share]));
        }
        return new Buckets(count, starts, rows, digits);
    }

    public int start(int bucket) {
        return intAt(starts.address(), bucket);
    }

    /** The rows in their new order. */
    public Buffer order(Execution execution, Scope scope) {
        Buffer order = scope.ints(rows);
        scatter(
                execution,
                (from, size, _) -> Sorting.scatterRows(from, positions.address() + 4L * from, size, order.address()));
        return order;
    }

    /** A word for each row, in the new order. */
    public Buffer arrange(long words, Execution execution, Scope scope) {
        Buffer arranged = scope.words(rows);
        scatter(
                execution,
                (from, size, _) -> Sorting.scatterWords(
                        words + 8L * from, positions.address() + 4L * from, size, arranged.address()));
        return arranged;
    }

    /** Runs a task over morsels, far apart on each thread: neighbouring ones would write to the same cache lines. */
    public void scatter(Execution execution, Execution.RangeTask task) {
        int morselRows = execution.tuning().morselRows();
        int morsels = execution.morselsIn(rows);
        int each = Math.max(1, Math.ceilDiv(morsels, 4 * execution.threads()));
        execution.forEach(Math.ceilDiv(morsels, each), (share, scratch) -> {
            for (int morsel = share * each; morsel < Math.min(morsels, (share + 1) * each); morsel++) {
                task.run(morsel * morselRows, Math.min(morselRows, rows - morsel * morselRows), scratch);
            }
        });
    }
}
