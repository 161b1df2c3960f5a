package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

/** Makes selection vectors: lists of row numbers. */
public class Selecting {
    /** Lists the set bits, plus {@code offset}, and returns how many there are. */
    public int positions(long bitmap, int length, int offset, long out) {
        int count = 0;
        for (int word = 0; word < Bits.words(length); word++) {
            count = list(Bits.word(bitmap, word, length), offset + 64 * word, out, count);
        }
        return count;
    }

    static int list(long word, int first, long out, int listed) {
        int count = listed;
        for (long bits = word; bits != 0; bits &= bits - 1) {
            setInt(out, count++, first + Long.numberOfTrailingZeros(bits));
        }
        return count;
    }

    /** Sets the bit of each 32-bit value that is above {@code floor}. */
    public void above(long values, int count, int floor, long out) {
        for (int first = 0; first < count; first += 64) {
            long bits = 0;
            for (int i = Math.min(64, count - first) - 1; i >= 0; i--) {
                bits = bits << 1 | ((long) floor - intAt(values, first + i)) >>> 63;
            }
            setLong(out, first >>> 6, bits);
        }
    }

    /** Writes exactly {@code first, first + 1, ...}. */
    public void sequence(int first, int count, long out) {
        for (int i = 0; i < count; i++) {
            setInt(out, i, first + i);
        }
    }

    /**
     * Replicates by offsets: for each row in {@code [from, to)}, writes the row once for each position of its span,
     * and the positions beside it. Spans {@code [4,6) [0,0) [9,10)} give rows {@code 0 0 2} and positions {@code 4 5 9}.
     *
     * @return how many pairs were written
     */
    public int replicate(long starts, long ends, int from, int to, long rows, long positions) {
        int count = 0;
        for (int row = from; row < to; row++) {
            int end = intAt(ends, row);
            for (int position = intAt(starts, row); position < end; position++) {
                setInt(rows, count, row);
                setInt(positions, count++, position);
            }
        }
        return count;
    }

    /** Adds a constant to each row but -1. */
    public void shift(long rows, int count, int by, long out) {
        for (int i = 0; i < count; i++) {
            int row = intAt(rows, i);
            setInt(out, i, row + by | row >> 31);
        }
    }

    /** The compiler vectorises this loop by itself. */
    public static void repeat(int value, int count, long out) {
        for (int i = 0; i < count; i++) {
            setInt(out, i, value);
        }
    }

    /** Moves each position into its span, the end included. */
    public void clamp(long positions, long starts, long ends, int count) {
        for (int i = 0; i < count; i++) {
            setInt(positions, i, Math.min(Math.max(intAt(positions, i), intAt(starts, i)), intAt(ends, i)));
        }
    }

    /** The largest of some rows, or -1. */
    public int max(long rows, int count) {
        int max = -1;
        for (int i = 0; i < count; i++) {
            max = Math.max(max, intAt(rows, i));
        }
        return max;
    }

    /** One position of each span, or -1 if it is too short: index 0 is its first, and index -1 its last. */
    public void nth(long starts, long ends, int count, int index, long out) {
        long from = index < 0 ? ends : starts;
        int skipped = index < 0 ? ~index : index;
        for (int i = 0; i < count; i++) {
            setInt(out, i, intAt(from, i) + index | ~(skipped - (intAt(ends, i) - intAt(starts, i))) >> 31);
        }
    }
}
