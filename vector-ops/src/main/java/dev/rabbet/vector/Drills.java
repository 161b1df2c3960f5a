package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;

/**
 * Short calls of each kernel on made-up values, which get the JIT to compile it. Between them they take both ways at each
 * branch, as a way never taken is left uncompiled.
 */
final class Drills implements AutoCloseable {
    private static final int ROWS = 400;
    private static final int[] COUNTS = {0, 5, 64, 128, 131, 200, 259, 320};
    private static final int MOST_ROUNDS = 400;
    /** Until it is optimised, a kernel makes an object of each vector: tens of kilobytes in a round. */
    private static final long COMPILED_BYTES = 2048;

    private static final int ARRAY_BYTES = 128 * ROWS;

    /** One call of a kernel on {@code count} rows. Each {@code turn} takes it another way. */
    interface Drill<K> {
        void run(K kernels, int count, int turn);
    }

    /** SIMD kernels, their drills, and what puts them to use. */
    record Family<K>(K simd, List<Drill<K>> drills, Consumer<K> use) {}

    private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private final List<Long> arrays = new ArrayList<>();
    private final long random = words(i -> new SplittableRandom(i).nextLong());
    private final long rising = words(i -> 3L * i);
    private final long leaping = words(i -> 2L * i + 80L * (i / 50));
    private final long bounding = words(i -> 30L * i);
    private final long zeros = words(_ -> 0);
    private final long sparseBits = words(i -> i % 3 == 0 ? 5 : -1 - 4L * i);
    private final long rows = ints(i -> i * 7 % 101 - 1);
    private final long starts = ints(i -> 20 * (i % 16));
    private final long ends = ints(i -> 20 * (i % 16) + i % 16);
    private final long shortEnds = ints(i -> 20 * (i % 16) + i % 3);
    private final long farEnds = ints(_ -> 250);
    private final long offsets = ints(i -> 5 * i);
    private final long edges = ints(i -> i % 2 == 0 ? i % 40 : (i - 1) % 40 + 1 + i % 23);
    private final long out = words(_ -> 0);
    private final long spare = words(_ -> 0);
    private final long cursors = allocate(4 * Searching.CURSORS);
    private final long buckets = words(i -> zeros + Hashing.BUCKET_BYTES * (i % 8L));

    List<Drill<Selecting>> selecting() {
        return List.of(
                (kernels, count, _) -> kernels.above(rows, count, -1, out),
                (kernels, count, _) -> kernels.positions(sparseBits, 2 * count, 0, out),
                (kernels, count, _) -> kernels.sequence(0, count, out),
                (kernels, count, _) -> kernels.replicate(starts, ends, 0, count / 4, out, spare),
                (kernels, count, _) -> kernels.shift(rows, count, 3, out),
                (kernels, count, _) -> kernels.clamp(out, starts, ends, count),
                (kernels, count, _) -> kernels.max(rows, count),
                (kernels, count, turn) -> kernels.nth(starts, ends, count, -(turn % 2), out));
    }

    List<Drill<Hashing>> hashing() {
        Hashing.Spread spread = new Hashing.Spread(1, 5, 20, 6, 0);
        return List.of(
                (kernels, count, _) -> kernels.hash(random, count, spread, out),
                (kernels, count, _) -> kernels.probe(buckets, sparseBits, count / 4, out),
                (kernels, count, _) -> kernels.testFilter(random, 6, 6, rising, count, spare, out));
    }

    List<Drill<Searching>> searching() {
        return List.of(
                (kernels, count, turn) -> kernels.ranksRising(
                        rising,
                        0,
                        turn % 3 == 0 ? 5 * (turn % 8) : ROWS,
                        turn % 5 == 0 ? bounding : leaping,
                        count / 2,
                        out),
                (kernels, count, turn) -> {
                    Memory.copy(starts, out, 4L * count);
                    Memory.copy(turn % 2 == 0 ? ends : shortEnds, spare, 4L * count);
                    kernels.ranksInShortSpans(rising, out, spare, bounding, count);
                },
                (kernels, count, _) -> {
                    setInt(cursors, Searching.cursorSlot(0), 0);
                    kernels.ranksRisingInSpans(rising, zeros, farEnds, leaping, count, cursors, out);
                });
    }

