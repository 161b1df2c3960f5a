package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.byteAt;
import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setByte;
import static dev.rabbet.vector.Memory.setLong;

/** Bitmaps, a word at a time. */
public final class Bits {
    private Bits() {}

    public static int words(int bits) {
        return (bits + 63) >>> 6;
    }

    public static long bytes(int bits) {
        return 8L * words(bits);
    }

    public static boolean get(long bitmap, int index) {
        return (byteAt(bitmap, index >>> 3) >>> (index & 7) & 1) != 0;
    }

    public static void set(long bitmap, int index) {
        setByte(bitmap, index >>> 3, byteAt(bitmap, index >>> 3) | 1 << (index & 7));
    }

    public static void clear(long bitmap, int index) {
        setByte(bitmap, index >>> 3, byteAt(bitmap, index >>> 3) & ~(1 << (index & 7)));
    }

    /** Word number {@code word} of a bitmap of {@code length} bits, without the bits past its end. */
    public static long word(long bitmap, int word, int length) {
        int left = length - 64 * word;
        return left >= 64 ? longAt(bitmap, word) : longAt(bitmap, word) & ~(-1L << left);
    }

    public static int count(long bitmap, int length) {
        int total = 0;
        for (int word = 0; word < words(length); word++) {
            total += Long.bitCount(word(bitmap, word, length));
        }
        return total;
    }

    public static void and(long first, long second, int length, long out) {
        for (int word = 0; word < words(length); word++) {
            setLong(out, word, longAt(first, word) & longAt(second, word));
        }
    }

    public static void or(long first, long second, int length, long out) {
        for (int word = 0; word < words(length); word++) {
            setLong(out, word, longAt(first, word) | longAt(second, word));
        }
    }

    public static void not(long bitmap, int length, long out) {
        for (int word = 0; word < words(length); word++) {
            setLong(out, word, ~longAt(bitmap, word));
        }
    }

    /** Sets, of {@code length + 1} bits, those where a run of set bits starts or has just ended. */
    public static void edges(long bitmap, int length, long out) {
        long carry = 0;
        for (int word = 0; word < words(length + 1); word++) {
            long bits = word(bitmap, word, length);
            setLong(out, word, bits ^ (bits << 1 | carry));
            carry = bits >>> 63;
        }
    }

    /** Copies {@code length} bits between any two bit positions, and leaves the bits around them as they were. */
    public static void copy(long from, int fromBit, long to, int toBit, int length) {
        // 56 bits fit in one unaligned word whatever their offset in the first byte.
        for (long done = 0; done < length; done += 56) {
            long mask = ~(-1L << Math.min(56, length - done));
            long source = fromBit + done;
            long target = toBit + done;
            long bits = longAt(from + (source >>> 3), 0) >>> (source & 7) & mask;
            long address = to + (target >>> 3);
            setLong(address, 0, (longAt(address, 0) & ~(mask << (target & 7))) | bits << (target & 7));
        }
    }

    /** {@code out[i] = bitmap[rows[i]]}, and 0 for no row. */
    public static void gather(long bitmap, long rows, int count, long out) {
        int whole = count / 8;
        for (int eight = 0; eight < whole; eight++) {
            long at = rows + 32L * eight;
            setByte(
                    out,
                    eight,
                    (bitAt(bitmap, intAt(at, 0)) | (bitAt(bitmap, intAt(at, 1)) << 1))
                            | ((bitAt(bitmap, intAt(at, 2)) << 2) | (bitAt(bitmap, intAt(at, 3)) << 3))
                            | ((bitAt(bitmap, intAt(at, 4)) << 4) | (bitAt(bitmap, intAt(at, 5)) << 5))
                            | ((bitAt(bitmap, intAt(at, 6)) << 6) | (bitAt(bitmap, intAt(at, 7)) << 7)));
        }
        for (int eight = whole; eight < 8 * words(count); eight++) {
            int bits = 0;
            for (long i = 8L * eight; i < Math.min(count, 8L * eight + 8); i++) {
                bits |= bitAt(bitmap, intAt(rows, i)) << (i & 7);
            }
            setByte(out, eight, bits);
        }
    }

    /** Lays the bits of the runs {@code [edges[0], edges[1])} and so on, counted from {@code first}, end to end. */
    public static void copyRuns(long bitmap, int first, long edges, int runs, long out) {
        long to = out;
        // The bits of the byte at "to" so far, which are fewer than 8, so that 56 more fit beside them.
        long pending = 0;
        long filled = 0;
        for (int run = 0; run < runs; run++) {
            long from = (long) first + intAt(edges, 2L * run);
            long end = (long) first + intAt(edges + 4, 2L * run);
            do {
                long size = Math.min(56, end - from);
                pending |= (longAt(bitmap + (from >>> 3), 0) >>> (from & 7) & ~(-1L << size)) << filled;
                setLong(to, 0, pending);
                filled += size;
                to += filled >>> 3;
                pending >>>= filled & -8;
                filled &= 7;
                from += size;
            } while (from < end);
        }
    }

    /** 0 for row -1. */
    private static int bitAt(long bitmap, int row) {
        int present = ~row >> 31;
        return (intAt(bitmap, (row & present) >>> 5) >>> row) & present & 1;
    }

    /** Sets the bit of each byte that is 0, where all are 0 or 1. */
    public static void ofZeroBytes(long bytes, int count, long out) {
        for (int eight = 0; eight < Math.ceilDiv(count, 8); eight++) {
            // The product moves the lowest bit of each byte into the top byte.
            setByte(out, eight, (int) (((~longAt(bytes, eight) & 0x0101010101010101L) * 0x0102040810204080L) >>> 56));
        }
    }
}
