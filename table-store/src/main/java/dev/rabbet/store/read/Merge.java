package dev.rabbet.store.read;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Morsel;
import dev.rabbet.store.file.KeyRange;
import dev.rabbet.store.schema.Layout;
import dev.rabbet.store.schema.MergeMode;
import dev.rabbet.store.schema.Projection;
import dev.rabbet.store.schema.SortKeys;
import dev.rabbet.vector.Bits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One pass that reads runs as one, in key order. Each {@link Piece} is laid end to end and put in order by a stable sort.
 *
 * <pre>
 * run 1   [1 3 5] [6 8 9]     Cut at 6, the first piece is 1 3 5 and 2 3, sorted to 1 2 3 3 5, and the second 3 wins.
 * run 2   [2 3 7]             Run 2's slice is read once, and kept until the second piece has had its 7.
 * </pre>
 *
 * Pieces are independent, so they are read in parallel. Memory is a few pieces, and the {@link Overlap} for each.
 */
final class Merge implements AutoCloseable {
    private final Projection projection;
    private final MergeMode mode;
    private final Execution execution;
    private final List<Piece> pieces;
    private final IdentityHashMap<Slice, SharedSlice> shared = new IdentityHashMap<>();
    private final int workers;

    /** @param runs oldest first within each partition */
    Merge(
            Projection projection,
            List<List<Slice>> runs,
            MergeMode mode,
            KeyRange range,
            MergeBudget budget,
            Execution execution) {
        this.projection = projection;
        this.mode = mode;
        this.execution = execution;
        Overlap overlap = Overlap.of(runs);
        workers = budget.workers(overlap);
        pieces = Piece.cut(runs, range, mode, budget, overlap);
        pieces.stream()
                .flatMap(piece -> piece.rounds().stream())
                .flatMap(List::stream)
                .forEach(
                        slice -> shared.computeIfAbsent(slice, SharedSlice::new).expectUse());
    }

    int pieces() {
        return pieces.size();
    }

    /** These columns of the table, held by {@code scope}. Each piece may be read once. */
    Batch piece(int index, List<Integer> wanted, Scope scope) {
        Piece piece = pieces.get(index);
        List<Integer> withKeys =
                IntStream.rangeClosed(0, projection.columns().size()).boxed().toList();
        List<List<Column>> bestSoFar = List.of();
        try (Scope bestScope = scope.fork()) {
            // A hot key's best row so far goes into the next round, ahead of the later rows.
            for (List<Slice> round : piece.rounds().subList(0, piece.rounds().size() - 1)) {
                execution.checkCancelled();
                try (Batch best = merge(bestSoFar, round, piece.range(), MergeMode.LATEST, withKeys, scope.fork())) {
                    bestScope.close();
                    best.columns().forEach(column -> column.holdIn(bestScope));
                    bestSoFar = List.of(best.columns());
                }
            }
            List<Integer> indexes = wanted.stream().map(projection::indexOf).toList();
            return merge(bestSoFar, piece.rounds().getLast(), piece.range(), mode, indexes, scope);
        }
    }

    /** @param indexes of the columns to give, among the projection's and the sort keys after them */
    private Batch merge(
            List<List<Column>> before,
            List<Slice> slices,
            KeyRange range,
            MergeMode mode,
            List<Integer> indexes,
            Scope scope) {
        try (Scope scratch = scope.fork()) {
            List<List<Column>> inputs = new ArrayList<>(before);
            for (Slice slice : slices) {
                List<Column> columns = requireNonNull(shared.get(slice)).use(scratch);
                Selection rows = range.rows(columns.getLast(), slice.first(), slice.last());
                inputs.add(columns.stream()
                        .map(column -> column.take(rows, scratch))
                        .toList());
            }
            Map<Integer, Column> joined = new HashMap<>();
            IntFunction<Column> columns = index -> joined.computeIfAbsent(
                    index,
                    _ -> Column.concatenate(
                            inputs.stream().map(input -> input.get(index)).toList(), scratch));
            Column keys = columns.apply(projection.columns().size());
            Selection rows = choose(keys, column -> columns.apply(projection.indexOf(column)), mode, scratch);
            return Batch.holding(
                    rows.count(),
                    indexes.stream()
                            .map(index -> columns.apply(index).take(rows, scratch))
                            .toList(),
                    scope);
        }
    }

