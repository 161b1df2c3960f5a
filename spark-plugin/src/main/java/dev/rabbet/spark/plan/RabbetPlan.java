package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Batching;
import dev.rabbet.spark.column.Encoding;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/** An operator of the plugin. It makes batches, which it turns into rows if Spark cannot read them. */
public abstract class RabbetPlan extends SparkPlan {
    private static final long serialVersionUID = 1L;

    /** Its constructor's arguments, by which Spark copies and compares an operator, as it would a case class. */
    abstract List<Object> arguments();

    @Override
    public boolean supportsColumnar() {
        return Encoding.isFlat(schema());
    }

    @Override
    public RDD<InternalRow> doExecute() {
        return rowsOf(this);
    }

    static RDD<InternalRow> rowsOf(SparkPlan plan) {
        StructType type = plan.schema();
        return JavaRDD.fromRDD(plan.doExecuteColumnar(), ClassTag.apply(ColumnarBatch.class))
                .mapPartitions(batches -> {
                    UnsafeProjection toUnsafe = UnsafeProjection.create(type);
                    return CollectionConverters.asJava(CollectionConverters.asScala(Batching.rowsOf(batches))
                            .<InternalRow>map(row -> row instanceof UnsafeRow ? row : toUnsafe.apply(row)));
                })
                .rdd()
                .retag(InternalRow.class);
    }

    @Override
    public int productArity() {
        return arguments().size();
    }

    @Override
    public Object productElement(int position) {
        return arguments().get(position);
    }

    @Override
    public boolean canEqual(Object other) {
        return other instanceof RabbetPlan;
    }

    @Override
    @SuppressWarnings("EqualsHashCode") // Spark's hash is of the same arguments.
    public boolean equals(Object other) {
        return other instanceof RabbetPlan plan && arguments().equals(plan.arguments());
    }
}
