package dev.rabbet.engine.plan.sql;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.Logic;
import dev.rabbet.engine.expression.NameResolver;
import dev.rabbet.engine.expression.Reference;
import dev.rabbet.engine.plan.logical.Plan;
import dev.rabbet.engine.refusal.Suggestions;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.syntax.Node;
import dev.rabbet.engine.type.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the names, aggregates and subqueries in the expressions of one clause mean. */
final class Clause implements NameResolver {
    /** Functions that SQL writes without brackets. A column of such a name comes first. */
    private static final Map<String, String> NILADIC =
            Map.of("now", "now", "current_timestamp", "now", "today", "today", "current_date", "today");

    private final SqlBinder binder;
    private final Environment environment;
    private final Relation rows;
    private final String place;
    private final Subqueries subqueries;
    private final Aliases aliases;
    private final @Nullable Grouping grouping;

    /**
     * A clause of a SELECT.
     *
     * @param subqueries takes those that the clause holds
     * @param grouping present if the clause comes after the grouping, where aggregates may stand
     */
    Clause(
            SqlBinder binder,
            Environment environment,
            Relation rows,
            String place,
            Subqueries subqueries,
            Aliases aliases,
            @Nullable Grouping grouping) {
        this.binder = binder;
        this.environment = environment;
        this.rows = rows;
        this.place = place;
        this.subqueries = subqueries;
        this.aliases = aliases;
        this.grouping = grouping;
    }

    /** A clause that sees some rows' columns and no more. */
    static Clause over(SqlBinder binder, Environment environment, Relation rows, String place) {
        return new Clause(binder, environment, rows, place, new Subqueries(), new Aliases(), null);
    }

    static Clause withoutColumns(SqlBinder binder, Environment environment, String place) {
        return over(
                binder, environment, new Relation(new Plan.Union(List.of(), List.of(), List.of()), List.of()), place);
    }

    /** The same names, in a clause before the grouping. */
    Clause ungrouped(String otherPlace, Subqueries taker) {
        return new Clause(binder, environment, rows, otherPlace, taker, aliases, null);
    }

    Subqueries subqueries() {
        return subqueries;
    }

    Expression value(Node node) {
        return binder.parser().value(node, this);
    }

    /** As {@link #value}, inside an aggregate. */
    Expression argument(Node node) {
        return Aggregates.argument(node, binder.parser(), this);
    }

    /** What a row must make true. A number is true unless it is zero. */
    List<Expression> conjuncts(Node node) {
        Expression test = binder.parser().condition(node, this);
        return node.at().locating(() -> Logic.conjuncts(test));
    }

    @Override
    public Expression column(@Nullable String side, String name) {
        throw new IllegalStateException("resolve has taken every name");
    }

    @Override
    public RabbetException locate(RabbetException failure, Node node) {
        return node.at().locate(failure);
    }

    @Override
    public @Nullable Expression resolve(Node node) {
        binder.addNode();
        ParameterTypes expected = binder.expected();
        if (expected != null) {
            expected.see(node, this::value);
        }
        Slot key = grouping == null || !grouping.hasComputedKeys() ? null : grouping.key(signature(node));
        if (key != null) {
            return new Reference(key);
        }
        return switch (node) {
            case Node.ColumnName name -> named(name);
            case Node.Parameter parameter -> parameter(parameter);
            case Node.Subquery subquery -> subquery(subquery);
            case Node.FunctionCall call when Aggregates.is(call) -> aggregate(call);
            default -> null;
        };
    }

    private Expression parameter(Node.Parameter parameter) {
        return binder.parser().literal(binder.parameter(parameter.index()));
    }

    /** The column of this clause's own rows that a name means. */
    @Nullable
    Slot own(Node.ColumnName name) {
        Slot pinned = aliases.pinned(name);
        if (pinned != null) {
            return pinned;
        }
        Relation.Attribute column = rows.find(name);
        return column == null ? null : column.slot();
    }

    private Expression named(Node.ColumnName name) {
        for (Clause clause = this; clause != null; clause = clause.environment.outer()) {
            Expression found = clause.lookUp(name);
            if (found != null) {
                return found;
            }
        }
        String function = name.qualifier() == null ? NILADIC.get(Relation.folded(name.name())) : null;
        if (function != null) {
            return value(Node.FunctionCall.of(name.at(), function, List.of()));
        }
        throw unknown(name);
    }

