package dev.rabbet.engine.plan.sql;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.Reference;
import dev.rabbet.engine.expression.SortKey;
import dev.rabbet.engine.plan.logical.Plan;
import dev.rabbet.engine.refusal.Limits;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.syntax.From;
import dev.rabbet.engine.syntax.Node;
import dev.rabbet.engine.syntax.Query;
import dev.rabbet.engine.syntax.Select;
import dev.rabbet.engine.type.Normalizer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Binds one SELECT with its ORDER BY, which may name columns that the select list leaves out. */
final class SelectBinder {
    private final Select select;
    private final List<Query.Ordering> order;
    private final Environment environment;
    private final SqlBinder binder;
    private final Aliases aliases = new Aliases();

    /** The select list with its stars written out. An item's text is its name, unless it has an alias. */
    private final List<Select.Item> items = new ArrayList<>();

    private final List<Slot> slots = new ArrayList<>();
    private final Map<Slot, Expression> computed = new LinkedHashMap<>();

    SelectBinder(Select select, List<Query.Ordering> order, Environment environment, SqlBinder binder) {
        this.select = select;
        this.order = order;
        this.environment = environment;
        this.binder = binder;
    }

    Relation bind() {
        From from = select.from();
        return bind(
                from == null
                        ? new Generators(binder, environment).oneRow()
                        : new FromBinder(binder).bind(from, environment));
    }

    Relation bind(Relation from) {
        boolean groupsWindows = select.from() instanceof From.Join join
                && join.words().contains(From.Word.WINDOW)
                && from.plan() instanceof Plan.Join joined
                && joined.rules().timing() != null
                && select.groupBy().isEmpty()
                && !select.groupsByAll();
        WindowGroups window = groupsWindows ? new WindowGroups(from) : null;
        Relation rows = window == null ? from : window.rows();
        Grouping grouping = new Grouping(window);
        Clause names = new Clause(binder, environment, rows, "the select list", new Subqueries(), aliases, grouping);
        select.items().forEach(item -> addItem(item, rows, names));

        Plan plan = rows.plan();
        if (select.where() != null) {
            plan = names.ungrouped("WHERE", new Subqueries())
                    .filter(select.where())
                    .apply(plan);
        }
        addKeys(grouping, names);
        Set<Slot> own = plan.slots();
        for (Select.Item item : items) {
            slots.add(slotOf(aliases.inItem(slots.size(), () -> names.value(item.value())), name(item), own));
        }
        Filtering having = select.having() == null ? new Filtering() : names.filter(select.having());
        List<Expression> distinctOn = Plans.references(select.distinctOn().stream()
                .map(node -> sorted("DISTINCT ON", node, own, names))
                .toList());
        List<SortKey> sortKeys = sortKeys(own, names);

        plan = Plan.Compute.of(names.subqueries().attachTo(having.apply(grouping.apply(plan))), computed);
        if (select.distinct()) {
            plan = distinct(plan, sortKeys);
        }
        plan = sortKeys.isEmpty() ? plan : new Plan.OrderBy(plan, sortKeys);
        return new Relation(
                distinctOn.isEmpty() ? plan : new Plan.Limit(plan, distinctOn, 0, 1),
                IntStream.range(0, items.size())
                        .mapToObj(index -> new Relation.Attribute(name(items.get(index)), slots.get(index)))
                        .toList());
    }

    private static String name(Select.Item item) {
        return item.alias() == null ? item.text() : item.alias();
    }

    private void addItem(Select.Item item, Relation rows, Clause names) {
        if (item.value() instanceof Node.Star star) {
            if (item.alias() != null) {
                throw star.at().error("* cannot have an alias");
            }
            items.addAll(star.at().locating(() -> Stars.expand(star, rows, aliases, names)));
        } else if (item.value() instanceof Node.ColumnName name) {
            Relation.Attribute column = rows.find(name);
            items.add(new Select.Item(name, item.alias(), column == null ? name.name() : column.name()));
        } else {
            items.add(item);
        }
        aliases.add(item, items.size() - 1);
        if (items.size() > Limits.COLUMNS) {
            throw RabbetException.invalid("a result may have at most " + Limits.COLUMNS + " columns");
        }
    }

