package dev.rabbet.engine.expression;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.type.Kind;
import dev.rabbet.engine.type.Type;
import java.util.List;

/** Builds boolean expressions, and filters frames by them. */
public final class Logic {
    private Logic() {}

    /** Throws unless the expression is true, false or null. */
    public static Expression condition(Expression expression) {
        if (expression.type().kind() == Kind.NULL) {
            return Constant.UNKNOWN;
        }
        if (expression.type().kind() != Kind.BOOLEAN) {
            throw RabbetException.invalid(expression + " is " + expression.type() + ", where true or false is needed");
        }
        return expression;
    }

    public static Expression and(List<Expression> operands) {
        return new Junction(
                Junction.Connective.AND, operands.stream().map(Logic::condition).toList());
    }

    public static Expression or(List<Expression> operands) {
        return new Junction(
                Junction.Connective.OR, operands.stream().map(Logic::condition).toList());
    }

    /** Moves the NOT inward where it can, so that the planner sees the comparisons. */
    public static Expression not(Expression operand) {
        return switch (condition(operand)) {
            case Comparison comparison -> comparison.negated();
            case Junction junction -> {
                List<Expression> negated =
                        junction.operands().stream().map(Logic::not).toList();
                yield junction.connective() == Junction.Connective.AND ? or(negated) : and(negated);
            }
            case Expression other ->
                new Call("NOT", Type.BOOLEAN, List.of(other), Call.Risk.NONE, (values, rows, scope) -> {
                    BitColumn value = (BitColumn) values.getFirst();
                    return new BitColumn(rows, value.validity(), Bitmaps.not(value.bits(), rows, scope));
                });
        };
    }

    public static Expression isNull(Expression operand) {
        return new Call(
                "is_null",
                Type.BOOLEAN,
                List.of(operand),
                Call.Risk.NONE,
                (values, rows, scope) ->
                        new BitColumn(rows, null, Bitmaps.not(values.getFirst().validity(), rows, scope)));
    }

    public static Expression isKnown(Expression operand) {
        return new Call(
                "is_not_null",
                Type.BOOLEAN,
                List.of(operand),
                Call.Risk.NONE,
                (values, rows, scope) -> new BitColumn(
                        rows, null, Bitmaps.orFull(values.getFirst().validity(), rows, scope)));
    }

    /** The expressions that must all be true for this one to be. */
    public static List<Expression> conjuncts(Expression expression) {
        if (expression instanceof Junction junction && junction.connective() == Junction.Connective.AND) {
            return junction.operands().stream()
                    .flatMap(operand -> conjuncts(operand).stream())
                    .toList();
        }
        return expression.equals(Constant.TRUE) ? List.of() : List.of(condition(expression));
    }

    /** The rows that make every conjunct true. Each conjunct sees only the rows that passed those before it. */
    public static Selection select(List<Expression> conjuncts, Frame frame) {
        Scope scope = frame.scope();
        Selection kept = Selection.range(0, frame.rows());
        for (Expression conjunct : conjuncts) {
            if (kept.count() > 0) {
                BitColumn verdicts =
                        (BitColumn) conjunct.evaluate(kept.count() == frame.rows() ? frame : frame.take(kept));
                kept = kept.then(Selection.where(verdicts.trues(scope), kept.count(), scope), scope);
            }
        }
        return kept;
    }

    /** As {@link #select(List, Frame)}, over a collected frame and on every core. */
    public static Selection select(List<Expression> conjuncts, Frame frame, Execution execution, Scope owner) {
        if (conjuncts.isEmpty()) {
            return Selection.range(0, frame.rows());
        }
        Expression all = and(conjuncts);
        return Selection.where(
                ((BitColumn) execution.column(frame, all::evaluate, owner)).trues(owner), frame.rows(), owner);
    }
}
