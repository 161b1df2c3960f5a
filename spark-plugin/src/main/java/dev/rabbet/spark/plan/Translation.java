package dev.rabbet.spark.plan;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rabbet.spark.column.Encoding;
import dev.rabbet.spark.column.Seqs;
import dev.rabbet.spark.task.JoinTask;
import dev.rabbet.spark.task.Operand;
import dev.rabbet.spark.task.Side;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftAnti$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegralType;
import org.jspecify.annotations.Nullable;

/**
 * Writes a join as a spec over plain columns, or throws {@link LeftToSpark}. With {@code a} streamed,
 * {@code a.k = b.k AND a.t BETWEEN b.t AND b.t + 5 AND a.s LIKE b.s} becomes:
 *
 * <pre>
 * Spark computes   built_3 = b.t + 5, after the columns k, t and s of each side
 * the engine joins on streamed_0 = built_0, where streamed_1 >= built_1 AND streamed_1 <= built_3
 * Spark tests      the whole condition on those pairs, as LIKE is left over: the residual
 * </pre>
 */
final class Translation {
    private final RabbetJoinExec join;
    private final ObjectNode spec = JsonNodeFactory.instance.objectNode();
    private final Operands streamed;
    private final Operands built;
    private final String how;
    private boolean hasResidual;
    private int inequalities;
    /** Of the spec's columns: true of a row that is a pair. Only if some bound may fail. */
    private @Nullable String pairTest;

    Translation(RabbetJoinExec join) {
        this.join = join;
        streamed = new Operands("streamed", join.streamed());
        built = new Operands("built", join.built());
        how = how();
    }

    private String how() {
        JoinType type = join.joinType;
        if (type instanceof InnerLike) {
            return "inner";
        } else if (type instanceof LeftOuter$ || type instanceof RightOuter$) {
            return (type instanceof LeftOuter$) == join.buildsRight() ? "left" : "right";
        } else if (type instanceof FullOuter$) {
            return "full";
        } else if (type instanceof LeftSemi$ && join.buildsRight()) {
            return "semi";
        } else if (type instanceof LeftAnti$ && join.buildsRight()) {
            return "anti";
        } else if (type instanceof ExistenceJoin && join.buildsRight()) {
            return "mark";
        }
        throw new LeftToSpark("the engine has no " + type + " join with " + join.buildSide);
    }

    JoinTask task() {
        for (Expression expression : Seqs.list(join.expressions())) {
            if (!expression.deterministic() || expression.exists(part -> part instanceof PlanExpression)) {
                throw new LeftToSpark(expression + " is not deterministic, or has a subquery");
            }
        }
        spec.put("left", streamed.name).put("right", built.name).put("how", how);
        addKeys();
        spec.put("order", join.outputOrdering().isEmpty() ? "any" : "left");
        if (join.asOf.isDefined()) {
            addAsOf((BinaryComparison) join.asOf.get());
        }
        Expression condition = join.condition.isDefined() ? join.condition.get() : null;
        if (condition != null) {
            addCondition(condition);
        }
        if (join.layout == Layout.BROADCAST || join.layout == Layout.CARTESIAN) {
            requireGainOverNestedLoop();
        }
        List<Attribute> selected = new ArrayList<>(Seqs.list(join.output()));
        Expression retest = hasResidual || pairTest != null ? condition : null;
        if (retest != null) {
            Seqs.list(retest.references().toSeq()).stream()
                    .filter(column -> !join.outputSet().contains(column))
                    .forEach(selected::add);
        }
        ArrayNode select = spec.putArray("select");
        selected.forEach(column ->
                select.add(streamed.find(column).or(() -> built.find(column)).orElse("mark")));
        if (retest != null && !how.equals("inner")) {
            Attribute paired =
                    DataTypeUtils.toAttribute(DataTypes.createStructField("paired", DataTypes.BooleanType, true));
            selected.add(paired);
            select.add(pairTest + " AS paired");
            retest = new Or(new Not(paired), retest);
        } else if (selected.isEmpty()) {
            // Only the number of rows counts, but a spec must select something.
            select.add(Side.column(streamed.name, 0));
        }
        return new JoinTask(
                spec.toString(),
                streamed.side(),
                built.side(),
                selected,
                join.output().size(),
                retest,
                hasResidual);
    }

    private void addKeys() {
        for (int i = 0; i < join.leftKeys.size(); i++) {
            Comparison written = new Comparison(join.leftKeys.apply(i), "=", join.rightKeys.apply(i));
            Comparison key = exact(join.buildsRight() ? written : written.mirrored());
            spec.withArrayProperty("left_on").add(streamed.add(key.streamed()));
            spec.withArrayProperty("right_on").add(built.add(key.built()));
        }
    }

