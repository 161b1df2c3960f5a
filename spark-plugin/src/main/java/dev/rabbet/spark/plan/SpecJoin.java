package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Seqs;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** A caller's own spec in Spark's logical plan. It reads every column of its sides, by position. */
public final class SpecJoin extends LogicalPlan {
    final SpecPlan plan;
    private final Seq<Attribute> output;
    final LogicalPlan left;
    final LogicalPlan right;

    public SpecJoin(SpecPlan plan, Seq<Attribute> output, LogicalPlan left, LogicalPlan right) {
        this.plan = plan;
        this.output = output;
        this.left = left;
        this.right = right;
    }

    @Override
    public Seq<Attribute> output() {
        return output;
    }

    @Override
    public AttributeSet producedAttributes() {
        return outputSet();
    }

    @Override
    public AttributeSet references() {
        return inputSet();
    }

    @Override
    public Seq<LogicalPlan> children() {
        return Seqs.seq(List.of(left, right));
    }

    @Override
    public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
        return new SpecJoin(plan, output, children.apply(0), children.apply(1));
    }

    private List<Object> arguments() {
        return List.of(plan, output, left, right);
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
        return other instanceof SpecJoin;
    }

    @Override
    @SuppressWarnings("EqualsHashCode") // Spark's hash is of the same arguments.
    public boolean equals(Object other) {
        return other instanceof SpecJoin join && arguments().equals(join.arguments());
    }
}
