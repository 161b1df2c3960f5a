package dev.rabbet.engine.plan.sql;

import dev.rabbet.engine.aggregate.Aggregate;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.NameResolver;
import dev.rabbet.engine.expression.Parser;
import dev.rabbet.engine.expression.SortKey;
import dev.rabbet.engine.syntax.Node;
import java.util.List;
import java.util.function.Function;

/** Finds and binds the calls of aggregates, in a query or in a spec's {@code aggregate}. */
public final class Aggregates {
    private Aggregates() {}

    public static boolean is(Node node) {
        return node instanceof Node.FunctionCall call && Aggregate.exists(call.name());
    }

    /** Whether a node is or holds an aggregate, leaving out those of its subqueries. */
    public static boolean isIn(Node node) {
        return is(node) || node.operands().stream().anyMatch(Aggregates::isIn);
    }

    /** Whether a node has one value for all rows and groups, and so has a type even when the tables have none. */
    public static boolean isConstant(Node node) {
        return !(node instanceof Node.ColumnName || node instanceof Node.Subquery || node instanceof Node.Star)
                && !is(node)
                && node.operands().stream().allMatch(Aggregates::isConstant);
    }

    /** An aggregate's argument. A constant has its type even in an analysis, as an option must. */
    public static Expression argument(Node node, Parser parser, NameResolver names) {
        return (isConstant(node) ? parser.typed() : parser).value(node, names);
    }

    public static Aggregate of(
            Node.FunctionCall call, Function<Node, Expression> values, Function<Node, Expression> conditions) {
        boolean ofRows = call.arguments().size() == 1
                && call.arguments().getFirst() instanceof Node.Star star
                && star.qualifier() == null
                && star.isPlain();
        return Aggregate.of(
                call.name(),
                ofRows ? List.of() : call.arguments().stream().map(values).toList(),
                call.distinct(),
                call.filter() == null ? null : conditions.apply(call.filter()),
                call.order().stream()
                        .map(key -> new SortKey(values.apply(key.value()), key.descending(), key.nullsFirst()))
                        .toList());
    }
}
