package dev.rabbet.engine.stream;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;

import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import java.util.function.Supplier;

/**
 * The rows of each group, or pair of groups, sorted into classes of equal keys. Groups {@code 0 0 0 1} and keys {@code
 * a b a a} give the classes {@code 0 1 0 2}, whose first rows are {@code 0 1 3}.
 *
 * @param numbers each row's class
 */
record Classes(Selection numbers, Selection firstRows) {
    /**
     * @param pairBit 1 to take groups two by two, else 0
     * @param keys asked for only if some group has two rows
     */
    static Classes of(Rows rows, int pairBit, Supplier<HashedKeys> keys, Scope scope) {
        int count = rows.count();
        if (rows.isOneToAGroup(pairBit)) {
            return new Classes(Selection.range(0, count), Selection.range(0, count));
        }
        HashedKeys hashed = keys.get();
        Buffer numbers = scope.ints(count);
        Buffer firstRows = scope.ints(count);
        int classes = 0;
        try (Scope scratch = scope.fork()) {
            long mask = 4L * Integer.highestOneBit(count) - 1;
            long slots = scratch.filled(4 * (mask + 1), -1).address();
            for (int row = 0, first = 0; row < count; row++) {
                first = rows.group(row) >> pairBit == rows.group(first) >> pairBit ? first : row;
                long slot = HashedKeys.mix((hashed.encoded().isNull(row) ? 0 : hashed.hash(row)) + first) & mask;
                int rival = intAt(slots, slot);
                // The slots of earlier groups count as empty.
                while (rival >= first && !hashed.isSame(rival, row)) {
                    slot = (slot + 1) & mask;
                    rival = intAt(slots, slot);
                }
                if (rival >= first) {
                    setInt(numbers.address(), row, intAt(numbers.address(), rival));
                } else {
                    setInt(slots, slot, row);
                    setInt(numbers.address(), row, classes);
                    setInt(firstRows.address(), classes++, row);
                }
            }
        }
        return new Classes(Selection.of(numbers, count), Selection.of(firstRows, classes));
    }

    int count() {
        return firstRows.count();
    }
}
