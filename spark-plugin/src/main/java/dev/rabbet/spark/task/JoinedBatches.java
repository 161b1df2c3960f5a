package dev.rabbet.spark.task;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.jspecify.annotations.Nullable;
import dev.rabbet.spark.column.Seqs;
import dev.rabbet.engine.column.Batch;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import dev.rabbet.spark.column.HeapBatch;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.Predicate;
import java.util.function.BooleanSupplier;
import dev.rabbet.spark.column.Pulled;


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
        for (Batch batch = run.next(); batch != null; batch = run.next()) {
            selected.load(batch);
            if (task.hasResidual() || hasFailedBound.getAsBoolean()) {
                BasePredicate test = retest();
                selected.retain(row -> test.eval(selected.getRow(row)));
            }
            if (selected.numRows() > 0) {
                output.setNumRows(selected.numRows());
                return output;
            }
        }
        return null;
    }

    private BasePredicate retest() {
        if (retest == null) {
            retest = Predicate.create(Objects.requireNonNull(task.retest()), Seqs.seq(task.selected()));
            retest.initialize(TaskContext.getPartitionId());
        }
        return retest;
    }
}
