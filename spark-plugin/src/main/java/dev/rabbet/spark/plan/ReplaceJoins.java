package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Seqs;
import java.util.List;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.SortMergeAsOfJoinExec;
import org.apache.spark.sql.execution.joins.SortMergeJoinExec;

/** Puts the engine in the place of joins whose exchanges Spark has planned, and blocks in the place of those exchanges' rows. */
public final class ReplaceJoins extends Rule<SparkPlan> {
    @Override
    public SparkPlan apply(SparkPlan plan) {
        SparkPlan node = (SparkPlan) plan.mapChildren(this::apply);
        // JoinSelection has passed over these, and said why.
        if (node instanceof SortMergeJoinExec || node instanceof SortMergeAsOfJoinExec) {
            return node;
        }
        if (node instanceof ProjectExec project && project.child() instanceof RabbetJoinExec join) {
            return node.withNewChildren(Seqs.seq(List.of(inPlaceOf(join, join.keeping(project.references())))));
        }
        SparkPlan replaced =
                Candidates.replacing(node).map(join -> inPlaceOf(node, join)).orElse(node);
        return replaced instanceof RabbetExec
                ? (SparkPlan) replaced.mapChildren(RabbetExchangeExec::replacing)
                : replaced;
    }

    /** Adaptive execution finds an operator's logical plan by its tags. */
    static SparkPlan inPlaceOf(SparkPlan old, SparkPlan replacement) {
        replacement.copyTagsFrom(old);
        return replacement;
    }
}
