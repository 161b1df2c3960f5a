package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.byteAt;
import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;

import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

final class SimdSearching extends Searching {
    private static final VectorSpecies<Long> LONGS = Lanes.LONGS;

    /** A merge compares two vectors of targets with this many words at a time, which mostly reach past them all. */
    private static final int BLOCK = 3 * LONGS.length();

    /** With more words than this for each target, galloping is faster than looking at them all. */
    private static final int MOST_WORDS_A_TARGET = 8;

    @Override
    public void ranksRising(long sorted, int start, int end, long targets, int count, long out) {
        // Only targets below the last block's words are merged by blocks, which then never pass the end.
        long limit = end - start > BLOCK ? longAt(sorted, end - BLOCK - 1L) : Long.MIN_VALUE;
        int whole = limit == Long.MIN_VALUE ? 0 : rank(targets, 0, count, limit - 1) & -(4 * LONGS.length());
        int position = start;
        int done = 0;
        if (whole > 0) {
            position = rank(sorted, start, end, longAt(targets, 0));
            int last = gallop(sorted, position, end, longAt(targets, whole - 1L));
            boolean differencesFit = longAt(sorted, (long) last + BLOCK - 1) - longAt(targets, 0) >= 0;
            if (differencesFit && last - position <= (long) MOST_WORDS_A_TARGET * whole) {
                mergeBlocks(
                        sorted,
                        position,
                        rank(sorted, position, last, longAt(targets, whole / 2)),
                        targets,
                        whole,
                        out);
                position = last;
                done = whole;
            }
        }
        super.ranksRising(sorted, position, end, targets + 8L * done, count - done, out + 4L * done);
    }

    /**
     * A target's rank is the end of the words looked at, less those that are above it. Each step waits for the one before,
     * so the two halves of the targets take turns, from the ranks of their first.
     */
    private static void mergeBlocks(long sorted, int start, int middle, long targets, int count, long out) {
        int lanes = LONGS.length();
        long position = start;
        long waiting = middle;
        for (int step = 0; step < count / (2 * lanes); step++) {
            long i = (long) (step & 1) * (count >>> 1) + (long) (step & -2) * lanes;
            LongVector first = LongVector.fromMemorySegment(LONGS, Lanes.ALL, targets + 8L * i, Lanes.ORDER);
            LongVector second = LongVector.fromMemorySegment(LONGS, Lanes.ALL, targets + 8L * (i + lanes), Lanes.ORDER);
            LongVector aboveFirst = LongVector.zero(LONGS);
            LongVector aboveSecond = aboveFirst;
            long last = longAt(targets, i + 2L * lanes - 1);
            do {
                for (int at = 0; at < BLOCK; at++) {
                    LongVector word = LongVector.broadcast(LONGS, longAt(sorted + 8 * position, at));
                    // Not add(), inside which the compiler would lose the class of a vector that a loop carries.
                    aboveFirst = aboveFirst.lanewise(
                            VectorOperators.ADD, first.sub(word).lanewise(VectorOperators.LSHR, 63));
                    aboveSecond = aboveSecond.lanewise(
                            VectorOperators.ADD, second.sub(word).lanewise(VectorOperators.LSHR, 63));
                }
                position += BLOCK;
            } while (longAt(sorted, position) <= last);
            LongVector seen = LongVector.broadcast(LONGS, position);
            seen.sub(aboveFirst)
                    .convertShape(VectorOperators.L2I, Lanes.HALF_INTS, 0)
                    .intoMemorySegment(Lanes.ALL, out + 4L * i, Lanes.ORDER);
            seen.sub(aboveSecond)
                    .convertShape(VectorOperators.L2I, Lanes.HALF_INTS, 0)
                    .intoMemorySegment(Lanes.ALL, out + 4L * (i + lanes), Lanes.ORDER);
            position = waiting;
            waiting = intAt(out, i + 2L * lanes - 1);
        }
    }

    @Override
    public void ranksInShortSpans(long sorted, long starts, long ends, long targets, int count) {
        for (int from = 0; from < count; from += SEARCHES_IN_FLIGHT) {
            int size = Math.min(SEARCHES_IN_FLIGHT, count - from);
            long firsts = starts + 4L * from;
            prefetchStarts(sorted, firsts, size);
            if (stepEach(sorted, firsts, ends + 4L * from, targets + 8L * from, size)) {
                ranks(sorted, firsts, ends + 4L * from, targets + 8L * from, size);
            }
        }
    }

    private static void prefetchStarts(long sorted, long starts, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            long words = sorted + 8L * intAt(starts, i);
            sum += byteAt(words, 0) + byteAt(words, 8 * STEP - 1);
        }
        Memory.keep(sum);
    }

    /** Shrinks each span by its first {@link #STEP} words, and returns whether any is left. */
    private static boolean stepEach(long sorted, long starts, long ends, long targets, int count) {
        boolean open = false;
        for (int i = 0; i < count; i++) {
            int start = intAt(starts, i);
            int end = intAt(ends, i);
            LongVector target = LongVector.broadcast(LONGS, longAt(targets, i));
            // The words after a span are in no order, so they cannot just be counted.
            long above = 1L << STEP;
            for (int lane = 0; lane < STEP; lane += LONGS.length()) {
                above |= target.lt(LongVector.fromMemorySegment(
                                        LONGS, Lanes.ALL, sorted + 8L * start + 8L * lane, Lanes.ORDER))
                                .toLong()
                        << lane;
            }
            int rank = start + Math.min(end - start, Long.numberOfTrailingZeros(above));
            setInt(starts, i, rank);
            if (end - start > STEP && above == 1L << STEP) {
                open = true;
            } else {
                setInt(ends, i, rank);
            }
        }
        return open;
    }

    @Override
    public void ranksRisingInSpans(
            long sorted, long starts, long ends, long targets, int count, long cursors, long out) {
        for (int from = 0; from < count; from += SEARCHES_IN_FLIGHT) {
            int size = Math.min(SEARCHES_IN_FLIGHT, count - from);
            prefetch(sorted, starts + 4L * from, size, cursors);
            resumeEach(
                    sorted, starts + 4L * from, ends + 4L * from, targets + 8L * from, size, cursors, out + 4L * from);
        }
    }

    /** Each span moves on too slowly for the CPU to see a stream, so the line that each will reach next is asked for. */
    private static void prefetch(long sorted, long starts, int count, long cursors) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            sum += byteAt(sorted + 8L * intAt(cursors, cursorSlot(intAt(starts, i))), 8 * STEP - 1);
        }
        Memory.keep(sum);
    }

    private static void resumeEach(
            long sorted, long starts, long ends, long targets, int count, long cursors, long out) {
        for (int i = 0; i < count; i++) {
            int start = intAt(starts, i);
            int end = intAt(ends, i);
            int position = resume(cursors, start, end);
            long target = longAt(targets, i);
            int passed = passed(sorted + 8L * position, target);
            position =
                    passed == STEP || position > end - STEP ? gallop(sorted, position, end, target) : position + passed;
            remember(cursors, start, position);
            setInt(out, i, position);
        }
    }

    /** How many of the next {@link #STEP} words are not above the target. */
    private static int passed(long words, long target) {
        LongVector targets = LongVector.broadcast(LONGS, target);
        int above = 0;
        for (int lane = 0; lane < STEP; lane += LONGS.length()) {
            above += targets.lt(LongVector.fromMemorySegment(LONGS, Lanes.ALL, words + 8L * lane, Lanes.ORDER))
                    .trueCount();
        }
        return STEP - above;
    }
}