    private void addAsOf(BinaryComparison written) {
        Comparison time = exact(new Comparison(written.left(), written.symbol(), written.right()));
        if (time.isLess()) {
            requireExactDistances(time.built().dataType());
        }
        spec.putObject("asof")
                .put("left_on", streamed.add(time.streamed()))
                .put("right_on", built.add(time.built()))
                .put("direction", time.isLess() ? "forward" : "backward")
                .put("strict", !time.sign().endsWith("="));
    }

    /** Looking forward, Spark takes the least difference, and that may not be the nearest row. */
    private void requireExactDistances(DataType type) {
        if (type instanceof FloatType || type instanceof DoubleType) {
            throw new LeftToSpark("a difference of two floats may be NaN");
        } else if (type instanceof IntegralType && !join.conf().ansiEnabled()) {
            throw new LeftToSpark("a difference of two integers may wrap around without ANSI mode");
        }
    }

    private static Comparison exact(Comparison comparison) {
        if (!comparison.isExact()) {
            throw new LeftToSpark("the engine does not compare "
                    + comparison.streamed().dataType().catalogString() + " as Spark does");
        }
        return comparison;
    }

    private void addCondition(Expression condition) {
        List<String> terms = new ArrayList<>();
        // Spark can test a pair again only if it sees the pair, and drop it only if no other row depends on that.
        boolean showsPairs = listsPairs();
        for (Expression test : conjuncts(condition).toList()) {
            Comparison term = Comparison.of(test, streamed.plan.outputSet(), built.plan.outputSet())
                    .filter(found -> !found.mayFail() || (showsPairs && found.isInequality()))
                    .orElse(null);
            if (term != null) {
                long passing = term.isLess() ? Long.MIN_VALUE : Long.MAX_VALUE;
                String one = streamed.addBound(term.streamed(), passing);
                String other = built.addBound(term.built(), ~passing);
                terms.add(one + " " + term.sign() + " " + other);
                if (term.mayFail()) {
                    pairTest = one + " IS NOT NULL AND " + other + " IS NOT NULL";
                }
                inequalities += term.isInequality() ? 1 : 0;
            } else if (showsPairs && how.equals("inner")) {
                hasResidual = true;
            } else {
                throw new LeftToSpark("only Spark can test " + test);
            }
        }
        if (!terms.isEmpty()) {
            spec.put("condition", String.join(" AND ", terms));
        }
    }

    private boolean listsPairs() {
        return join.layout != Layout.AS_OF
                && Set.of("inner", "left", "right", "full").contains(how);
    }

    static Stream<Expression> conjuncts(Expression test) {
        return test instanceof And and ? Stream.concat(conjuncts(and.left()), conjuncts(and.right())) : Stream.of(test);
    }

    private void requireGainOverNestedLoop() {
        if (inequalities == 0) {
            throw new LeftToSpark("it has no key, and no range that the engine can search");
        } else if (how.equals("right") || how.equals("full")) {
            throw new LeftToSpark("no one task knows which rows of the broadcast side have no partner");
        } else if (inequalities == 1 && join.layout == Layout.BROADCAST && listsPairs()) {
            throw new LeftToSpark("one bound lets so many pairs through that Spark's loop is the faster");
        }
    }

    /** One side's columns, and the values that Spark computes for it. Each method returns the name of a column. */
    private static final class Operands {
        private final String name;
        private final SparkPlan plan;
        private final List<Attribute> columns;
        private final List<Operand> operands = new ArrayList<>();

        Operands(String name, SparkPlan plan) {
            this.name = name;
            this.plan = plan;
            columns = Seqs.list(plan.output());
        }

        Optional<String> find(Expression value) {
            return IntStream.range(0, columns.size())
                    .filter(i -> value instanceof Attribute column
                            && column.exprId().equals(columns.get(i).exprId()))
                    .mapToObj(i -> Side.column(name, i))
                    .findFirst();
        }

        String add(Expression value) {
            return add(value, null);
        }

        String addBound(Expression value, long passing) {
            return add(value, Comparison.mayFail(value) ? passing : null);
        }

        /** Two bounds on one value share its column, which is how the engine knows that they are a range. */
        private String add(Expression value, @Nullable Long onFailure) {
            Optional<String> column = find(value);
            if (column.isPresent() && !Encoding.of(value.dataType()).isFloat()) {
                return column.get();
            }
            for (int i = 0; i < operands.size(); i++) {
                Operand known = operands.get(i);
                if (known.value().semanticEquals(value) && Objects.equals(known.onFailure(), onFailure)) {
                    return Side.column(name, columns.size() + i);
                }
            }
            operands.add(new Operand(value, onFailure));
            return Side.column(name, columns.size() + operands.size() - 1);
        }

        Side side() {
            return new Side(name, columns, List.copyOf(operands));
        }
    }
}
