package dev.rabbet.spark.shuffle;

import dev.rabbet.spark.column.Batching;
import dev.rabbet.spark.column.HeapBatch;
import dev.rabbet.spark.column.Pulled;
import java.util.Arrays;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.Tuple2;

/** Cuts each batch into a block for each partition that it has rows for. */
public final class Scatter extends Pulled<Product2<Object, InternalRow>> {
    private final Iterator<HeapBatch> batches;
    private final UnsafeProjection partitionOf;
    private final SQLMetric rowCount;
    private final SQLMetric rowBytes;
    private final BlockWriter writer = new BlockWriter();
    private final int[] ends;
    private final long[] checksums;
    private int[] partitions = new int[0];
    private int[] order = new int[0];
    private long[] hashes = new long[0];
    private @Nullable HeapBatch batch;
    private int next;

    /**
     * @param partitionOf Spark's own expression for a row's partition
     * @param rowCount of records, to which Spark adds one for each block
     * @param rowBytes of Spark's own rows, by which it decides what to broadcast
     */
    public Scatter(
            Iterator<HeapBatch> batches,
            UnsafeProjection partitionOf,
            int count,
            SQLMetric rowCount,
            SQLMetric rowBytes) {
        this.batches = batches;
        this.rowCount = rowCount;
        this.rowBytes = rowBytes;
        this.partitionOf = partitionOf;
        ends = new int[count];
        checksums = new long[count];
    }

    /** The more partitions there are, the more rows it takes for blocks to be worth their headers. */
    public static Batching batching(StructType type, int partitions) {
        Batching least = Batching.of(type);
        int times = Math.max(1, Math.min(4, partitions / 64));
        return new Batching(type, times * least.mostRows(), times * least.mostBytes());
    }

    @Override
    protected @Nullable Product2<Object, InternalRow> pull() {
        while (true) {
            if (batch == null || next == ends.length) {
                if (!batches.hasNext()) {
                    return null;
                }
                batch = batches.next();
                sort(batch);
                next = 0;
            }
            int partition = next++;
            int start = partition == 0 ? 0 : ends[partition - 1];
            int rows = ends[partition] - start;
            if (rows > 0) {
                rowCount.add(rows - 1);
                return new Tuple2<>(partition, writer.write(batch, order, start, rows, checksums[partition]));
            }
        }
    }

    private void sort(HeapBatch rows) {
        int count = rows.numRows();
        if (order.length < count) {
            partitions = new int[count];
            order = new int[count];
            hashes = new long[count];
        }
        rowBytes.add(rows.bytes() + (long) count * UnsafeRow.calculateBitSetWidthInBytes(rows.numCols()));
        BlockChecksum.hash(rows, hashes);
        for (int row = 0; row < count; row++) {
            partitions[row] = partitionOf.apply(rows.getRow(row)).getInt(0);
        }
        order(count);
    }

    private void order(int count) {
        Arrays.fill(ends, 0);
        Arrays.fill(checksums, 0);
        for (int row = 0; row < count; row++) {
            ends[partitions[row]]++;
            checksums[partitions[row]] += hashes[row];
        }
        for (int partition = 0, start = 0; partition < ends.length; partition++) {
            int rows = ends[partition];
            ends[partition] = start;
            start += rows;
        }
        for (int row = 0; row < count; row++) {
            order[ends[partitions[row]]++] = row;
        }
    }
}
