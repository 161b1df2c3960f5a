package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;

/** Searches sorted words. A target's <i>rank</i> in a span is the first position there whose word is above it. */
public class Searching {
    /** Slots of the cursor cache of {@link #ranksRisingInSpans}, four bytes each. */
    public static final int CURSORS = 1 << 13;

    /** How many words one step of a merge looks at; more than that are passed by galloping. */
    static final int STEP = 8;

    private static final int SEARCHES_IN_FLIGHT = 256;

    /** The rank of one target in {@code [start, end)}. */
    public static int rank(long sorted, int start, int end, long target) {
        int low = start;
        int high = end;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (longAt(sorted, middle) <= target) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** As {@link #rank}, in time that follows the distance from {@code start}. */
    public static int gallop(long sorted, int start, int end, long target) {
        int low = start;
        long step = STEP;
        while (step < end - low && longAt(sorted, low + step) <= target) {
            low += (int) step;
            step *= 2;
        }
        return rank(sorted, low, (int) Math.min(end, low + step), target);
    }

    /**
     * Ranks targets in any order, each in its own span. The searches advance together, one halving at a time, so their
     * cache misses overlap and no branch depends on the data.
     */
    public static void ranks(long sorted, long starts, long ends, long targets, int count, long out) {
        for (int from = 0; from < count; from += SEARCHES_IN_FLIGHT) {
            int to = Math.min(count, from + SEARCHES_IN_FLIGHT);
            int sizes = 0;
            for (int i = from; i < to; i++) {
                setInt(out, i, intAt(starts, i));
                sizes |= intAt(ends, i) - intAt(starts, i);
            }
            for (int step = Integer.highestOneBit(sizes); step > 0; step >>>= 1) {
                halve(sorted, ends, targets, from, to, step, out);
            }
        }
    }

    private static void halve(long sorted, long ends, long targets, int from, int to, long step, long out) {
        for (int i = from; i < to; i++) {
            long position = intAt(out, i);
            long inside = (position + step - 1 - intAt(ends, i)) >> 63;
            long above = isAbove(longAt(sorted, (position + step - 1) & inside), longAt(targets, i));
            setInt(out, i, (int) (position + (step & inside & ~above)));
        }
    }

    /** All ones if {@code word > target}. Arithmetic, because C2 turns an unpredictable select back into a branch. */
    private static long isAbove(long word, long target) {
        long difference = target - word;
        return (difference ^ ((target ^ word) & (difference ^ target))) >> 63;
    }

    /** Ranks targets that never fall, all in {@code [start, end)}: a merge. */
    public void ranksRising(long sorted, int start, int end, long targets, int count, long out) {
        int position = start;
        for (int i = 0; i < count; i++) {
            position = advance(sorted, position, end, longAt(targets, i));
            setInt(out, i, position);
        }
    }

    /**
     * Ranks targets that never fall, each in its own span, where spans are equal or disjoint. Each search resumes where
     * the last one in that span ended, as far as {@code cursors}, zeroed at first, remembers it.
     */
    public void ranksRisingInSpans(
            long sorted, long starts, long ends, long targets, int count, long cursors, long out) {
        for (int i = 0; i < count; i++) {
            int start = intAt(starts, i);
            int end = intAt(ends, i);
            int position = advance(sorted, resume(cursors, start, end), end, longAt(targets, i));
            remember(cursors, start, position);
            setInt(out, i, position);
        }
    }

    // A cursor is stored as the position of the last word passed, which lies in one span alone.
    static int resume(long cursors, int start, int end) {
        int passed = intAt(cursors, cursorSlot(start)) - 1;
        return Integer.compareUnsigned(passed - start, end - start) < 0 ? passed + 1 : start;
    }

    static void remember(long cursors, int start, int position) {
        if (position > start) {
            setInt(cursors, cursorSlot(start), position);
        }
    }

    private static int cursorSlot(int start) {
        return (start * 0x9E3779B1) >>> Integer.numberOfLeadingZeros(CURSORS - 1);
    }

    private static int advance(long sorted, int start, int end, long target) {
        int position = start;
        while (position < end && longAt(sorted, position) <= target) {
            if (++position - start == STEP) {
                return gallop(sorted, position, end, target);
            }
        }
        return position;
    }

    /** Replaces each rank with the position before it if the word there is the target, and else with -1. */
    public static void keepEqual(long sorted, long targets, int count, long ranks) {
        for (int i = 0; i < count; i++) {
            long position = intAt(ranks, i) - 1L;
            long difference = longAt(sorted, position & ~position >> 63) ^ longAt(targets, i);
            setInt(ranks, i, (int) (position | (difference | -difference) >> 63));
        }
    }
}
