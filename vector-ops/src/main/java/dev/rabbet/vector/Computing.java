package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.doubleAt;
import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setDouble;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

/** Arithmetic on arrays of words and doubles. */
public class Computing {
    /** An operation on two doubles. */
    public enum Operation {
        ADD,
        SUBTRACT,
        MULTIPLY,
        DIVIDE
    }

    /** Adds words, wrapping around; returns whether any sum did. */
    public boolean add(long first, long second, int count, long out) {
        long overflow = 0;
        for (int i = 0; i < count; i++) {
            long left = longAt(first, i);
            long right = longAt(second, i);
            long sum = left + right;
            overflow |= (left ^ sum) & (right ^ sum);
            setLong(out, i, sum);
        }
        return overflow < 0;
    }

    /** Subtracts words, wrapping around; returns whether any difference did. */
    public boolean subtract(long first, long second, int count, long out) {
        long overflow = 0;
        for (int i = 0; i < count; i++) {
            long left = longAt(first, i);
            long right = longAt(second, i);
            long difference = left - right;
            overflow |= (left ^ right) & (left ^ difference);
            setLong(out, i, difference);
        }
        return overflow < 0;
    }

    /** Multiplies words, wrapping around; returns whether any product did. No SIMD set has the high half. */
    public static boolean multiply(long first, long second, int count, long out) {
        long leftMagnitudes = 0;
        long rightMagnitudes = 0;
        for (int i = 0; i < count; i++) {
            long left = longAt(first, i);
            long right = longAt(second, i);
            leftMagnitudes |= left ^ left >> 63;
            rightMagnitudes |= right ^ right >> 63;
            setLong(out, i, left * right);
        }
        // The high halves cost as much again, and are needed only if the operands have a word's bits between them.
        if (Long.numberOfLeadingZeros(leftMagnitudes) + Long.numberOfLeadingZeros(rightMagnitudes) >= 66) {
            return false;
        }
        long overflow = 0;
        for (int i = 0; i < count; i++) {
            overflow |= Math.multiplyHigh(longAt(first, i), longAt(second, i)) ^ longAt(out, i) >> 63;
        }
        return overflow != 0;
    }

    /** {@code word * factor + addend}, wrapping around; returns whether any result did. */
    public static boolean multiplyAdd(long words, long factor, long addend, int count, long out) {
        long magnitudes = 0;
        for (int i = 0; i < count; i++) {
            long word = longAt(words, i);
            magnitudes |= word ^ word >> 63;
            setLong(out, i, word * factor + addend);
        }
        // The results lie between those of the extremes, which are sought only if this rough bound on them is too
        // loose.
        if (!wraps(magnitudes, factor, addend) && !wraps(~magnitudes, factor, addend)) {
            return false;
        }
        long least = Long.MAX_VALUE;
        long most = Long.MIN_VALUE;
        for (int i = 0; i < count; i++) {
            least = Math.min(least, longAt(words, i));
            most = Math.max(most, longAt(words, i));
        }
        return count > 0 && (wraps(least, factor, addend) || wraps(most, factor, addend));
    }

    private static boolean wraps(long word, long factor, long addend) {
        long product = word * factor;
        long sum = product + addend;
        return Math.multiplyHigh(word, factor) != product >> 63 || ((product ^ sum) & (addend ^ sum)) < 0;
    }

    /** Narrows 128-bit integers to words; returns whether all fitted. */
    public static boolean narrowPairs(long pairs, int count, long out) {
        long lost = 0;
        for (int i = 0; i < count; i++) {
            long low = longAt(pairs, 2L * i);
            lost |= longAt(pairs, 2L * i + 1) ^ low >> 63;
            setLong(out, i, low);
        }
        return lost == 0;
    }

    /** Widens words to signed integers of {@code parts} words each. */
    public static void widenWords(long words, int count, int parts, long out) {
        for (int i = 0; i < count; i++) {
            long word = longAt(words, i);
            setLong(out, (long) parts * i, word);
            setLong(out, (long) parts * i + 1, word >> 63);
        }
        for (int part = 2; part < parts; part++) {
            for (int i = 0; i < count; i++) {
                setLong(out, (long) parts * i + part, longAt(words, i) >> 63);
            }
        }
    }

    public void doubles(Operation operation, long first, long second, int count, long out) {
        for (int i = 0; i < count; i++) {
            double left = doubleAt(first, i);
            double right = doubleAt(second, i);
            setDouble(
                    out,
                    i,
                    switch (operation) {
                        case ADD -> left + right;
                        case SUBTRACT -> left - right;
                        case MULTIPLY -> left * right;
                        case DIVIDE -> left / right;
                    });
        }
    }

    /** Widens signed 32-bit integers to words. */
    public void widen(long ints, int count, long out) {
        for (int i = 0; i < count; i++) {
            setLong(out, i, intAt(ints, i));
        }
    }

    /** Narrows words to 32 bits; returns whether all fitted. */
    public static boolean narrow(long words, int count, long out) {
        long lost = 0;
        for (int i = 0; i < count; i++) {
            long word = longAt(words, i);
            lost |= word ^ (int) word;
            setInt(out, i, (int) word);
        }
        return lost == 0;
    }

