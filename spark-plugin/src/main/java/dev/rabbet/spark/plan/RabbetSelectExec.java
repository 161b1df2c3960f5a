package dev.rabbet.spark.plan;
import org.apache.spark.sql.catalyst.expressions.ExprId;

import dev.rabbet.spark.column.Seqs;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import dev.rabbet.spark.column.Batching;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.FilterExec;
import scala.collection.immutable.Seq;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import scala.collection.immutable.IndexedSeq;
import dev.rabbet.spark.column.Encoding;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import dev.rabbet.spark.column.HeapColumn;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.rdd.RDD;
import dev.rabbet.spark.column.HeapBatch;
import org.apache.spark.sql.execution.SparkPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;


/** Some columns of the rows that have no null in some others. Spark would turn batches into rows to do that. */
public final class RabbetSelectExec extends RabbetPlan {
    private static final long serialVersionUID = 1L;

    private final Seq<Attribute> output;
    private final Seq<Attribute> notNull;
    private final SparkPlan child;

    public RabbetSelectExec(Seq<Attribute> output, Seq<Attribute> notNull, SparkPlan child) {
        this.output = output;
        this.notNull = notNull;
        this.child = child;
    }

    /** The plan itself, unless all that it does to batches is to pick columns and drop nulls. */
    static SparkPlan replacing(SparkPlan plan) {
        SparkPlan below = plan;
        if (below instanceof ProjectExec project && project.projectList().forall(Attribute.class::isInstance)) {
            below = project.child();
        }
        List<Attribute> notNull = new ArrayList<>();
        if (below instanceof FilterExec filter) {
            for (Expression test : Translation.conjuncts(filter.condition()).toList()) {
                if (!(test instanceof IsNotNull present && present.child() instanceof Attribute column)) {
                    return plan;
                }
                notNull.add(column);
            }
            below = filter.child();
        }
        if (!(below instanceof ColumnarToRowExec rows && Encoding.isFlat(rows.schema()))) {
            return plan;
        } else if (notNull.isEmpty() && plan.output().equals(rows.output())) {
            return rows.child();
        }
        return ReplaceJoins.inPlaceOf(plan, new RabbetSelectExec(plan.output(), Seqs.seq(notNull), rows.child()));
    }

    @Override
    public RDD<ColumnarBatch> doExecuteColumnar() {
        int[] kept = positions(output);
        int[] tested = positions(notNull);
        return Batching.of(child.schema())
                .read(child)
                .<ColumnarBatch>map(batch -> {
                    for (int position : tested) {
                        HeapColumn column = batch.column(position);
                        if (column.hasNull()) {
                            batch.retain(row -> !column.isNullAt(row));
                        }
                    }
                    HeapBatch selected = batch.view(Arrays.stream(kept));
                    selected.setNumRows(batch.numRows());
                    return selected;
                })
                .rdd();
    }

    private int[] positions(Seq<Attribute> columns) {
        List<ExprId> all = Seqs.list(child.output()).stream().map(Attribute::exprId).toList();
        return Seqs.list(columns).stream().mapToInt(column -> all.indexOf(column.exprId())).toArray();
    }

    @Override
    public Seq<Attribute> output() {
        return output;
    }

    @Override
    public Partitioning outputPartitioning() {
        return child.outputPartitioning();
    }

    @Override
    public Seq<SortOrder> outputOrdering() {
        return child.outputOrdering();
    }

    @Override
    public Seq<SparkPlan> children() {
        return Seqs.seq(List.of(child));
    }

    @Override
    public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
        return new RabbetSelectExec(output, notNull, children.apply(0));
    }

    @Override
    public String nodeName() {
        return "RabbetSelect";
    }

    @Override
    List<Object> arguments() {
        return List.of(output, notNull, child);
    }
}
