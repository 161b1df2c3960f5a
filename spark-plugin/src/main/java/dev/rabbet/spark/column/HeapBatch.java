package dev.rabbet.spark.column;

import dev.rabbet.engine.column.Batch;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** A batch that is filled again and again. Spark can read it as columns if it is {@linkplain Encoding#isFlat flat}. */
public final class HeapBatch extends ColumnarBatch {
    private final HeapColumn[] heap;
    private final int[] packed;
    private final GenericInternalRow unpacked;
    private @Nullable UnsafeProjection toUnsafe;

    public HeapBatch(StructType type) {
        this(Arrays.stream(type.fields())
                .map(field -> HeapColumn.of(field.dataType()))
                .toArray(HeapColumn[]::new));
    }

    private HeapBatch(HeapColumn[] columns) {
        super(columns);
        heap = columns;
        packed = IntStream.range(0, heap.length)
                .filter(i -> heap[i].encoding == Encoding.PACKED)
                .toArray();
        unpacked = new GenericInternalRow(heap.length);
    }

    /** A batch that shares these columns, and must be told its number of rows. */
    public HeapBatch view(IntStream positions) {
        return new HeapBatch(positions.mapToObj(this::column).toArray(HeapColumn[]::new));
    }

    @Override
    public HeapColumn column(int position) {
        return heap[position];
    }

    public long bytes() {
        long bytes = 0;
        for (HeapColumn column : heap) {
            bytes += column.bytes(numRows);
        }
        return bytes;
    }

    /** Makes room for this many rows in all. */
    public void reserve(int rows) {
        for (HeapColumn column : heap) {
            column.reserve(rows);
        }
    }

    public void truncate(int rows) {
        numRows = rows;
        for (HeapColumn column : heap) {
            column.truncate(rows);
        }
    }

    /** Returns the bytes that it then holds. */
    long append(InternalRow row) {
        long bytes = 0;
        for (int i = 0; i < heap.length; i++) {
            HeapColumn column = heap[i];
            column.reserve(numRows + 1);
            column.set(numRows, row, i);
            bytes += column.bytes(numRows + 1);
        }
        numRows++;
        return bytes;
    }

    /** Copies rows until they end or some column's take {@code room} bytes, and returns how many: at least one. */
    int append(ColumnarBatch from, int start, int most, long room) {
        reserve(numRows + most);
        int count = most;
        for (int i = 0; i < heap.length; i++) {
            count = heap[i].append(numRows, from.column(i), start, count, room);
        }
        numRows += count;
        if (count < most) {
            truncate(numRows);
        }
        return count;
    }

    /** Becomes a copy of the first columns of one of the engine's batches. */
    public void load(Batch batch) {
        numRows = batch.rows();
        for (int i = 0; i < heap.length; i++) {
            heap[i].load(batch.columns().get(i));
        }
    }

    public void retain(IntPredicate isKept) {
        int[] kept = new int[numRows];
        int count = 0;
        for (int row = 0; row < numRows; row++) {
            kept[count] = row;
            count += isKept.test(row) ? 1 : 0;
        }
        if (count < numRows) {
            numRows = count;
            for (HeapColumn column : heap) {
                column.retain(kept, count);
            }
        }
    }

    /** With its packed values unpacked. */
    @Override
    public InternalRow getRow(int row) {
        return packed.length == 0 ? super.getRow(row) : unpacked(row);
    }

    private UnsafeRow unpacked(int row) {
        if (toUnsafe == null) {
            toUnsafe = UnsafeProjection.create(Seqs.seq(IntStream.range(0, heap.length)
                    .<Expression>mapToObj(i -> new BoundReference(
                            heap[i].encoding == Encoding.PACKED ? heap.length + i : i, heap[i].dataType(), true))
                    .toList()));
        }
        for (int i : packed) {
            unpacked.update(i, ((HeapBytes) heap[i]).unpacked(row));
        }
        return toUnsafe.apply(new JoinedRow(super.getRow(row), unpacked));
    }
}