    private void addKeys(Grouping grouping, Clause names) {
        if (!select.groupBy().isEmpty() || select.having() != null) {
            grouping.ask();
        }
        IntConsumer addItem = position -> aliases.runInItem(
                position, () -> grouping.addKey(items.get(position).value(), names));
        for (int position = 0; select.groupsByAll() && position < items.size(); position++) {
            Node value = items.get(position).value();
            if (!Aggregates.isIn(value) && !Aggregates.isConstant(value)) {
                addItem.accept(position);
            }
        }
        for (Node entry : select.groupBy()) {
            for (Node key : entry.isRow() ? entry.operands() : List.of(entry)) {
                int position = key instanceof Node.ColumnName name && names.own(name) == null
                        ? aliases.position(name)
                        : position("GROUP BY", key);
                if (position >= 0) {
                    addItem.accept(position);
                } else {
                    grouping.addKey(key, names);
                }
            }
        }
    }

    /** The item that a number stands for; -1 if the node is no whole number. */
    private int position(String clause, Node node) {
        if (!(node instanceof Node.Literal literal
                && literal.form() == Node.Form.NUMBER
                && literal.text().matches("-?\\d+"))) {
            return -1;
        }
        int position = literal.text().length() > 9 ? 0 : Integer.parseInt(literal.text());
        if (position < 1 || position > items.size()) {
            throw node.at()
                    .error(clause + " " + literal.text() + " must be a column's position, from 1 to " + items.size());
        }
        return position - 1;
    }

    /** A column of an outer query gets a slot of its own too, which an outer join can make null. */
    private Slot slotOf(Expression value, String label, Set<Slot> own) {
        if (value instanceof Reference(Slot slot) && (own.contains(slot) || environment.outer() == null)) {
            return slot;
        }
        Slot slot = Plans.slotFor(value, label);
        computed.put(slot, value);
        return slot;
    }

    private List<SortKey> sortKeys(Set<Slot> own, Clause names) {
        List<SortKey> keys = new ArrayList<>();
        for (Query.Ordering key : order) {
            List<Slot> by = key.value() instanceof Node.Star star && star.qualifier() == null && star.isPlain()
                    ? slots
                    : List.of(sorted("ORDER BY", key.value(), own, names));
            by.forEach(slot -> keys.add(key.value().at().locating(() -> {
                var _ = Normalizer.of(slot.type());
                return new SortKey(new Reference(slot), key.descending(), key.nullsFirst());
            })));
        }
        return keys;
    }

    /** What an entry of ORDER BY means: a position, else a name of the select list, else an expression. */
    private Slot sorted(String clause, Node node, Set<Slot> own, Clause names) {
        int position = position(clause, node);
        if (position >= 0) {
            return slots.get(position);
        }
        if (node instanceof Node.ColumnName name && name.qualifier() == null) {
            Slot named = named(name);
            if (named != null) {
                return named;
            }
        }
        Object signature = names.signature(node);
        for (int index = 0; index < items.size(); index++) {
            if (names.signature(items.get(index).value()).equals(signature)) {
                return slots.get(index);
            }
        }
        return slotOf(names.value(node), "sort key", own);
    }

    private @Nullable Slot named(Node.ColumnName name) {
        List<Integer> alike = Relation.spelled(
                name.name(),
                IntStream.range(0, items.size())
                        .boxed()
                        .filter(index -> name(items.get(index)).equalsIgnoreCase(name.name()))
                        .toList(),
                index -> name(items.get(index)));
        List<Integer> aliased =
                alike.stream().filter(index -> items.get(index).alias() != null).toList();
        if (!aliased.isEmpty()) {
            return slots.get(aliased.getLast());
        }
        return alike.stream().map(slots::get).distinct().count() == 1 ? slots.get(alike.getFirst()) : null;
    }

    /** A sort key that is not selected has the value of its group's first row. */
    private Plan distinct(Plan plan, List<SortKey> sortKeys) {
        slots.forEach(slot -> Normalizer.of(slot.type()));
        List<Expression> columns = Plans.references(slots);
        return sortKeys.stream().map(SortKey::value).allMatch(columns::contains)
                ? Plans.distinct(plan, slots)
                : new Plan.Limit(plan, columns, 0, 1);
    }
}
