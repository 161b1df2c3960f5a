package dev.rabbet.engine.expression;

import static dev.rabbet.vector.Memory.byteAt;
import static dev.rabbet.vector.Memory.doubleAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.ListColumn;
import dev.rabbet.engine.column.StructColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.type.Doubles;
import dev.rabbet.engine.type.Integers;
import dev.rabbet.engine.type.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.apache.arrow.vector.types.pojo.Field;

/**
 * {@code shard_of(count, key, ...)}, by a hash under which keys that a join finds equal are equal, whatever their types.
 * Only a UUID and its text are not: each goes by its own bytes.
 *
 * <p>Shards on disk depend on it, so it never changes, and it uses nothing of the machine or of the engine's other hashes.
 * Each value becomes a word. The hash starts at 0, and each key's word in turn is added to it and the sum mixed.
 */
final class ShardHash {
    private static final long GOLDEN = 0x9E3779B97F4A7C15L;
    private static final long NULL = 0x6E756C6C6E756C6CL;

    private ShardHash() {}

    static Expression call(List<Expression> written) {
        List<Expression> operands = new ArrayList<>(written);
        operands.set(0, TextFunctions.integer(written.getFirst()));
        return new Call("shard_of", Type.INT64, operands, Call.Risk.CAN_FAIL, (values, rows, scope) -> {
            Buffer shards = scope.filled(8L * rows, 0);
            long hashes = shards.address();
            for (int key = 1; key < operands.size(); key++) {
                long words = words(operands.get(key).type(), values.get(key), scope);
                for (int row = 0; row < rows; row++) {
                    setLong(hashes, row, mixed(longAt(hashes, row) + longAt(words, row)));
                }
            }
            Integers counts = Integers.of(operands.getFirst().type(), values.getFirst(), scope);
            for (int row = 0; row < rows; row++) {
                if (values.getFirst().isNull(row) || counts.word(row) < 1) {
                    throw RabbetException.invalid("the number of shards must be 1 or more");
                }
                setLong(hashes, row, Long.remainderUnsigned(longAt(hashes, row), counts.word(row)));
            }
            return FixedColumn.ofWords(rows, null, shards);
        });
    }

    /** SplitMix64's step, a bijection. */
    private static long mixed(long word) {
        long bits = word + GOLDEN;
        bits = (bits ^ bits >>> 30) * 0xBF58476D1CE4E5B9L;
        bits = (bits ^ bits >>> 27) * 0x94D049BB133111EBL;
        return bits ^ bits >>> 31;
    }

    /** Returns their address. */
    private static long words(Type type, Column column, Scope scope) {
        IntToLongFunction word = wordOf(type, column, scope);
        long words = scope.words(column.length()).address();
        for (int row = 0; row < column.length(); row++) {
            setLong(words, row, column.isNull(row) ? NULL : word.applyAsLong(row));
        }
        return words;
    }

    private static long words(Field member, Column column, Scope scope) {
        return words(Type.of(member), Type.values(member, column, scope), scope);
    }

    private static IntToLongFunction wordOf(Type type, Column column, Scope scope) {
        return switch (type.kind()) {
            case NULL -> _ -> NULL;
            case BOOLEAN -> row -> Double.doubleToLongBits(((BitColumn) column).get(row) ? 1 : 0);
            // A decimal equals both an integer and the double that it rounds to, so all three go by that double.
            case INTEGER, DECIMAL, FLOAT -> {
                long doubles = Doubles.of(type, column, scope).address();
                yield row -> Double.doubleToLongBits(doubleAt(doubles, row) + 0.0);
            }
            case DATE, TIMESTAMP, TIME, DURATION -> {
                Integers ticks = Integers.of(type, column, scope);
                long nanos = type.tick();
                yield row -> ticks.word(row) * nanos;
            }
            case TEXT, BINARY ->
                column instanceof BytesColumn bytes
                        ? row -> ofBytes(bytes.addressOf(row), bytes.lengthOf(row))
                        : row -> ofBytes(((FixedColumn) column).address() + (long) row * type.width(), type.width());
            case LIST -> ofLists(type, (ListColumn) column, scope);
            case STRUCT -> ofStructs(type, (StructColumn) column, scope);
            case OTHER ->
                _ -> {
                    throw RabbetException.invalid("rows cannot be spread by a key of type " + type);
                };
        };
    }

    /** A sequence's word is the sum of these. */
    private static long ofElement(long word, long position) {
        return mixed(word + position * GOLDEN);
    }

    private static long ofBytes(long address, int length) {
        long sum = 0;
        for (int at = 0; at < length; at++) {
            sum += ofElement(byteAt(address, at) & 0xFF, at);
        }
        return sum;
    }

    private static IntToLongFunction ofLists(Type type, ListColumn lists, Scope scope) {
        long items = words(type.children().getFirst(), lists.used(scope), scope);
        return row -> {
            long first = lists.offsets().at(row) - lists.offsets().at(0);
            long sum = 0;
            for (long at = 0, size = lists.offsets().size(row); at < size; at++) {
                sum += ofElement(longAt(items, first + at), at);
            }
            return sum;
        };
    }

    /** Fields may pair up by name, so their order cannot count. */
    private static IntToLongFunction ofStructs(Type type, StructColumn structs, Scope scope) {
        long[] fields = new long[type.children().size()];
        Arrays.setAll(
                fields, i -> words(type.children().get(i), structs.children().get(i), scope));
        return row -> {
            long sum = 0;
            for (long field : fields) {
                sum += mixed(longAt(field, row));
            }
            return sum;
        };
    }
}
