package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Seqs;
import dev.rabbet.spark.task.Task;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.physical.AllTuples$;
import org.apache.spark.sql.catalyst.plans.physical.BroadcastDistribution;
import org.apache.spark.sql.catalyst.plans.physical.ClusteredDistribution;
import org.apache.spark.sql.catalyst.plans.physical.Distribution;
import org.apache.spark.sql.catalyst.plans.physical.IdentityBroadcastMode$;
import org.apache.spark.sql.catalyst.plans.physical.UnspecifiedDistribution$;
import org.apache.spark.sql.execution.SparkPlan;
import scala.Option;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** Runs a {@link SpecJoin}. */
public final class RabbetSpecJoinExec extends RabbetExec {
    private static final long serialVersionUID = 1L;

    private final SpecPlan plan;
    private final Seq<Attribute> output;

    public RabbetSpecJoinExec(SpecPlan plan, Seq<Attribute> output, SparkPlan left, SparkPlan right) {
        super(plan.layout(), left, right);
        this.plan = plan;
        this.output = output;
    }

    @Override
    boolean buildsRight() {
        return plan.task().buildsRight();
    }

    @Override
    Task task() {
        return plan.task();
    }

    @Override
    List<Object> arguments() {
        return List.of(plan, output, left, right);
    }

    @Override
    public Seq<Attribute> output() {
        return output;
    }

    /** Its Arrow vectors are loaded again for each batch, and an operator that is given such vectors may keep them. */
    @Override
    public boolean supportsColumnar() {
        return false;
    }

    @Override
    public AttributeSet producedAttributes() {
        return outputSet();
    }

    @Override
    public Seq<Distribution> requiredChildDistribution() {
        List<Expression> leftKeys = new ArrayList<>();
        List<Expression> rightKeys = new ArrayList<>();
        for (int i = 0; i < plan.leftKeys().size(); i++) {
            Attribute one = left.output().apply((int) plan.leftKeys().get(i));
            Attribute other = right.output().apply((int) plan.rightKeys().get(i));
            leftKeys.add(matching(one, other));
            rightKeys.add(matching(other, one));
        }
        return Seqs.seq(List.of(distribution(leftKeys, !buildsRight()), distribution(rightKeys, buildsRight())));
    }

    /** Spark hashes integers of two widths differently. */
    private static Expression matching(Attribute key, Attribute other) {
        return key.dataType().defaultSize() < other.dataType().defaultSize()
                ? new Cast(key, other.dataType(), Option.empty())
                : key;
    }

    private Distribution distribution(List<Expression> keys, boolean isBuilt) {
        if (layout == Layout.SHUFFLED) {
            return keys.isEmpty()
                    ? AllTuples$.MODULE$
                    : new ClusteredDistribution(Seqs.seq(keys), false, Option.empty(), false);
        }
        return layout == Layout.BROADCAST && isBuilt
                ? new BroadcastDistribution(IdentityBroadcastMode$.MODULE$)
                : UnspecifiedDistribution$.MODULE$;
    }

    @Override
    public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
        return new RabbetSpecJoinExec(plan, output, children.apply(0), children.apply(1));
    }

    @Override
    public String nodeName() {
        return "RabbetSpecJoin";
    }
}
