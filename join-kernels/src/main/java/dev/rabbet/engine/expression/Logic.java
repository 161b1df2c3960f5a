package dev.rabbet.engine.expression;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.type.Kind;
import dev.rabbet.engine.type.Type;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Builds boolean expressions, and filters frames by them. */
public final class Logic {
    private Logic() {}

    /** The expression as true, false or null: a number is true unless it is 0. Throws if it cannot be. */
    public static Expression condition(Expression expression) {
        Type type = expression.type();
        if (type.kind() == Kind.NULL) {
            return Constant.UNKNOWN;
        }
        return type.kind().isNumber() && type.extension() == null
                ? Comparison.ofValues(Comparison.Relation.NOT_EQUAL, expression, Constant.of(BigDecimal.ZERO))
                : truth(Conversions.beside(expression, Type.BOOLEAN));
    }

    /** Throws unless the expression is itself true, false or null. */
    public static Expression truth(Expression expression) {
        if (expression.type().kind() != Kind.BOOLEAN && expression.type().kind() != Kind.NULL) {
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

    /** The rows that make every conjunct true. One that can fail sees only the rows that passed those before it. */
    public static Selection select(List<Expression> conjuncts, Frame frame) {
        return new Sieve(frame).require(conjuncts).kept();
    }

    /** The conjuncts with those that read fewer bytes first. One that can fail keeps its place, and so its guards. */
    public static List<Expression> cheapestFirst(List<Expression> conjuncts) {
        List<Expression> ordered = new ArrayList<>(conjuncts);
        int start = 0;
        for (int end = 0; end <= ordered.size(); end++) {
            if (end == ordered.size() || ordered.get(end).canFail()) {
                if (end - start > 1) {
                    ordered.subList(start, end).sort(Comparator.comparingLong(Logic::cost));
                }
                start = end + 1;
            }
        }
        return ordered;
    }

    /** Roughly, the bytes that a test reads for a row, or as many as could be read in the time that it takes. */
    private static long cost(Expression test) {
        long operands = 0;
        for (Expression operand : test.operands()) {
            operands += cost(operand);
        }
        return switch (test) {
            case Reference column when column.field().getDictionary() != null -> 4;
            case Reference column ->
                column.type().kind().isBytes() ? 10 : Math.max(1, column.type().width());
            case Call call when !call.name().endsWith("_null") -> operands + 32;
            default -> operands;
        };
    }

    /** Whether to pick out the rows that still matter before evaluating a test. That copies the columns that it reads. */
    static boolean deservesFewerRows(Expression test, int mattering, Frame frame) {
        return mattering < frame.rows()
                && (test.canFail() || mattering < frame.rows() * (isCheap(test, frame) ? 0.25 : 0.75));
    }

    private static boolean isCheap(Expression test, Frame frame) {
        return test instanceof Junction junction
                ? junction.operands().stream().allMatch(operand -> isCheap(operand, frame))
                : test instanceof Comparison comparison && comparison.isCheap(frame);
    }

    /** As {@link #select(List, Frame)}, over a collected frame and on every core. */
    public static Selection select(List<Expression> conjuncts, Frame frame, Execution execution, Scope owner) {
        if (conjuncts.stream().allMatch(conjunct -> isKnownThroughout(conjunct, frame))) {
            return Selection.range(0, frame.rows());
        }
        Expression all = and(conjuncts);
        return Selection.where(
                ((BitColumn) execution.column(frame, all::evaluate, owner)).trues(owner), frame.rows(), owner);
    }

    /** Whether it only asks that a column be known, and that column has no nulls. */
    private static boolean isKnownThroughout(Expression test, Frame frame) {
        return test instanceof Call call
                && call.name().equals("is_not_null")
                && call.operands().getFirst() instanceof Reference(Slot slot)
                && frame.lacksNulls(slot);
    }
}
