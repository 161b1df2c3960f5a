package dev.rabbet.spark;

import dev.rabbet.spark.plan.JoinSelection;
import dev.rabbet.spark.plan.RemoveTransitions;
import dev.rabbet.spark.plan.ReplaceJoins;
import dev.rabbet.spark.task.SparkJvm;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.SparkPlan;
import scala.Function1;
import scala.runtime.BoxedUnit;

/** Runs a session's joins on Rabbet, given {@code spark.sql.extensions=dev.rabbet.spark.RabbetExtensions}. */
public final class RabbetExtensions implements Function1<SparkSessionExtensions, BoxedUnit> {
    @Override
    public BoxedUnit apply(SparkSessionExtensions extensions) {
        SparkJvm.prepare("driver");
        extensions.injectPlannerStrategy(JoinSelection::new);
        extensions.injectQueryStagePrepRule(session -> new ReplaceJoins());
        extensions.injectColumnar(session -> new ColumnarRule() {
            // The only place for this rule when a plan is not adaptive.
            @Override
            public Rule<SparkPlan> preColumnarTransitions() {
                return new ReplaceJoins();
            }

            @Override
            public Rule<SparkPlan> postColumnarTransitions() {
                return new RemoveTransitions();
            }
        });
        return BoxedUnit.UNIT;
    }
}
