package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.setByte;
import static dev.rabbet.vector.NativeArrays.readBits;
import static dev.rabbet.vector.NativeArrays.readBytes;
import static dev.rabbet.vector.NativeArrays.readInts;
import static dev.rabbet.vector.NativeArrays.readWords;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The kernels that have no SIMD twin, against the JDK's own ways of doing the same. */
class ScalarKernelsTest {
    private final NativeArrays arrays = new NativeArrays(7);

    @AfterEach
    void free() {
        arrays.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 32, 33, 500, 20_000})
    void sortingIsStable(int count) {
        long[] values = arrays.words(count);
        long words = arrays.of(values);
        long rows = arrays.of(IntStream.range(0, count).toArray());
        Sorting.sort(words, rows, count, arrays.junk(8L * count), arrays.junk(4L * count));
        assertThat(readWords(words, count))
                .isEqualTo(Arrays.stream(values).sorted().toArray());
        assertThat(readInts(rows, count))
                .isEqualTo(IntStream.range(0, count)
                        .boxed()
                        .sorted(Comparator.comparingLong(row -> values[row]))
                        .mapToInt(row -> row)
                        .toArray());
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 9, 700})
    void everySearchCountsTheWordsNotAboveItsTarget(int size) {
        long[] values = Arrays.stream(arrays.words(size)).sorted().toArray();
        long[] wanted = Arrays.stream(arrays.words(300)).sorted().toArray();
        int[] expected = Arrays.stream(wanted)
                .mapToInt(target -> (int)
                        Arrays.stream(values).filter(value -> value <= target).count())
                .toArray();
        long sorted = arrays.of(values);
        long targets = arrays.of(wanted);
        long starts = arrays.zeros(4L * wanted.length);
        long ends =
                arrays.of(IntStream.generate(() -> size).limit(wanted.length).toArray());
        long out = arrays.junk(4L * wanted.length);

        new Searching().ranksRising(sorted, 0, size, targets, wanted.length, out);
        assertThat(readInts(out, wanted.length)).isEqualTo(expected);

        long directory =
                arrays.of(IntStream.generate(() -> size).limit(size + 1L).toArray());
        long narrowEnds = arrays.junk(4L * wanted.length);
        Searching.fillDirectory(sorted, 0, size, directory);
        Searching.narrow(sorted, directory, starts, ends, targets, wanted.length, out, narrowEnds);
        Searching.ranks(sorted, out, narrowEnds, targets, wanted.length);
        assertThat(readInts(out, wanted.length)).isEqualTo(expected);

        Searching.ranks(sorted, starts, ends, targets, wanted.length);
        assertThat(readInts(starts, wanted.length)).isEqualTo(expected);
    }

    @Test
    void bytesCompareUnsignedWhateverFollowsThem() {
        for (int trial = 0; trial < 3000; trial++) {
            int firstLength = arrays.random.nextInt(90);
            int secondLength = arrays.random.nextBoolean() ? firstLength : arrays.random.nextInt(90);
            long first = arrays.junk(firstLength);
            long second = arrays.junk(secondLength);
            Memory.copy(first, second, Math.min(firstLength, secondLength));
            setByte(second, arrays.random.nextInt(secondLength * 3 / 2 + 1), arrays.random.nextInt());
            int expected = Integer.signum(
                    Arrays.compareUnsigned(readBytes(first, firstLength), readBytes(second, secondLength)));
            assertThat(Integer.signum(Memory.compare(first, firstLength, second, secondLength)))
                    .isEqualTo(expected);
            assertThat(firstLength == secondLength && Memory.equal(first, second, firstLength))
                    .isEqualTo(expected == 0);
            assertThat(Hashing.hashBytes(first, firstLength, 12_345) == Hashing.hashBytes(second, secondLength, 12_345))
                    .isEqualTo(expected == 0);
        }
    }

    @Test
    void copyingBitsLeavesTheirNeighboursAlone() {
        for (int trial = 0; trial < 500; trial++) {
            int length = arrays.random.nextInt(200);
            int fromBit = arrays.random.nextInt(70);
            int toBit = arrays.random.nextInt(70);
            long from = arrays.junk(40);
            long to = arrays.junk(40);
            int[] expected = IntStream.range(0, 320)
                    .filter(bit -> (bit >= toBit && bit < toBit + length)
                            ? Bits.get(from, bit - toBit + fromBit)
                            : Bits.get(to, bit))
                    .toArray();
            Bits.copy(from, fromBit, to, toBit, length);
            assertThat(readBits(to, 320)).isEqualTo(expected);
        }
    }

    @Test
    void runsOfBitsAreLaidEndToEnd() {
        for (int trial = 0; trial < 300; trial++) {
            int[] edges = arrays.ints(2 * arrays.random.nextInt(1, 9), 1, arrays.random.nextBoolean() ? 9 : 150);
            Arrays.parallelPrefix(edges, Integer::sum);
            int[] rows = IntStream.range(0, edges.length / 2)
                    .flatMap(run -> IntStream.range(edges[2 * run], edges[2 * run + 1]))
                    .toArray();
            long bitmap = arrays.junk(400);
            long out = arrays.junk(400);
            Bits.copyRuns(bitmap, 3, arrays.of(edges), edges.length / 2, out);
            assertThat(readBits(out, rows.length))
                    .isEqualTo(IntStream.range(0, rows.length)
                            .filter(i -> Bits.get(bitmap, 3 + rows[i]))
                            .toArray());
        }
    }

    /** Keys that step by one, or only in their high bits, or alike in both halves, must spread as random ones do. */
    @ParameterizedTest
    @ValueSource(longs = {1, 1 << 16, 1L << 32, 1L << 48, 0x1_0000_0001L, 1_000_000_000})
    void regularKeysSpreadOverTheBuckets(long step) {
        int count = 1 << 15;
        long out = arrays.junk(8L * count);
        new Hashing()
                .hash(
                        arrays.of(LongStream.range(0, count).map(i -> i * step).toArray()),
                        count,
                        new Hashing.Spread(99, 4, Hashing.HASH_BITS - 12, 0, 0),
                        out);
        int[] loads = new int[count / 2];
        Arrays.stream(readWords(out, count)).forEach(bucket -> loads[(int) bucket]++);
        // With random keys, 1.1% do not fit their bucket.
        assertThat(Arrays.stream(loads)
                        .map(load -> Math.max(0, load - Hashing.BUCKET_KEYS))
                        .sum())
                .isLessThan(count / 50);
    }
}
