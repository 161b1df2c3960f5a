package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;

/** Searches sorted words. A target's <i>rank</i> in a span is the first position there whose word is above it. */
public class Searching {
    /** Slots of the cursor cache of {@link #ranksRisingInSpans}, four bytes each. */
    public static final int CURSORS = 1 << 14;

    /** How many words one step of a merge looks at; more than that are passed by galloping. */
    static final int STEP = 8;

    static final int SEARCHES_IN_FLIGHT = 256;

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
     * Ranks targets in any order, each in its own span, which it shrinks until the start is the rank. The searches
     * advance together, one halving at a time, so their cache misses overlap and no branch depends on the data.
     */
    public static void ranks(long sorted, long starts, long ends, long targets, int count) {
        for (int from = 0; from < count; from += SEARCHES_IN_FLIGHT) {
            int size = Math.min(SEARCHES_IN_FLIGHT, count - from);
            boolean open = true;
            while (open) {
                open = halve(sorted, starts + 4L * from, ends + 4L * from, targets + 8L * from, size);
            }
        }
    }

    /** As {@link #ranks}, where most spans have a word or two. */
    public void ranksInShortSpans(long sorted, long starts, long ends, long targets, int count) {
        ranks(sorted, starts, ends, targets, count);
    }

    /** Returns whether any span is left. */
    private static boolean halve(long sorted, long starts, long ends, long targets, int count) {
        int left = 0;
        for (int i = 0; i < count; i++) {
            int start = intAt(starts, i);
            int end = intAt(ends, i);
            int middle = (start + end) >>> 1;
            int passed = ~(int) isAbove(longAt(sorted, middle), longAt(targets, i)) & ((start - end) >> 31);
            int newStart = start + ((middle + 1 - start) & passed);
            int newEnd = middle + ((end - middle) & passed);
            setInt(starts, i, newStart);
            setInt(ends, i, newEnd);
            left |= newEnd - newStart;
        }
        return left != 0;
    }

    /** Which of a span's {@code size} slots a word between its least and greatest falls in; never less for a larger one. */
    private static int slot(long word, long least, long greatest, int size) {
        // Halved, so that the distances are positive. The scale leaves the greatest word just short of the last slot's
        // end.
        return (int) (((word - least) >>> 1) * ((size - 0.5) / (((greatest - least) >>> 1) + 1.0)));
    }

    /** Writes, for each slot of the span {@code [start, end)}, the first position whose word is in it or a later one. */
    public static void fillDirectory(long sorted, int start, int end, long directory) {
        if (start == end) {
            return;
        }
        long least = longAt(sorted, start);
        long greatest = longAt(sorted, end - 1L);
        Memory.fill(directory + 4L * start, 4L * (end - start), 0x7F);
        for (int position = end - 1; position >= start; position--) {
            setInt(directory, (long) start + slot(longAt(sorted, position), least, greatest, end - start), position);
        }
        for (int slot = end - 1, next = end; slot >= start; slot--) {
            next = Math.min(next, intAt(directory, slot));
            setInt(directory, slot, next);
        }
    }

    /** Narrows each span to the words of its target's slot, which leaves the target's rank as it was. */
    public static void narrow(
            long sorted,
            long directory,
            long starts,
            long ends,
            long targets,
            int count,
            long outStarts,
            long outEnds) {
        for (int i = 0; i < count; i++) {
            int start = intAt(starts, i);
            int size = intAt(ends, i) - start;
            if (size == 0) {
                setInt(outStarts, i, -1);
                continue;
            }
            long least = longAt(sorted, start);
            long greatest = longAt(sorted, start + size - 1L);
            setInt(outStarts, i, start + slot(Math.clamp(longAt(targets, i), least, greatest), least, greatest, size));
        }
        Gathering.bounds(directory, outStarts, count, outStarts, outEnds);
    }

    /** All ones if {@code word > target}. Arithmetic, because C2 turns an unpredictable select back into a branch. */
    public static long isAbove(long word, long target) {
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

    static int cursorSlot(int start) {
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
