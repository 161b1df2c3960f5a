package dev.rabbet.engine.match;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;

import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.vector.Kernels;
import dev.rabbet.vector.Memory;
import dev.rabbet.vector.Searching;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Words that are sorted within each of some groups, and the ways to search them: a merge for targets that are sorted
 * too, and for others a directory, which replaces most of a binary search's cache misses with one.
 *
 * <p>The directory gives each group as many slots as words, spread evenly from its least word to its greatest, and holds
 * where each slot's words start. Evenly spread words leave about one in a slot; bunched ones leave a longer search.
 */
final class SortedWords {
    /** A search without the directory costs as much as entering 20 words; the searches so far suggest that more follow. */
    private static final int WORDS_A_SEARCH = 64;

    private final long words;
    private final long starts;
    private final int groups;
    private final Execution execution;
    private final Scope scope;
    private final int occupied;
    private long searches;
    private @Nullable Buffer directory;

    /** The groups are given by their starts, and the last one's end. */
    SortedWords(Buffer words, Buffer starts, int groups, Execution execution, Scope scope) {
        this.words = words.address();
        this.starts = starts.address();
        this.groups = groups;
        this.execution = execution;
        this.scope = scope;
        int count = 0;
        for (int group = 0; group < groups; group++) {
            count += (intAt(this.starts, group) - intAt(this.starts, group + 1L)) >>> 31;
        }
        occupied = count;
    }

    long address() {
        return words;
    }

    /**
     * Each row's cut as a position in its span; the span's start if the row's value is null.
     *
     * @param spans whole groups, or empty
     */
    Buffer ranks(Cut cut, Spans spans, Scope owner) {
        int rows = spans.rows();
        long targets = cut.words().address();
        long from = spans.starts().address();
        long to = spans.ends().address();
        Buffer ranks = owner.ints(rows);
        boolean rising = Kernels.COMPARING.isSorted(targets, rows);
        try (Scope scratch = owner.fork()) {
            if (rising && groups == 1) {
                Kernels.SEARCHING.ranksRising(words, 0, intAt(starts, 1), targets, rows, ranks.address());

            } else if (rising && occupied <= Math.min(rows, Searching.CURSORS) / 2) {
                Kernels.SEARCHING.ranksRisingInSpans(
                        words,
                        from,
                        to,
                        targets,
                        rows,
                        scratch.filled(4L * Searching.CURSORS, 0).address(),
                        ranks.address());
            } else {
                Buffer slots = directoryFor(rows);
                long ends = scratch.ints(rows).address();
                if (slots == null) {
                    Memory.copy(from, ranks.address(), 4L * rows);
                    Memory.copy(to, ends, 4L * rows);
                } else {
                    Searching.narrow(words, slots.address(), from, to, targets, rows, ranks.address(), ends);
                }
                Searching.ranks(words, ranks.address(), ends, targets, rows);
            }
        }
        // For the sake of empty spans, which may stand anywhere.
        Kernels.SELECTING.clamp(ranks.address(), from, to, rows);
        IntConsumer reset = row -> setInt(ranks.address(), row, spans.start(row));
        if (cut.belowAll() != null) {
            Bitmaps.forEach(cut.belowAll(), rows, reset);
        }
        if (cut.words().validity() != null) {
            Bitmaps.forEach(Bitmaps.not(cut.words().validity(), rows, owner), rows, reset);
        }
        return ranks;
    }

    /** The directory, once there have been enough searches to repay making it. */
    private synchronized @Nullable Buffer directoryFor(int rows) {
        int count = intAt(starts, groups);
        searches += rows;
        if (directory == null && searches * WORDS_A_SEARCH >= count) {
            Buffer slots = scope.ints(count + 1L);
            setInt(slots.address(), count, count);
            int shares = Math.min(groups, execution.morselsIn(count));
            execution.forEach(shares, (share, _) -> {
                for (long group = (long) groups * share / shares;
                        group < (long) groups * (share + 1) / shares;
                        group++) {
                    Searching.fillDirectory(words, intAt(starts, group), intAt(starts, group + 1), slots.address());
                }
            });
            directory = slots;
        }
        return directory;
    }
}