    /** A column comes before an alias, unless the grouping has left the column behind. */
    private @Nullable Expression lookUp(Node.ColumnName name) {
        Slot slot = own(name);
        if (slot == null || (grouping != null && grouping.hasDropped(slot))) {
            Expression aliased = aliases.expand(name, this::value);
            if (aliased != null || slot == null) {
                return aliased;
            }
        }
        if (grouping != null) {
            grouping.noteUse(slot, name);
        }
        return new Reference(slot);
    }

    private RabbetException unknown(Node.ColumnName name) {
        String table = name.qualifier();
        List<Relation.Attribute> visible = new ArrayList<>();
        for (Clause clause = this; clause != null; clause = clause.environment.outer()) {
            visible.addAll(table == null ? clause.rows.listed() : clause.rows.of(table));
        }
        if (table != null && visible.isEmpty()) {
            return noTable(table);
        }
        return RabbetException.invalid(
                (table == null ? "there is no column" : "\"" + table + "\" has no column") + " \"" + name.name() + "\""
                        + Suggestions.nearest(
                                name.name(),
                                visible.stream().map(Relation.Attribute::name).toList()));
    }

    RabbetException noTable(String table) {
        return RabbetException.invalid("there is no table or alias \"" + table + "\" here"
                + Suggestions.nearest(
                        table,
                        rows.attributes().stream()
                                .map(Relation.Attribute::table)
                                .filter(Objects::nonNull)
                                .distinct()
                                .toList()));
    }

    /** Equal for two nodes that are the same expression of the same columns, however those are named. */
    Object signature(Node node) {
        Slot slot = node instanceof Node.ColumnName name ? own(name) : null;
        if (slot != null) {
            return slot;
        }
        List<Object> parts = new ArrayList<>(List.of(node.getClass(), node.label()));
        node.operands().forEach(operand -> parts.add(signature(operand)));
        return parts;
    }

    /** An aggregate belongs to the nearest query whose columns it names. */
    private Expression aggregate(Node.FunctionCall call) {
        Clause owner = this;
        while (owner != null && !owner.isNamedIn(call)) {
            owner = owner.environment.outer();
        }
        owner = owner == null || (!owner.equals(this) && isReadUnder(call)) ? this : owner;
        if (owner.grouping == null) {
            throw RabbetException.invalid("an aggregate cannot stand in " + owner.place);
        }
        return new Reference(owner.grouping.aggregate(call, owner));
    }

    private boolean isNamedIn(Node node) {
        if (node instanceof Node.ColumnName name) {
            return own(name) != null || aliases.position(name) >= 0;
        }
        return node.operands().stream().anyMatch(this::isNamedIn);
    }

    /** Binds the subqueries in a node, just to see whether they read this clause's rows. */
    private boolean isReadUnder(Node node) {
        return (node instanceof Node.Subquery subquery
                        && DependentJoin.reads(
                                binder.nested(subquery.query(), environment.within(ungrouped(place, new Subqueries())))
                                        .plan(),
                                rows.plan()))
                || node.operands().stream().anyMatch(this::isReadUnder);
    }

    private Expression subquery(Node.Subquery subquery) {
        Relation inner = binder.nested(subquery.query(), environment.within(this));
        boolean isStruct = subquery.operands().size() > 1
                && inner.listed().size() == 1
                && inner.listedSlots().getFirst().type().kind() == Kind.STRUCT;
        List<Expression> operands = isStruct
                ? List.of(value(new Node.Operation(subquery.at(), "ROW", subquery.operands())))
                : subquery.operands().stream().map(this::value).toList();
        return new Reference(subqueries.add(subquery, operands, inner));
    }

    /** Keeps the rows of a plan that make a condition true. Its terms without subqueries go first, as they cost least. */
    Filtering filter(Node condition) {
        Filtering filtering = new Filtering();
        for (Node term : Filtering.terms(condition)) {
            Clause own = new Clause(binder, environment, rows, place, new Subqueries(), aliases, grouping);
            filtering.add(term, own.conjuncts(term), own.subqueries);
        }
        return filtering;
    }
}
