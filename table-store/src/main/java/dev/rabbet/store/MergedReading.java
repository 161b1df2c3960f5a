package dev.rabbet.store;

import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setLong;
import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.arrow.BatchDecoder;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.table.Snapshot;
import dev.rabbet.vector.Bits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Reads runs as one, in key order. The keys are cut into ranges at the starts of blocks; a <i>piece</i> is all the runs'
 * rows in one range, laid end to end and put in order by a stable sort.
 *
 * <pre>
 * run 1   [1 3 5] [6 8 9]     Cut at 6, the first piece is 1 3 5 and 2 3, sorted to 1 2 3 3 5, and the second 3 wins.
 * run 2   [2 3 7]             Run 2's block is read once, and kept until the second piece has had its 7.
 * </pre>
 *
 * Pieces are independent, so they are read in parallel, and memory is a few pieces plus one block of each run. It loses
 * when there are thousands of runs whose keys interleave.
 */
class MergedReading implements Snapshot.Reading {
    private static final long PIECE_BYTES = 2L << 20;

    private final Layout layout;
    private final Keep keep;
    private final List<Integer> wanted;
    /** The wanted columns and those that decide; a loaded block has its sort keys after them. */
    private final List<Integer> loaded;

    private final Map<Integer, Integer> loadedAt = new HashMap<>();
    private final Schema loadedSchema;
    private final Execution execution;
    private final List<Source> sources = new ArrayList<>();
    private final List<KeyRange> pieces = new ArrayList<>();
    private int blocks;
    private int skippedBlocks;

    /** The blocks of one run that are in range. */
    private record Source(List<PartFile.Block> blocks, List<SharedBlock> shared) {}

    /** @param runs oldest first within each partition */
    MergedReading(Layout layout, List<Run> runs, Keep keep, List<Integer> wanted, KeyRange range, Execution execution) {
        this.layout = layout;
        this.keep = keep;
        this.wanted = wanted;
        this.execution = execution;
        loaded = Stream.concat(wanted.stream(), (keep == Keep.EVERY_ROW ? layout.key() : layout.deciding()).stream())
                .distinct()
                .toList();
        loaded.forEach(column -> loadedAt.put(column, loadedAt.size()));
        loadedSchema =
                new Schema(loaded.stream().map(layout.stored().getFields()::get).toList());
        for (Run run : runs) {
            List<PartFile.Block> all = run.file().blocks();
            Selection inRange = range.blocks(all);
            List<PartFile.Block> some = all.subList(inRange.start(), inRange.start() + inRange.count());
            blocks += all.size();
            skippedBlocks += all.size() - some.size();
            sources.add(new Source(
                    some,
                    some.stream().map(block -> new SharedBlock(run, block)).toList()));
        }
        cut(range);
        for (Source source : sources) {
            source.shared().forEach(SharedBlock::countUses);
        }
    }

    private void cut(KeyRange range) {
        List<PartFile.Block> all = sources.stream()
                .flatMap(source -> source.blocks().stream())
                .sorted((first, second) -> Arrays.compareUnsigned(first.first(), second.first()))
                .toList();
        byte[] low = range.low();
        long rows = 0;
        long bytes = 0;
        for (PartFile.Block block : all) {
            boolean isFull = rows >= 2L * execution.tuning().morselRows() || bytes >= PIECE_BYTES;
            // A piece must hold a key, which one that ends where all its blocks start would not.
            if (isFull
                    && Arrays.compareUnsigned(block.first(), low) > 0
                    && Arrays.compareUnsigned(block.first(), all.getFirst().first()) > 0) {
                pieces.add(new KeyRange(low, block.first()));
                low = block.first();
                rows = 0;
                bytes = 0;
            }
            rows += block.rows();
            for (int column : loaded) {
                bytes += block.columns().get(column).extent().bytes();
            }
        }
        if (!all.isEmpty()) {
            pieces.add(new KeyRange(low, range.high()));
        }
    }

    @Override
    public int pieces() {
        return pieces.size();
    }

    @Override
    public int blocks() {
        return blocks;
    }

    @Override
    public int skippedBlocks() {
        return skippedBlocks;
    }

