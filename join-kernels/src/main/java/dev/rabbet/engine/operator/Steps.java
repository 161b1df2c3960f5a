package dev.rabbet.engine.operator;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.Logic;
import dev.rabbet.engine.expression.Reference;
import dev.rabbet.engine.expression.Sieve;
import dev.rabbet.engine.run.Base;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Operator;
import dev.rabbet.engine.run.Receiver;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.spill.Held;
import dev.rabbet.engine.spill.Spill;
import dev.rabbet.engine.type.Fields;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** The steps that work on one frame at a time. */
public final class Steps {
    /** The most bytes of values that an expression copies at a time; a join can repeat one long value a great deal. */
    private static final long EVALUATED_BYTES = 256L << 20;

    private Steps() {}

    public static Operator filter(Operator input, List<Expression> conjuncts) {
        return (execution, receiver) -> input.run(execution, filtering(conjuncts, List.of(), receiver));
    }

    static Receiver filtering(List<Expression> conjuncts, List<JoinFilter> filters, Receiver receiver) {
        Set<Slot> read = Logic.and(conjuncts).slots();
        List<Expression> ordered = Logic.cheapestFirst(conjuncts);
        return conjuncts.isEmpty() && filters.isEmpty()
                ? receiver
                : (whole, morsel) -> whole.forEachPiece(read, EVALUATED_BYTES, frame -> {
                    Sieve sieve = new Sieve(frame).require(ordered);
                    filters.forEach(filter -> sieve.lookUp(filter.keys(), filter::test));
                    Selection kept = sieve.kept();
                    if (kept.count() > 0) {
                        receiver.accept(kept.count() == frame.rows() ? frame : frame.take(kept), morsel);
                    }
                });
    }

    public static Operator compute(Operator input, Map<Slot, Expression> expressions) {
        Set<Slot> read = new HashSet<>();
        expressions.values().forEach(expression -> expression.addSlots(read));
        return (execution, receiver) -> input.run(
                execution,
                (whole, morsel) -> whole.forEachPiece(
                        read,
                        EVALUATED_BYTES,
                        frame -> receiver.accept(Expression.extend(frame, expressions), morsel)));
    }

    /** The rows of one input after another. Each has a map from the slots that are given to its own. */
    public static Operator union(List<Operator> inputs, List<Map<Slot, Slot>> columns) {
        return (execution, receiver) -> {
            for (int index = 0; index < inputs.size(); index++) {
                Map<Slot, Slot> own = columns.get(index);
                inputs.get(index)
                        .run(
                                execution,
                                (whole, morsel) -> whole.forEachPiece(own.values(), EVALUATED_BYTES, frame -> {
                                    Map<Slot, Column> values = new HashMap<>();
                                    own.forEach((slot, source) -> values.put(
                                            slot,
                                            Fields.sameType(slot.field(), source.field())
                                                    ? frame.column(source)
                                                    : new Reference(source).evaluate(frame)));
                                    receiver.accept(Frame.of(frame.rows(), values, frame.scope()), morsel);
                                }));
            }
        };
    }

    public static Operator atMost(Operator input, long limit) {
        return (execution, receiver) -> {
            AtomicLong rows = new AtomicLong();
            input.run(execution, (frame, morsel) -> {
                if (rows.addAndGet(frame.rows()) > limit) {
                    throw RabbetException.invalid(
                            "the result has more than the " + limit + " rows that max_rows allows");
                }
                receiver.accept(frame, morsel);
            });
        };
    }

    /** Adds a number that rises from row to row, with gaps, so that the order can be restored later. */
    public static Operator sequence(Operator input, Slot slot) {
        return (execution, receiver) -> input.run(execution, (frame, morsel) -> {
            long first = morsel.local(slot, AtomicLong.class, () -> new AtomicLong(morsel.sequence() << 36), _ -> {})
                    .getAndAdd(frame.rows());
            Base numbers = new Base(Map.of(), Base.Life.FRAME, slot, first);
            receiver.accept(frame.beside(Frame.of(numbers, Selection.range(0, frame.rows()), frame.scope())), morsel);
        });
    }

    /** Adds each row's position, for which all rows have to be seen first. */
    public static Operator position(Operator input, Set<Slot> carried, Slot slot, LongAdder spilled) {
        return (execution, receiver) -> {
            try (Spill spill = new Spill(execution, spilled);
                    Held held = Held.of(input, carried, spill)) {
                Frame all = held.frame();
                if (all == null) {
                    held.spilled().numbered(slot).run(execution, receiver);
                    return;
                }
                Base numbers = new Base(Map.of(), Base.Life.REQUEST, slot, 0);
                execution.drive(
                        all.beside(Frame.of(numbers, Selection.range(0, all.rows()), execution.scope())), receiver);
            }
        };
    }
}
