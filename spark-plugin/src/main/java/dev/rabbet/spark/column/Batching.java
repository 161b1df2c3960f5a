package dev.rabbet.spark.column;

import java.io.Serializable;
import java.util.Iterator;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;

/** Cuts Spark's rows or batches into heap batches, none empty, of at most so many rows and about so many bytes. */
public record Batching(StructType type, int mostRows, int mostBytes) implements Serializable {
    /** Large enough to be worth the engine's turn, and small beside the least memory of a join. */
    public static Batching of(StructType type) {
        return new Batching(type, 1 << 16, 2 << 20);
    }

    /** An operator's output, in whichever form it has. */
    public JavaRDD<HeapBatch> read(SparkPlan plan) {
        if (!plan.supportsColumnar()) {
            return JavaRDD.fromRDD(plan.execute(), ClassTag.apply(InternalRow.class))
                    .mapPartitions(this::ofRows);
        }
        return JavaRDD.fromRDD(plan.executeColumnar(), ClassTag.apply(ColumnarBatch.class))
                .mapPartitions(batches -> Encoding.isFlat(type) ? ofColumns(batches) : ofRows(rowsOf(batches)));
    }

    public Iterator<HeapBatch> ofRows(Iterator<InternalRow> rows) {
        HeapBatch batch = new HeapBatch(type);
        return new Pulled<>() {
            @Override
            protected @Nullable HeapBatch pull() {
                batch.truncate(0);
                long bytes = 0;
                while (batch.numRows() < mostRows && bytes < mostBytes && rows.hasNext()) {
                    bytes = batch.append(rows.next());
                }
                return batch.numRows() == 0 ? null : batch;
            }
        };
    }

    private Iterator<HeapBatch> ofColumns(Iterator<ColumnarBatch> batches) {
        HeapBatch batch = new HeapBatch(type);
        int fitting = Math.max(1, Math.min(mostRows, mostBytes / (8 * Math.max(1, type.length()))));
        return new Pulled<>() {
            private ColumnarBatch input = new ColumnarBatch(new ColumnVector[0]);
            private int start;
            private int end;

            @Override
            protected @Nullable HeapBatch pull() {
                batch.truncate(0);
                while (batch.numRows() < fitting && batch.bytes() < mostBytes) {
                    if (start < end) {
                        int most = Math.min(end - start, fitting - batch.numRows());
                        start += batch.append(input, start, most, mostBytes - batch.bytes());
                    } else if (batches.hasNext()) {
                        input = batches.next();
                        start = 0;
                        end = input.numRows();
                    } else {
                        break;
                    }
                }
                return batch.numRows() == 0 ? null : batch;
            }
        };
    }

    public static Iterator<InternalRow> rowsOf(Iterator<ColumnarBatch> batches) {
        return new Pulled<>() {
            private ColumnarBatch input = new ColumnarBatch(new ColumnVector[0]);
            private int row;

            @Override
            protected @Nullable InternalRow pull() {
                while (row == input.numRows()) {
                    if (!batches.hasNext()) {
                        return null;
                    }
                    input = batches.next();
                    row = 0;
                }
                return input.getRow(row++);
            }
        };
    }
}
