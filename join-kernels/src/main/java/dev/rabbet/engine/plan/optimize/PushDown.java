package dev.rabbet.engine.plan.optimize;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.expression.Comparison;
import dev.rabbet.engine.expression.Comparison.Relation;
import dev.rabbet.engine.expression.Constant;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.Logic;
import dev.rabbet.engine.expression.Predicates;
import dev.rabbet.engine.expression.Reference;
import dev.rabbet.engine.join.Conditions;
import dev.rabbet.engine.join.JoinKind;
import dev.rabbet.engine.join.JoinRules;
import dev.rabbet.engine.key.Key;
import dev.rabbet.engine.match.time.Timing;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.plan.logical.Plan;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.type.Kind;
import dev.rabbet.engine.type.Normalizer;
import dev.rabbet.engine.type.Type;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Moves each filter as near to its scan as the answer allows, and carries ranges across joins: from {@code a.t > 5} and
 * {@code a.t = b.t} follows {@code b.t > 5}, and likewise, widened by the distances, for ASOF and window joins. An OR
 * gives what {@link Disjunctions} draws from it, and an outer join whose padded rows a filter would drop makes none.
 */
public final class PushDown {
    /** Filters that came from an ASOF or window join. They are not carried over another, which could go on for ever. */
    private final Set<Expression> fromTiming = new HashSet<>();

    private final IdentityHashMap<Plan, Plan> shared = new IdentityHashMap<>();
    private final Scope scope;

    private PushDown(Scope scope) {
        this.scope = scope;
    }

    public static Plan apply(Plan plan, Scope scope) {
        return new PushDown(scope).push(plan, List.of());
    }

    private Plan push(Plan plan, List<Expression> conjuncts) {
        return switch (plan) {
            case Plan.Filter filter ->
                push(
                        filter.input(),
                        Stream.concat(factored(filter.conjuncts()).stream(), conjuncts.stream())
                                .distinct()
                                .toList());
            case Plan.Compute compute -> {
                Map<Boolean, List<Expression>> passes = conjuncts.stream()
                        .collect(Collectors.partitioningBy(
                                conjunct -> Collections.disjoint(conjunct.slots(), compute.adds())));
                yield Plan.Filter.of(
                        compute.over(push(compute.input(), requireNonNull(passes.get(true)))),
                        requireNonNull(passes.get(false)));
            }
            case Plan.OrderBy sort -> sort.over(push(sort.input(), conjuncts));
            case Plan.Group group -> pushInto(group, conjuncts);
            case Plan.Union union -> pushInto(union, conjuncts);
            case Plan.Shared once -> {
                if (!shared.containsKey(once)) {
                    shared.put(once, new Plan.Shared(push(once.input(), List.of())));
                }
                yield Plan.Filter.of(requireNonNull(shared.get(once)), conjuncts);
            }
            case Plan.Step barrier -> Plan.Filter.of(barrier.over(push(barrier.input(), List.of())), conjuncts);
            case Plan.Join join -> pushInto(join, conjuncts);
            case Plan.Source source -> Plan.Filter.of(source, conjuncts);
        };
    }

    private Plan pushInto(Plan.Group group, List<Expression> conjuncts) {
        List<Expression> below = new ArrayList<>();
        List<Expression> above = new ArrayList<>();
        for (Expression conjunct : conjuncts) {
            restated(conjunct, group.keys()::get).ifPresentOrElse(below::add, () -> above.add(conjunct));
        }
        return Plan.Filter.of(group.over(push(group.input(), below)), above);
    }

    private Plan pushInto(Plan.Union union, List<Expression> conjuncts) {
        List<Plan> inputs = new ArrayList<>();
        Set<Expression> above = new HashSet<>();
        for (Plan input : union.inputs()) {
            Map<Slot, Slot> origins = union.origins(inputs.size(), union.slots());
            List<Expression> below = new ArrayList<>();
            for (Expression conjunct : conjuncts) {
                restated(conjunct, slot -> new Reference(requireNonNull(origins.get(slot))))
                        .ifPresentOrElse(below::add, () -> above.add(conjunct));
            }
            inputs.add(push(input, below));
        }
        return Plan.Filter.of(
                union.over(inputs), conjuncts.stream().filter(above::contains).toList());
    }

