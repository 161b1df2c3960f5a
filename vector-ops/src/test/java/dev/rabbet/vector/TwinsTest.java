package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.doubleAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setByte;
import static dev.rabbet.vector.NativeArrays.readBits;
import static dev.rabbet.vector.NativeArrays.readBytes;
import static dev.rabbet.vector.NativeArrays.readInts;
import static dev.rabbet.vector.NativeArrays.readWords;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Every SIMD kernel against its scalar twin. The build runs it at the CPU's width and at 128 bits, NEON's. */
class TwinsTest {
    private static final int[] LENGTHS = {
        0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 127, 128, 200, 513, 1000
    };

    private record KernelSet(
            Hashing hashing,
            Selecting selecting,
            Gathering gathering,
            Comparing comparing,
            Computing computing,
            Searching searching) {}

    private static final KernelSet SCALAR = new KernelSet(
            new Hashing(), new Selecting(), new Gathering(), new Comparing(), new Computing(), new Searching());
    private static final KernelSet CHOSEN = new KernelSet(
            Kernels.hashing(),
            Kernels.selecting(),
            Kernels.gathering(),
            Kernels.comparing(),
            Kernels.computing(),
            Kernels.searching());

    /** Runs a kernel on arrays that it makes, and returns all that it wrote. */
    private interface Trial {
        List<Object> run(KernelSet kernels, NativeArrays arrays, int count);
    }

    private static Map<String, Trial> trials() {
        Map<String, Trial> trials = new TreeMap<>();
        trials.put("hash", (kernels, arrays, count) -> {
            long out = arrays.junk(8L * count);
            Hashing.Spread spread = new Hashing.Spread(
                    arrays.random.nextLong(),
                    arrays.random.nextInt(1, 9),
                    arrays.random.nextInt(30),
                    arrays.random.nextInt(7),
                    1L << 40);
            kernels.hashing.hash(arrays.of(arrays.words(count)), count, spread, out);
            return List.of(readWords(out, count));
        });
        trials.put("probe", (kernels, arrays, count) -> {
            long table = arrays.zeros(8L * Hashing.BUCKET_BYTES);
            long[] keys = arrays.words(count);
            long[] buckets = Arrays.stream(keys)
                    .map(key -> table + Math.floorMod(key, 8L) * Hashing.BUCKET_BYTES)
                    .toArray();
            for (int row = 0; row < Math.min(count, 40); row += 2) {
                Hashing.insert(buckets[row], keys[row], row, table + 8L * Hashing.BUCKET_BYTES);
            }
            long out = arrays.junk(4L * count);
            kernels.hashing.probe(arrays.of(buckets), arrays.of(keys), count, out);
            return List.of(readInts(out, count + 1));
        });
        trials.put("testFilter", (kernels, arrays, count) -> {
            long out = arrays.junk(Bits.bytes(count));
            long codes = arrays.of(arrays.random.longs(count, 0, 1 << 20).toArray());
            kernels.hashing.testFilter(
                    arrays.junk(8 << 6), 14, 6 * arrays.random.nextInt(2), codes, count, arrays.junk(8L * count), out);
            return List.of(readBits(out, count));
        });
        addSelecting(trials);
        addGathering(trials);
        addComparing(trials);
        addComputing(trials);
        addSearching(trials);
        return trials;
    }

    /** Starts and ends of spans of 0 to 20 positions. */
    private static long[] spans(NativeArrays arrays, int count) {
        int[] starts = arrays.ints(count, 0, 1000);
        return new long[] {
            arrays.of(starts),
            arrays.of(Arrays.stream(starts)
                    .map(start -> start + arrays.random.nextInt(21))
                    .toArray())
        };
    }

