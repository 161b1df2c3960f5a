package dev.rabbet.engine.plan.optimize;

import dev.rabbet.engine.expression.Comparison;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.Logic;
import dev.rabbet.engine.expression.Predicates;
import dev.rabbet.engine.key.Key;
import dev.rabbet.engine.plan.logical.Plan;
import dev.rabbet.engine.run.Slot;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * The share of the pairs of some inputs' rows that a condition other than a key keeps. That of an OR is the sum of its
 * arms', so {@code l.a = r.a OR l.b = r.b} keeps about as many as two keys, each by itself.
 */
final class JoinSelectivity {
    private final Estimates estimates;
    private final Selectivity filters;
    private final List<Plan> inputs;
    private final List<Set<Slot>> slots;

    JoinSelectivity(Estimates estimates, List<Plan> inputs) {
        this.estimates = estimates;
        this.inputs = inputs;
        filters = estimates.filters();
        slots = inputs.stream().map(Plan::slots).toList();
    }

    /** @param narrowed the inputs that {@link PushDown} has filtered by what the condition implies, which counts once */
    double of(Expression condition, List<Plan> narrowed) {
        double share = ofAll(condition);
        for (Plan input : share > 0 ? narrowed : List.<Plan>of()) {
            share /= Disjunctions.implied(condition, input.slots())
                    .map(implied -> filters.of(Logic.conjuncts(implied)))
                    .filter(kept -> kept > 0)
                    .orElse(1.0);
        }
        return Math.min(1, share);
    }

    private double ofAll(Expression condition) {
        return Math.min(
                1,
                Predicates.disjuncts(condition).stream()
                        .mapToDouble(this::ofArm)
                        .sum());
    }

    private double ofArm(Expression arm) {
        List<Expression> terms = new ArrayList<>(Logic.conjuncts(arm));
        double share = 1;
        for (Set<Slot> side : slots) {
            List<Expression> own = terms.stream()
                    .filter(term -> side.containsAll(term.slots()))
                    .toList();
            share *= filters.of(own);
            terms.removeAll(own);
        }
        List<Key> keys = new ArrayList<>();
        for (Expression term : terms) {
            if (isEquality(term)) {
                keys.add(keyOf(term));
            } else {
                share *= Predicates.disjuncts(term).size() > 1 ? ofAll(term) : Estimates.UNKNOWN_SHARE;
            }
        }
        return share / estimates.groups(keys, () -> fewestRows(arm.slots()));
    }

    private double fewestRows(Set<Slot> named) {
        return inputs.stream()
                .filter(input -> !Collections.disjoint(input.slots(), named))
                .mapToDouble(estimates::rows)
                .min()
                .orElse(1);
    }

    /** Whether each arm has an equality between inputs, so that an index finds the pairs as it does those of a key. */
    boolean isKeyed(Expression condition) {
        return Predicates.disjuncts(condition).stream()
                .allMatch(arm -> Logic.conjuncts(arm).stream()
                        .anyMatch(term ->
                                isEquality(term) && slots.stream().noneMatch(side -> side.containsAll(term.slots()))));
    }

    static boolean isEquality(Expression condition) {
        return condition instanceof Comparison comparison
                && (comparison.relation() == Comparison.Relation.EQUAL
                        || comparison.relation() == Comparison.Relation.SAME);
    }

    static Key keyOf(Expression equality) {
        return new Key(equality.operands().getFirst(), equality.operands().getLast(), false);
    }
}
