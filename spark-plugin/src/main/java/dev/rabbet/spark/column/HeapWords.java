package dev.rabbet.spark.column;

import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** A word for each value, however narrow its type. */
public final class HeapWords extends HeapColumn {
    private long[] words = new long[0];

    HeapWords(DataType type) {
        super(type);
    }

    /** Valid until the next {@link #reserve}. */
    public long[] words() {
        return words;
    }

    @Override
    void grow(int capacity) {
        words = Arrays.copyOf(words, capacity);
    }

    @Override
    void setValue(int row, InternalRow from, int field) {
        words[row] = switch (encoding) {
            case BOOLEAN -> from.getBoolean(field) ? 1 : 0;
            case BYTE -> from.getByte(field);
            case SHORT -> from.getShort(field);
            case INT -> from.getInt(field);
            case FLOAT -> Float.floatToRawIntBits(from.getFloat(field));
            case DOUBLE -> Double.doubleToRawLongBits(from.getDouble(field));
            case DECIMAL ->
                from.getDecimal(field, decimal().precision(), decimal().scale()).toUnscaledLong();
            default -> from.getLong(field);
        };
    }

    private long wordOf(ColumnVector from, int row) {
        return switch (encoding) {
            case BOOLEAN -> from.getBoolean(row) ? 1 : 0;
            case BYTE -> from.getByte(row);
            case SHORT -> from.getShort(row);
            case INT -> from.getInt(row);
            case FLOAT -> Float.floatToRawIntBits(from.getFloat(row));
            case DOUBLE -> Double.doubleToRawLongBits(from.getDouble(row));
            case DECIMAL ->
                from.getDecimal(row, decimal().precision(), decimal().scale()).toUnscaledLong();
            default -> from.getLong(row);
        };
    }

    private DecimalType decimal() {
        return (DecimalType) type;
    }

    @Override
    void setEmpty(int row) {
        words[row] = 0;
    }

    @Override
    int append(int at, ColumnVector from, int start, int count, long room) {
        if (from instanceof HeapWords heap) {
            System.arraycopy(heap.words, start, words, at, count);
            copyNulls(at, heap, start, count);
            return count;
        }
        for (int i = 0; i < count; i++) {
            if (from.isNullAt(start + i)) {
                markNull(at + i);
                setEmpty(at + i);
            } else {
                words[at + i] = wordOf(from, start + i);
            }
        }
        return count;
    }

    @Override
    void moveValue(int from, int to) {
        words[to] = words[from];
    }

    @Override
    void loadValues(Column column) {
        if (column instanceof BitColumn bits) {
            for (int row = 0; row < bits.length(); row++) {
                words[row] = bits.get(row) ? 1 : 0;
            }
        } else {
            long address = ((FixedColumn) column).address();
            Platform.copyMemory(null, address, words, Platform.LONG_ARRAY_OFFSET, bytes(column.length()));
        }
    }

    @Override
    long bytes(int rows) {
        return 8L * rows;
    }

    @Override
    public Column exported(int rows, Scope scope) {
        Buffer data = copy(words, Platform.LONG_ARRAY_OFFSET, bytes(rows), scope);
        return FixedColumn.ofWords(rows, validity(rows, scope), data);
    }

    /** A copy for the engine, laid out as Arrow lays out this type. */
    public Column exportedAsArrow(int rows, Scope scope) {
        return switch (encoding) {
            case BOOLEAN -> new BitColumn(rows, validity(rows, scope), bitmap(rows, this::getBoolean, scope));
            case BYTE, SHORT, INT, FLOAT -> resized(rows, type.defaultSize(), scope);
            case DECIMAL -> resized(rows, 16, scope);
            default -> exported(rows, scope);
        };
    }

    /** Each value is written with its sign as 16 bytes, and the next one overwrites what is too much. */
    private Column resized(int rows, int width, Scope scope) {
        long bytes = (long) rows * width;
        Buffer data = scope.allocate(bytes + 16).slice(0, bytes);
        for (int row = 0; row < rows; row++) {
            long address = data.address() + (long) row * width;
            Platform.putLong(null, address, words[row]);
            Platform.putLong(null, address + 8, words[row] >> 63);
        }
        return new FixedColumn(rows, validity(rows, scope), width, data);
    }

    @Override
    public long getLong(int row) {
        return words[row];
    }

    @Override
    public @Nullable Decimal getDecimal(int row, int precision, int scale) {
        return isNullAt(row) ? null : Decimal.createUnsafe(words[row], precision, scale);
    }
}
