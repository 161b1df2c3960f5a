package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setLong;

/** Compares words into bitmaps, and summarises them. */
public class Comparing {
    /** The range of some words, and whether they never fall, or always rise. */
    public record Extent(long min, long max, boolean sorted, boolean rising) {
        public static final Extent EMPTY = new Extent(Long.MAX_VALUE, Long.MIN_VALUE, true, true);

        /** The extent of these words followed by those of {@code next}. */
        public Extent then(Extent next) {
            if (min > max || next.min > next.max) {
                return new Extent(
                        Math.min(min, next.min), Math.max(max, next.max), sorted && next.sorted, rising && next.rising);
            }
            return new Extent(
                    Math.min(min, next.min),
                    Math.max(max, next.max),
                    sorted && next.sorted && max <= next.min,
                    rising && next.rising && max < next.min);
        }
    }

    public void less(long first, long second, int count, long out) {
        for (int from = 0; from < count; from += 64) {
            long bits = 0;
            for (int i = Math.min(64, count - from) - 1; i >= 0; i--) {
                bits = bits << 1 | (longAt(first, from + i) < longAt(second, from + i) ? 1 : 0);
            }
            setLong(out, from >>> 6, bits);
        }
    }

    public void equal(long first, long second, int count, long out) {
        for (int from = 0; from < count; from += 64) {
            long bits = 0;
            for (int i = Math.min(64, count - from) - 1; i >= 0; i--) {
                bits = bits << 1 | (longAt(first, from + i) == longAt(second, from + i) ? 1 : 0);
            }
            setLong(out, from >>> 6, bits);
        }
    }

    /** Sets the bit of each word in {@code [low, high]}, which must not be empty. */
    public void between(long words, int count, long low, long high, long out) {
        // Shifted so that one signed compare tests both ends.
        long shift = Long.MIN_VALUE - low;
        long top = high + shift;
        for (int from = 0; from < count; from += 64) {
            long bits = 0;
            for (int i = Math.min(64, count - from) - 1; i >= 0; i--) {
                bits = bits << 1 | (longAt(words, from + i) + shift <= top ? 1 : 0);
            }
            setLong(out, from >>> 6, bits);
        }
    }

    /** As {@link #between}, for signed 32-bit integers. */
    public void intsBetween(long ints, int count, int low, int high, long out) {
        for (int from = 0; from < count; from += 64) {
            long bits = 0;
            for (int i = Math.min(64, count - from) - 1; i >= 0; i--) {
                long value = intAt(ints, from + i);
                bits = bits << 1 | ~((value - low) | (high - value)) >>> 63;
            }
            setLong(out, from >>> 6, bits);
        }
    }

    public Extent extent(long words, int count) {
        if (count == 0) {
            return Extent.EMPTY;
        }
        long previous = longAt(words, 0);
        long min = previous;
        long max = previous;
        boolean falls = false;
        boolean repeats = false;
        for (int i = 1; i < count; i++) {
            long word = longAt(words, i);
            min = Math.min(min, word);
            max = Math.max(max, word);
            falls |= word < previous;
            repeats |= word == previous;
            previous = word;
        }
        return new Extent(min, max, !falls, !falls && !repeats);
    }

    /** Whether the words never fall. Words in no order are usually told apart after the first few. */
    public final boolean isSorted(long words, int count) {
        return extent(words, Math.min(count, 32)).sorted()
                && extent(words, count).sorted();
    }
}
