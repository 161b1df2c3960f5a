package dev.rabbet.spark.column;

import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Offsets;
import dev.rabbet.engine.memory.Scope;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Values end to end. Row {@code i} is from {@code offsets[i]} to {@code offsets[i + 1]}, and a spare word follows the last. */
public final class HeapBytes extends HeapColumn {
    private int[] offsets = new int[1];
    private byte[] data = new byte[1 << 10];
    private @Nullable UnsafeProjection packer;

    HeapBytes(DataType type) {
        super(type);
    }

    /** Valid until the next {@link #reserve}. */
    public int[] offsets() {
        return offsets;
    }

    /** With room for this many bytes. It is valid until more are asked for. */
    public byte[] data(int bytes) {
        if (data.length - 8 < bytes) {
            data = Arrays.copyOf(data, Math.max(2 * data.length, Math.addExact(bytes, 8)));
        }
        return data;
    }

    @Override
    void grow(int capacity) {
        offsets = Arrays.copyOf(offsets, capacity + 1);
    }

    @Override
    void setValue(int row, InternalRow from, int field) {
        switch (encoding) {
            case TEXT -> put(row, from.getUTF8String(field));
            case BINARY -> put(row, from.getBinary(field));
            case WIDE_DECIMAL ->
                put(row, from.getDecimal(field, decimal().precision(), decimal().scale()));
            default -> {
                if (packer == null) {
                    packer = UnsafeProjection.create(new BoundReference(field, type, true));
                }
                UnsafeRow packed = packer.apply(from);
                put(row, packed.getBaseObject(), packed.getBaseOffset(), packed.getSizeInBytes());
            }
        }
    }

    private DecimalType decimal() {
        return (DecimalType) type;
    }

    private void put(int row, UTF8String text) {
        put(row, text.getBaseObject(), text.getBaseOffset(), text.numBytes());
    }

    private void put(int row, Decimal number) {
        put(
                row,
                number.toJavaBigDecimal()
                        .setScale(decimal().scale())
                        .unscaledValue()
                        .toByteArray());
    }

    private void put(int row, byte[] bytes) {
        put(row, bytes, Platform.BYTE_ARRAY_OFFSET, bytes.length);
    }

    private void put(int row, @Nullable Object base, long offset, int length) {
        offsets[row + 1] = Math.addExact(offsets[row], length);
        Platform.copyMemory(base, offset, data(offsets[row + 1]), offsetOf(row), length);
    }

    private long offsetOf(int row) {
        return (long) Platform.BYTE_ARRAY_OFFSET + offsets[row];
    }

    private int lengthOf(int row) {
        return offsets[row + 1] - offsets[row];
    }

    @Override
    void setEmpty(int row) {
        offsets[row + 1] = offsets[row];
    }

    @Override
    int append(int at, ColumnVector from, int start, int count, long room) {
        if (from instanceof HeapBytes heap) {
            return appendHeap(at, heap, start, count, room);
        }
        int row = at;
        for (int i = start; i < start + count && offsets[row] - offsets[at] <= room; i++, row++) {
            if (from.isNullAt(i)) {
                markNull(row);
                setEmpty(row);
            } else if (encoding == Encoding.TEXT) {
                put(row, from.getUTF8String(i));
            } else if (encoding == Encoding.BINARY) {
                put(row, from.getBinary(i));
            } else {
                put(row, from.getDecimal(i, decimal().precision(), decimal().scale()));
            }
        }
        return row - at;
    }

    private int appendHeap(int at, HeapBytes from, int start, int most, long room) {
        int first = from.offsets[start];
        int count = 0;
        for (; count < most && from.offsets[start + count] - first <= room; count++) {
            offsets[at + count + 1] = Math.addExact(offsets[at], from.offsets[start + count + 1] - first);
        }
        System.arraycopy(from.data, first, data(offsets[at + count]), offsets[at], offsets[at + count] - offsets[at]);
        copyNulls(at, from, start, count);
        return count;
    }

    /** The offsets of the rows after {@code from} are still as they were, since rows only move down. */
    @Override
    void moveValue(int from, int to) {
        int length = lengthOf(from);
        System.arraycopy(data, offsets[from], data, offsets[to], length);
        offsets[to + 1] = offsets[to] + length;
    }

    @Override
    void loadValues(Column column) {
        BytesColumn from = (BytesColumn) column;
        long first = from.offsets().at(0);
        for (int row = 1, rows = from.length(); row <= rows; row++) {
            offsets[row] = (int) (from.offsets().at(row) - first);
        }
        int bytes = Math.toIntExact(from.used().size());
        Platform.copyMemory(null, from.used().address(), data(bytes), Platform.BYTE_ARRAY_OFFSET, bytes);
    }

    @Override
    long bytes(int rows) {
        return 8L * rows + offsets[rows];
    }

    @Override
    public Column exported(int rows, Scope scope) {
        int longest = 0;
        for (int row = 0; row < rows; row++) {
            longest = Math.max(longest, lengthOf(row));
        }
        return new BytesColumn(
                rows,
                validity(rows, scope),
                new Offsets(copy(offsets, Platform.INT_ARRAY_OFFSET, 4L * (rows + 1), scope), false),
                copy(data, Platform.BYTE_ARRAY_OFFSET, offsets[rows], scope),
                longest);
    }

    /** The value of a {@link Encoding#PACKED} column. */
    @Nullable
    Object unpacked(int row) {
        if (isNullAt(row)) {
            return null;
        }
        UnsafeRow packed = new UnsafeRow(1);
        packed.pointTo(data, offsetOf(row), lengthOf(row));
        return packed.get(0, type);
    }

    @Override
    public @Nullable UTF8String getUTF8String(int row) {
        return isNullAt(row) ? null : UTF8String.fromBytes(data, offsets[row], lengthOf(row));
    }

    @Override
    public byte @Nullable [] getBinary(int row) {
        return isNullAt(row) ? null : Arrays.copyOfRange(data, offsets[row], offsets[row + 1]);
    }

    @Override
    public @Nullable Decimal getDecimal(int row, int precision, int scale) {
        return isNullAt(row)
                ? null
                : Decimal.apply(
                        new BigDecimal(new BigInteger(data, offsets[row], lengthOf(row)), scale), precision, scale);
    }
}
