package dev.rabbet.engine.match;

import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.vector.Kernels;
import java.util.function.Consumer;

/** Lists the pairs that spans stand for, a bounded block at a time. */
public final class PairBlocks {
    /**
     * Some pairs, in order.
     *
     * @param from with {@code to}, the driving rows whose last pairs these are; none for an early part of a long span
     * @param rows each pair's driving row
     * @param positions each pair's position in the spans' order
     */
    public record Block(int from, int to, Selection rows, Selection positions, Scope scope) {
        /** The same driving rows, with only some of the pairs. */
        public Block take(Selection pairs) {
            return new Block(from, to, rows.then(pairs, scope), positions.then(pairs, scope), scope);
        }
    }

    /** What to do with a span that is longer than a block. */
    public enum LongSpans {
        SPLIT,
        WHOLE
    }

    private PairBlocks() {}

    /** Position -1, as in the span {@code [-1, 0)}, stands for no row. */
    public static void forEach(
            Spans spans, int limit, LongSpans longSpans, Execution execution, Scope owner, Consumer<Block> action) {
        try (Scope scope = owner.fork()) {
            for (int from = 0, to; from < spans.rows(); from = to) {
                int total = spans.size(from);
                to = from + 1;
                if (total > limit) {
                    int step = longSpans == LongSpans.SPLIT ? limit : total;
                    for (int done = 0, count; done < total; done += count) {
                        count = Math.min(step, total - done);
                        execution.checkCancelled();
                        Selection rows = Selection.repeated(from, count, scope);
                        action.accept(new Block(
                                from,
                                done + count == total ? to : from,
                                rows,
                                Selection.range(spans.start(from) + done, count),
                                scope));
                        scope.close();
                    }
                    continue;
                }
                while (to < spans.rows() && spans.size(to) <= limit - total) {
                    total += spans.size(to++);
                }
                execution.checkCancelled();
                Buffer rows = scope.ints(total);
                Buffer positions = scope.ints(total);
                Kernels.selecting()
                        .replicate(
                                spans.starts().address(),
                                spans.ends().address(),
                                from,
                                to,
                                rows.address(),
                                positions.address());
                Selection listed = Selection.withGaps(positions, total, scope)
                        .inSpans(
                                spans.starts().address() + 4L * from,
                                spans.ends().address() + 4L * from,
                                to - from,
                                scope);
                action.accept(new Block(from, to, Selection.of(rows, total), listed, scope));
                scope.close();
            }
        }
    }
}
