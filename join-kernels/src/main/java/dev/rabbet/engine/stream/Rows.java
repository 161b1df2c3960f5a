package dev.rabbet.engine.stream;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.run.Frame;

/**
 * What a relation gives for a demand, group by group.
 *
 * @param tags an int a row: twice its group, plus one if it is flagged as {@link Demand.Interest} says
 */
public record Rows(Frame frame, Buffer tags) {
    /** The same rows, each in a group of its own. */
    Rows apart() {
        Buffer own = frame.scope().ints(count());
        for (int row = 0; row < count(); row++) {
            setInt(own.address(), row, row << 1);
        }
        return new Rows(frame, own);
    }

    int count() {
        return frame.rows();
    }

    int group(int row) {
        return intAt(tags.address(), row) >> 1;
    }

    /** @param pairBit 1 to take groups two by two, else 0 */
    boolean isOneToAGroup(int pairBit) {
        for (int row = 1; row < count(); row++) {
            if (group(row) >> pairBit == group(row - 1) >> pairBit) {
                return false;
            }
        }
        return true;
    }

    FixedColumn tagColumn() {
        return new FixedColumn(count(), null, 4, tags);
    }

    Selection groups() {
        Buffer groups = frame.scope().ints(count());
        for (int row = 0; row < count(); row++) {
            setInt(groups.address(), row, group(row));
        }
        return Selection.of(groups, count());
    }

    Rows take(Selection picks) {
        return picks.isRange() && picks.count() == count()
                ? this
                : new Rows(frame.take(picks), ((FixedColumn) tagColumn().take(picks, frame.scope())).data());
    }

    /** A bit for each row: whether it is flagged. */
    Buffer flags() {
        Buffer bits = frame.scope().bits(count());
        for (int first = 0; first < count(); first += 64) {
            long word = 0;
            for (int row = Math.min(count(), first + 64) - 1; row >= first; row--) {
                word = word << 1 | (intAt(tags.address(), row) & 1);
            }
            setLong(bits.address(), first >>> 6, word);
        }
        return bits;
    }

    Rows flagged() {
        return take(Selection.where(flags(), count(), frame.scope()));
    }
}
