package dev.rabbet.spark.shuffle;

import dev.rabbet.spark.column.HeapBatch;
import dev.rabbet.spark.column.HeapBytes;
import dev.rabbet.spark.column.HeapWords;
import java.util.Arrays;
import org.apache.spark.shuffle.checksum.RowBasedChecksum;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.unsafe.Platform;

/**
 * What Spark compares to learn whether a task that was run again gave a partition the same rows. It is a sum of the rows'
 * hashes, so that neither their order nor the cuts between blocks count.
 */
public final class BlockChecksum extends RowBasedChecksum {
    private static final long serialVersionUID = 1L;

    private long sum;

    /** Writes each row's hash. */
    static void hash(HeapBatch batch, long[] hashes) {
        int rows = batch.numRows();
        Arrays.fill(hashes, 0, rows, 0);
        for (int i = 0; i < batch.numCols(); i++) {
            if (batch.column(i) instanceof HeapWords words) {
                hashWords(words, rows, hashes);
            } else {
                hashBytes((HeapBytes) batch.column(i), rows, hashes);
            }
        }
    }

    private static void hashWords(HeapWords column, int rows, long[] hashes) {
        for (int row = 0; row < rows; row++) {
            hashes[row] = column.isNullAt(row) ? ~hashes[row] : XXH64.hashLong(column.getLong(row), hashes[row]);
        }
    }

    private static void hashBytes(HeapBytes column, int rows, long[] hashes) {
        int[] offsets = column.offsets();
        byte[] data = column.data(0);
        for (int row = 0; row < rows; row++) {
            long start = (long) Platform.BYTE_ARRAY_OFFSET + offsets[row];
            hashes[row] = column.isNullAt(row)
                    ? ~hashes[row]
                    : XXH64.hashUnsafeBytes(data, start, offsets[row + 1] - offsets[row], hashes[row]);
        }
    }

    @Override
    public long calculateRowChecksum(Object partition, Object value) {
        UnsafeRow block = (UnsafeRow) value;
        return Platform.getLong(block.getBaseObject(), block.getBaseOffset());
    }

    @Override
    public void update(Object partition, Object block) {
        sum += calculateRowChecksum(partition, block);
    }

    @Override
    public long getValue() {
        return sum;
    }
}
