package dev.rabbet.engine.run;

import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.column.ViewColumn;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.type.Fields;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Rows on their way through a plan, as row numbers into the columns they came from. Filtering or joining a frame only
 * makes new row numbers, and even those when first needed; a value is copied when its column is asked for.
 *
 * <p>A frame belongs to one thread, and is valid while its scope is open. Only a {@link Collector}'s frames, and
 * {@linkplain #settled settled} ones, may be taken from by several.
 */
public final class Frame {
    /** Some rows of one base. */
    static final class BaseRows {
        final Base base;
        private final @Nullable BaseRows parent;
        private final Selection picks;
        private final Scope scope;
        private @Nullable Selection rows;

        BaseRows(Base base, @Nullable BaseRows parent, Selection picks, Scope scope) {
            this.base = base;
            this.parent = parent;
            this.picks = picks;
            this.scope = scope;
        }

        boolean isRange() {
            return picks.isRange() && (parent == null || parent.isRange());
        }

        Selection rows() {
            if (parent == null) {
                return picks;
            }
            if (rows == null) {
                rows = parent.rows().then(picks, scope);
            }
            return rows;
        }
    }

    private final int rows;
    private final List<BaseRows> sources;
    private final Scope scope;
    private final Map<Slot, Column> taken = new HashMap<>();
    private final Map<Object, Object> computed = new HashMap<>();

    Frame(int rows, List<BaseRows> sources, Scope scope) {
        this.rows = rows;
        this.sources = sources;
        this.scope = scope;
    }

    public static Frame of(Base base, Selection rows, Scope scope) {
        return new Frame(rows.count(), List.of(new BaseRows(base, null, rows, scope)), scope);
    }

    /** A frame of columns that live only as long as it does. */
    public static Frame of(int rows, Map<Slot, Column> columns, Scope scope) {
        return of(new Base(columns, Base.Life.FRAME), Selection.range(0, rows), scope);
    }

    public int rows() {
        return rows;
    }

    public Scope scope() {
        return scope;
    }

    public Frame take(Selection picks) {
        return take(picks, scope);
    }

    /** The picked rows, as a frame that allocates in {@code owner}. */
    public Frame take(Selection picks, Scope owner) {
        List<BaseRows> picked = new ArrayList<>(sources.size());
        for (BaseRows source : sources) {
            picked.add(new BaseRows(source.base, source, picks, owner));
        }
        return new Frame(picks.count(), picked, owner);
    }

    /** The same rows, with the columns taken so far, as a frame that allocates in a shorter-lived scope. */
    public Frame within(Scope scratch) {
        Frame same = take(Selection.range(0, rows), scratch);
        same.taken.putAll(taken);
        return same;
    }

    /** This frame's columns and those of another with as many rows. */
    public Frame beside(Frame other) {
        List<BaseRows> both = new ArrayList<>(sources);
        both.addAll(other.sources);
        return new Frame(rows, both, scope);
    }

    public Frame with(Slot slot, Column column) {
        return beside(of(rows, Map.of(slot, column), scope));
    }

    /** With a slot that counts its rows from {@code firstRow}. */
    public Frame numbered(Slot slot, long firstRow) {
        return beside(of(new Base(Map.of(), Base.Life.FRAME, slot, firstRow), Selection.range(0, rows), scope));
    }

    public Base.Life lifeOf(Slot slot) {
        return sourceOf(slot).base.life;
    }

    /** The column as it is stored, encoding and all. */
    public Column column(Slot slot) {
        Column column = taken.get(slot);
        if (column == null) {
            BaseRows source = sourceOf(slot);
            column = source.base.take(slot, source.rows(), scope);
            taken.put(slot, column);
        }
        return column;
    }

    /** Just the lowest word of each value of a wider column, if the rows would have to be copied anyway. */
    public @Nullable FixedColumn lowWords(Slot slot) {
        BaseRows source = sourceOf(slot);
        return !isAtHand(slot)
                        && source.base.columns.get(slot) instanceof FixedColumn wide
                        && wide.width() > 8
                        && !source.rows().isRange()
                        && source.rows().present() == null
                ? wide.gatherWords(source.rows(), scope)
                : null;
    }

    /** What {@code compute} gives, which is worked out once for each key. It must live in this frame's scope. */
    public <T> T once(Object key, Class<T> type, Supplier<T> compute) {
        Object known = computed.get(key);
        if (known == null) {
            known = compute.get();
            computed.put(key, known);
        }
        return type.cast(known);
    }

    /** At least the bytes of the widest row of these columns. */
    public long widest(Collection<Slot> slots) {
        long bytes = 0;
        for (Slot slot : slots) {
            Column column = sourceOf(slot).base.columns.get(slot);
            bytes += column == null ? 9 : column.widest();
        }
        return bytes;
    }

    /** Whether a column can be had without copying any value. */
    public boolean isAtHand(Slot slot) {
        return taken.containsKey(slot) || sourceOf(slot).isRange();
    }

    /** Whether it is plain to see, without reading any row, that a column has no nulls. */
    public boolean lacksNulls(Slot slot) {
        BaseRows source = sourceOf(slot);
        return source.isRange()
                && source.base.columns.get(slot) instanceof FixedColumn fixed
                && fixed.validity() == null;
    }

    /** Whether taking rows of a column moves only views, however long its values are. */
    public boolean isViewed(Slot slot) {
        return sourceOf(slot).base.columns.get(slot) instanceof ViewColumn;
    }

    /** Works out the row numbers now, after which several threads may take from this frame. */
    public Frame settled() {
        sources.forEach(BaseRows::rows);
        return this;
    }

    /** Hands over the frame in pieces of at most {@code limit} bytes of these columns, or else of one row. */
    public void forEachPiece(Collection<Slot> slots, long limit, Consumer<Frame> action) {
        if (widest(slots) <= limit / Math.max(1, rows)) {
            action.accept(this);
            return;
        }
        long[] bytes = rowBytes(slots);
        for (int from = 0, to = 0; from < rows; from = to) {
            long total = bytes[to++];
            while (to < rows && total + bytes[to] <= limit) {
                total += bytes[to++];
            }
            try (Scope piece = scope.fork()) {
                action.accept(take(Selection.range(from, to - from), piece));
            }
        }
    }

    private long[] rowBytes(Collection<Slot> slots) {
        long[] bytes = new long[rows];
        long fixed = 0;
        for (Slot slot : slots) {
            BaseRows source = sourceOf(slot);
            Column column = source.base.columns.get(slot);
            if (column == null || column instanceof FixedColumn || column instanceof BitColumn) {
                fixed += widest(List.of(slot));
                continue;
            }
            Selection picks = source.rows();
            long absent = picks.present() == null
                    ? 0
                    : Fields.nulls(slot.field(), 1, scope).bytesAt(0);
            for (int row = 0; row < rows; row++) {
                bytes[row] += picks.get(row) < 0 ? absent : column.bytesAt(picks.get(row));
            }
        }
        for (int row = 0; row < rows; row++) {
            bytes[row] += fixed;
        }
        return bytes;
    }

    BaseRows sourceOf(Slot slot) {
        for (BaseRows source : sources) {
            if (source.base.has(slot)) {
                return source;
            }
        }
        throw new IllegalStateException("the plan lost the column " + slot);
    }
}
