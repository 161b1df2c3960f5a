package dev.rabbet.spark.shuffle;

import dev.rabbet.spark.column.Batching;
import dev.rabbet.spark.column.HeapBatch;
import dev.rabbet.spark.column.HeapBytes;
import dev.rabbet.spark.column.HeapColumn;
import dev.rabbet.spark.column.HeapWords;
import dev.rabbet.spark.column.Pulled;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Blocks as batches. Small blocks are put together. */
public final class BlockReader extends Pulled<ColumnarBatch> {
    private final Iterator<InternalRow> blocks;
    private final Batching sizes;
    private final HeapBatch batch;
    private long[] numbers = new long[0];
    private @Nullable Object base;
    private long offset;

    public BlockReader(Iterator<InternalRow> blocks, StructType type) {
        this.blocks = blocks;
        sizes = Batching.of(type);
        batch = new HeapBatch(type);
    }

    @Override
    protected @Nullable ColumnarBatch pull() {
        batch.truncate(0);
        while (batch.numRows() < sizes.mostRows() && batch.bytes() < sizes.mostBytes() && blocks.hasNext()) {
            read((UnsafeRow) blocks.next());
        }
        return batch.numRows() == 0 ? null : batch;
    }

    private void read(UnsafeRow block) {
        base = block.getBaseObject();
        offset = block.getBaseOffset() + 16;
        int rows = (int) Platform.getLong(base, offset - 8);
        int at = batch.numRows();
        if (numbers.length < rows) {
            numbers = new long[Math.max(rows, 2 * numbers.length)];
        }
        batch.reserve(at + rows);
        for (int i = 0; i < batch.numCols(); i++) {
            HeapColumn column = batch.column(i);
            readNulls(column, at, rows);
            if (column instanceof HeapWords words) {
                readNumbers(words.words(), at, rows);
            } else {
                readBytes((HeapBytes) column, at, rows);
            }
        }
        batch.setNumRows(at + rows);
    }

    private void readNulls(HeapColumn column, int at, int rows) {
        if (Platform.getLong(base, offset) == 0 && Platform.getByte(base, offset + 8) == 0) {
            offset += 9;
            return;
        }
        readNumbers(numbers, 0, rows);
        for (int i = 0; i < rows; i++) {
            if (numbers[i] != 0) {
                column.markNull(at + i);
            }
        }
    }

    private void readBytes(HeapBytes column, int at, int rows) {
        readNumbers(numbers, 0, rows);
        int[] offsets = column.offsets();
        int end = offsets[at];
        for (int i = 0; i < rows; i++) {
            end += (int) numbers[i];
            offsets[at + i + 1] = end;
        }
        int bytes = end - offsets[at];
        Platform.copyMemory(base, offset, column.data(end), (long) Platform.BYTE_ARRAY_OFFSET + offsets[at], bytes);
        offset += bytes;
    }

    private void readNumbers(long[] out, int at, int count) {
        Object from = base;
        long least = Platform.getLong(from, offset);
        int width = Platform.getByte(from, offset + 8);
        long mask = width == 8 ? -1 : (1L << (8 * width)) - 1;
        long first = offset + 9;
        for (int i = 0; i < count; i++) {
            out[at + i] = least + (Platform.getLong(from, first + (long) i * width) & mask);
        }
        offset = first + (long) count * width;
    }
}