    private Selection choose(Column keys, IntFunction<Column> columns, MergeMode mode, Scope scope) {
        Layout layout = projection.layout();
        if (mode.keepsRepeats()) {
            Buffer marked = mode == MergeMode.INSERTED ? layout.marked(columns, scope) : null;
            return without(marked, SortKeys.order(keys, execution, scope), scope);
        }
        Column versions = layout.versions(columns, scope);
        Integer place = layout.place();
        Column places = place == null ? null : columns.apply(place);
        Buffer marked = versions == null ? null : layout.marked(columns, scope);
        SortKeys.TieBreak beats = (earlier, later) -> {
            int sign = versions == null ? 0 : SortKeys.compare(versions, earlier, versions, later);
            if (sign == 0 && marked != null) {
                sign = Boolean.compare(Bits.get(marked.address(), earlier), Bits.get(marked.address(), later));
            }
            return sign > 0 || (sign == 0 && places != null && SortKeys.compare(places, earlier, places, later) > 0);
        };
        Selection winners = SortKeys.winners(keys, versions == null && places == null ? null : beats, execution, scope);
        return without(mode == MergeMode.VISIBLE ? layout.deletions(columns, scope) : null, winners, scope);
    }

    private static Selection without(@Nullable Buffer hidden, Selection rows, Scope scope) {
        if (hidden == null) {
            return rows;
        }
        Buffer visible = Bitmaps.where(rows.count(), i -> !Bits.get(hidden.address(), rows.get(i)), scope);
        return rows.then(Selection.where(visible, rows.count(), scope), scope);
    }

    /** Reads every piece as one morsel, on as many workers as the budget allows. A piece is valid during the call. */
    void forEach(List<Integer> wanted, BiConsumer<Batch, Morsel> action) {
        // A source runs on one worker at a time, so it only hands out tickets, and the receiver does the reading.
        Map<Frame, Integer> tickets = new ConcurrentHashMap<>();
        AtomicInteger next = new AtomicInteger();
        execution.drive(
                Math.min(workers, pieces.size()),
                scope -> {
                    if (next.get() == pieces.size()) {
                        return null;
                    }
                    Frame ticket = Frame.of(0, Map.of(), scope);
                    tickets.put(ticket, next.getAndIncrement());
                    return ticket;
                },
                (ticket, morsel) ->
                        action.accept(piece(requireNonNull(tickets.remove(ticket)), wanted, ticket.scope()), morsel));
    }

    /** Gives one piece after another. A piece is valid during the call. */
    void forEachInOrder(List<Integer> wanted, Consumer<Batch> action) {
        forEach(wanted, (piece, morsel) -> {
            Batch kept = piece.share();
            morsel.inOrder(kept.scope(), kept.scope().heldBytes(), () -> {
                try (kept) {
                    action.accept(kept);
                }
            });
        });
    }

    /** A slice that is read for the first piece that needs it, and forgotten after the last. */
    private static final class SharedSlice {
        private final Slice slice;
        private int uses;
        private @Nullable Batch batch;

        SharedSlice(Slice slice) {
            this.slice = slice;
        }

        synchronized void expectUse() {
            uses++;
        }

        synchronized List<Column> use(Scope scope) {
            if (batch == null) {
                batch = slice.loader().apply(scope);
            }
            List<Column> columns = batch.columns();
            columns.forEach(column -> column.holdIn(scope));
            if (--uses == 0) {
                forget();
            }
            return columns;
        }

        synchronized void forget() {
            if (batch != null) {
                batch.close();
                batch = null;
            }
        }
    }

    @Override
    public void close() {
        shared.values().forEach(SharedSlice::forget);
    }
}