    /** A comparison of a column with a constant, as one of the expression that gives the column, if one does. */
    private static Optional<Expression> restated(Expression conjunct, Function<Slot, @Nullable Expression> origins) {
        return conjunct instanceof Comparison range
                        && range.boundsAColumn()
                        && range.left() instanceof Reference(Slot slot)
                ? Optional.ofNullable(origins.apply(slot))
                        .filter(origin -> origin.type().equals(slot.type()))
                        .map(origin -> Comparison.ofValues(range.relation(), origin, range.right()))
                : Optional.empty();
    }

    private Plan pushInto(Plan.Join join, List<Expression> conjuncts) {
        Set<Slot> drivingSlots = join.driving().slots();
        Set<Slot> otherSlots = join.other().slots();
        JoinRules rules = join.rules().as(kindUnder(conjuncts, join.rules(), drivingSlots, otherSlots));
        boolean narrowsDriving = narrowsDriving(rules);
        List<Expression> toDriving = new ArrayList<>();
        List<Expression> toOther = new ArrayList<>();
        List<Expression> conditions = new ArrayList<>();
        List<Expression> above = new ArrayList<>();
        List<Expression> candidates = new ArrayList<>(factored(rules.conditions()));
        for (Expression conjunct : conjuncts) {
            if (rules.drivingRowsAreIndependent() && drivingSlots.containsAll(conjunct.slots())) {
                toDriving.add(conjunct);
            } else {
                // Written over an outer join, it has never seen the rows that have no partner.
                boolean isGuarded =
                        rules.kind() != join.rules().kind() && conjunct.canFail() && conjunct.isOver(otherSlots);
                (rules.isPlainInner() && !isGuarded ? candidates : above).add(conjunct);
            }
        }
        for (Expression condition : new LinkedHashSet<>(candidates)) {
            if (narrowsDriving && drivingSlots.containsAll(condition.slots())) {
                toDriving.add(condition);
            } else {
                (rules.ignoresNonCandidates() && otherSlots.containsAll(condition.slots()) ? toOther : conditions)
                        .add(condition);
            }
        }
        if (rules.drivingRowsAreIndependent()) {
            toDriving.addAll(implied(above, drivingSlots));
        }
        if (narrowsDriving) {
            toDriving.addAll(implied(conditions, drivingSlots));
        }
        if (rules.ignoresNonCandidates()) {
            toOther.addAll(implied(conditions, otherSlots));
        }
        List<Key> keys = Conditions.of(conditions, drivingSlots, otherSlots).keys();
        Plan driving = push(join.driving(), toDriving);
        Set<Comparison> known = ranges(driving);
        if (rules.ignoresNonCandidates()) {
            toOther.addAll(carry(known, keys, rules.timing(), true));
        }
        Plan other = push(join.other(), toOther);
        List<Expression> back = narrowsDriving
                ? carry(ranges(other), keys.stream().map(Key::flipped).toList(), rules.timing(), false)
                : new ArrayList<>();
        back.removeIf(known::contains);
        JoinRules pushed = rules.withConditions(conditions)
                .withLaterFilters(rules.isPlainOuter() ? onPairs(above, drivingSlots, otherSlots) : List.of());
        return Plan.Filter.of(join.of(back.isEmpty() ? driving : push(driving, back), other, pushed), above);
    }

    /** Whether the driving rows that can be nobody's partner may be dropped before the join. */
    static boolean narrowsDriving(JoinRules rules) {
        return rules.drivingRowsAreIndependent() && rules.dropsUnmatched();
    }

    /** The filters that an outer join's pairs can be tested by, if they may well leave few of those. */
    private static List<Expression> onPairs(List<Expression> filters, Set<Slot> driving, Set<Slot> other) {
        Predicate<Expression> isOnPairs =
                filter -> filter.slots().stream().allMatch(slot -> driving.contains(slot) || other.contains(slot));
        boolean keepsGuards = filters.stream().allMatch(isOnPairs);
        List<Expression> usable = filters.stream()
                .filter(isOnPairs.and(filter -> keepsGuards || !filter.canFail()))
                .toList();
        Predicate<Expression> leavesFew = filter -> !driving.containsAll(filter.slots())
                && (!filter.isOver(other) || Predicates.testedForNull(filter).isPresent());
        return usable.stream().anyMatch(leavesFew) ? usable : List.of();
    }

    private static List<Expression> factored(List<Expression> conjuncts) {
        return conjuncts.stream()
                .flatMap(conjunct -> Disjunctions.factor(conjunct).stream())
                .toList();
    }

