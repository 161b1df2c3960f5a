package dev.rabbet.engine.match.time;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;

import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.key.KeyTable;
import dev.rabbet.engine.match.Matcher;
import dev.rabbet.engine.match.Matches;
import dev.rabbet.engine.match.SingleMatches;
import dev.rabbet.engine.match.Spans;
import dev.rabbet.engine.match.equality.Grouping;
import dev.rabbet.engine.match.equality.OneGroup;
import dev.rabbet.engine.match.search.Axis;
import dev.rabbet.engine.match.search.Cut;
import dev.rabbet.engine.match.search.Cut.Edge;
import dev.rabbet.engine.match.search.SortedWords;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.sort.Sorter;
import dev.rabbet.vector.Gathering;
import dev.rabbet.vector.Kernels;
import dev.rabbet.vector.Memory;
import java.math.BigDecimal;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A backward ASOF join by key of two sides that are both in order of time, as trades and quotes are. It passes over the
 * other side's rows as time moves on, and remembers each key's latest: past the keys {@code A B A}, that is row 2 for A
 * and row 1 for B. Nothing is grouped, so memory is read in order.
 *
 * <p>The latest rows are noted at the start of each morsel's worth of the other side, so that a frame can begin anywhere.
 * Frames that are out of order, or that keep passing over the same rows, go to the general matcher.
 */
public final class SweepMatcher implements Matcher {
    /** Sweeping a row costs a fraction of grouping it, so it is done this many times over before giving up. */
    private static final int PASSES = 4;

    private final Timing.AsOf asOf;
    private final Axis axis;
    private final Grouping keys;
    private final OneGroup whole;
    private final SortedWords times;
    private final int blockRows;

    /** By head row, a number from 1 for its key. A null key has 0, which is never read, and an absent one -1, never written. */
    private final long numbers;

    /** The key number of each of the other side's rows. */
    private final long keyNumbers;

    private final long stateBytes;
    private final long checkpoints;
    private final AtomicLong allowance;
    private final Supplier<Matcher> makeGeneral;
    private @Nullable Matcher general;

    /** Whether a sweep gives what this timing means. */
    public static boolean answers(Timing timing) {
        return timing instanceof Timing.AsOf asOf && asOf.direction() == Timing.Direction.BACKWARD && asOf.limit() == 1;
    }

    /** Whether the other side has few keys, many rows, and its times in order. */
    public static boolean suits(Axis axis, KeyTable table, Execution execution) {
        long words = axis.words().address();
        return table.distinct() <= execution.tuning().morselRows()
                && table.rows() > execution.tuning().morselRows()
                && Kernels.comparing().isSorted(words, execution.tuning().morselRows())
                && new Sorter(execution).extent(words, table.rows()).sorted();
    }

    /** @param keys answers with each row's head row in {@code table} */
    public SweepMatcher(
            Timing.AsOf asOf,
            Axis axis,
            KeyTable table,
            Grouping keys,
            Supplier<Matcher> makeGeneral,
            Execution execution,
            Scope scope) {
        this.asOf = asOf;
        this.axis = axis;
        this.keys = keys;
        this.makeGeneral = makeGeneral;
        int rows = table.rows();
        whole = new OneGroup(rows, scope);
        times = new SortedWords(axis.words().data(), whole.groupedRows().starts(), 1, execution, scope);
        blockRows = execution.tuning().morselRows();
        allowance = new AtomicLong((long) PASSES * rows);
        numbers = scope.ints(rows).address();
        keyNumbers = scope.ints(rows).address();
        stateBytes = 4L * (table.distinct() + 2);
        long allBytes = stateBytes * (execution.morselsIn(rows) + 1);
        checkpoints = scope.filled(allBytes, -1).address();
        try (Scope scratch = scope.fork()) {
            long headRows = table.headRows(scratch).address();
            AtomicInteger numbered = new AtomicInteger();
            execution.forRanges(rows, (from, count, _) -> number(headRows, from, from + count, numbered));
            execution.forRanges(rows, (from, count, _) -> {
                Gathering.intsOr(numbers, headRows + 4L * from, count, 0, keyNumbers + 4L * from);
                note(keyNumbers, from, from + count, checkpoints + stateBytes * (from / blockRows + 1) + 4);
            });
        }
        // So far each checkpoint knows only the rows since the one before.
        for (long at = checkpoints + stateBytes; at < checkpoints + allBytes; at += 4) {
            setInt(at, 0, Math.max(intAt(at, 0), intAt(at - stateBytes, 0)));
        }
    }

