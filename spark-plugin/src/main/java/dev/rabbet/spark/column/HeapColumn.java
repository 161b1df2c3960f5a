package dev.rabbet.spark.column;

import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.NullColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Bits;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A column that is filled again for each batch. It does not know its length: rows are written in order, each at the place
 * that the caller names, after {@link #reserve}.
 */
public abstract sealed class HeapColumn extends ColumnVector permits HeapWords, HeapBytes {
    final Encoding encoding;
    private boolean[] nulls = new boolean[0];
    private boolean hasNull;

    HeapColumn(DataType type) {
        super(type);
        encoding = Encoding.of(type);
    }

    public static HeapColumn of(DataType type) {
        return Encoding.of(type).isWord() ? new HeapWords(type) : new HeapBytes(type);
    }

    abstract void grow(int capacity);

    abstract void setValue(int row, InternalRow from, int field);

    abstract void setEmpty(int row);

    /** Copies rows until they end or take {@code room} bytes, and returns how many it copied: at least one. */
    abstract int append(int at, ColumnVector from, int start, int count, long room);

    abstract void moveValue(int from, int to);

    abstract void loadValues(Column column);

    /** The memory that the first rows take. */
    abstract long bytes(int rows);

    /** A copy for the engine, of 64-bit integers or of binary values. */
    public abstract Column exported(int rows, Scope scope);

    public final void reserve(int rows) {
        if (rows > nulls.length) {
            nulls = Arrays.copyOf(nulls, Math.max(rows, 2 * nulls.length));
            grow(nulls.length);
        }
    }

    public final void set(int row, InternalRow from, int field) {
        if (from.isNullAt(field)) {
            markNull(row);
            setEmpty(row);
        } else {
            setValue(row, from, field);
        }
    }

    public final void markNull(int row) {
        nulls[row] = true;
        hasNull = true;
    }

    final void copyNulls(int at, HeapColumn from, int start, int count) {
        if (from.hasNull) {
            System.arraycopy(from.nulls, start, nulls, at, count);
            hasNull = true;
        }
    }

    /** Makes way for new rows after these. */
    public final void truncate(int rows) {
        if (hasNull) {
            Arrays.fill(nulls, rows, nulls.length, false);
            hasNull = rows > 0;
        }
    }

    /** Keeps only these rows, whose numbers rise. */
    final void retain(int[] rows, int count) {
        for (int i = 0; i < count; i++) {
            nulls[i] = nulls[rows[i]];
            moveValue(rows[i], i);
        }
        truncate(count);
    }

    /** Becomes a copy of one of the engine's columns. */
    final void load(Column column) {
        truncate(0);
        reserve(column.length());
        Buffer validity = column.validity();
        if (validity != null) {
            hasNull = true;
            for (int row = 0, rows = column.length(); row < rows; row++) {
                nulls[row] = !Bits.get(validity.address(), row);
            }
        }
        if (column instanceof NullColumn) {
            IntStream.range(0, column.length()).forEach(this::setEmpty);
        } else {
            loadValues(column);
        }
    }

    final @Nullable Buffer validity(int rows, Scope scope) {
        return hasNull ? bitmap(rows, row -> !nulls[row], scope) : null;
    }

    static Buffer bitmap(int rows, IntPredicate isSet, Scope scope) {
        Buffer bits = scope.bits(rows);
        for (int first = 0; first < rows; first += 64) {
            long word = 0;
            for (int row = Math.min(rows, first + 64) - 1; row >= first; row--) {
                word = word << 1 | (isSet.test(row) ? 1 : 0);
            }
            Platform.putLong(null, bits.address() + first / 8, word);
        }
        return bits;
    }

    static Buffer copy(Object array, long offset, long bytes, Scope scope) {
        Buffer buffer = scope.allocate(bytes);
        Platform.copyMemory(array, offset, null, buffer.address(), bytes);
        return buffer;
    }

    /** May be true of a column that has none. */
    @Override
    public final boolean hasNull() {
        return hasNull;
    }

    @Override
    public final int numNulls() {
        return (int) IntStream.range(0, nulls.length).filter(this::isNullAt).count();
    }

    @Override
    public final boolean isNullAt(int row) {
        return nulls[row];
    }

    @Override
    public final void close() {}

    @Override
    public boolean getBoolean(int row) {
        return getLong(row) != 0;
    }

    @Override
    public byte getByte(int row) {
        return (byte) getLong(row);
    }

    @Override
    public short getShort(int row) {
        return (short) getLong(row);
    }

    @Override
    public int getInt(int row) {
        return (int) getLong(row);
    }

    @Override
    public float getFloat(int row) {
        return Float.intBitsToFloat(getInt(row));
    }

    @Override
    public double getDouble(int row) {
        return Double.longBitsToDouble(getLong(row));
    }

    @Override
    public long getLong(int row) {
        throw lacks("word");
    }

    @Override
    public @Nullable UTF8String getUTF8String(int row) {
        throw lacks("text");
    }

    @Override
    public byte @Nullable [] getBinary(int row) {
        throw lacks("bytes");
    }

    @Override
    public final ColumnarArray getArray(int row) {
        throw lacks("array");
    }

    @Override
    public final ColumnarMap getMap(int row) {
        throw lacks("map");
    }

    @Override
    public final ColumnVector getChild(int field) {
        throw lacks("child");
    }

    private UnsupportedOperationException lacks(String what) {
        return new UnsupportedOperationException("a column of " + encoding + " has no " + what);
    }
}
