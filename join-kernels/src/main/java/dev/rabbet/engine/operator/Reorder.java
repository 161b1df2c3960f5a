package dev.rabbet.engine.operator;

import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Base;
import dev.rabbet.engine.run.Collector;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Operator;
import dev.rabbet.engine.run.Receiver;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.sort.Sorter;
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
        input.run(execution, (frame, morsel) -> {
            Collector collector = morsel.local(by, Collector.class, () -> new Collector(carried), full -> {
                Frame all = sorted(full.finish(execution, morsel.scope(), Base.Life.FRAME), execution, morsel.scope());
                for (int from = 0; from < all.rows(); from += execution.tuning().morselRows()) {
                    try (Scope scope = morsel.scope().fork()) {
                        receiver.accept(
                                all.take(
                                        Selection.range(
                                                from,
                                                Math.min(execution.tuning().morselRows(), all.rows() - from)),
                                        scope),
                                morsel);
                    }
                }
            });
            collector.add(collector.keep(frame, morsel.scope()));
        });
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
