package dev.rabbet.spark.task;

import dev.rabbet.spark.column.HeapBatch;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * One of Spark's own joins, as each task is sent it.
 *
 * @param spec whose left side is the streamed one
 * @param selected the spec's first columns: Spark's output, and then whatever else {@code retest} reads
 * @param retest Spark's condition, if the engine may let a pair through that fails it
 * @param hasResidual whether the spec lacks a part of the condition
 */
public record JoinTask(
        String spec,
        Side streamed,
        Side built,
        List<Attribute> selected,
        int outputColumns,
        @Nullable Expression retest,
        boolean hasResidual)
        implements Task {

    @Override
    public Iterator<ColumnarBatch> run(
            Iterator<HeapBatch> streamedRows, Iterator<HeapBatch> builtRows, SQLMetric spilled) {
        SparkJvm.prepare("executor");
        OperandBatches streaming = new OperandBatches(streamed, streamedRows);
        OperandBatches building = new OperandBatches(built, builtRows);
        EngineRun run = new EngineRun(spec, streaming, building, TaskContext.get(), spilled);
        return new JoinedBatches(this, run, () -> streaming.hasFailedBound() || building.hasFailedBound());
    }
}