    private static void addSelecting(Map<String, Trial> trials) {
        trials.put("positions", (kernels, arrays, count) -> {
            long out = arrays.junk(4L * count);
            return List.of(readInts(
                    out, kernels.selecting.positions(arrays.of(arrays.words(Bits.words(count))), count, 7, out)));
        });
        trials.put("above", (kernels, arrays, count) -> {
            long out = arrays.junk(Bits.bytes(count));
            kernels.selecting.above(arrays.of(arrays.words(count)), count, arrays.random.nextInt(-2, 2), out);
            return List.of(readBits(out, count));
        });
        trials.put("sequence", (kernels, arrays, count) -> {
            long out = arrays.junk(4L * count);
            kernels.selecting.sequence(11, count, out);
            return List.of(readInts(out, count + 1));
        });
        trials.put("replicate", (kernels, arrays, count) -> {
            long[] spans = spans(arrays, count);
            long rows = arrays.junk(80L * count);
            long positions = arrays.junk(80L * count);
            int pairs = kernels.selecting.replicate(spans[0], spans[1], count / 3, count, rows, positions);
            return List.of(readInts(rows, pairs), readInts(positions, pairs));
        });
        trials.put("shift", (kernels, arrays, count) -> {
            long out = arrays.junk(4L * count);
            kernels.selecting.shift(arrays.of(arrays.ints(count, -1, 5)), count, 1000, out);
            return List.of(readInts(out, count));
        });
        trials.put("clamp", (kernels, arrays, count) -> {
            long[] spans = spans(arrays, count);
            long positions = arrays.of(arrays.ints(count, 0, 1000));
            kernels.selecting.clamp(positions, spans[0], spans[1], count);
            return List.of(readInts(positions, count));
        });
        trials.put(
                "max",
                (kernels, arrays, count) ->
                        List.of(kernels.selecting.max(arrays.of(arrays.ints(count, -1, 1_000_000)), count)));
        trials.put("nth", (kernels, arrays, count) -> {
            long[] spans = spans(arrays, count);
            long out = arrays.junk(4L * count);
            kernels.selecting.nth(spans[0], spans[1], count, arrays.random.nextInt(-5, 5), out);
            return List.of(readInts(out, count));
        });
    }

    /** The edges of runs and gaps of 1 to 39 rows. */
    private static int[] edges(NativeArrays arrays, int runs) {
        int[] edges = arrays.ints(2 * runs, 1, 40);
        Arrays.parallelPrefix(edges, Integer::sum);
        return edges;
    }

    private static void addGathering(Map<String, Trial> trials) {
        trials.put("wideOrZero", (kernels, arrays, count) -> {
            int width = 16 << arrays.random.nextInt(2);
            long out = arrays.junk((long) width * count);
            kernels.gathering.wideOrZero(
                    arrays.junk(50L * width), width, arrays.of(arrays.ints(count, -1, 50)), count, out);
            return List.of(readBytes(out, width * count + 1));
        });
        trials.put("copyRuns", (kernels, arrays, count) -> {
            int width = arrays.random.nextInt(20);
            int[] edges = edges(arrays, count);
            int bytes = width
                    * IntStream.range(0, count)
                            .map(run -> edges[2 * run + 1] - edges[2 * run])
                            .sum();
            long out = arrays.junk(bytes);
            kernels.gathering.copyRuns(arrays.junk(80L * count * width), width, arrays.of(edges), count, out);
            return List.of(readBytes(out, bytes));
        });
        trials.put("offsetRuns", (kernels, arrays, count) -> {
            int[] edges = edges(arrays, count);
            int rows = IntStream.range(0, count)
                    .map(run -> edges[2 * run + 1] - edges[2 * run])
                    .sum();
            int[] offsets = arrays.ints(80 * count + 1, 0, 9);
            Arrays.parallelPrefix(offsets, Integer::sum);
            long out = arrays.junk(4L * rows + 4);
            long byteEdges = arrays.junk(8L * count);
            int bytes = kernels.gathering.offsetRuns(arrays.of(offsets), arrays.of(edges), count, out, byteEdges);
            return List.of(bytes, readInts(out, rows + 1), readInts(byteEdges, 2 * count));
        });
        trials.put("copyText", (kernels, arrays, count) -> {
            int longest = new int[] {8, 9, 16, 17, 32, 33, 64, 65, 200}[arrays.random.nextInt(9)];
            int[] offsets = arrays.ints(51, 0, longest + 1);
            Arrays.parallelPrefix(offsets, Integer::sum);
            long starts = arrays.junk(4L * count);
            long ends = arrays.junk(4L * count + 4);
            int bytes = (int) Gathering.measureText(
                    arrays.of(offsets), arrays.of(arrays.ints(count, -1, 50)), count, starts, ends);
            long out = arrays.junk(bytes);
            kernels.gathering.copyText(arrays.junk(offsets[50]), starts, ends, count, longest, out);
            return List.of(readBytes(out, bytes));
        });
    }

