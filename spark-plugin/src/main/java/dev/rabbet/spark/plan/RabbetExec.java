package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Batching;
import dev.rabbet.spark.column.HeapBatch;
import dev.rabbet.spark.column.Seqs;
import dev.rabbet.spark.task.Task;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** A join that runs on the engine. */
public abstract class RabbetExec extends RabbetPlan {
    private static final long serialVersionUID = 1L;

    final Layout layout;
    final SparkPlan left;
    final SparkPlan right;
    private scala.collection.immutable.@Nullable Map<String, SQLMetric> metrics;

    RabbetExec(Layout layout, SparkPlan left, SparkPlan right) {
        this.layout = layout;
        this.left = left;
        this.right = right;
    }

    abstract boolean buildsRight();

    abstract Task task();

    SparkPlan streamed() {
        return buildsRight() ? left : right;
    }

    SparkPlan built() {
        return buildsRight() ? right : left;
    }

    @Override
    public RDD<ColumnarBatch> doExecuteColumnar() {
        Task task = task();
        SQLMetric rows = longMetric("numOutputRows");
        SQLMetric spilled = longMetric("spillSize");
        JavaRDD<HeapBatch> streamed = Batching.of(streamed().schema()).read(streamed());
        Batching building = Batching.of(built().schema());
        JavaRDD<ColumnarBatch> joined = switch (layout) {
            case SHUFFLED, AS_OF ->
                streamed.zipPartitions(building.read(built()), (one, other) -> task.run(one, other, spilled));
            case BROADCAST -> {
                Broadcast<InternalRow[]> all = built().executeBroadcast();
                yield streamed.mapPartitions(one ->
                        task.run(one, building.ofRows(Arrays.asList(all.value()).iterator()), spilled));
            }
            case CARTESIAN ->
                partitions(streamed)
                        .cartesian(partitions(building.read(built())))
                        .flatMap(pair -> task.run(pair._1(), pair._2(), spilled));
        };
        return joined.map(batch -> {
                    rows.add(batch.numRows());
                    return batch;
                })
                .rdd();
    }

    /** Each partition as one element, which is made and used within one task. */
    private static JavaRDD<Iterator<HeapBatch>> partitions(JavaRDD<HeapBatch> batches) {
        return batches.mapPartitions(partition -> List.of(partition).iterator());
    }

    @Override
    public synchronized scala.collection.immutable.Map<String, SQLMetric> metrics() {
        if (metrics == null) {
            metrics = scala.collection.immutable.Map.from(CollectionConverters.asScala(Map.of(
                    "numOutputRows", SQLMetrics.createMetric(sparkContext(), "number of output rows"),
                    "spillSize", SQLMetrics.createSizeMetric(sparkContext(), "spill size", -1))));
        }
        return metrics;
    }

    @Override
    public Seq<SparkPlan> children() {
        return Seqs.seq(List.of(left, right));
    }
}
