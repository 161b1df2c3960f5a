package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Seqs;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.optimizer.BuildRight$;
import org.apache.spark.sql.catalyst.optimizer.BuildSide;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;
import org.apache.spark.sql.execution.joins.CartesianProductExec;
import org.apache.spark.sql.execution.joins.ShuffledHashJoinExec;
import org.apache.spark.sql.execution.joins.ShuffledJoin;
import org.apache.spark.sql.execution.joins.SortMergeAsOfJoinExec;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;
import scala.collection.immutable.Seq;

/** Finds the operator that can stand for one of Spark's. */
final class Candidates {
    private static final String ENABLED = "spark.rabbet.enabled";

    /** Spark tests about this many pairs in the time that it takes to hand a row to the engine and search for it. */
    private static final int FEW_ROWS = 32;

    private Candidates() {}

    /** None if it is no join, or is left to Spark; the log then says why. */
    static Optional<RabbetJoinExec> replacing(SparkPlan plan) {
        return replacing(plan, () -> counterpart(plan));
    }

    static Optional<RabbetJoinExec> replacing(SparkPlan plan, Supplier<RabbetJoinExec> candidate) {
        if (!(plan instanceof BaseJoinExec) || !isEnabled(plan.conf())) {
            return Optional.empty();
        }
        try {
            if (!hasMemory()) {
                throw new LeftToSpark("a container has no room for the engine without spark.memory.offHeap.enabled");
            }
            RabbetJoinExec join = candidate.get();
            var unused = join.task();
            if (join.layout == Layout.BROADCAST && hasFewRows(join.built())) {
                throw new LeftToSpark("Spark's loop over so few rows is faster than an index");
            }
            return Optional.of(join);
        } catch (LeftToSpark reason) {
            reason.log(plan);
            return Optional.empty();
        }
    }

    /** An adaptive plan is made again once a side has been broadcast, and then knows its rows. */
    private static boolean hasFewRows(SparkPlan side) {
        if (side instanceof QueryStageExec stage && stage.isMaterialized()) {
            return stage.getRuntimeStatistics().rowCount().exists(rows -> rows.longValue() <= FEW_ROWS);
        }
        SparkPlan source = side instanceof BroadcastExchangeExec exchange ? exchange.child() : side;
        return source.logicalLink().exists(plan -> plan.maxRows().exists(rows -> (long) rows <= FEW_ROWS));
    }

    static boolean isEnabled(SQLConf settings) {
        String value = settings.getConfString(ENABLED, "true").strip();
        if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
            throw new IllegalArgumentException(ENABLED + " must be true or false, not \"" + value + "\"");
        }
        return Boolean.parseBoolean(value);
    }

    /** A container is sized for the heap and Spark's off-heap memory, and is killed if it uses more. */
    static boolean hasMemory() {
        SparkConf settings = SparkEnv.get().conf();
        String master = settings.get("spark.master");
        return !(master.startsWith("yarn") || master.startsWith("k8s"))
                || settings.getBoolean("spark.memory.offHeap.enabled", false);
    }

    private static RabbetJoinExec counterpart(SparkPlan plan) {
        Seq<Expression> noKeys = Seqs.seq(List.of());
        if (plan instanceof ShuffledHashJoinExec join) {
            return shuffled(join, join.buildSide());
        } else if (plan instanceof SortMergeAsOfJoinExec join) {
            if (!(join.asOfCondition() instanceof BinaryComparison time
                    && isOnly(time.left(), join.leftSortExprs())
                    && isOnly(time.right(), join.rightSortExprs()))) {
                throw new LeftToSpark("its match condition is not a comparison of two times");
            }
            return new RabbetJoinExec(
                    Layout.AS_OF,
                    join.leftKeys(),
                    join.rightKeys(),
                    Option.apply(join.asOfCondition()),
                    join.joinType(),
                    BuildRight$.MODULE$,
                    join.condition(),
                    join.left(),
                    join.right(),
                    false);
        } else if (plan instanceof BroadcastNestedLoopJoinExec join) {
            return new RabbetJoinExec(
                    Layout.BROADCAST,
                    noKeys,
                    noKeys,
                    Option.empty(),
                    join.joinType(),
                    join.buildSide(),
                    join.condition(),
                    join.left(),
                    join.right(),
                    false);
        } else if (plan instanceof CartesianProductExec join) {
            return new RabbetJoinExec(
                    Layout.CARTESIAN,
                    noKeys,
                    noKeys,
                    Option.empty(),
                    Inner$.MODULE$,
                    BuildRight$.MODULE$,
                    join.condition(),
                    join.left(),
                    join.right(),
                    false);
        }
        throw new LeftToSpark(
                plan instanceof BroadcastHashJoinExec
                        ? "Spark's broadcast hash join is the faster"
                        : "the plugin does not know its operator");
    }

    static RabbetJoinExec shuffled(ShuffledJoin join, BuildSide side) {
        return new RabbetJoinExec(
                Layout.SHUFFLED,
                join.leftKeys(),
                join.rightKeys(),
                Option.empty(),
                join.joinType(),
                side,
                join.condition(),
                (SparkPlan) join.left(),
                (SparkPlan) join.right(),
                join.isSkewJoin());
    }

    private static boolean isOnly(Expression time, Seq<Expression> sortKeys) {
        return sortKeys.size() == 1 && sortKeys.head().semanticEquals(time);
    }
}
