package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Encoding;
import dev.rabbet.spark.column.Seqs;
import dev.rabbet.spark.shuffle.BlockChecksum;
import dev.rabbet.spark.shuffle.BlockReader;
import dev.rabbet.spark.shuffle.Scatter;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.PartitionIdPassthrough;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.checksum.RowBasedChecksum;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition$;
import org.apache.spark.sql.execution.ShufflePartitionSpec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnsafeRowSerializer;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.exchange.ShuffleOrigin;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLShuffleWriteMetricsReporter;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Product2;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag;

/**
 * Spark's exchange, with {@linkplain dev.rabbet.spark.shuffle blocks of columns} for records. Each row goes to the partition
 * that Spark would send it to, so the other side of a join may come through Spark's own exchange, or from buckets.
 */
public final class RabbetExchangeExec extends ShuffleExchangeExec {
    private static final long serialVersionUID = 1L;

    private transient @Nullable ShuffleDependency<Object, InternalRow, InternalRow> dependency;

    public RabbetExchangeExec(
            Partitioning partitioning, SparkPlan child, ShuffleOrigin origin, Option<Object> size, boolean pipelined) {
        super(partitioning, child, origin, size, pipelined);
    }

    /** The plan itself, unless it is an exchange that this one can stand for. */
    static SparkPlan replacing(SparkPlan plan) {
        if (plan.getClass() != ShuffleExchangeExec.class || !Encoding.isFlat(plan.schema())) {
            return plan;
        }
        ShuffleExchangeExec own = (ShuffleExchangeExec) plan;
        Partitioning partitioning = own.outputPartitioning();
        if (own.pipelined()
                || !(partitioning instanceof HashPartitioning || partitioning instanceof SinglePartition$)) {
            return plan;
        }
        return ReplaceJoins.inPlaceOf(
                plan,
                new RabbetExchangeExec(
                        partitioning, own.child(), own.shuffleOrigin(), own.advisoryPartitionSize(), false));
    }

    /** Spark asks it only for its number of partitions. */
    @Override
    public RDD<InternalRow> inputRDD() {
        return JavaRDD.fromRDD(shuffleDependency().rdd(), ClassTag.apply(Product2.class))
                .map(Product2::_2)
                .rdd();
    }

    @Override
    public synchronized ShuffleDependency<Object, InternalRow, InternalRow> shuffleDependency() {
        if (dependency == null) {
            int count = outputPartitioning().numPartitions();
            boolean retries = conf().shuffleChecksumMismatchFullRetryEnabled();
            int checksums = retries || conf().shuffleOrderIndependentChecksumEnabled() ? count : 0;
            dependency = new ShuffleDependency<>(
                    blocks(count),
                    new PartitionIdPassthrough(count),
                    new UnsafeRowSerializer(0, null),
                    Option.empty(),
                    Option.empty(),
                    false,
                    createShuffleWriteProcessor(metrics()),
                    Stream.generate(BlockChecksum::new).limit(checksums).toArray(RowBasedChecksum[]::new),
                    retries,
                    conf().shuffleChecksumMismatchQueryLevelRollbackEnabled(),
                    ClassTag.Int(),
                    ClassTag.apply(InternalRow.class),
                    ClassTag.apply(InternalRow.class));
        }
        return dependency;
    }

    private RDD<Product2<Object, InternalRow>> blocks(int count) {
        Expression partition = outputPartitioning() instanceof HashPartitioning hash
                ? hash.partitionIdExpression()
                : new Literal(0, DataTypes.IntegerType);
        Seq<Attribute> columns = output();
        SQLMetric rows = longMetric(SQLShuffleWriteMetricsReporter.SHUFFLE_RECORDS_WRITTEN());
        SQLMetric bytes = longMetric("dataSize");
        return Scatter.batching(schema(), count)
                .read(child())
                .mapPartitions(batches -> new Scatter(
                        batches, UnsafeProjection.create(Seqs.seq(List.of(partition)), columns), count, rows, bytes))
                .rdd();
    }

    @Override
    public boolean supportsColumnar() {
        return true;
    }

    @Override
    public RDD<ColumnarBatch> doExecuteColumnar() {
        return batches(super.doExecute());
    }

    @Override
    public RDD<InternalRow> doExecute() {
        return RabbetPlan.rowsOf(this);
    }

    /** Of batches, which is what Spark takes it for when an exchange is columnar. */
    @Override
    @SuppressWarnings("unchecked")
    public RDD<InternalRow> getShuffleRDD(ShufflePartitionSpec[] partitions) {
        return (RDD<InternalRow>) (RDD<?>) batches(super.getShuffleRDD(partitions));
    }

    private RDD<ColumnarBatch> batches(RDD<InternalRow> blocks) {
        StructType type = schema();
        return JavaRDD.fromRDD(blocks, ClassTag.apply(InternalRow.class))
                .mapPartitions(partition -> new BlockReader(partition, type))
                .rdd();
    }

    @Override
    public String nodeName() {
        return "RabbetExchange";
    }

    @Override
    public ShuffleExchangeExec copy(
            Partitioning partitioning, SparkPlan child, ShuffleOrigin origin, Option<Object> size, boolean pipelined) {
        return new RabbetExchangeExec(partitioning, child, origin, size, pipelined);
    }

    /** Spark's exchange must not be reused for this one, nor this for it. */
    @Override
    public boolean canEqual(Object other) {
        return other instanceof RabbetExchangeExec;
    }

    @Override
    @SuppressWarnings("EqualsHashCode") // Spark's hash is of the same arguments.
    public boolean equals(Object other) {
        return canEqual(other) && super.equals(other);
    }
}
