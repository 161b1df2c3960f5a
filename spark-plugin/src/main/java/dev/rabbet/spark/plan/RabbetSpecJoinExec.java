package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Seqs;
import dev.rabbet.spark.task.Task;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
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

    @Override
    public AttributeSet producedAttributes() {
        return outputSet();
    }

    @Override
    public Seq<Distribution> requiredChildDistribution() {
        return Seqs.seq(List.of(
                distribution(left, plan.leftKeys(), !buildsRight()),
                distribution(right, plan.rightKeys(), buildsRight())));
    }

    private Distribution distribution(SparkPlan side, List<Integer> keys, boolean isBuilt) {
        if (layout == Layout.BROADCAST) {
            return isBuilt
                    ? new BroadcastDistribution(IdentityBroadcastMode$.MODULE$)
                    : UnspecifiedDistribution$.MODULE$;
        }
        List<Expression> columns =
                keys.stream().<Expression>map(key -> side.output().apply(key)).toList();
        return keys.isEmpty()
                ? AllTuples$.MODULE$
                : new ClusteredDistribution(Seqs.seq(columns), false, Option.empty(), false);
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
