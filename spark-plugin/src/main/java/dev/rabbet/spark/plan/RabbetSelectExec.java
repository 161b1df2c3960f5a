package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Batching;
import dev.rabbet.spark.column.Encoding;
import dev.rabbet.spark.column.HeapBatch;
import dev.rabbet.spark.column.HeapColumn;
import dev.rabbet.spark.column.Seqs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** Some columns of the rows that have no null in some others. Spark would turn batches into rows to do that. */
public final class RabbetSelectExec extends RabbetPlan {
    private static final long serialVersionUID = 1L;

    private final Seq<NamedExpression> columns;
    private final Seq<Attribute> notNull;
    private final SparkPlan child;

    public RabbetSelectExec(Seq<NamedExpression> columns, Seq<Attribute> notNull, SparkPlan child) {
        this.columns = columns;
        this.notNull = notNull;
        this.child = child;
    }

    /** The plan itself, unless all that it does to batches is to pick columns, rename them and drop nulls. */
    static SparkPlan replacing(SparkPlan plan) {
        SparkPlan below = plan;
        Seq<NamedExpression> columns = Seqs.seq(Seqs.list(plan.output()));
        if (below instanceof ProjectExec project
                && project.projectList().forall(column -> sourceOf(column) instanceof Attribute)) {
            columns = project.projectList();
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
        return ReplaceJoins.inPlaceOf(plan, new RabbetSelectExec(columns, Seqs.seq(notNull), rows.child()));
    }

    @Override
    public RDD<ColumnarBatch> doExecuteColumnar() {
        int[] kept = positions(columns);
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

    private int[] positions(Seq<? extends NamedExpression> wanted) {
        List<ExprId> all =
                Seqs.list(child.output()).stream().map(Attribute::exprId).toList();
        return Seqs.list(wanted).stream()
                .mapToInt(column -> all.indexOf(((Attribute) sourceOf(column)).exprId()))
                .toArray();
    }

    private static Object sourceOf(NamedExpression column) {
        return column instanceof Alias alias ? alias.child() : column;
    }

    @Override
    public Seq<Attribute> output() {
        return Seqs.seq(
                Seqs.list(columns).stream().map(NamedExpression::toAttribute).toList());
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
        return new RabbetSelectExec(columns, notNull, children.apply(0));
    }

    @Override
    public String nodeName() {
        return "RabbetSelect";
    }

    @Override
    List<Object> arguments() {
        return List.of(columns, notNull, child);
    }
}
