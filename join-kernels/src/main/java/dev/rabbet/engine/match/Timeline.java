package dev.rabbet.engine.match;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;

import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Kernels;
import dev.rabbet.vector.Searching;

/**
 * The times of a {@link PreparedIndex}, sorted within each group. Unlike {@link SortedWords}, it has its directory from
 * the start and belongs to no request, and its searches are too few and far apart to be worth a merge.
 */
record Timeline(Buffer words, Buffer directory) {
    static Timeline of(FixedColumn sorted, Lineup groups, Scope scope) {
        long starts = groups.starts().address();
        int count = intAt(starts, groups.groups());
        Buffer directory = scope.ints(count + 1L);
        setInt(directory.address(), count, count);
        for (int group = 0; group < groups.groups(); group++) {
            Searching.fillDirectory(
                    sorted.address(), intAt(starts, group), intAt(starts, group + 1), directory.address());
        }
        scope.hold(sorted.data());
        return new Timeline(sorted.data(), directory);
    }

    /** Each row's cut as a position in its span, which is a whole group or empty. */
    Buffer ranks(Cut cut, Spans spans, Scope scope) {
        int rows = spans.rows();
        long targets = cut.words().address();
        long from = spans.starts().address();
        long to = spans.ends().address();
        Buffer ranks = scope.ints(rows);
        long ends = scope.ints(rows).address();
        Searching.narrow(words.address(), directory.address(), from, to, targets, rows, ranks.address(), ends);
        Searching.ranks(words.address(), ranks.address(), ends, targets, rows);
        Kernels.SELECTING.clamp(ranks.address(), from, to, rows);
        if (cut.belowAll() != null) {
            Bitmaps.forEach(cut.belowAll(), rows, row -> setInt(ranks.address(), row, spans.start(row)));
        }
        return ranks;
    }
}
