package dev.rabbet.bench;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.memory.MemoryPool;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Comparing;
import dev.rabbet.vector.Computing;
import dev.rabbet.vector.Gathering;
import dev.rabbet.vector.Hashing;
import dev.rabbet.vector.Kernels;
import dev.rabbet.vector.Memory;
import dev.rabbet.vector.Searching;
import dev.rabbet.vector.Selecting;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Each SIMD kernel beside its scalar twin, in nanoseconds a row, on data that stays in cache. */
@State(org.openjdk.jmh.annotations.Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(KernelBenchmark.ROWS)
@Warmup(iterations = 3, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 100, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
@SuppressWarnings("NullAway.Init")
public class KernelBenchmark {
    /** Too many for a CPU to learn the branches of by heart. */
    static final int ROWS = 16_384;

    private static final int BUCKETS = 1024;
    private static final int GROUPS = 64;
    private static final int RUNS = ROWS / 20;

    @Param({"scalar", "simd"})
    public String twin;

    private final SplittableRandom random = new SplittableRandom(1);
    private final Scope scope = new MemoryPool(1L << 30, 1).scope();
    private final long keys = words(_ -> random.nextInt(4 * BUCKETS));
    private final long others = words(_ -> random.nextInt(4 * BUCKETS));
    private final long fractions = words(_ -> Double.doubleToLongBits(random.nextDouble()));
    private final long noise = words(_ -> random.nextLong());
    private final long sorted = words(row -> 8L * row + random.nextInt(8));
    private final long targets = ascending();
    private final long rows = ints(_ -> random.nextInt(-1, ROWS / 4));
    private final long spanEnds = ints(row -> intAt(rows, row) + random.nextInt(8));
    private final long groupStarts = ints(_ -> random.nextInt(GROUPS) * (ROWS / GROUPS));
    private final long groupEnds = ints(row -> intAt(groupStarts, row) + ROWS / GROUPS);
    private final long grouped = words(row -> 8L * GROUPS * (row % (ROWS / GROUPS)) + random.nextInt(8 * GROUPS));
    private final long textOffsets = ints(row -> 10 * row + random.nextInt(5));
    private final long textStarts = ints(_ -> random.nextInt(ROWS));
    private final long runEdges = ints(edge -> 20 * (edge / 2) + (edge % 2) * random.nextInt(1, 20));
    private final long table =
            scope.filled((long) BUCKETS * Hashing.BUCKET_BYTES, 0).address();
    private final Hashing.Spread spread = new Hashing.Spread(7, 4, Hashing.HASH_BITS - 8, Hashing.BUCKET_SHIFT, table);
    private final long buckets = scope.words(ROWS).address();
    private final long out = scope.words(4L * ROWS).address();
    private final long spare = scope.words(4L * ROWS).address();

    private Hashing hashing;
    private Selecting selecting;
    private Gathering gathering;
    private Comparing comparing;
    private Computing computing;
    private Searching searching;

    private long words(IntToLongFunction value) {
        long words = scope.words(ROWS).address();
        IntStream.range(0, ROWS).forEach(row -> setLong(words, row, value.applyAsLong(row)));
        return words;
    }

    private long ints(IntUnaryOperator value) {
        long ints = scope.ints(ROWS).address();
        IntStream.range(0, ROWS).forEach(row -> setInt(ints, row, value.applyAsInt(row)));
        return ints;
    }

    private long ascending() {
        long[] values = random.longs(ROWS, 0, 8L * ROWS).sorted().toArray();
        return words(row -> values[row]);
    }

    @Setup
    public void choose() {
        boolean simd = twin.equals("simd");
        hashing = simd ? Kernels.Simd.hashing() : new Hashing();
        selecting = simd ? Kernels.Simd.selecting() : new Selecting();
        gathering = simd ? Kernels.Simd.gathering() : new Gathering();
        comparing = simd ? Kernels.Simd.comparing() : new Comparing();
        computing = simd ? Kernels.Simd.computing() : new Computing();
        searching = simd ? Kernels.Simd.searching() : new Searching();
        new Hashing().hash(keys, ROWS, spread, buckets);
        for (int row = 0; row < 2 * BUCKETS; row++) {
            Hashing.insert(longAt(buckets, row), longAt(keys, row), row, table + (long) BUCKETS * Hashing.BUCKET_BYTES);
        }
    }

    @Benchmark
    public void hash() {
        hashing.hash(keys, ROWS, spread, out);
    }

    @Benchmark
    public void probe() {
        hashing.probe(buckets, keys, ROWS, out);
    }

    @Benchmark
    public void testFilter() {
        hashing.testFilter(noise, 2, 6, keys, ROWS, spare, out);
    }

    @Benchmark
    public int positions() {
        return selecting.positions(noise, ROWS, 0, out);
    }

    @Benchmark
    public void above() {
        selecting.above(rows, ROWS, ROWS / 8, out);
    }

    @Benchmark
    public void sequence() {
        selecting.sequence(5, ROWS, out);
    }

    @Benchmark
    public int replicate() {
        return selecting.replicate(rows, spanEnds, 0, ROWS, out, spare);
    }

    @Benchmark
    public void shift() {
        selecting.shift(rows, ROWS, 7, out);
    }

    @Benchmark
    public void intsBetween() {
        comparing.intsBetween(rows, ROWS, 100, 2000, out);
    }

    @Benchmark
    public void textDigits() {
        computing.textDigits(textOffsets, 4, out, ROWS - 1, new Computing.TextForm(0, 0, 5, 7), spare);
    }

    @Benchmark
    public void ranksInShortSpans() {
        Memory.copy(textStarts, out, 4L * ROWS);
        selecting.shift(textStarts, ROWS, 3, spare);
        searching.ranksInShortSpans(sorted, out, spare, keys, ROWS);
    }

    @Benchmark
    public void clamp() {
        selecting.clamp(out, rows, spanEnds, ROWS);
    }

    @Benchmark
    public int max() {
        return selecting.max(rows, ROWS);
    }

    @Benchmark
    public void nth() {
        selecting.nth(rows, spanEnds, ROWS, -1, out);
    }

    @Benchmark
    public void wideOrZero() {
        gathering.wideOrZero(noise, 16, rows, ROWS, out);
    }

    @Benchmark
    public void copyText() {
        gathering.copyText(noise, textStarts, textOffsets, ROWS - 1, 14, out);
    }

    @Benchmark
    public void copyRuns() {
        gathering.copyRuns(noise, 8, runEdges, RUNS, out);
    }

    @Benchmark
    public int offsetRuns() {
        return gathering.offsetRuns(textOffsets, runEdges, RUNS, out, spare);
    }

    @Benchmark
    public void less() {
        comparing.less(keys, others, ROWS, out);
    }

    @Benchmark
    public void equal() {
        comparing.equal(keys, others, ROWS, out);
    }

    @Benchmark
    public void between() {
        comparing.between(keys, ROWS, 100, 2000, out);
    }

    @Benchmark
    public Comparing.Extent extent() {
        return comparing.extent(keys, ROWS);
    }

    @Benchmark
    public boolean add() {
        return computing.add(keys, others, ROWS, out);
    }

    @Benchmark
    public boolean subtract() {
        return computing.subtract(keys, others, ROWS, out);
    }

    @Benchmark
    public void doubles() {
        computing.doubles(Computing.Operation.MULTIPLY, fractions, fractions, ROWS, out);
    }

    @Benchmark
    public void widen() {
        computing.widen(rows, ROWS, out);
    }

    @Benchmark
    public void orderedWords() {
        computing.orderedWords(fractions, ROWS, out);
    }

    @Benchmark
    public void offset() {
        computing.offset(keys, 5, ROWS, out);
    }

    @Benchmark
    public void indexes() {
        computing.indexes(keys, 100, 2000, ROWS, out);
    }

    @Benchmark
    public void ranksRising() {
        searching.ranksRising(sorted, 0, ROWS, targets, ROWS, out);
    }

    @Benchmark
    public void ranksRisingInSpans() {
        Memory.fill(spare, 4L * Searching.CURSORS, 0);
        searching.ranksRisingInSpans(grouped, groupStarts, groupEnds, targets, ROWS, spare, out);
    }
}
