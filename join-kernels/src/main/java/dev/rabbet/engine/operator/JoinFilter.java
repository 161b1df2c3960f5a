package dev.rabbet.engine.operator;

import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.expression.Comparison;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.key.KeyTable;
import dev.rabbet.engine.match.SingleMatches;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.run.Frame;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one side of a join, used by a scan under the other side to drop rows that cannot match. It switches
 * itself off while most rows match, and looks again every so often.
 */
public final class JoinFilter implements Consumer<KeyTable> {
    private static final int SAMPLE_ROWS = 256;
    private static final int FRAMES_BETWEEN_SAMPLES = 32;

    /** Above this share of matches, filtering costs more than the look-ups it saves. */
    private static final double WORTHWHILE = 0.4;

    /** The share of rows that may pass in vain, as looking those up costs less than packing every row's keys. */
    private static final double NEARLY_AS_MANY = 0.04;

    private final List<Expression> keys;
    private final AtomicInteger frames = new AtomicInteger();
    private volatile @Nullable KeyTable table;

    /** Absent while most rows match. */
    private volatile @Nullable Probe probe;

    /** @param keys the join's keys as the scan has them */
    public JoinFilter(List<Expression> keys) {
        this.keys = keys;
    }

    public List<Expression> keys() {
        return keys;
    }

    @Override
    public void accept(KeyTable built) {
        probe = null;
        table = built;
    }

    /** The range that the normalized words of a single key column must lie in. */
    Optional<Comparison.WordRange> range() {
        return Optional.ofNullable(table).flatMap(KeyTable::range);
    }

    /** The rows that may match; absent if the keys have not been built. */
    @Nullable
    Buffer mayContain(Frame frame) {
        KeyTable index = table;
        return index == null ? null : index.mayContain(frame, keys);
    }

    /** The rows that may match; absent if that is not worth finding out. */
    @Nullable
    Buffer test(Frame frame) {
        KeyTable index = table;
        if (index == null) {
            return null;
        }
        if (frames.getAndIncrement() % FRAMES_BETWEEN_SAMPLES == 0) {
            probe = choose(index, frame.take(Selection.range(0, Math.min(SAMPLE_ROWS, frame.rows()))));
        }
        Probe chosen = probe;
        return chosen == null ? null : chosen.table.mayContain(frame, chosen.keys);
    }

    /** Of several keys, one alone is the cheaper test, if it drops nearly as many rows. */
    private @Nullable Probe choose(KeyTable index, Frame sample) {
        Probe all = new Probe(index, keys);
        double matching = all.matching(sample);
        if (matching >= WORTHWHILE) {
            return null;
        }
        for (int part = 0; keys.size() > 1 && part < keys.size(); part++) {
            KeyTable own = index.ofOneKey(part);
            Probe one = own == null ? null : new Probe(own, List.of(keys.get(part)));
            if (one != null && one.matching(sample) < matching + NEARLY_AS_MANY) {
                return one;
            }
        }
        return all;
    }

    private record Probe(KeyTable table, List<Expression> keys) {
        /** The share of some rows that are found. */
        double matching(Frame sample) {
            int count = sample.rows();
            SingleMatches found = new SingleMatches(count, sample.scope().ints(count));
            table.find(sample, keys, found.partners().address());
            return (double) Bitmaps.count(found.found(sample.scope()), count) / count;
        }
    }
}
