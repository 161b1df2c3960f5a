package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.byteAt;
import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;

import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;

final class SimdSearching extends Searching {
    private static final VectorSpecies<Long> LONGS = Lanes.LONGS;
    private static final int MERGES = 4;

    /** Each step of a merge waits for the one before, so several merges over parts of the targets take turns. */
    @Override
    public void ranksRising(long sorted, int start, int end, long targets, int count, long out) {
        int part = count / MERGES;
        for (int merge = 0; merge < MERGES && part > 0; merge++) {
            long first = (long) merge * part;
            setInt(out, first, rank(sorted, start, end, longAt(targets, first)));
        }
        for (int i = 1; i < part; i++) {
            for (int merge = 0; merge < MERGES; merge++) {
                long at = i + (long) merge * part;
                int position = intAt(out, at - 1);
                long target = longAt(targets, at);
                int passed = passed(sorted + 8L * position, target);
                setInt(
                        out,
                        at,
                        passed == STEP || position > end - STEP
                                ? gallop(sorted, position, end, target)
                                : position + passed);
            }
        }
        int done = MERGES * part;
        super.ranksRising(
                sorted,
                done == 0 ? start : intAt(out, done - 1),
                end,
                targets + 8L * done,
                count - done,
                out + 4L * done);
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
