package dev.rabbet.engine.stream;

import dev.rabbet.engine.run.Collector;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Operator;
import dev.rabbet.engine.run.Slot;
import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A part of a stream join that names no stream. It is worked out once, and indexed like a window that never moves. */
public final class TableSide implements Side {
    private final Operator operator;
    private final Set<Slot> slots;
    private final Execution reading;
    private final IndexedRows indexed;
    private @Nullable Frame all;

    public TableSide(Operator operator, Set<Slot> slots, Execution execution) {
        this.operator = operator;
        this.slots = slots;
        reading = execution;
        indexed = new IndexedRows(execution);
    }

    @Override
    public Relation rows() {
        return indexed;
    }

    /** Before the first step of all, no answer has any row; so that step is when a table's rows enter. */
    void advance(Events events) {
        boolean isFirst = all == null;
        if (all == null) {
            all = Collector.collect(operator, slots, reading).settled();
        }
        int[] ends = new int[events.steps() + 1];
        Arrays.fill(ends, isFirst ? 1 : 0, ends.length, all.rows());
        indexed.show(all, new Timeline(new int[ends.length], ends, 0));
    }

    @Override
    public void close() {
        indexed.close();
    }
}
