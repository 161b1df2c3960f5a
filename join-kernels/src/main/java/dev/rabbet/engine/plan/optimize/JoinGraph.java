package dev.rabbet.engine.plan.optimize;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.expression.Comparison;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.Reference;
import dev.rabbet.engine.key.Key;
import dev.rabbet.engine.plan.logical.Plan;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.type.Normalizer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Nested inner joins taken apart: their inputs in the order written, the sets of columns that are all equal, and the
 * other conditions. From {@code a.k = b.k} and {@code b.k = c.k}, any two of the three can be joined first.
 */
final class JoinGraph {
    private record Member(Expression column, int input) {}

    private record Condition(Expression expression, BitSet inputs) {}

    private final List<Plan> inputs = new ArrayList<>();
    private final List<List<Member>> equalSets = new ArrayList<>();
    private final List<Condition> others = new ArrayList<>();
    private final Map<Expression, Double> shares = new HashMap<>();
    private final Estimates estimates;
    private final JoinSelectivity selectivity;

    JoinGraph(List<Plan> written, List<Expression> conditions, Estimates estimates) {
        this.estimates = estimates;
        Map<Slot, Integer> owners = new HashMap<>();
        for (int input = 0; input < written.size(); input++) {
            for (Slot slot : written.get(input).slots()) {
                owners.put(slot, input);
            }
        }
        for (Expression condition : conditions) {
            if (condition instanceof Comparison comparison
                    && comparison.relation() == Comparison.Relation.EQUAL
                    && comparison.left() instanceof Reference(Slot first)
                    && comparison.right() instanceof Reference(Slot second)
                    && Normalizer.isLossless(first.type(), second.type())) {
                unite(
                        new Member(comparison.left(), requireNonNull(owners.get(first))),
                        new Member(comparison.right(), requireNonNull(owners.get(second))));
            } else {
                BitSet named = new BitSet();
                condition.slots().forEach(slot -> named.set(requireNonNull(owners.get(slot))));
                others.add(new Condition(condition, named));
            }
        }
        for (int input = 0; input < written.size(); input++) {
            inputs.add(Plan.Filter.of(written.get(input), conditionsWithin(input)));
        }
        selectivity = new JoinSelectivity(estimates, inputs);
        // A set's largest table stands for it, as that is the scan that a filter from the join saves most on.
        equalSets.forEach(
                set -> set.sort(Comparator.comparingDouble(member -> -estimates.keyTableRows(member.column()))));
    }

    private void unite(Member first, Member second) {
        Set<Member> united = new LinkedHashSet<>(List.of(first, second));
        equalSets.removeIf(set -> {
            boolean touches = set.contains(first) || set.contains(second);
            if (touches) {
                united.addAll(set);
            }
            return touches;
        });
        equalSets.add(new ArrayList<>(united));
    }

    /** What no join tests: the conditions on this input alone, and that its own columns in one set are equal. */
    private List<Expression> conditionsWithin(int input) {
        List<Expression> within = new ArrayList<>();
        others.stream()
                .filter(condition -> condition.inputs().stream().allMatch(named -> named == input))
                .forEach(condition -> within.add(condition.expression()));
        for (List<Member> set : equalSets) {
            List<Member> own =
                    set.stream().filter(member -> member.input() == input).toList();
            own.stream()
                    .skip(1)
                    .forEach(member -> within.add(Comparison.of(
                            Comparison.Relation.EQUAL, own.getFirst().column(), member.column())));
        }
        return within;
    }

    List<Plan> inputs() {
        return inputs;
    }

    private List<Key> keys(BitSet first, BitSet second) {
        List<Key> keys = new ArrayList<>();
        for (List<Member> set : equalSets) {
            Member ours = memberIn(set, first);
            Member theirs = ours == null ? null : memberIn(set, second);
            if (ours != null && theirs != null) {
                keys.add(new Key(theirs.column(), ours.column(), false));
            }
        }
        return keys;
    }

    private static @Nullable Member memberIn(List<Member> set, BitSet inputs) {
        for (Member member : set) {
            if (inputs.get(member.input())) {
                return member;
            }
        }
        return null;
    }

    private List<Condition> othersBetween(BitSet first, BitSet second) {
        List<Condition> between = new ArrayList<>();
        for (Condition condition : others) {
            BitSet named = condition.inputs();
            if (named.intersects(first)
                    && named.intersects(second)
                    && named.stream().allMatch(input -> first.get(input) || second.get(input))) {
                between.add(condition);
            }
        }
        return between;
    }

    /** The conditions that a join of these two groups of inputs is the first to be able to test. */
    List<Expression> conditions(BitSet first, BitSet second) {
        return Stream.concat(
                        keys(first, second).stream().map(Key::comparison),
                        othersBetween(first, second).stream().map(Condition::expression))
                .toList();
    }

    /** The share of the pairs of two groups' rows that their join keeps. */
    double share(BitSet first, BitSet second) {
        List<Key> keys = keys(first, second);
        double share = 1;
        for (Condition condition : othersBetween(first, second)) {
            if (JoinSelectivity.isEquality(condition.expression())) {
                keys.add(JoinSelectivity.keyOf(condition.expression()));
            } else {
                share *= share(condition);
            }
        }
        return share / estimates.groups(keys, () -> Math.min(largest(first), largest(second)));
    }

    /** Among the pairs that are left by what has been drawn from it: filters, and conditions on fewer inputs. */
    private double share(Condition condition) {
        Double known = shares.get(condition.expression());
        if (known == null) {
            known = selectivity.of(
                    condition.expression(),
                    condition.inputs().stream().mapToObj(inputs::get).toList());
            for (Condition part : others) {
                if (known > 0 && follows(part, condition)) {
                    known = Math.min(1, known / share(part));
                }
            }
            shares.put(condition.expression(), known);
        }
        return known;
    }

    private boolean follows(Condition part, Condition whole) {
        int count = part.inputs().cardinality();
        if (count < 2 || count >= whole.inputs().cardinality()) {
            return false;
        }
        Set<Slot> named = new HashSet<>();
        part.inputs().stream().forEach(input -> named.addAll(inputs.get(input).slots()));
        return Disjunctions.implied(whole.expression(), named).equals(Optional.of(part.expression()));
    }

    private double largest(BitSet group) {
        return group.stream()
                .mapToDouble(input -> estimates.rows(inputs.get(input)))
                .max()
                .orElseThrow();
    }

    /** For each input, those that it has a key with, or if not {@code byKeys}, any condition. */
    List<BitSet> neighbours(boolean byKeys) {
        List<BitSet> neighbours =
                Stream.generate(BitSet::new).limit(inputs.size()).toList();
        for (List<Member> set : equalSets) {
            set.forEach(
                    member -> set.forEach(peer -> neighbours.get(member.input()).set(peer.input())));
        }
        for (Condition condition : others) {
            if (!byKeys || (condition.inputs().cardinality() == 2 && selectivity.isKeyed(condition.expression()))) {
                condition.inputs().stream()
                        .forEach(input -> neighbours.get(input).or(condition.inputs()));
            }
        }
        return neighbours;
    }
}
