package dev.rabbet.engine.match.search;

import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.match.Spans;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.type.Normalized;
import dev.rabbet.vector.Bits;
import dev.rabbet.vector.Kernels;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * For each driving row, a place among the other side's words: just after all that are at most {@code words[row]}.
 *
 * @param belowAll the rows whose place is before even the least word; absent if there are none
 */
public record Cut(FixedColumn words, @Nullable Buffer belowAll) {
    /** Whether values equal to the bound lie before the cut. */
    public enum Edge {
        INCLUDED,
        EXCLUDED
    }

    /** The cut at normalized values. */
    public static Cut at(Normalized normalized, Edge edge, Scope scope) {
        FixedColumn values = normalized.words();
        if (edge == Edge.INCLUDED && normalized.residues() == null) {
            return new Cut(values, null);
        }
        if (normalized.residues() == null && values.extent().min() > Long.MIN_VALUE) {
            Buffer before = scope.words(values.length());
            Kernels.computing().offset(values.address(), -1, values.length(), before.address());
            return new Cut(FixedColumn.ofWords(values.length(), values.validity(), before), null);
        }
        Builder cut = new Builder(values.length(), scope);
        int leastResidue = edge == Edge.INCLUDED ? 0 : 1;
        for (int row = 0; row < values.length(); row++) {
            long word = longAt(values.address(), row);
            if (normalized.residue(row) >= leastResidue) {
                cut.set(row, word);
            } else if (word == Long.MIN_VALUE) {
                cut.setBelowAll(row);
            } else {
                cut.set(row, word - 1);
            }
        }
        return cut.build(values.validity());
    }

    /** Whether each row has a place, and none is before that of the row before. */
    public boolean rises() {
        return belowAll == null
                && Bitmaps.count(words.validity(), words.length()) == words.length()
                && Kernels.comparing().isSorted(words.address(), words.length());
    }

    /** Makes positions of the ranks of the words: within each row's span, and at its start if the row has no word. */
    Buffer within(Spans spans, Buffer ranks, Scope scope) {
        int rows = spans.rows();
        // For the sake of empty spans, which may stand anywhere.
        Kernels.selecting()
                .clamp(ranks.address(), spans.starts().address(), spans.ends().address(), rows);
        IntConsumer reset = row -> setInt(ranks.address(), row, spans.start(row));
        if (belowAll != null) {
            Bitmaps.forEach(belowAll, rows, reset);
        }
        if (words.validity() != null) {
            Bitmaps.forEach(Bitmaps.not(words.validity(), rows, scope), rows, reset);
        }
        return ranks;
    }

    public long word(int row) {
        return longAt(words.address(), row);
    }

    public boolean isBelowAll(int row) {
        return belowAll != null && Bits.get(belowAll.address(), row);
    }

    /** Makes a cut row by row. */
    static final class Builder {
        private final int rows;
        private final Scope scope;
        private final Buffer words;
        private @Nullable Buffer belowAll;

        Builder(int rows, Scope scope) {
            this.rows = rows;
            this.scope = scope;
            words = scope.words(rows);
        }

        void set(int row, long word) {
            setLong(words.address(), row, word);
        }

        void setBelowAll(int row) {
            belowAll = belowAll == null ? scope.bits(rows, false) : belowAll;
            Bits.set(belowAll.address(), row);
            set(row, Long.MIN_VALUE);
        }

        Cut build(@Nullable Buffer validity) {
            return new Cut(FixedColumn.ofWords(rows, validity, words), belowAll);
        }
    }
}
