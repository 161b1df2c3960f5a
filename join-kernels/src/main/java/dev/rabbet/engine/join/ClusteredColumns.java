package dev.rabbet.engine.join;

import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Slot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The other side's output columns, copied into a matcher's order. A span's partners are then neighbours, and cost one
 * cache miss between them rather than one each. The copy is made only once as many pairs as it has rows have been listed,
 * so it never more than doubles the gathering.
 */
final class ClusteredColumns {
    private final Frame other;
    private final Selection order;
    private final List<Slot> slots;
    private final Execution execution;
    private final Scope scope;
    private long pairs;
    private @Nullable Frame clustered;

    ClusteredColumns(Frame other, Selection order, List<Slot> slots, Execution execution, Scope scope) {
        this.other = other;
        this.order = order;
        this.slots = slots;
        this.execution = execution;
        this.scope = scope;
    }

    /** The other side's rows at some positions of the order. */
    Frame at(Selection positions, Scope owner) {
        Frame copy = copyAfter(positions.count());
        return copy == null ? other.take(order.then(positions, owner), owner) : copy.take(positions, owner);
    }

    private synchronized @Nullable Frame copyAfter(int morePairs) {
        boolean due = pairs <= order.count()
                && pairs + morePairs > order.count()
                && order.count() > execution.tuning().morselRows();
        pairs += morePairs;
        if (due && other.widest(slots) < execution.pool().spareBytes() / order.count()) {
            try (Scope scratch = scope.fork()) {
                Frame inOrder = other.take(order, scratch).settled();
                Map<Slot, Column> columns = new HashMap<>();
                slots.forEach(slot -> columns.put(slot, execution.column(inOrder, block -> block.column(slot), scope)));
                clustered = Frame.of(order.count(), columns, scope);
            }
        }
        return clustered;
    }
}
