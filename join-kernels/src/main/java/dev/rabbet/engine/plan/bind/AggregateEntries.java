package dev.rabbet.engine.plan.bind;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.aggregate.Aggregate;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.NameResolver;
import dev.rabbet.engine.expression.Parser;
import dev.rabbet.engine.expression.Reference;
import dev.rabbet.engine.plan.sql.Aggregates;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.syntax.Node;
import dev.rabbet.engine.syntax.Select;
import dev.rabbet.engine.syntax.Sql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Binds a join's {@code aggregate}. An entry is an expression of aggregates, and of the driving row's own columns. */
final class AggregateEntries implements NameResolver {
    private final Namespace pair;
    private final Namespace driving;
    private final Parser parser;
    private final List<Aggregate> aggregates = new ArrayList<>();
    private final List<NamedPlan.OutputColumn> columns = new ArrayList<>();
    private final Map<Slot, Expression> computed = new LinkedHashMap<>();

    AggregateEntries(List<String> entries, Namespace pair, Namespace driving, Parser parser) {
        this.pair = pair;
        this.driving = driving;
        this.parser = parser;
        entries.forEach(entry -> columns.add(Binder.within("aggregate", entry, () -> entry(entry))));
    }

    List<Aggregate> aggregates() {
        return aggregates;
    }

    List<NamedPlan.OutputColumn> columns() {
        return columns;
    }

    /** The entries that are more than one aggregate. */
    Map<Slot, Expression> computed() {
        return computed;
    }

    private NamedPlan.OutputColumn entry(String text) {
        Select.Item item = Sql.parseItem(text);
        if (!Aggregates.isIn(item.value())) {
            String called =
                    item.value() instanceof Node.FunctionCall call ? "there is no aggregate " + call.name() + "; " : "";
            throw RabbetException.invalid(
                    called + "an entry needs an aggregate, such as count(*), sum(r.x), avg, min, max, first or last");
        }
        String name = item.alias() == null ? text.strip() : item.alias();
        if (Aggregates.is(item.value())) {
            return new NamedPlan.OutputColumn(name, aggregate((Node.FunctionCall) item.value()), true);
        }
        Expression value = parser.value(item.value(), this);
        Slot slot = new Slot(value.field(), value.type(), name);
        computed.put(slot, value);
        return new NamedPlan.OutputColumn(name, slot, true);
    }

    private Slot aggregate(Node.FunctionCall call) {
        if (call.operands().stream().anyMatch(Aggregates::isIn)) {
            throw RabbetException.invalid("an aggregate cannot stand in another");
        }
        aggregates.add(Aggregates.of(
                call, node -> Aggregates.argument(node, parser, pair), node -> parser.condition(node, pair)));
        return aggregates.getLast().slot();
    }

    @Override
    public @Nullable Expression resolve(Node node) {
        return Aggregates.is(node) ? new Reference(aggregate((Node.FunctionCall) node)) : null;
    }

    @Override
    public Expression column(@Nullable String side, String name) {
        Expression column = pair.column(side, name);
        if (!driving.has(name) || !driving.column(null, name).equals(column)) {
            throw RabbetException.invalid(
                    "\"" + name + "\" has a value for each partner, so it must be inside an aggregate");
        }
        return column;
    }
}
