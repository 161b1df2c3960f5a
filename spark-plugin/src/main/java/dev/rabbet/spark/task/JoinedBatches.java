package dev.rabbet.spark.task;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.spark.column.HeapBatch;
import dev.rabbet.spark.column.Pulled;
import dev.rabbet.spark.column.Seqs;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.catalyst.expressions.Predicate;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** The result of one of Spark's own joins. */
final class JoinedBatches extends Pulled<ColumnarBatch> {
    private final JoinTask task;
    private final EngineRun run;
    private final BooleanSupplier hasFailedBound;
    private final HeapBatch selected;
    private final HeapBatch output;
    private @Nullable BasePredicate retest;

    JoinedBatches(JoinTask task, EngineRun run, BooleanSupplier hasFailedBound) {
        this.task = task;
        this.run = run;
        this.hasFailedBound = hasFailedBound;
        selected = new HeapBatch(DataTypeUtils.fromAttributes(Seqs.seq(task.selected())));
        output = selected.view(IntStream.range(0, task.outputColumns()));
    }

    @Override
    protected @Nullable ColumnarBatch pull() {
        while (true) {
            try (Batch batch = run.next()) {
                if (batch == null) {
                    return null;
                }
                selected.load(batch);
            }
            if (task.hasResidual() || hasFailedBound.getAsBoolean()) {
                BasePredicate test = retest();
                selected.retain(row -> test.eval(selected.getRow(row)));
            }
            if (selected.numRows() > 0) {
                output.setNumRows(selected.numRows());
                return output;
            }
        }
    }

    private BasePredicate retest() {
        if (retest == null) {
            retest = Predicate.create(Objects.requireNonNull(task.retest()), Seqs.seq(task.selected()));
            retest.initialize(TaskContext.getPartitionId());
        }
        return retest;
    }
}
