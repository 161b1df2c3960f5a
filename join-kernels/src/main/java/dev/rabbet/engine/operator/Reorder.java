package dev.rabbet.engine.operator;

import static dev.rabbet.vector.Memory.longAt;

import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Base;
import dev.rabbet.engine.run.Collector;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Morsel;
import dev.rabbet.engine.run.Operator;
import dev.rabbet.engine.run.Receiver;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.sort.Sorter;
import dev.rabbet.vector.Searching;
import java.util.List;
import java.util.Set;

/**
 * Puts the rows of reordered joins back in the order of the joins as written, by sorting their row numbers.
 *
 * @param by a rising number for each input of the joins, as written
 * @param carried every slot that it or later steps read
 */
public record Reorder(Operator input, List<Slot> by, Reach reach, Set<Slot> carried) implements Operator {
    /** How far from its place a row may be. */
    public enum Reach {
        /** The first input drove the joins, so morsels are in order, and the result can stream. */
        MORSEL,
        ANYWHERE
    }

    @Override
    public void run(Execution execution, Receiver receiver) {
        if (reach == Reach.ANYWHERE) {
            try (Scope scope = execution.scope().fork()) {
                execution.drive(
                        sorted(Collector.collect(input, carried, execution), execution, scope)
                                .settled(),
                        receiver);
            }
            return;
        }
        input.run(
                execution,
                (frame, morsel) -> morsel.local(
                                by, Waiting.class, () -> new Waiting(execution, morsel, receiver), Waiting::flush)
                        .add(frame));
    }

    /** The rows of one morsel that later ones may still have to go before. */
    private final class Waiting {
        private final Execution execution;
        private final Morsel morsel;
        private final Receiver receiver;
        private final Scope scope;
        private Collector collector = new Collector(carried);
        private long rows;
        private long lastFirst;

        Waiting(Execution execution, Morsel morsel, Receiver receiver) {
            this.execution = execution;
            this.morsel = morsel;
            this.receiver = receiver;
            scope = morsel.scope().child();
        }

        void add(Frame frame) {
            // Frames come in the first input's order, so once that has moved on, nothing can go before those that wait.
            long firsts = ((FixedColumn) frame.column(by.getFirst())).address();
            int settled = Searching.rank(firsts, 0, frame.rows(), lastFirst);
            if (rows >= execution.tuning().morselRows() && settled < frame.rows()) {
                keep(frame.take(Selection.range(0, settled)));
                flush();
                keep(frame.take(Selection.range(settled, frame.rows() - settled)));
            } else {
                keep(frame);
            }
            lastFirst = longAt(firsts, frame.rows() - 1L);
        }

        private void keep(Frame frame) {
            collector.add(collector.keep(frame, scope));
            rows += frame.rows();
        }

        void flush() {
            Frame all = sorted(collector.finish(execution, scope, Base.Life.FRAME), execution, scope);
            for (int from = 0; from < all.rows(); from += execution.tuning().morselRows()) {
                try (Scope piece = scope.fork()) {
                    receiver.accept(
                            all.take(
                                    Selection.range(
                                            from, Math.min(execution.tuning().morselRows(), all.rows() - from)),
                                    piece),
                            morsel);
                }
            }
            scope.close();
            collector = new Collector(carried);
            rows = 0;
        }
    }

    private Frame sorted(Frame all, Execution execution, Scope scope) {
        try (Scope scratch = scope.fork()) {
            Frame numbers = all.take(Selection.range(0, all.rows()), scratch);
            return all.take(
                    new Sorter(execution)
                            .order(
                                    by.stream()
                                            .map(slot -> (FixedColumn) numbers.column(slot))
                                            .toList(),
                                    all.rows(),
                                    scope),
                    scope);
        }
    }
}
