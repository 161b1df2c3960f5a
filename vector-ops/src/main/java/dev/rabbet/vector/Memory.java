package dev.rabbet.vector;

import java.util.Objects;
import sun.misc.Unsafe;

/**
 * Unchecked access to native memory, and the only class that names {@code Unsafe}. Memory segments compile to the same
 * code, but run many times slower until C2 has compiled them, which is most of a short run.
 */
@SuppressWarnings("removal")
public final class Memory {
    /** The bytes after each array that kernels may touch, so that they need no tail loop. */
    public static final int PADDING = 64;

    private static final Unsafe UNSAFE = findUnsafe();

    @SuppressWarnings("UnusedVariable")
    private static int kept;

    private Memory() {}

    private static Unsafe findUnsafe() {
        try {
            java.lang.reflect.Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JVM has no sun.misc.Unsafe", e);
        }
    }

    public static long allocate(long bytes) {
        return UNSAFE.allocateMemory(bytes);
    }

    public static void free(long address) {
        UNSAFE.freeMemory(address);
    }

    public static byte byteAt(long array, long index) {
        return UNSAFE.getByte(array + index);
    }

    public static short shortAt(long array, long index) {
        return UNSAFE.getShort(array + 2 * index);
    }

    public static int intAt(long array, long index) {
        return UNSAFE.getInt(array + 4 * index);
    }

    public static long longAt(long array, long index) {
        return UNSAFE.getLong(array + 8 * index);
    }

    public static double doubleAt(long array, long index) {
        return UNSAFE.getDouble(array + 8 * index);
    }

    public static void setByte(long array, long index, int value) {
        UNSAFE.putByte(array + index, (byte) value);
    }

    public static void setShort(long array, long index, int value) {
        UNSAFE.putShort(array + 2 * index, (short) value);
    }

    public static void setInt(long array, long index, int value) {
        UNSAFE.putInt(array + 4 * index, value);
    }

    public static void setLong(long array, long index, long value) {
        UNSAFE.putLong(array + 8 * index, value);
    }

    public static void setDouble(long array, long index, double value) {
        UNSAFE.putDouble(array + 8 * index, value);
    }

    public static void copy(long from, long to, long bytes) {
        UNSAFE.copyMemory(from, to, bytes);
    }

    /** Copies a value that is usually short, where a call to {@code memcpy} would cost more than the copy. */
    public static void copyPadded(long from, long to, long bytes) {
        if (bytes > 128) {
            copy(from, to, bytes);
            return;
        }
        for (int at = 0; at < bytes; at += 16) {
            setLong(to + at, 0, longAt(from + at, 0));
            setLong(to + at, 1, longAt(from + at, 1));
        }
    }

    public static void fill(long address, long bytes, int value) {
        UNSAFE.setMemory(address, bytes, (byte) value);
    }

    public static void read(long from, byte[] to, int offset, int bytes) {
        Objects.checkFromIndexSize(offset, bytes, to.length);
        UNSAFE.copyMemory(null, from, to, (long) Unsafe.ARRAY_BYTE_BASE_OFFSET + offset, bytes);
    }

    public static void write(byte[] from, int offset, long to, int bytes) {
        Objects.checkFromIndexSize(offset, bytes, from.length);
        UNSAFE.copyMemory(from, (long) Unsafe.ARRAY_BYTE_BASE_OFFSET + offset, null, to, bytes);
    }

    /** Compares two byte strings as unsigned bytes, a prefix first. */
    public static int compare(long first, long firstBytes, long second, long secondBytes) {
        long shared = Math.min(firstBytes, secondBytes);
        for (long at = 0; at < shared; at += 8) {
            long difference = longAt(first + at, 0) ^ longAt(second + at, 0);
            if (difference != 0) {
                long where = at + (Long.numberOfTrailingZeros(difference) >>> 3);
                if (where < shared) {
                    return Byte.compareUnsigned(byteAt(first, where), byteAt(second, where));
                }
            }
        }
        return Long.compare(firstBytes, secondBytes);
    }

    /** Whether two byte strings of one length are the same. */
    public static boolean equal(long first, long second, long bytes) {
        if (bytes < 8) {
            return (difference(first, second, 0) & ~(-1L << (8 * bytes))) == 0;
        }
        long difference = difference(first, second, 0) | difference(first, second, bytes - 8);
        return bytes <= 16 ? difference == 0 : (difference | differenceWithin(first, second, bytes)) == 0;
    }

    private static long difference(long first, long second, long at) {
        return longAt(first + at, 0) ^ longAt(second + at, 0);
    }

    /** Of all but the first and last words. These overlap, as a loop of a few turns costs more to set up than to run. */
    private static long differenceWithin(long first, long second, long bytes) {
        long difference = difference(first, second, 8) | difference(first, second, bytes - 16);
        if (bytes > 32) {
            difference |= difference(first, second, 16) | difference(first, second, bytes - 24);
        }
        for (long at = 24; at < bytes - 24; at += 8) {
            difference |= difference(first, second, at);
        }
        return difference;
    }

    /** As {@link #equal}, for memory that has no padding. */
    public static boolean equalUnpadded(long first, long second, long bytes) {
        long whole = Math.max(0, bytes - 8);
        boolean same = whole == 0 || equal(first, second, whole);
        for (long at = whole; at < bytes; at++) {
            same &= byteAt(first, at) == byteAt(second, at);
        }
        return same;
    }

    /**
     * Pulls cache lines in. Java has no prefetch, but a loop this short keeps many more misses in flight than the loop
     * that uses the lines.
     */
    public static void prefetch(long addresses, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            sum += byteAt(longAt(addresses, i), 0);
        }
        keep(sum);
    }

    /** Keeps the compiler from dropping the loads behind a sum of bytes. */
    static void keep(int sum) {
        // Never true, but the compiler cannot tell; a store each time would have threads fight over the line.
        if (sum == Integer.MIN_VALUE) {
            kept = sum;
        }
    }
}
