package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Seqs;
import dev.rabbet.spark.task.JoinTask;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.optimizer.BuildRight$;
import org.apache.spark.sql.catalyst.optimizer.BuildSide;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.physical.Distribution;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;
import org.apache.spark.sql.execution.joins.CartesianProductExec;
import org.apache.spark.sql.execution.joins.ShuffledHashJoinExec;
import org.apache.spark.sql.execution.joins.SortMergeAsOfJoinExec;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * One of Spark's own joins. It makes the promises of the operator that it stands for, and needs no sorted input.
 */
public final class RabbetJoinExec extends RabbetExec {
    private static final long serialVersionUID = 1L;

    final Seq<Expression> leftKeys;
    final Seq<Expression> rightKeys;
    final Option<Expression> asOf;
    final JoinType joinType;
    final BuildSide buildSide;
    final Option<Expression> condition;
    private final boolean isSkewJoin;
    private final List<Integer> unread;
    private transient @Nullable SparkPlan original;

    RabbetJoinExec(
            Layout layout,
            Seq<Expression> leftKeys,
            Seq<Expression> rightKeys,
            Option<Expression> asOf,
            JoinType joinType,
            BuildSide buildSide,
            Option<Expression> condition,
            SparkPlan left,
            SparkPlan right,
            boolean isSkewJoin) {
        this(layout, leftKeys, rightKeys, asOf, joinType, buildSide, condition, left, right, isSkewJoin, List.of());
    }

    /** It leaves out the columns of Spark's operator whose positions are {@code unread}. */
    public RabbetJoinExec(
            Layout layout,
            Seq<Expression> leftKeys,
            Seq<Expression> rightKeys,
            Option<Expression> asOf,
            JoinType joinType,
            BuildSide buildSide,
            Option<Expression> condition,
            SparkPlan left,
            SparkPlan right,
            boolean isSkewJoin,
            List<Integer> unread) {
        super(layout, left, right);
        this.leftKeys = leftKeys;
        this.rightKeys = rightKeys;
        this.asOf = asOf;
        this.joinType = joinType;
        this.buildSide = buildSide;
        this.condition = condition;
        this.isSkewJoin = isSkewJoin;
        this.unread = unread;
    }

    /** Spark's operator for the same join, which is only asked about its input and output. */
    SparkPlan original() {
        if (original == null) {
            original = switch (layout) {
                case SHUFFLED ->
                    new ShuffledHashJoinExec(
                            leftKeys, rightKeys, joinType, buildSide, condition, left, right, isSkewJoin);
                case AS_OF ->
                    new SortMergeAsOfJoinExec(
                            leftKeys,
                            rightKeys,
                            asOf.toList(),
                            asOf.toList(),
                            asOf.get(),
                            asOf.get(),
                            joinType,
                            condition,
                            left,
                            right,
                            false);
                case BROADCAST -> new BroadcastNestedLoopJoinExec(left, right, buildSide, joinType, condition);
                case CARTESIAN -> new CartesianProductExec(left, right, condition);
            };
        }
        return original;
    }

    @Override
    JoinTask task() {
        return new Translation(this).task();
    }

    @Override
    boolean buildsRight() {
        return buildSide.equals(BuildRight$.MODULE$);
    }

    @Override
    public Seq<Attribute> output() {
        List<Attribute> all = Seqs.list(original().output());
        return Seqs.seq(IntStream.range(0, all.size())
                .filter(i -> !unread.contains(i))
                .mapToObj(all::get)
                .toList());
    }

    @Override
    public Partitioning outputPartitioning() {
        return original().outputPartitioning();
    }

    @Override
    public Seq<SortOrder> outputOrdering() {
        return original().outputOrdering();
    }

    @Override
    public Seq<Distribution> requiredChildDistribution() {
        return original().requiredChildDistribution();
    }

    /** The same join with only these of its columns. */
    SparkPlan keeping(AttributeSet read) {
        List<Attribute> all = Seqs.list(original().output());
        return with(
                left,
                right,
                IntStream.range(0, all.size())
                        .filter(i -> !read.contains(all.get(i)))
                        .boxed()
                        .toList());
    }

    @Override
    public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
        return with(children.apply(0), children.apply(1), unread);
    }

    private SparkPlan with(SparkPlan first, SparkPlan second, List<Integer> omitted) {
        return new RabbetJoinExec(
                layout, leftKeys, rightKeys, asOf, joinType, buildSide, condition, first, second, isSkewJoin, omitted);
    }

    @Override
    public String nodeName() {
        return isSkewJoin ? layout.operator + "(skew=true)" : layout.operator;
    }

    @Override
    public scala.collection.Iterator<Object> stringArgs() {
        return Seqs.seq(arguments().subList(1, arguments().size() - 2)).iterator();
    }

    @Override
    List<Object> arguments() {
        return List.of(
                layout, leftKeys, rightKeys, asOf, joinType, buildSide, condition, left, right, isSkewJoin, unread);
    }
}