    List<Drill<Comparing>> comparing() {
        long[] orders = {random, rising, zeros};
        return List.of(
                (kernels, count, turn) -> kernels.extent(orders[turn % 3], count),
                (kernels, count, _) -> kernels.between(random, count, 0, Long.MAX_VALUE, out),
                (kernels, count, _) -> kernels.intsBetween(rows, count, 0, 50, out),
                (kernels, count, _) -> kernels.less(random, rising, count, out),
                (kernels, count, _) -> kernels.equal(leaping, rising, count, out));
    }

    List<Drill<Gathering>> gathering() {
        int[] longest = {5, 16, 40, 64, 100};
        return List.of(
                (kernels, count, _) -> kernels.copyRuns(random, 8, edges, count / 16, out),
                (kernels, count, _) -> kernels.wideOrZero(random, 16, rows, count / 4, out),
                (kernels, count, _) -> kernels.offsetRuns(offsets, edges, count / 16, out, spare),
                (kernels, count, turn) -> kernels.copyText(random, starts, offsets, count / 4, longest[turn % 5], out));
    }

    List<Drill<Computing>> computing() {
        Computing.Operation[] operations = Computing.Operation.values();
        Computing.TextForm[] forms = {
            new Computing.TextForm(0, 0, 0, 7), new Computing.TextForm(0, 0, 4, 6), new Computing.TextForm(0, 0, 14, 5)
        };
        return List.of(
                (kernels, count, _) -> kernels.widen(rows, count, out),
                (kernels, count, _) -> kernels.indexes(rising, 30, 300, count, out),
                (kernels, count, turn) ->
                        kernels.textDigits(offsets, 4, turn % 2 == 0 ? zeros : random, count, forms[turn % 3], out),
                (kernels, count, _) -> kernels.offset(rising, 1, count, out),
                (kernels, count, _) -> kernels.orderedWords(random, count, out),
                (kernels, count, _) -> kernels.add(rising, leaping, count, out),
                (kernels, count, _) -> kernels.subtract(rising, leaping, count, out),
                (kernels, count, turn) -> kernels.doubles(operations[turn % 4], zeros, zeros, count, out));
    }

    /** Puts each family to use once it has been compiled, which on a JVM that does not optimise is never. */
    void run(List<Family<?>> families) {
        // A class of vectors that was loaded later would void what had been compiled.
        families.forEach(Drills::touch);
        families.forEach(this::train);
    }

    private static <K> void touch(Family<K> family) {
        family.drills().forEach(drill -> drill.run(family.simd(), 65, 0));
    }

    private <K> void train(Family<K> family) {
        if (family.drills().stream().allMatch(drill -> compiles(drill, family.simd()))) {
            family.use().accept(family.simd());
        }
    }

    private <K> boolean compiles(Drill<K> drill, K kernels) {
        for (int round = 0; round < MOST_ROUNDS; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < COUNTS.length; i++) {
                drill.run(kernels, COUNTS[i], round + i);
            }
            if (threads.getCurrentThreadAllocatedBytes() - before < COMPILED_BYTES) {
                return true;
            }
        }
        return false;
    }

    private long words(IntToLongFunction value) {
        long array = allocate(ARRAY_BYTES);
        for (int i = 0; i < ROWS; i++) {
            setLong(array, i, value.applyAsLong(i));
        }
        return array;
    }

    private long ints(IntUnaryOperator value) {
        long array = allocate(ARRAY_BYTES);
        for (int i = 0; i < ROWS; i++) {
            setInt(array, i, value.applyAsInt(i));
        }
        return array;
    }

    private long allocate(int bytes) {
        arrays.add(Memory.allocate(bytes));
        Memory.fill(arrays.getLast(), bytes, 0);
        return arrays.getLast();
    }

    @Override
    public void close() {
        arrays.forEach(Memory::free);
    }
}
