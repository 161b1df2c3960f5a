package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setByte;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import java.lang.foreign.Arena;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Seeded arrays in native memory, with junk in their padding, for tests of kernels. */
final class NativeArrays implements AutoCloseable {
    private static final long[] EXTREMES = {
        Long.MIN_VALUE,
        Long.MIN_VALUE + 1,
        Integer.MIN_VALUE,
        -1,
        0,
        1,
        Integer.MAX_VALUE,
        1L << 32,
        Long.MAX_VALUE - 1,
        Long.MAX_VALUE
    };

    final SplittableRandom random;
    private final Arena arena = Arena.ofConfined();

    NativeArrays(long seed) {
        random = new SplittableRandom(seed);
    }

    long junk(long bytes) {
        long address = arena.allocate(bytes + Memory.PADDING, 64).address();
        for (long at = 0; at < bytes + Memory.PADDING; at++) {
            setByte(address, at, random.nextInt());
        }
        return address;
    }

    long zeros(long bytes) {
        return arena.allocate(bytes + Memory.PADDING, 64).address();
    }

    long of(long... words) {
        long address = junk(8L * words.length);
        for (int i = 0; i < words.length; i++) {
            setLong(address, i, words[i]);
        }
        return address;
    }

    long of(int... ints) {
        long address = junk(4L * ints.length);
        for (int i = 0; i < ints.length; i++) {
            setInt(address, i, ints[i]);
        }
        return address;
    }

    /** Words that are extreme, small enough to repeat, or anything. */
    long[] words(int count) {
        return LongStream.generate(() -> switch (random.nextInt(3)) {
                    case 0 -> EXTREMES[random.nextInt(EXTREMES.length)];
                    case 1 -> random.nextLong(-5, 5);
                    default -> random.nextLong();
                })
                .limit(count)
                .toArray();
    }

    int[] ints(int count, int from, int to) {
        return random.ints(count, from, to).toArray();
    }

    static long[] readWords(long address, int count) {
        return IntStream.range(0, count).mapToLong(i -> longAt(address, i)).toArray();
    }

    static int[] readInts(long address, int count) {
        return IntStream.range(0, count).map(i -> intAt(address, i)).toArray();
    }

    static byte[] readBytes(long address, int count) {
        byte[] bytes = new byte[count];
        Memory.read(address, bytes, 0, count);
        return bytes;
    }

    static int[] readBits(long address, int count) {
        return IntStream.range(0, count).filter(i -> Bits.get(address, i)).toArray();
    }

    @Override
    public void close() {
        arena.close();
    }
}
