package dev.rabbet.spark.task;

import dev.rabbet.spark.column.HeapBatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.ArrowUtils;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.util.TaskCompletionListener;

/**
 * What each task of a caller's own spec is sent.
 *
 * @param spec whose tables are called {@code left} and {@code right}
 * @param left like {@code right}, has the null type for each column that the spec does not need, and that is not sent
 * @param result the engine's schema for it, as JSON
 */
public record SpecTask(String spec, StructType left, StructType right, boolean buildsRight, String result)
        implements Task {

    public static Schema arrowSchema(StructType type) {
        return ArrowUtils.toArrowSchema(type, "UTC", false, false, false);
    }

    @Override
    public Iterator<ColumnarBatch> run(
            Iterator<HeapBatch> streamedRows, Iterator<HeapBatch> builtRows, SQLMetric spilled) {
        SparkJvm.prepare("executor");
        TaskContext context = TaskContext.get();
        BufferAllocator allocator =
                closedWith(context, ArrowUtils.rootAllocator().newChildAllocator("rabbet", 0, Long.MAX_VALUE));
        ArrowBatches streamed = closedWith(context, batches(buildsRight, streamedRows, allocator));
        ArrowBatches built = closedWith(context, batches(!buildsRight, builtRows, allocator));
        EngineRun run = new EngineRun(spec, streamed, built, context, spilled);
        try {
            return closedWith(context, new ArrowResult(run, Schema.fromJSON(result), allocator))
                    .batches();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private ArrowBatches batches(boolean isLeft, Iterator<HeapBatch> rows, BufferAllocator allocator) {
        return new ArrowBatches(isLeft ? "left" : "right", isLeft ? left : right, rows, allocator);
    }

    /** Spark closes the last first. */
    private static <T extends AutoCloseable> T closedWith(TaskContext context, T resource) {
        context.addTaskCompletionListener((TaskCompletionListener) ended -> {
            try {
                resource.close();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
        return resource;
    }
}