    private void number(long headRows, int from, int to, AtomicInteger numbered) {
        for (int row = from; row < to; row++) {
            if (intAt(headRows, row) == row) {
                setInt(numbers, row, numbered.incrementAndGet());
            }
        }
    }

    private static void note(long keyNumbers, int from, int to, long latest) {
        for (int row = from; row < to; row++) {
            setInt(latest, intAt(keyNumbers, row), row);
        }
    }

    @Override
    public void match(Frame driving, BiConsumer<Frame, Matches> receiver) {
        int rows = driving.rows();
        Scope scope = driving.scope();
        Column values = asOf.drivingTime().evaluate(driving);
        Cut cut = cut(values, BigDecimal.ZERO, asOf.strict() ? Edge.EXCLUDED : Edge.INCLUDED, scope);
        if (rows == 0 || !cut.rises()) {
            general().match(driving, receiver);
            return;
        }
        Spans all = (Spans) whole.find(driving);
        long ends = times.ranks(cut, all, scope).address();
        int first = intAt(ends, 0) / blockRows * blockRows;
        if (allowance.addAndGet((long) PASSES * rows - (intAt(ends, rows - 1) - first)) < 0) {
            general().match(driving, receiver);
            return;
        }
        SingleMatches found = (SingleMatches) keys.find(driving);
        long partners = found.partners().address();
        Gathering.intsOr(numbers, partners, rows, -1, partners);
        sweep(first, ends, rows, partners, scope);
        if (asOf.tolerance() != null) {
            Buffer earliest = times.ranks(cut(values, asOf.tolerance().negate(), Edge.EXCLUDED, scope), all, scope);
            for (int row = 0; row < rows; row++) {
                int partner = intAt(partners, row);
                setInt(partners, row, partner | (partner - intAt(earliest.address(), row)) >> 31);
            }
        }
        receiver.accept(driving, found);
    }

    private Cut cut(Column values, BigDecimal distance, Edge edge, Scope scope) {
        return axis.cut(asOf.drivingTime().type(), values, distance, edge, scope);
    }

    /** Replaces each driving row's key number with that key's latest row before the row's end. */
    private void sweep(int first, long ends, int rows, long partners, Scope owner) {
        try (Scope scope = owner.fork()) {
            long latest = scope.allocate(stateBytes).address() + 4;
            Memory.copy(checkpoints + stateBytes * (first / blockRows), latest - 4, stateBytes);
            sweep(keyNumbers, first, ends, rows, latest, partners);
        }
    }

    private static void sweep(long keyNumbers, int first, long ends, int rows, long latest, long partners) {
        int next = first;
        for (int row = 0; row < rows; row++) {
            int end = intAt(ends, row);
            if (end - next <= 4 && end >= 4) {
                // Noting the last rows again does no harm, and a loop's end could not be foreseen.
                setInt(latest, intAt(keyNumbers, end - 4L), end - 4);
                setInt(latest, intAt(keyNumbers, end - 3L), end - 3);
                setInt(latest, intAt(keyNumbers, end - 2L), end - 2);
                setInt(latest, intAt(keyNumbers, end - 1L), end - 1);
            } else {
                note(keyNumbers, next, end, latest);
            }
            next = end;
            setInt(partners, row, intAt(latest, intAt(partners, row)));
        }
    }

    /** Whether some frame went to the general matcher. */
    public synchronized boolean gaveWay() {
        return general != null;
    }

    private synchronized Matcher general() {
        if (general == null) {
            general = makeGeneral.get();
        }
        return general;
    }

    @Override
    public @Nullable Selection order() {
        return null;
    }
}
