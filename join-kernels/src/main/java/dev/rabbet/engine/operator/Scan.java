package dev.rabbet.engine.operator;

import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.expression.Comparison;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.Logic;
import dev.rabbet.engine.expression.Reference;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Operator;
import dev.rabbet.engine.run.Receiver;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.source.ColumnRange;
import dev.rabbet.engine.source.ScanRequest;
import dev.rabbet.engine.source.Splits;
import dev.rabbet.engine.source.TableSource;
import dev.rabbet.engine.type.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/**
 * Reads a source, and keeps the rows that pass its filters. The source is told the ranges that they imply.
 *
 * @param columns the slot of each of the input's columns that is read, by position
 * @param countsRows whether {@code row} must be each row's position, rather than any number that rises
 * @param zones counts the zones, or a stored table's blocks
 * @param skipped counts those not read
 */
public record Scan(
        TableSource input,
        Map<Slot, Integer> columns,
        Slot row,
        boolean countsRows,
        List<Expression> conjuncts,
        List<JoinFilter> filters,
        AtomicInteger zones,
        AtomicInteger skipped)
        implements Operator {
    @Override
    public void run(Execution execution, Receiver receiver) {
        Receiver filtering = Steps.filtering(conjuncts, filters, receiver);
        Request request = new Request(List.copyOf(columns.values()), this, execution);
        try (Splits splits = input.scan(request)) {
            zones.addAndGet(splits.blocks());
            skipped.addAndGet(splits.skippedBlocks());
            new SplitReader(input, columns, row, execution, filtering).read(splits, countsRows);
        }
    }

    private record Request(List<Integer> columns, Scan scan, Execution execution) implements ScanRequest {
        @Override
        public List<ColumnRange> ranges() {
            // Rows that are skipped would not be counted.
            return scan.countsRows && !scan.input.knowsPositions() ? List.of() : scan.ranges(execution);
        }

        @Override
        public Selection mayMatch(int groups, Map<Integer, Column> constants, Scope scope) {
            return scan.countsRows && !scan.input.knowsPositions()
                    ? Selection.range(0, groups)
                    : scan.mayMatch(groups, constants, scope);
        }
    }

    private Selection mayMatch(int groups, Map<Integer, Column> constants, Scope scope) {
        Map<Slot, Column> known = new HashMap<>();
        columns.forEach((slot, position) -> known.compute(slot, (_, _) -> constants.get(position)));
        Predicate<Expression> isKnown = expression -> expression.isOver(known.keySet()) && !expression.canFail();
        Frame all = Frame.of(groups, known, scope);
        List<Expression> decided = conjuncts.stream().filter(isKnown).toList();
        Selection kept = decided.isEmpty() ? Selection.range(0, groups) : Logic.select(decided, all);
        for (JoinFilter filter : filters) {
            if (kept.count() > 0 && filter.keys().stream().allMatch(isKnown)) {
                kept = kept.then(Selection.where(filter.mayContain(all.take(kept)), kept.count(), scope), scope);
            }
        }
        return kept;
    }

    /** What the filters say about single columns. */
    private List<ColumnRange> ranges(Execution execution) {
        List<ColumnRange> ranges = new ArrayList<>();
        try (Scope scope = execution.scope().fork()) {
            for (Expression conjunct : conjuncts) {
                if (conjunct instanceof Comparison comparison && comparison.boundsAColumn()) {
                    position(comparison.left())
                            .flatMap(column -> comparison.left().type().kind().isBytes()
                                    ? bytes(column, comparison, scope)
                                    : comparison.columnRange(scope).map(range -> words(column, range)))
                            .ifPresent(ranges::add);
                }
            }
        }
        for (JoinFilter filter : filters) {
            position(filter.keys().getFirst())
                    .flatMap(column -> filter.range().map(range -> words(column, range)))
                    .ifPresent(ranges::add);
        }
        return ranges;
    }

    private Optional<Integer> position(Expression column) {
        return Optional.ofNullable(column instanceof Reference(Slot slot) ? columns.get(slot) : null);
    }

    private static ColumnRange words(int column, Comparison.WordRange range) {
        return new ColumnRange.Words(column, range.low(), range.high());
    }

    private static Optional<ColumnRange> bytes(int column, Comparison comparison, Scope scope) {
        BytesColumn constant = Normalizer.of(
                        comparison.left().type(), comparison.right().type())
                .other(comparison.right().evaluateOnce(scope), scope)
                .bytes();
        return constant.isNull(0)
                ? Optional.empty()
                : Optional.of(new ColumnRange.Bytes(
                        column,
                        comparison.relation().isUpperBound() ? null : constant.get(0),
                        comparison.relation().isLowerBound() ? null : constant.get(0)));
    }
}