    private static void addComparing(Map<String, Trial> trials) {
        trials.put("less", (kernels, arrays, count) -> {
            long out = arrays.junk(Bits.bytes(count));
            kernels.comparing.less(arrays.of(arrays.words(count)), arrays.of(arrays.words(count)), count, out);
            return List.of(readBits(out, count));
        });
        trials.put("equal", (kernels, arrays, count) -> {
            long out = arrays.junk(Bits.bytes(count));
            kernels.comparing.equal(arrays.of(arrays.words(count)), arrays.of(arrays.words(count)), count, out);
            return List.of(readBits(out, count));
        });
        trials.put("between", (kernels, arrays, count) -> {
            long[] range = Arrays.stream(arrays.words(2)).sorted().toArray();
            long out = arrays.junk(Bits.bytes(count));
            kernels.comparing.between(arrays.of(arrays.words(count)), count, range[0], range[1], out);
            return List.of(readBits(out, count));
        });
        trials.put("intsBetween", (kernels, arrays, count) -> {
            int[] range = Arrays.stream(arrays.words(2))
                    .mapToInt(word -> (int) word)
                    .sorted()
                    .toArray();
            long out = arrays.junk(Bits.bytes(count));
            kernels.comparing.intsBetween(arrays.of(arrays.words(count)), count, range[0], range[1], out);
            return List.of(readBits(out, count));
        });
        trials.put("extent", (kernels, arrays, count) -> {
            long[] words = arrays.words(count);
            long[] sorted = Arrays.stream(words).sorted().toArray();
            long[] rising = Arrays.stream(sorted).distinct().toArray();
            return Stream.of(words, sorted, rising)
                    .<Object>map(values -> kernels.comparing.extent(arrays.of(values), values.length))
                    .toList();
        });
    }

    /** A kernel from two arrays of words to a third, whose own result is compared too. */
    private interface OnWords {
        Object run(Computing kernels, long first, long second, int count, long out);
    }

    private static Trial onWords(OnWords kernel) {
        return (kernels, arrays, count) -> {
            // Small words too, as among extreme ones there is always an overflow to report.
            long[] first = arrays.random.nextBoolean()
                    ? arrays.words(count)
                    : arrays.random.longs(count, -9, 9).toArray();
            long out = arrays.junk(8L * count);
            return List.of(
                    kernel.run(
                            kernels.computing,
                            arrays.of(first),
                            arrays.of(arrays.random.longs(count, -9, 9).toArray()),
                            count,
                            out),
                    readWords(out, count));
        };
    }

    private static Object done(Runnable kernel) {
        kernel.run();
        return true;
    }

    private static void addComputing(Map<String, Trial> trials) {
        trials.put("textDigits", (kernels, arrays, count) -> {
            int prefix = arrays.random.nextInt(17);
            int rest = arrays.random.nextInt(8);
            long shared = arrays.junk(16);
            int[] offsets = arrays.ints(count + 1, Math.max(0, prefix - 1), prefix + rest + 2);
            Arrays.parallelPrefix(offsets, Integer::sum);
            long data = arrays.junk(offsets[count]);
            for (int row = 0; row < count; row++) {
                Memory.copy(shared, data + offsets[row], prefix);
                if (arrays.random.nextInt(1 + count / 4) == 0) {
                    setByte(data + offsets[row], arrays.random.nextInt(prefix + 1), 0);
                }
            }
            long out = arrays.junk(8L * count);
            Computing.TextForm form = new Computing.TextForm(longAt(shared, 0), longAt(shared, 1), prefix, rest);
            kernels.computing.textDigits(arrays.of(offsets), 4, data, count, form, out);
            return List.of(readWords(out, count));
        });
        trials.put("add", onWords(Computing::add));
        trials.put("subtract", onWords(Computing::subtract));
        trials.put("widen", onWords((kernels, first, _, count, out) -> done(() -> kernels.widen(first, count, out))));
        trials.put(
                "orderedWords",
                onWords((kernels, first, _, count, out) -> done(() -> kernels.orderedWords(first, count, out))));
        trials.put(
                "offset",
                onWords((kernels, first, _, count, out) -> done(() -> kernels.offset(first, -77, count, out))));
        trials.put(
                "indexes",
                onWords((kernels, first, _, count, out) -> done(() -> kernels.indexes(first, -3, 6, count, out))));
        trials.put(
                "doubles",
                (kernels, arrays, count) -> Arrays.stream(Computing.Operation.values())
                        .<Object>map(operation -> {
                            long out = arrays.junk(8L * count);
                            kernels.computing.doubles(
                                    operation,
                                    arrays.of(arrays.words(count)),
                                    arrays.of(arrays.words(count)),
                                    count,
                                    out);
                            return IntStream.range(0, count)
                                    .mapToObj(i -> doubleAt(out, i))
                                    .toList();
                        })
                        .toList());
    }