    /** The word that sorts as a double does, with -0.0 as 0.0 and every NaN as one value above infinity. */
    public static long orderedWord(double value) {
        long bits = Double.doubleToLongBits(value + 0.0);
        return bits ^ bits >> 63 >>> 1;
    }

    /** The inverse of {@link #orderedWord}. */
    public static double orderedDouble(long word) {
        return Double.longBitsToDouble(word ^ word >> 63 >>> 1);
    }

    public void orderedWords(long doubles, int count, long out) {
        for (int i = 0; i < count; i++) {
            setLong(out, i, orderedWord(doubleAt(doubles, i)));
        }
    }

    /** Adds a constant to words, wrapping around. */
    public void offset(long words, long amount, int count, long out) {
        for (int i = 0; i < count; i++) {
            setLong(out, i, longAt(words, i) + amount);
        }
    }

    /** {@code numbers[i] = numbers[i] * radix + digits[i]}, wrapping around. SIMD's 64-bit multiply is slower. */
    public static void appendDigits(long numbers, long radix, long digits, int count) {
        for (int i = 0; i < count; i++) {
            setLong(numbers, i, longAt(numbers, i) * radix + longAt(digits, i));
        }
    }

    /**
     * Text that starts with {@code prefix} bytes, at most 16, of {@code head} and {@code next}, and has at most {@code rest}
     * more, at most 7.
     */
    public record TextForm(long head, long next, int prefix, int rest) {
        /** The eight bytes from a position of the prefix; those past its end may be anything. */
        long prefixFrom(int at) {
            return at >= 8 ? next >>> (8 * (at - 8)) : (head >>> (8 * at)) | (next << 1 << (63 - 8 * at));
        }

        /** A mask of the prefix in the eight bytes from a position. */
        long maskFrom(int at) {
            return prefix - at >= 8 ? -1 : ~(-1L << (8 * Math.max(0, prefix - at)));
        }
    }

    /**
     * Writes for each text a word that sorts as it does: its bytes after the prefix, then in three bits how many they are.
     * Text of another form gets -1. Its offsets have {@code width} bytes each.
     */
    public void textDigits(long offsets, int width, long data, int count, TextForm form, long out) {
        long head = form.head();
        long next = form.next();
        long headMask = form.maskFrom(0);
        long nextMask = form.maskFrom(8);
        long prefix = form.prefix();
        long rest = form.rest();
        for (int i = 0; i < count; i++) {
            long start = width == 8 ? longAt(offsets, i) : intAt(offsets, i);
            long length = (width == 8 ? longAt(offsets + 8, i) : intAt(offsets + 4, i)) - start - prefix;
            long differs =
                    ((longAt(data + start, 0) ^ head) & headMask) | ((longAt(data + start, 1) ^ next) & nextMask);
            long bytes = Long.reverseBytes(longAt(data + start + prefix, 0) & ~(-1L << (8 * length)));
            setLong(
                    out,
                    i,
                    (bytes >>> (61 - 8 * rest)) | length | ((differs | -differs | (rest - length) | length) >> 63));
        }
    }

    /** {@code word - min} for each word in {@code [min, min + size)}, and {@code size} for any other. */
    public void indexes(long words, long min, long size, int count, long out) {
        for (int i = 0; i < count; i++) {
            long index = longAt(words, i) - min;
            long excess = index - size;
            setLong(out, i, size + (excess & ((excess & ~index) >> 63)));
        }
    }

    /** Writes exactly each offset plus {@code shift}. Those read and those written have 4 or 8 bytes each. */
    public static void shiftOffsets(long offsets, int width, long shift, long count, long out, int outWidth) {
        if (width == 8 && outWidth == 8) {
            for (long i = 0; i < count; i++) {
                setLong(out, i, longAt(offsets, i) + shift);
            }
        } else if (width == 8) {
            for (long i = 0; i < count; i++) {
                setInt(out, i, (int) (longAt(offsets, i) + shift));
            }
        } else if (outWidth == 8) {
            for (long i = 0; i < count; i++) {
                setLong(out, i, intAt(offsets, i) + shift);
            }
        } else {
            for (long i = 0; i < count; i++) {
                setInt(out, i, intAt(offsets, i) + (int) shift);
            }
        }
    }

    /** The largest step between {@code count + 1} offsets, or -1 if any step, or offset after the first, is negative. */
    public static long largestStep(long offsets, int width, int count) {
        long steps = 0;
        long all = 0;
        if (width == 8) {
            for (int i = 0; i < count; i++) {
                steps = Math.max(steps, longAt(offsets + 8, i) - longAt(offsets, i));
                all |= (longAt(offsets + 8, i) - longAt(offsets, i)) | longAt(offsets + 8, i);
            }
        } else {
            for (int i = 0; i < count; i++) {
                long step = (long) intAt(offsets + 4, i) - intAt(offsets, i);
                steps = Math.max(steps, step);
                all |= step | intAt(offsets + 4, i);
            }
        }
        return all < 0 ? -1 : steps;
    }
}
