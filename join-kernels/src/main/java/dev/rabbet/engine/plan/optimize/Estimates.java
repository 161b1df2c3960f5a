package dev.rabbet.engine.plan.optimize;

import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.Reference;
import dev.rabbet.engine.join.Conditions;
import dev.rabbet.engine.join.JoinRules;
import dev.rabbet.engine.key.Key;
import dev.rabbet.engine.match.time.Timing;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.plan.logical.Plan;
import dev.rabbet.engine.refusal.Limits;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.source.ColumnRange;
import dev.rabbet.engine.source.Statistics;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Guesses at how many rows plans give, from the statistics of their tables. */
public final class Estimates {
    /** The share of rows taken to pass a condition that the statistics say nothing about. */
    static final double UNKNOWN_SHARE = 0.3;

    private record Origin(Statistics table, int column) {}

    private final Map<Slot, Origin> origins = new HashMap<>();
    private final IdentityHashMap<Plan, Double> rows = new IdentityHashMap<>();
    private final Scope scope;

    public Estimates(Plan plan, Scope scope) {
        this.scope = scope;
        for (Plan.Source source : plan.sources()) {
            Statistics statistics = source.input().statistics();
            for (int column = 0; column < source.columns().size(); column++) {
                origins.put(source.columns().get(column), new Origin(statistics, column));
            }
        }
        plan.nodes().forEach(this::addCopies);
    }

    /** A group's key, and a column in another slot, have the values of the column that they come from. */
    private void addCopies(Plan plan) {
        if (plan instanceof Plan.Group group) {
            group.keys().forEach((slot, key) -> origins.compute(slot, (_, _) -> origin(key)));
        } else if (plan instanceof Plan.Union union && union.inputs().size() == 1) {
            union.origins(0, union.slots())
                    .forEach((slot, source) -> origins.compute(slot, (_, _) -> origins.get(source)));
        }
    }

    /** How many values some keys have among the rows of a plan. */
    private double values(Collection<Expression> keys, Plan input) {
        double all = rows(input);
        double product = 1;
        for (Expression key : keys) {
            product *= keyTableRows(key) == Limits.ROWS ? Math.max(1, UNKNOWN_SHARE * all) : distinct(key);
        }
        return keys.isEmpty() ? 1 : Math.min(all, product);
    }

    /** How many different values a key has in the table it comes from; 1 if that is not known. */
    double distinct(Expression key) {
        Origin origin = origin(key);
        return origin == null ? 1 : origin.table().distinct(origin.column()).orElse(1);
    }

    /** The rows of the table that a key comes from, if it has statistics of that key. */
    double keyTableRows(Expression key) {
        Origin origin = origin(key);
        return origin == null || origin.table().distinct(origin.column()).isEmpty()
                ? Limits.ROWS
                : origin.table().rows();
    }

    /** The rows of the table that a column comes from. */
    double tableRows(Expression column) {
        Origin origin = origin(column);
        return origin == null ? Limits.ROWS : origin.table().rows();
    }

    /** The range of a key in the table that it comes from, if its values are words. */
    public Optional<ColumnRange.Words> range(Expression key) {
        return Optional.ofNullable(origin(key)).flatMap(origin -> origin.table().range(origin.column()));
    }

    public boolean isSorted(Expression key) {
        Origin origin = origin(key);
        return origin != null && origin.table().isSorted(origin.column());
    }

    private @Nullable Origin origin(Expression key) {
        return key instanceof Reference(Slot slot) ? origins.get(slot) : null;
    }

    /** Into how many groups some keys part the pairs of two inputs. */
    private double groups(List<Key> keys) {
        double product = 1;
        double largest = 1;
        for (Key key : keys) {
            double values = Math.max(distinct(key.indexed()), distinct(key.probing()));
            product *= values;
            largest = Math.max(largest, values);
        }
        // Several columns of one table are most likely a key of the smaller table, not independent of each other.
        double cap = Math.min(sharedTableRows(keys, Key::indexed), sharedTableRows(keys, Key::probing));
        return Math.max(largest, Math.min(product, cap));
    }

    /** The same, but keys that nothing is known of are taken to be those of the smaller input. */
    double groups(List<Key> keys, DoubleSupplier smallerRows) {
        double groups = groups(keys);
        boolean areUnknown = groups == 1
                && keys.stream()
                        .anyMatch(key -> keyTableRows(key.indexed()) == Limits.ROWS
                                || keyTableRows(key.probing()) == Limits.ROWS);
        return areUnknown ? Math.max(1, smallerRows.getAsDouble()) : groups;
    }

