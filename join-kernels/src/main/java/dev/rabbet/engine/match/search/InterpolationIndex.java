package dev.rabbet.engine.match.search;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;

import dev.rabbet.engine.match.Spans;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.vector.Kernels;
import dev.rabbet.vector.Searching;

/**
 * Replaces most of a binary search's cache misses with one, over words that are sorted within each of some groups. It
 * gives each group as many slots as words, spread evenly from its least word to its greatest, and holds where each
 * slot's words start. Evenly spread words leave about one in a slot; bunched ones leave a longer search.
 */
public record InterpolationIndex(long words, long slots) {
    /** The groups are given by their starts, and the last one's end. */
    public static InterpolationIndex of(long words, long starts, int groups, Execution execution, Scope scope) {
        int count = intAt(starts, groups);
        long slots = scope.ints(count + 1L).address();
        setInt(slots, count, count);
        int shares = Math.min(groups, execution.morselsIn(count));
        execution.forEach(shares, (share, _) -> {
            for (long group = (long) groups * share / shares; group < (long) groups * (share + 1) / shares; group++) {
                Searching.fillDirectory(words, intAt(starts, group), intAt(starts, group + 1), slots);
            }
        });
        return new InterpolationIndex(words, slots);
    }

    /** As {@link SortedWords#ranks}. */
    public Buffer ranks(Cut cut, Spans spans, Scope scope) {
        int rows = spans.rows();
        long targets = cut.words().address();
        Buffer ranks = scope.ints(rows);
        try (Scope scratch = scope.fork()) {
            long ends = scratch.ints(rows).address();
            Searching.narrow(
                    words,
                    slots,
                    spans.starts().address(),
                    spans.ends().address(),
                    targets,
                    rows,
                    ranks.address(),
                    ends);
            Kernels.searching().ranksInShortSpans(words, ranks.address(), ends, targets, rows);
        }
        return cut.within(spans, ranks, scope);
    }
}
