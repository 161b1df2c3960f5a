package dev.rabbet.engine.stream;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.expression.Constant;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.key.Key;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows of a window or a table, with an index for each set of keys that they have been probed by. */
final class IndexedRows implements Relation, AutoCloseable {
    private final Execution execution;
    private final Map<List<Key>, RowIndex> indexes = new HashMap<>();
    private @Nullable Frame all;
    private @Nullable Timeline timeline;
    private boolean flagsEntries;

    /** A probe, and the first of its rows whose group is still to come. */
    private static final class Cursor {
        final RowIndex index;
        final HashedKeys keys;
        final Rows from;
        int next;

        Cursor(RowIndex index, HashedKeys keys, Rows from) {
            this.index = index;
            this.keys = keys;
            this.from = from;
        }
    }

    IndexedRows(Execution execution) {
        this.execution = execution;
    }

    /** From now on, the rows that enter count as events that give output. */
    void flagEntries() {
        flagsEntries = true;
    }

    /** Sets the rows, which must start with the earlier ones unless those were {@linkplain #forget forgotten}. */
    void show(Frame rows, Timeline moments) {
        all = rows;
        timeline = moments;
    }

    void forget() {
        indexes.values().forEach(RowIndex::clear);
    }

    /** The index for some keys, with every row in it. Probes of the same types share one. */
    RowIndex index(List<Key> keys) {
        RowIndex index = indexes.computeIfAbsent(
                keys.stream()
                        .map(key -> new Key(
                                key.indexed(), new Constant(key.probing().type(), null), key.nullsEqual()))
                        .toList(),
                typed -> new RowIndex(typed, execution.pool(), execution.tuning()));
        index.catchUp(requireNonNull(all), requireNonNull(timeline).replaced(), execution);
        return index;
    }

    @Override
    public Rows select(Demand demand) {
        Cursor[] cursors = demand.probes().stream()
                .map(probe -> {
                    RowIndex index = index(probe.keys());
                    List<Expression> values =
                            probe.keys().stream().map(Key::probing).toList();
                    return new Cursor(index, index.keysOf(probe.from().frame(), values), probe.from());
                })
                .toArray(Cursor[]::new);
        boolean wantsFlagged = demand.interest() == Demand.Interest.CHANGED
                || (demand.interest() == Demand.Interest.ENTERED && flagsEntries);
        int groups = wantsFlagged || cursors.length > 0 ? demand.groups() : 0;
        Ints rows = new Ints(2 * groups, demand.scope());
        Ints tags = new Ints(2 * groups, demand.scope());
        long room = demand.pass().room();
        for (int group = 0; group < groups && rows.size() <= room; group++) {
            addGroup(demand, group, cursors, wantsFlagged, rows, tags);
        }
        demand.pass().hold(rows.size());
        return new Rows(requireNonNull(all).take(rows.selection(), demand.scope()), tags.buffer());
    }

    private void addGroup(Demand demand, int group, Cursor[] cursors, boolean wantsFlagged, Ints rows, Ints tags) {
        Timeline moments = requireNonNull(timeline);
        int moment = demand.moments().get(group);
        int pairing = demand.pairing();
        int first = rows.size();
        for (Cursor cursor : cursors) {
            addFound(cursor, group, pairing, moments.starts()[moment], moments.ends()[moment], rows);
        }
        boolean isBefore = (~group & pairing) == 1;
        int to = isBefore ? moments.endOfLeaving(moment) : moments.ends()[moment];
        int from =
                isBefore ? moments.starts()[moment] : flagsEntries || pairing == 1 ? moments.firstEntered(moment) : to;
        int replaced = isBefore ? moments.replacedAfter(moment) : -1;
        for (int row = from; wantsFlagged && row < to; row++) {
            rows.add(row);
        }
        if (replaced >= 0) {
            rows.add(replaced);
        }
        rows.sortFrom(first);
        for (int index = first; index < rows.size(); index++) {
            int row = rows.get(index);
            tags.add(Rows.tag(group, (row >= from & row < to) | row == replaced));
        }
    }

    private static void addFound(Cursor cursor, int group, int pairing, int start, int end, Ints rows) {
        RowIndex index = cursor.index;
        int key = cursor.next;
        for (; key < cursor.from.count() && cursor.from.group(key) >> pairing == group >> pairing; key++) {
            index.windTo(end);
            int first = rows.size();
            for (int row = index.newest(cursor.keys, key, start);
                    row >= 0;
                    row = index.next(row, cursor.keys, key, start)) {
                rows.add(row);
            }
            rows.reverseFrom(first);
        }
        if ((group & pairing) == pairing) {
            cursor.next = key;
        }
    }

    @Override
    public boolean findsExactly(List<Key> keys) {
        return true;
    }

    @Override
    public void close() {
        indexes.values().forEach(RowIndex::close);
    }
}
