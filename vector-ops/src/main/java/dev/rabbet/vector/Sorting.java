package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.byteAt;
import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setByte;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

/** The steps of a counting sort, and a radix sort made of them. All are stable, and write exactly. */
public final class Sorting {
    private static final int INSERTION_ROWS = 32;
    private static final int MOST_DIGIT_BITS = 12;

    private Sorting() {}

    /** Adds one to {@code counts[digit]} for each 32-bit digit; -1 counts in the place before {@code counts}. */
    public static void count(long digits, int count, long counts) {
        for (int i = 0; i < count; i++) {
            int digit = intAt(digits, i);
            setInt(counts, digit, intAt(counts, digit) + 1);
        }
    }

    /** Replaces each digit with the next position of its cursor. */
    public static void place(long digits, int count, long cursors) {
        for (int i = 0; i < count; i++) {
            int digit = intAt(digits, i);
            int position = intAt(cursors, digit);
            setInt(cursors, digit, position + 1);
            setInt(digits, i, position);
        }
    }

    /** {@code out[positions[i]] = words[i]}. */
    public static void scatterWords(long words, long positions, int count, long out) {
        for (int i = 0; i < count; i++) {
            setLong(out, intAt(positions, i), longAt(words, i));
        }
    }

    /** {@code out[positions[i]] = ints[i]}. */
    public static void scatterInts(long ints, long positions, int count, long out) {
        for (int i = 0; i < count; i++) {
            setInt(out, intAt(positions, i), intAt(ints, i));
        }
    }

    /** {@code out[positions[i]] = first + i}. */
    public static void scatterRows(int first, long positions, int count, long out) {
        for (int i = 0; i < count; i++) {
            setInt(out, intAt(positions, i), first + i);
        }
    }

    /** The shift that leaves {@code bits} bits of the distance from {@code min} to {@code max}. */
    public static int digitShift(long min, long max, int bits) {
        return Math.max(0, 64 - Long.numberOfLeadingZeros(max - min) - bits);
    }

    /** Sorts words, and a row beside each, in place; the spare arrays are as long. */
    public static void sort(long words, long rows, int count, long spareWords, long spareRows) {
        if (count <= INSERTION_ROWS) {
            insertionSort(words, rows, count);
            return;
        }
        Comparing.Extent extent = Kernels.comparing().extent(words, count);
        if (extent.sorted()) {
            return;
        }
        long min = extent.min();
        int bits = Math.min(MOST_DIGIT_BITS, 32 - Integer.numberOfLeadingZeros(count));
        int shift = digitShift(min, extent.max(), bits);
        int[] cursors = new int[1 << bits];
        distribute(words, rows, count, min, shift, cursors, spareWords, spareRows);
        Memory.copy(spareWords, words, 8L * count);
        Memory.copy(spareRows, rows, 4L * count);
        if (shift == 0) {
            return;
        }
        int start = 0;
        for (int end : cursors) {
            if (end - start > INSERTION_ROWS) {
                sort(words + 8L * start, rows + 4L * start, end - start, spareWords, spareRows);
            }
            start = end;
        }
        // No word is now far from its place, so one pass finishes all the small buckets.
        insertionSort(words, rows, count);
    }

    private static void distribute(
            long words, long rows, int count, long min, int shift, int[] cursors, long outWords, long outRows) {
        for (int i = 0; i < count; i++) {
            cursors[(int) ((longAt(words, i) - min) >>> shift)]++;
        }
        int total = 0;
        for (int digit = 0; digit < cursors.length; digit++) {
            int size = cursors[digit];
            cursors[digit] = total;
            total += size;
        }
        for (int i = 0; i < count; i++) {
            long word = longAt(words, i);
            int position = cursors[(int) ((word - min) >>> shift)]++;
            setLong(outWords, position, word);
            setInt(outRows, position, intAt(rows, i));
        }
    }

    private static void insertionSort(long words, long rows, int count) {
        for (int i = 1; i < count; i++) {
            long word = longAt(words, i);
            if (word >= longAt(words, i - 1)) {
                continue;
            }
            int row = intAt(rows, i);
            int hole = i;
            do {
                setLong(words, hole, longAt(words, hole - 1));
                setInt(rows, hole, intAt(rows, hole - 1));
            } while (--hole > 0 && word < longAt(words, hole - 1));
            setLong(words, hole, word);
            setInt(rows, hole, row);
        }
    }

    /**
     * Sets {@code flags[row]} to 1 for each row but -1. Those not yet set are listed in {@code spare} first, so that threads
     * do not fight over set flags, and no branch waits for a cache miss.
     */
    public static void flag(long rows, int count, long spare, long flags) {
        int unset = 0;
        for (int i = 0; i < count; i++) {
            int row = intAt(rows, i);
            setInt(spare, i, (byteAt(flags, row - (row >> 31)) - 1) & ~row);
        }
        for (int i = 0; i < count; i++) {
            int isUnset = intAt(spare, i) >>> 31;
            setInt(spare, unset, intAt(rows, i));
            unset += isUnset;
        }
        for (int i = 0; i < unset; i++) {
            setByte(flags, intAt(spare, i), 1);
        }
    }
}
