package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Seqs;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.optimizer.BuildLeft$;
import org.apache.spark.sql.catalyst.optimizer.BuildRight$;
import org.apache.spark.sql.catalyst.optimizer.BuildSide;
import org.apache.spark.sql.catalyst.plans.logical.AsOfJoin;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkPlanner;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStageStrategy;
import org.apache.spark.sql.execution.joins.SortMergeJoinExec;
import scala.collection.immutable.Seq;

/**
 * Takes the joins that Spark would sort for, before any other operator comes to rely on that order.
 *
 * <p>A sort-merge join first becomes Spark's shuffled hash join, because Spark splits skewed partitions and lines up
 * buckets only for its own operators. {@link ReplaceJoins} puts the engine in its place after that.
 */
public final class JoinSelection extends SparkStrategy {
    private final SparkSession session;

    public JoinSelection(SparkSession session) {
        this.session = session;
    }

    public static boolean isLoadedIn(SparkSession session) {
        return session.sessionState().planner().extraPlanningStrategies().exists(JoinSelection.class::isInstance);
    }

    /** Whether Python is to give its joins to the plugin. */
    public static boolean isEnabledIn(SparkSession session) {
        return isLoadedIn(session)
                && Candidates.isEnabled(session.sessionState().conf());
    }

    @Override
    public Seq<SparkPlan> apply(LogicalPlan plan) {
        return Seqs.seq(plan.isStreaming() ? List.of() : planned(plan).stream().toList());
    }

    private Optional<? extends SparkPlan> planned(LogicalPlan plan) {
        SparkPlanner planner = session.sessionState().planner();
        if (plan instanceof SpecJoin join) {
            return Optional.of(
                    new RabbetSpecJoinExec(join.plan, join.output(), planLater(join.left), planLater(join.right)));
        }
        if (plan instanceof AsOfJoin) {
            return first(planner.AsOfJoinSelection().apply(plan)).flatMap(Candidates::replacing);
        }
        // A side that has been broadcast already decides the join.
        if (plan instanceof Join join
                && LogicalQueryStageStrategy.apply(plan).isEmpty()
                && first(planner.JoinSelection().apply(plan)).orElse(null) instanceof SortMergeJoinExec merge) {
            boolean buildsLeft = planner.JoinSelection().canBuildShuffledHashJoinLeft(join.joinType())
                    && join.left()
                            .stats()
                            .sizeInBytes()
                            .$less(join.right().stats().sizeInBytes());
            BuildSide side = buildsLeft ? BuildLeft$.MODULE$ : BuildRight$.MODULE$;
            return Candidates.replacing(merge, () -> Candidates.shuffled(merge, side))
                    .map(RabbetJoinExec::original);
        }
        return Optional.empty();
    }

    private static Optional<SparkPlan> first(Seq<SparkPlan> plans) {
        return Seqs.list(plans).stream().findFirst();
    }
}
