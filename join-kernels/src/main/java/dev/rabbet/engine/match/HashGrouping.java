package dev.rabbet.engine.match;

import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.key.KeyTable;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.sort.Buckets;
import dev.rabbet.vector.Kernels;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Groups by an index of the keys. A key's leader names its group, so where no key repeats, the leader is the partner
 * and there is nothing more to build.
 */
public final class HashGrouping implements Grouping {
    private final ObjLongConsumer<Frame> findLeaders;
    private final @Nullable Lineup lineup;

    private HashGrouping(ObjLongConsumer<Frame> findLeaders, @Nullable Lineup lineup) {
        this.findLeaders = findLeaders;
        this.lineup = lineup;
    }

    /** With an index of the other side's keys. */
    public static Grouping ofOther(KeyTable table, Need need, Execution execution, Scope scope) {
        if (need == Need.ONE || (need == Need.ALL && table.isUnique())) {
            return new HashGrouping(table::find, null);
        }
        Buffer leaders = table.leaders(scope);
        AtomicInteger last = new AtomicInteger(-1);
        execution.forRanges(
                table.rows(),
                (from, count, _) ->
                        last.accumulateAndGet(Kernels.SELECTING.max(leaders.address() + 4L * from, count), Math::max));
        return new HashGrouping(table::find, lineUp(leaders, table.rows(), last.get() + 1, execution, scope));
    }

    /** With an index of the driving side's keys, which is cheaper if that side is much smaller. */
    public static Grouping ofDriving(KeyTable table, Frame other, Execution execution, Scope scope) {
        Buffer leaders = scope.ints(other.rows());
        execution.forRanges(
                other.rows(),
                (from, count, scratch) ->
                        table.find(other.take(Selection.range(from, count), scratch), leaders.address() + 4L * from));
        return new HashGrouping(table::findIndexed, lineUp(leaders, other.rows(), table.rows(), execution, scope));
    }

    private static Lineup lineUp(Buffer leaders, int rows, int groups, Execution execution, Scope scope) {
        Buckets buckets = Buckets.of(leaders, rows, groups, execution, scope);
        return new Lineup(
                Selection.of(buckets.order(execution, scope), buckets.start(groups)),
                buckets.starts(),
                groups,
                buckets);
    }

    @Override
    public Matches find(Frame driving) {
        int rows = driving.rows();
        Buffer leaders = driving.scope().ints(rows);
        findLeaders.accept(driving, leaders.address());
        return lineup == null ? new Singles(rows, leaders) : lineup.spans(leaders, rows, driving.scope());
    }

    @Override
    public @Nullable Lineup lineup() {
        return lineup;
    }
}