    private static void addSearching(Map<String, Trial> trials) {
        trials.put("ranksRising", (kernels, arrays, count) -> {
            int size = arrays.random.nextInt(3, (arrays.random.nextBoolean() ? 20 : 3) * count + 4);
            // Shifted, as words that are too far apart to be subtracted are left to the scalar merge.
            int shift = arrays.random.nextInt(3);
            long out = arrays.junk(4L * count);
            kernels.searching.ranksRising(
                    arrays.of(Arrays.stream(arrays.words(size))
                            .map(word -> word >> shift)
                            .sorted()
                            .toArray()),
                    2,
                    size - 1,
                    arrays.of(Arrays.stream(arrays.words(count))
                            .map(word -> word >> shift)
                            .sorted()
                            .toArray()),
                    count,
                    out);
            return List.of(readInts(out, count));
        });
        trials.put("ranksInShortSpans", (kernels, arrays, count) -> {
            int longest = arrays.random.nextBoolean() ? 8 : 20;
            int[] firsts = Arrays.stream(arrays.ints(count, 0, 5))
                    .map(group -> longest * group)
                    .toArray();
            long starts = arrays.of(firsts);
            kernels.searching.ranksInShortSpans(
                    arrays.of(IntStream.range(0, 5)
                            .boxed()
                            .flatMapToLong(
                                    _ -> Arrays.stream(arrays.words(longest)).sorted())
                            .toArray()),
                    starts,
                    arrays.of(Arrays.stream(firsts)
                            .map(start -> start + arrays.random.nextInt(longest + 1))
                            .toArray()),
                    arrays.of(arrays.words(count)),
                    count);
            return List.of(readInts(starts, count));
        });
        trials.put("ranksRisingInSpans", (kernels, arrays, count) -> {
            long sorted = arrays.of(IntStream.range(0, 5)
                    .boxed()
                    .flatMapToLong(_ -> Arrays.stream(arrays.words(90)).sorted())
                    .toArray());
            int[] starts = Arrays.stream(arrays.ints(count, 0, 5))
                    .map(group -> 90 * group)
                    .toArray();
            long out = arrays.junk(4L * count);
            kernels.searching.ranksRisingInSpans(
                    sorted,
                    arrays.of(starts),
                    arrays.of(Arrays.stream(starts).map(start -> start + 90).toArray()),
                    arrays.of(Arrays.stream(arrays.words(count)).sorted().toArray()),
                    count,
                    arrays.zeros(4L * Searching.CURSORS),
                    out);
            return List.of(readInts(out, count));
        });
    }

    @Test
    void simdIsTheDefault() {
        assertThat(Kernels.vectorBits()).isGreaterThanOrEqualTo(128);
    }

    @Test
    void everySimdKernelHasATrial() {
        assertThat(Stream.of(
                                CHOSEN.hashing,
                                CHOSEN.selecting,
                                CHOSEN.gathering,
                                CHOSEN.comparing,
                                CHOSEN.computing,
                                CHOSEN.searching)
                        .flatMap(kernels -> Arrays.stream(kernels.getClass().getDeclaredMethods()))
                        .filter(method -> Modifier.isPublic(method.getModifiers()))
                        .map(Method::getName))
                .containsExactlyInAnyOrderElementsOf(trials().keySet());
    }

    @TestFactory
    Stream<DynamicTest> twinsAgree() {
        return trials().entrySet().stream()
                .map(trial -> DynamicTest.dynamicTest(trial.getKey(), () -> {
                    for (int count : LENGTHS) {
                        for (int seed = 1000 * count; seed < 1000 * count + 6; seed++) {
                            try (NativeArrays first = new NativeArrays(seed);
                                    NativeArrays second = new NativeArrays(seed)) {
                                assertThat(trial.getValue()
                                                .run(CHOSEN, first, count)
                                                .toArray())
                                        .as("seed %d", seed)
                                        .isEqualTo(trial.getValue()
                                                .run(SCALAR, second, count)
                                                .toArray());
                            }
                        }
                    }
                }));
    }
}
