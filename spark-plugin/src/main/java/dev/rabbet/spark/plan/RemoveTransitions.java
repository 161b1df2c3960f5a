package dev.rabbet.spark.plan;

import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.RowToColumnarExec;
import org.apache.spark.sql.execution.SparkPlan;

/** Takes out the conversions that Spark has put below the plugin's operators, which read rows and batches alike. */
public final class RemoveTransitions extends Rule<SparkPlan> {
    @Override
    public SparkPlan apply(SparkPlan plan) {
        SparkPlan node = (SparkPlan) plan.mapChildren(this::apply);
        if (!(node instanceof RabbetExec || node instanceof RabbetExchangeExec)) {
            return node;
        }
        return (SparkPlan) node.mapChildren(
                child -> RabbetSelectExec.replacing(child instanceof RowToColumnarExec rows ? rows.child() : child));
    }
}