    private static List<Expression> implied(List<Expression> conjuncts, Set<Slot> side) {
        return conjuncts.stream()
                .flatMap(conjunct -> Disjunctions.implied(conjunct, side).stream())
                .flatMap(filter -> Logic.conjuncts(filter).stream())
                .toList();
    }

    /** The simplest kind of join that gives the rows which pass some filters, and in the same order. */
    private static JoinKind kindUnder(List<Expression> filters, JoinRules rules, Set<Slot> driving, Set<Slot> other) {
        JoinKind kind = rules.kind();
        if (kind == JoinKind.FULL && filters.stream().anyMatch(filter -> Predicates.rejectsNulls(filter, driving))) {
            kind = JoinKind.LEFT;
        }
        return kind == JoinKind.LEFT && filters.stream().anyMatch(filter -> Predicates.rejectsNulls(filter, other))
                ? JoinKind.INNER
                : kind;
    }

    /** The comparisons of a column with a constant that all of a plan's rows are known to make true. */
    private static Set<Comparison> ranges(Plan plan) {
        Set<Comparison> known = new LinkedHashSet<>();
        switch (plan) {
            case Plan.Step step -> known.addAll(ranges(step.input()));
            case Plan.Join join
            when join.rules().kind() != JoinKind.FULL -> {
                known.addAll(ranges(join.driving()));
                if (join.rules().kind() == JoinKind.INNER) {
                    known.addAll(ranges(join.other()));
                }
            }
            default -> {}
        }
        for (Expression conjunct : plan instanceof Plan.Filter filter ? filter.conjuncts() : List.<Expression>of()) {
            if (conjunct instanceof Comparison comparison && comparison.boundsAColumn()) {
                known.add(comparison);
            }
        }
        return known;
    }

    /** What some ranges on one side imply for the other; each key has the known side as {@code probing}. */
    private List<Expression> carry(
            Set<Comparison> known, List<Key> keys, @Nullable Timing timing, boolean fromDriving) {
        List<Expression> carried = new ArrayList<>();
        for (Comparison range : known) {
            for (Key key : keys) {
                if (key.probing().equals(range.left())
                        && key.indexed() instanceof Reference
                        && isAlike(range, key.indexed())) {
                    carried.add(Comparison.ofValues(range.relation(), key.indexed(), range.right()));
                    if (fromTiming.contains(range)) {
                        fromTiming.add(carried.getLast());
                    }
                }
            }
            if (timing != null
                    && !fromTiming.contains(range)
                    && range.left().equals(fromDriving ? timing.drivingTime() : timing.otherTime())) {
                List<Expression> shifted = shift(range, timing, fromDriving);
                fromTiming.addAll(shifted);
                carried.addAll(shifted);
            }
        }
        return carried;
    }

    /** Whether a column that equals the range's would compare with its constant in the same way. */
    private static boolean isAlike(Comparison range, Expression column) {
        Type bounded = range.left().type();
        Type constant = range.right().type();
        return Normalizer.isLossless(bounded, column.type())
                && Normalizer.comparable(column.type(), constant)
                && (bounded.kind() == column.type().kind() || constant.kind() != Kind.FLOAT);
    }

    private List<Expression> shift(Comparison range, Timing timing, boolean fromDriving) {
        Expression target = fromDriving ? timing.otherTime() : timing.drivingTime();
        Kind kind = range.left().type().kind();
        if (!kind.isExact() || kind == Kind.TIME || !range.right().type().kind().isExact() || !isAlike(range, target)) {
            return List.of();
        }

        BigDecimal least = timing.leastGap();
        BigDecimal most = timing.mostGap();
        List<Expression> shifted = new ArrayList<>();
        if (!range.relation().isUpperBound()) {
            moved(range.right(), fromDriving ? least : negated(most))
                    .ifPresent(bound -> shifted.add(Comparison.ofValues(Relation.AT_LEAST, target, bound)));
        }
        if (!range.relation().isLowerBound()) {
            moved(range.right(), fromDriving ? most : negated(least))
                    .ifPresent(bound -> shifted.add(Comparison.ofValues(Relation.AT_MOST, target, bound)));
        }
        return shifted;
    }

    private static @Nullable BigDecimal negated(@Nullable BigDecimal distance) {
        return distance == null ? null : distance.negate();
    }

    private Optional<Expression> moved(Expression bound, @Nullable BigDecimal distance) {
        if (distance == null || distance.signum() == 0) {
            return distance == null ? Optional.empty() : Optional.of(bound);
        }
        return Constant.sum(bound, distance, scope).map(Function.identity());
    }
}
