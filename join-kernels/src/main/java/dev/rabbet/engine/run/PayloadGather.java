package dev.rabbet.engine.run;

import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.PackedRows;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Scope;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Takes the same columns of every frame of a pipeline. Where many of those come from one large table, in no order, that
 * table's columns are {@linkplain PackedRows packed} as soon as it is clear that this will pay. Any thread may use it.
 */
public final class PayloadGather implements AutoCloseable {
    /** A table is packed no sooner than when this share of its rows have been taken, as a limit may end the request. */
    private static final int SHARE_BEFORE_PACKING = 64;

    /** In cache misses, what it costs to pack a row, and again to take a packed one. */
    private static final int PACKED_MISSES = 2;

    /** Columns are taken to be beyond the cache when they are this many times what a hash table may be. */
    private static final int BEYOND_CACHE = 8;

    private static final int SAMPLED_ROWS = 8192;

    private final List<Slot> slots;
    private final Execution execution;
    private final Scope scope;

    /** By its first slot, the base that was last seen. A request may meet any number, and the same columns in several. */
    private final Map<Slot, Source> sources = new ConcurrentHashMap<>();

    public PayloadGather(List<Slot> slots, Execution execution) {
        this.slots = slots;
        this.execution = execution;
        scope = execution.scope().fork();
    }

    public List<Column> columns(Frame frame, Morsel morsel) {
        Map<Slot, Column> packed = new HashMap<>();
        Set<Frame.BaseRows> seen = new HashSet<>();
        for (Slot slot : slots) {
            Frame.BaseRows rows = frame.sourceOf(slot);
            if (rows.base.life == Base.Life.REQUEST && !rows.isRange() && seen.add(rows)) {
                sources.compute(slot, (_, last) -> last != null && last.isOf(rows.base) ? last : new Source(rows.base))
                        .gather(rows.rows(), morsel, frame.scope(), packed);
            }
        }
        return slots.stream()
                .map(slot -> packed.containsKey(slot) ? packed.get(slot) : frame.column(slot))
                .toList();
    }

    @Override
    public void close() {
        scope.close();
    }

    /** The columns that one base gives. */
    private final class Source {
        private final SequencedMap<Slot, Column> columns;
        private final int length;
        private final long recordBytes;

        /** How many fewer cache misses a row costs once it is packed. */
        private final int savedMisses;

        private long taken;
        private boolean isDecided;
        private @Nullable PackedRows packed;

        Source(Base base) {
            SequencedMap<Slot, Column> own = new LinkedHashMap<>();
            slots.stream().filter(base.columns::containsKey).forEach(slot -> own.put(slot, base.columns.get(slot)));
            columns = PackedRows.packable(own);
            length = columns.isEmpty() ? 0 : columns.firstEntry().getValue().length();
            recordBytes = PackedRows.recordBytes(columns.values());
            savedMisses = columns.values().stream()
                            .mapToInt(column -> column instanceof BytesColumn ? 2 : 1)
                            .sum()
                    - PACKED_MISSES;
            isDecided = savedMisses <= 0 || !isBeyondCache(length);
        }

        @SuppressWarnings("ReferenceEquality") // Comparing equal columns' buffers would tell no more.
        boolean isOf(Base base) {
            return columns.entrySet().stream().allMatch(entry -> base.columns.get(entry.getKey()) == entry.getValue());
        }

        void gather(Selection rows, Morsel morsel, Scope owner, Map<Slot, Column> out) {
            PackedRows records = rows.runs() == null && rows.count() * recordBytes <= Integer.MAX_VALUE
                    ? packedFor(rows, morsel)
                    : null;
            if (records != null) {
                Iterator<Column> gathered = records.gather(rows, owner).iterator();
                columns.keySet().forEach(slot -> out.put(slot, gathered.next()));
            }
        }

        private synchronized @Nullable PackedRows packedFor(Selection rows, Morsel morsel) {
            taken += rows.count();
            // If the pipeline's length is not known, as many rows are expected as there have been.
            double expected = morsel.shareDone() > 0 ? taken / morsel.shareDone() - taken : taken;
            if (!isDecided
                    && taken >= length / SHARE_BEFORE_PACKING
                    && expected * savedMisses >= (double) PACKED_MISSES * length) {
                isDecided = true;
                if (isScattered(rows) && length * recordBytes < execution.pool().spareBytes()) {
                    PackedRows records = new PackedRows(List.copyOf(columns.values()), scope);
                    execution.forRanges(length, (from, count, _) -> records.write(from, count));
                    packed = records;
                }
            }
            return packed;
        }

        /** Whether rows mostly lie apart from the one before, and seem to be drawn from more than the cache holds. */
        private boolean isScattered(Selection rows) {
            int[] sample = IntStream.range(0, Math.min(SAMPLED_ROWS, rows.count()))
                    .map(rows::get)
                    .filter(row -> row >= 0)
                    .toArray();
            long leaps = IntStream.range(1, sample.length)
                    .filter(i -> Math.abs(sample[i] - sample[i - 1]) > 8)
                    .count();
            Arrays.sort(sample);
            long repeats = IntStream.range(1, sample.length)
                    .filter(i -> sample[i] == sample[i - 1])
                    .count();
            // Of s draws from k rows, about s^2 / 2k are repeats.
            return 2 * leaps > Math.min(SAMPLED_ROWS, rows.count())
                    && isBeyondCache((long) sample.length * sample.length / (2 * repeats + 1));
        }

        private boolean isBeyondCache(long rows) {
            return rows * recordBytes > BEYOND_CACHE * execution.tuning().cachedBytes();
        }
    }
}
