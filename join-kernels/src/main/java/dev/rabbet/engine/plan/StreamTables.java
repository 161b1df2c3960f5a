package dev.rabbet.engine.plan;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.join.Conditions;
import dev.rabbet.engine.join.PreparedJoin;
import dev.rabbet.engine.match.time.Timing;
import dev.rabbet.engine.plan.logical.Plan;
import dev.rabbet.engine.plan.optimize.Estimates;
import dev.rabbet.engine.plan.optimize.JoinOrder;
import dev.rabbet.engine.plan.physical.IndexLookup;
import dev.rabbet.engine.plan.physical.OperatorBuilder;
import dev.rabbet.engine.plan.physical.PhysicalPlanner;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Operator;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.source.TableSource;
import dev.rabbet.engine.spec.Spec;
import dev.rabbet.engine.stream.state.TableSide;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.engine.table.Snapshot;
import dev.rabbet.engine.table.Table;
import dev.rabbet.engine.type.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** The tables of a stream join: memory tables as they were when it began, and stored ones as last reopened. */
final class StreamTables implements AutoCloseable {
    private final Catalog catalog;
    private final Execution execution;

    /** As first opened. Plans go on naming these, even when they have been closed. */
    private final Map<Spec.Named, TableSource> first = new HashMap<>();

    private final IdentityHashMap<TableSource, TableSource> latest = new IdentityHashMap<>();
    private final List<PlannedSide> sides = new ArrayList<>();

    private record PlannedSide(Plan plan, Set<Slot> needed, TableSide side) {}

    StreamTables(Catalog catalog, Execution execution) {
        this.catalog = catalog;
        this.execution = execution;
    }

    TableSource open(Spec.Named table) {
        if (table.name().equals(Catalog.STREAM)) {
            throw RabbetException.invalid("a stream join cannot name the table " + Catalog.STREAM
                    + ", as the batches written are its events; name each as {\"stream\": name, \"keep\": ...}");
        }
        TableSource input = first.computeIfAbsent(table, catalog::open);
        latest.put(input, input);
        return input;
    }

    boolean has(String table) {
        return first.keySet().stream().anyMatch(named -> named.name().equals(table));
    }

    /** The side for a plan that reads tables alone. The caller closes it. */
    TableSide side(Plan plan, Set<Slot> needed) {
        sides.add(new PlannedSide(
                plan, needed, new TableSide(new TableSubplan(plan, needed, execution), needed, execution)));
        return sides.getLast().side();
    }