    Selectivity filters() {
        return new Selectivity(this, scope);
    }

    private double sharedTableRows(List<Key> keys, Function<Key, Expression> side) {
        Set<Statistics> seen = new HashSet<>();
        for (Key key : keys) {
            Origin origin = origin(side.apply(key));
            if (origin != null && !seen.add(origin.table())) {
                return origin.table().rows();
            }
        }
        return Double.MAX_VALUE;
    }

    void assume(Plan plan, double count) {
        rows.put(plan, count);
    }

    public double rows(Plan plan) {
        Double known = rows.get(plan);
        if (known == null) {
            known = switch (plan) {
                case Plan.Source source -> (double) source.input().statistics().rows();
                case Plan.Filter filter -> filtered(filter);
                case Plan.Limit limit ->
                    Math.min(rows(limit.input()), limit.rows() * values(limit.per(), limit.input()));
                case Plan.Group group -> values(group.keys().values(), group.input());
                case Plan.Union union ->
                    union.inputs().stream().mapToDouble(this::rows).sum();
                case Plan.Shared shared -> rows(shared.input());
                case Plan.Step step -> rows(step.input());
                case Plan.Join join -> joined(join);
            };
            rows.put(plan, known);
        }
        return known;
    }

    private double joined(Plan.Join join) {
        JoinRules rules = join.rules();
        Conditions conditions = Conditions.of(
                rules.conditions(), join.driving().slots(), join.other().slots());
        double driving = rows(join.driving());
        double pairs = driving * rows(join.other()) / groups(conditions.keys()) * share(conditions.residual(), join);
        boolean oneEach = rules.pick() != JoinRules.Pick.ALL
                || !rules.aggregates().isEmpty()
                || rules.timing() instanceof Timing.AsOf;
        double matched = oneEach ? Math.min(driving, pairs) : pairs;
        return switch (rules.kind()) {
            case INNER -> matched;
            case LEFT -> Math.max(driving, matched);
            case FULL -> Math.max(Math.max(driving, rows(join.other())), matched);
            case SEMI -> Math.min(driving, pairs);
            case ANTI -> Math.max(UNKNOWN_SHARE * driving, driving - pairs);
            case MARK -> driving;
        };
    }

    private double share(List<Expression> residual, Plan.Join join) {
        if (residual.isEmpty()) {
            return 1;
        }
        List<Plan> narrowed = new ArrayList<>();
        if (PushDown.narrowsDriving(join.rules())) {
            narrowed.add(join.driving());
        }
        if (join.rules().ignoresNonCandidates()) {
            narrowed.add(join.other());
        }
        JoinSelectivity pairs = new JoinSelectivity(this, List.of(join.driving(), join.other()));
        return residual.stream()
                .mapToDouble(term -> pairs.of(term, narrowed))
                .reduce(1, (first, second) -> first * second);
    }

    /** A filter that seems to keep nothing is taken to keep a row, so that the joins above it still differ in cost. */
    private double filtered(Plan.Filter filter) {
        double before = rows(filter.input());
        return Math.max(Math.min(1, before), before * filters().of(filter.conjuncts()));
    }

    /**
     * Whether one plan has fewer than {@code times} the rows of another. As a filter only takes rows away, the tables'
     * row counts often settle that, and then no statistic of a column is asked for.
     */
    public boolean isBelow(Plan plan, double times, Plan other) {
        if (leastRows(plan) >= times * mostRows(other)) {
            return false;
        }
        return mostRows(plan) < times * leastRows(other) || rows(plan) < times * rows(other);
    }

    private double leastRows(Plan plan) {
        return switch (plan) {
            case Plan.Source _ -> rows(plan);
            case Plan.Filter _, Plan.Join _, Plan.Limit _, Plan.Group _, Plan.Union _, Plan.Shared _ -> 0;
            case Plan.Step step -> leastRows(step.input());
        };
    }

    private double mostRows(Plan plan) {
        return switch (plan) {
            case Plan.Source _ -> rows(plan);
            case Plan.Step step -> mostRows(step.input());
            case Plan.Join _, Plan.Group _, Plan.Union _, Plan.Shared _ -> Double.POSITIVE_INFINITY;
        };
    }
}