    @Override
    public Batch piece(int index, Scope scope) {
        KeyRange range = pieces.get(index);
        try (Scope scratch = scope.fork()) {
            List<List<Column>> slices = new ArrayList<>();
            for (Source source : sources) {
                Selection overlapping = range.blocks(source.blocks());
                for (int i = 0; i < overlapping.count(); i++) {
                    SharedBlock block = source.shared().get(overlapping.get(i));
                    List<Column> columns = block.use(scratch);
                    Selection rows = range.rows(columns.getLast(), block.block);
                    slices.add(columns.stream()
                            .map(column -> column.take(rows, scratch))
                            .toList());
                }
            }
            Map<Integer, Column> joined = new HashMap<>();
            IntFunction<Column> columns = column -> joined.computeIfAbsent(
                    column, _ -> concatenate(slices, requireNonNull(loadedAt.get(column)), scratch));
            Selection rows = choose(concatenate(slices, loaded.size(), scratch), columns, scratch);
            return Batch.holding(
                    rows.count(),
                    wanted.stream()
                            .map(column -> columns.apply(column).take(rows, scratch))
                            .toList(),
                    scope);
        }
    }

    private static Column concatenate(List<List<Column>> slices, int position, Scope scope) {
        return Column.concatenate(
                slices.stream().map(slice -> slice.get(position)).toList(), scope);
    }

    private Selection choose(Column keys, IntFunction<Column> columns, Scope scope) {
        if (keep == Keep.EVERY_ROW) {
            return SortKeys.order(keys, execution, scope);
        }
        Column versions = layout.versions(columns, scope);
        Integer place = layout.place();
        Column places = place == null ? null : columns.apply(place);
        SortKeys.Contest beats = (earlier, later) -> {
            int sign = versions == null ? 0 : SortKeys.compare(versions, earlier, versions, later);
            return sign > 0 || (sign == 0 && places != null && SortKeys.compare(places, earlier, places, later) > 0);
        };
        Selection winners = SortKeys.winners(keys, versions == null && places == null ? null : beats, execution, scope);
        Buffer deletions = keep == Keep.VISIBLE ? layout.deletions(columns, scope) : null;
        if (deletions == null) {
            return winners;
        }
        Buffer visible = Bitmaps.where(winners.count(), i -> !Bits.get(deletions.address(), winners.get(i)), scope);
        return winners.then(Selection.where(visible, winners.count(), scope), scope);
    }

    /** A block that is read for the first piece that needs it, and forgotten after the last. */
    private final class SharedBlock {
        private final Run run;
        private final PartFile.Block block;
        private int uses;
        private @Nullable Batch batch;

        SharedBlock(Run run, PartFile.Block block) {
            this.run = run;
            this.block = block;
        }

        synchronized void countUses() {
            uses = SortKeys.firstPassing(
                            pieces.size(), piece -> pieces.get(piece).startsAfter(block.last()))
                    - SortKeys.firstPassing(
                            pieces.size(), piece -> !pieces.get(piece).endsBy(block.first()));
        }

        synchronized List<Column> use(Scope scope) {
            if (batch == null) {
                batch = load(scope);
            }
            List<Column> columns = batch.columns();
            columns.forEach(column -> column.holdIn(scope));
            if (--uses == 0) {
                forget();
            }
            return columns;
        }

        private Batch load(Scope lane) {
            try (BatchDecoder decoder = new BatchDecoder(loadedSchema, execution.pool());
                    Batch read = run.file().read(block, loaded, decoder, lane);
                    Scope scratch = lane.fork()) {
                List<Column> columns = new ArrayList<>(read.columns());
                Integer place = loadedAt.get(layout.place());
                if (place != null) {
                    long places = ((FixedColumn) columns.get(place)).address();
                    for (int row = 0; row < read.rows(); row++) {
                        setLong(places, row, longAt(places, row) + run.firstPlace());
                    }
                }
                columns.add(layout.sortKeys(column -> columns.get(requireNonNull(loadedAt.get(column))), scratch));
                return Batch.holding(read.rows(), columns, lane.fork());
            }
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
        sources.forEach(source -> source.shared().forEach(SharedBlock::forget));
    }
}
