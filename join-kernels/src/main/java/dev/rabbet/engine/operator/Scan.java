package dev.rabbet.engine.operator;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.expression.Comparison;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.Reference;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Base;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Operator;
import dev.rabbet.engine.run.Receiver;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.table.Feed;
import dev.rabbet.engine.table.Input;
import dev.rabbet.engine.table.Table;
import dev.rabbet.vector.Comparing;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads an input, and keeps the rows that pass its filters. Zones of a table that no row of could pass are not read.
 *
 * @param columns the slot of each of the input's columns that is read, by position
 * @param skipped counts the zones not read
 */
public record Scan(
        Input input,
        Map<Slot, Integer> columns,
        Slot row,
        List<Expression> conjuncts,
        List<JoinFilter> filters,
        AtomicInteger skipped)
        implements Operator {
    @Override
    public void run(Execution execution, Receiver receiver) {
        Receiver filtering = Steps.filtering(conjuncts, (passed, morsel) -> {
            Frame frame = passed;
            for (JoinFilter filter : filters) {
                Buffer kept = frame.rows() == 0 ? null : filter.test(frame);
                frame = kept == null ? frame : frame.take(Selection.where(kept, frame.rows(), frame.scope()));
            }
            if (frame.rows() > 0) {
                receiver.accept(frame, morsel);
            }
        });
        switch (input) {
            case Table table -> read(table, execution, filtering);
            case Feed feed -> read(feed, execution, filtering);
        }
    }

    /** A batch as the base of frames. */
    public static Base base(Batch batch, Map<Slot, Integer> columns, Slot row, long firstRow, Base.Life life) {
        Map<Slot, Column> bySlot = new HashMap<>();
        columns.forEach((slot, index) -> bySlot.put(slot, batch.columns().get(index)));
        return new Base(bySlot, life, row, firstRow);
    }

    private void read(Table table, Execution execution, Receiver receiver) {
        BitSet excluded = new BitSet();
        try (Scope scope = execution.scope().fork()) {
            for (Expression conjunct : table.zones().size() > 1 ? conjuncts : List.<Expression>of()) {
                if (conjunct instanceof Comparison comparison) {
                    comparison
                            .columnRange(scope)
                            .ifPresent(range -> exclude(table, comparison.left(), range, excluded));
                }
            }
            filters.forEach(filter -> filter.range()
                    .ifPresent(range -> exclude(table, filter.keys().getFirst(), range, excluded)));
        }
        skipped.addAndGet(excluded.cardinality());
        Iterator<Table.Zone> zones = IntStream.range(0, table.zones().size())
                .filter(zone -> !excluded.get(zone))
                .mapToObj(table.zones()::get)
                .iterator();
        Map<Integer, Base> bases = new HashMap<>();
        execution.drive(
                table.zones().size() - excluded.cardinality(),
                scope -> {
                    if (!zones.hasNext()) {
                        return null;
                    }
                    Table.Zone zone = zones.next();
                    return Frame.of(
                            bases.computeIfAbsent(
                                    zone.chunk(),
                                    chunk -> base(
                                            table.chunks().get(chunk),
                                            columns,
                                            row,
                                            zone.firstRow(),
                                            Base.Life.REQUEST)),
                            zone.rows(),
                            scope);
                },
                receiver);
    }

    private void exclude(Table table, Expression column, Comparison.WordRange range, BitSet excluded) {
        Integer index = column instanceof Reference(Slot slot) ? columns.get(slot) : null;
        Optional.ofNullable(index).flatMap(table::summary).ifPresent(summary -> {
            for (int zone = 0; zone < summary.zones().size(); zone++) {
                Comparing.Extent extent = summary.zones().get(zone);
                if (Math.max(extent.min(), range.low()) > Math.min(extent.max(), range.high())) {
                    excluded.set(zone);
                }
            }
        });
    }

    private void read(Feed feed, Execution execution, Receiver receiver) {
        try (Slices slices = new Slices(feed, execution)) {
            execution.drive(Integer.MAX_VALUE, slices, receiver);
        }
    }

    /** Cuts a feed's batches into morsels. */
    private final class Slices implements Execution.Source, AutoCloseable {
        private final Feed feed;
        private final Execution execution;
        private @Nullable Batch batch;
        private boolean ended;
        private int used;
        private long firstRow;

        Slices(Feed feed, Execution execution) {
            this.feed = feed;
            this.execution = execution;
        }

        @Override
        public @Nullable Frame next(Scope scope) {
            while (!ended && (batch == null || used == batch.rows())) {
                close();
                firstRow += used;
                used = 0;
                batch = feed.next(execution);
                ended = batch == null;
            }
            if (batch == null) {
                return null;
            }
            for (int column : columns.values()) {
                batch.columns().get(column).holdIn(scope);
            }
            Selection rows = Selection.range(used, Math.min(execution.tuning().morselRows(), batch.rows() - used));
            used += rows.count();
            return Frame.of(base(batch, columns, row, firstRow, Base.Life.FRAME), rows, scope);
        }

        @Override
        public void close() {
            if (batch != null) {
                batch.close();
                batch = null;
            }
        }
    }
}
