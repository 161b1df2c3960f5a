package dev.rabbet.engine.plan.sql;

import dev.rabbet.engine.aggregate.Aggregate;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.Logic;
import dev.rabbet.engine.plan.logical.Plan;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.syntax.Node;
import dev.rabbet.engine.type.Normalizer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The keys and aggregates of one SELECT. Whether it groups at all shows only once its last subquery is bound, so a key that
 * is a column keeps that column's slot, and the columns that were named are checked at the end.
 */
final class Grouping {
    /** Those in keys and in aggregates' arguments. */
    private final Subqueries subqueries = new Subqueries();

    private final Map<Slot, Expression> keys = new LinkedHashMap<>();
    private final Map<Object, Slot> computedKeys = new HashMap<>();
    private final Map<Object, Aggregate> aggregates = new LinkedHashMap<>();
    private final Map<Slot, Node.ColumnName> used = new LinkedHashMap<>();
    private final @Nullable WindowGroups window;
    private boolean isAsked;

    /** With a {@code window}, the rows are a window join's, and each of its driving rows is a group. */
    Grouping(@Nullable WindowGroups window) {
        this.window = window;
    }

    /** There are groups, even if there are no keys and no aggregates. */
    void ask() {
        isAsked = true;
    }

    boolean isGrouped() {
        return isAsked || !aggregates.isEmpty();
    }

    void addKey(Node node, Clause names) {
        isAsked = true;
        Object signature = names.signature(node);
        if (computedKeys.containsKey(signature)) {
            return;
        }
        Expression key = names.ungrouped("GROUP BY", subqueries).value(node);
        var _ = node.at().locating(() -> Normalizer.of(key.type()));
        Slot slot = signature instanceof Slot column ? column : Plans.slotFor(key, key.toString());
        keys.put(slot, key);
        // A constant stays one wherever it is written again.
        if (!(signature instanceof Slot) && !Aggregates.isConstant(node)) {
            computedKeys.put(signature, slot);
        }
    }

    boolean hasComputedKeys() {
        return !computedKeys.isEmpty();
    }

    @Nullable
    Slot key(Object signature) {
        return computedKeys.get(signature);
    }

    /** Whether a column is known to be gone after the grouping. */
    boolean hasDropped(Slot column) {
        return isGrouped() && !keys.containsKey(column) && (window == null || !window.keeps(column));
    }

    void noteUse(Slot column, Node.ColumnName name) {
        used.putIfAbsent(column, name);
    }

    Slot aggregate(Node.FunctionCall call, Clause owner) {
        Object signature = owner.signature(call);
        Aggregate known = aggregates.get(signature);
        if (known == null) {
            Clause names = owner.ungrouped("another aggregate", subqueries);
            known = window != null && window.countsPartners(call)
                    ? window.partnerCount()
                    : Aggregates.of(call, names::argument, node -> Logic.and(names.conjuncts(node)));
            aggregates.put(signature, known);
        }
        return known.slot();
    }

    /** The groups of a plan's rows, or the rows themselves if nothing asks for groups. */
    Plan apply(Plan rows) {
        if (!isGrouped()) {
            return rows;
        }
        used.forEach((column, name) -> {
            if (hasDropped(column)) {
                throw name.at()
                        .error("\"" + name + "\" must be in GROUP BY, or inside an aggregate such as first(" + name
                                + ")");
            }
        });
        List<Aggregate> all = List.copyOf(aggregates.values());
        return window == null
                ? new Plan.Group(subqueries.attachTo(rows), keys, all)
                : window.group(subqueries.attachTo(rows), used.keySet(), all);
    }
}