    /**
     * Makes every side show its stored tables as they are now, and returns whether any had changed.
     *
     * @param wouldRead whether the join, planned anew, would read a table's column; throws if it cannot be planned
     */
    boolean reopen(BiPredicate<Spec.Named, String> wouldRead) {
        boolean changed = false;
        for (Map.Entry<Spec.Named, TableSource> table : first.entrySet()) {
            if (latest.get(table.getValue()) instanceof Snapshot known) {
                changed |= reopen(table.getKey(), table.getValue(), known, wouldRead);
            }
        }
        return changed;
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean reopen(
            Spec.Named table, TableSource original, Snapshot known, BiPredicate<Spec.Named, String> wouldRead) {
        TableSource now = catalog.open(table);
        try {
            requireSameColumns(table, known, now, wouldRead);
        } catch (RuntimeException | Error e) {
            now.close();
            throw e;
        }
        if (((Snapshot) now).version().equals(known.version())) {
            now.close();
            return false;
        }
        try (known) {
            latest.put(original, now);
            for (PlannedSide planned : sides) {
                if (planned.plan().sources().stream().anyMatch(source -> source.input() == original)) {
                    planned.side().replace(new TableSubplan(overLatest(planned.plan()), planned.needed(), execution));
                }
            }
        }
        return true;
    }

    /** The result's types are fixed, so a column may go or change its type only if the join does not read it. */
    private void requireSameColumns(
            Spec.Named table, Snapshot known, TableSource now, BiPredicate<Spec.Named, String> wouldRead) {
        if (!(now instanceof Snapshot)) {
            throw RabbetException.invalid("table \"" + table.name()
                    + "\" was dropped while the stream join ran, and the one now under its name is not stored");
        }
        if (now.schema().equals(known.schema())) {
            return;
        }
        Map<String, Field> fields = new HashMap<>();
        now.schema().getFields().forEach(field -> fields.put(field.getName(), field));
        List<Field> changed = requireNonNull(first.get(table)).schema().getFields().stream()
                .filter(was -> !was.equals(fields.get(was.getName())))
                .toList();
        Optional<Field> read = changed.stream()
                .filter(was -> reads(table, was.getName()))
                .findFirst()
                .or(() -> changed.stream()
                        .filter(was -> wouldRead.test(table, was.getName()))
                        .findFirst());
        if (read.isPresent()) {
            String name = read.get().getName();
            Field field = fields.get(name);
            throw RabbetException.invalid("column \"" + name + "\" of table \"" + table.name() + "\" has "
                    + (field == null
                            ? "been dropped or renamed"
                            : "changed from " + Type.of(read.get()) + " to " + Type.of(field))
                    + " while the stream join ran, whose types are fixed; open the join again");
        }
    }

    private static List<String> names(TableSource input) {
        return input.schema().getFields().stream().map(Field::getName).toList();
    }

    /** Whether any side reads this column of a table. */
    @SuppressWarnings("ReferenceEquality")
    boolean reads(Spec.Named table, String column) {
        TableSource input = requireNonNull(first.get(table));
        int position = names(input).indexOf(column);
        return position >= 0
                && sides.stream()
                        .anyMatch(planned -> planned.plan().sources().stream()
                                .filter(source -> source.input() == input)
                                .anyMatch(source -> reads(
                                        planned.plan(),
                                        planned.needed(),
                                        source.columns().get(position))));
    }

    private static boolean reads(Plan plan, Set<Slot> needed, Slot slot) {
        Set<Slot> read = new HashSet<>(needed);
        switch (plan) {
            case Plan.Source source -> read.addAll(source.sortedBy());
            case Plan.Compute compute ->
                compute.expressions().entrySet().stream()
                        .filter(computed -> needed.contains(computed.getKey()))
                        .forEach(computed -> computed.getValue().addSlots(read));
            case Plan.Sorted sorted -> read.addAll(sorted.by());
            case Plan.Join join -> read.addAll(join.rules().reads());
            case Plan.Step step -> step.reads().forEach(expression -> expression.addSlots(read));
            case Plan.Group group -> group.reads().forEach(expression -> expression.addSlots(read));
            case Plan.Union _, Plan.Shared _ -> read.addAll(plan.ownReads());
        }
        return plan instanceof Plan.Source
                ? read.contains(slot)
                : plan.inputs().stream().anyMatch(input -> reads(input, read, slot));
    }

    private Plan overLatest(Plan plan) {
        return switch (plan) {
            case Plan.Source source -> overLatest(source, requireNonNull(latest.get(source.input())));
            case Plan.Step step -> step.over(overLatest(step.input()));
            case Plan.Group group -> group.over(overLatest(group.input()));
            case Plan.Shared _ -> throw new IllegalStateException("only SQL shares rows");
            case Plan.Union union ->
                union.over(union.inputs().stream().map(this::overLatest).toList());
            case Plan.Join join -> join.of(overLatest(join.driving()), overLatest(join.other()), join.rules());
        };
    }

    /** Columns are found by name, as an alteration moves them. One that the plan does not know gets a slot of its own. */
    private static Plan overLatest(Plan.Source source, TableSource now) {
        Map<String, Slot> known = new HashMap<>();
        List<String> names = names(source.input());
        for (int column = 0; column < names.size(); column++) {
            known.put(names.get(column), source.columns().get(column));
        }
        List<Slot> columns = now.schema().equals(source.input().schema())
                ? source.columns()
                : now.schema().getFields().stream()
                        .map(field -> known.computeIfAbsent(field.getName(), name -> new Slot(Type.of(field), name)))
                        .toList();
        return new Plan.Source(source.name(), now, columns, source.row(), source.sortedBy());
    }

    private record TableSubplan(Plan plan, Set<Slot> needed, Execution execution) implements TableSide.Subplan {
        @Override
        public Operator whole() {
            Estimates estimates = new Estimates(plan, execution.scope());
            Plan ordered = new JoinOrder(estimates).apply(plan, true);
            return new OperatorBuilder(null)
                    .build(PhysicalPlanner.plan(ordered, needed, estimates, execution.tuning(), true));
        }

        @Override
        public Optional<PreparedJoin.Finder> finder(Conditions conditions, @Nullable Timing timing) {
            // A look-up cannot tell a row's position in a stored table. It never gives way to a scan, as a stream
            // would have to repeat that scan after each insert.
            return IndexLookup.Side.of(plan, needed)
                    .filter(side -> side.source().input() instanceof Table
                            || !side.needed().contains(side.source().row()))
                    .flatMap(side -> IndexLookup.of(side, conditions, timing, Long.MAX_VALUE / 2))
                    .map(Function.identity());
        }
    }

    @Override
    public void close() {
        latest.values().forEach(TableSource::close);
        latest.clear();
    }
}
