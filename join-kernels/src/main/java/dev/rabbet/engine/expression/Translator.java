package dev.rabbet.engine.expression;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.expression.Comparison.Relation;
import dev.rabbet.engine.refusal.Limits;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import net.sf.jsqlparser.expression.BinaryExpression;
import net.sf.jsqlparser.expression.BooleanValue;
import net.sf.jsqlparser.expression.CaseExpression;
import net.sf.jsqlparser.expression.CastExpression;
import net.sf.jsqlparser.expression.DateTimeLiteralExpression;
import net.sf.jsqlparser.expression.DoubleValue;
import net.sf.jsqlparser.expression.Function;
import net.sf.jsqlparser.expression.IntervalExpression;
import net.sf.jsqlparser.expression.LongValue;
import net.sf.jsqlparser.expression.NotExpression;
import net.sf.jsqlparser.expression.NullValue;
import net.sf.jsqlparser.expression.SignedExpression;
import net.sf.jsqlparser.expression.StringValue;
import net.sf.jsqlparser.expression.WhenClause;
import net.sf.jsqlparser.expression.operators.conditional.AndExpression;
import net.sf.jsqlparser.expression.operators.conditional.OrExpression;
import net.sf.jsqlparser.expression.operators.relational.Between;
import net.sf.jsqlparser.expression.operators.relational.InExpression;
import net.sf.jsqlparser.expression.operators.relational.IsBooleanExpression;
import net.sf.jsqlparser.expression.operators.relational.IsDistinctExpression;
import net.sf.jsqlparser.expression.operators.relational.IsNullExpression;
import net.sf.jsqlparser.expression.operators.relational.LikeExpression;
import net.sf.jsqlparser.expression.operators.relational.ParenthesedExpressionList;
import net.sf.jsqlparser.schema.Column;

/** Turns JSqlParser's syntax tree into typed expressions. Its nodes are passed as objects, as their type shares our name. */
final class Translator {
    private final Sql sql;
    private final Names names;
    private final Constant now;
    private int depth;

    Translator(Sql sql, Names names, Constant now) {
        this.sql = sql;
        this.names = names;
        this.now = now;
    }

    Expression translate(Object node) {
        if (++depth > Limits.EXPRESSION_DEPTH) {
            throw Sql.tooDeep();
        }
        Expression result = switch (node) {
            case Column column when column.getArrayConstructor() == null -> column(column);
            case NullValue _ -> Constant.NULL;
            case BooleanValue truth -> truth.getValue() ? Constant.TRUE : Constant.FALSE;
            case LongValue _, DoubleValue _ -> Literals.number(node.toString());
            case StringValue text -> Constant.of(sql.original(text.toString()));
            case DateTimeLiteralExpression literal -> temporal(literal);
            case IntervalExpression interval -> Literals.duration(intervalText(interval));
            case ParenthesedExpressionList<?> list when list.size() == 1 -> translate(list.getFirst());
            case SignedExpression signed when signed.getSign() != '~' -> signed(signed);
            case NotExpression not -> Logic.not(translate(not.getExpression()));
            case AndExpression and -> Logic.and(chain(and));
            case OrExpression or -> Logic.or(chain(or));
            case IsNullExpression test ->
                test.isNot() || test.isUseNotNull()
                        ? Logic.isKnown(translate(test.getLeftExpression()))
                        : Logic.isNull(translate(test.getLeftExpression()));
            case IsBooleanExpression test ->
                Comparison.of(
                        test.isNot() ? Relation.DISTINCT : Relation.SAME,
                        translate(test.getLeftExpression()),
                        test.isTrue() ? Constant.TRUE : Constant.FALSE);
            case IsDistinctExpression test -> compare(test.isNot() ? Relation.SAME : Relation.DISTINCT, test);
            case Between between when !between.isUsingSymmetric() -> negatedIf(between.isNot(), between(between));
            case InExpression in
            when in.getRightExpression() instanceof ParenthesedExpressionList<?> list && !list.isEmpty() ->
                negatedIf(in.isNot(), Membership.of(translate(in.getLeftExpression()), translateAll(list)));
            case LikeExpression like -> negatedIf(like.isNot(), like(like));
            case CaseExpression choice -> choice(choice);
            case CastExpression cast
            when cast.keyword == null || cast.keyword.equalsIgnoreCase("CAST") ->
                Conversions.cast(
                        translate(cast.getLeftExpression()),
                        Conversions.named(cast.getColDataType().toString()));
            case Function call ->
                Functions.call(call.getName().toLowerCase(Locale.ROOT), translateAll(arguments(call)), now);
            case BinaryExpression binary -> binary(binary);
            default -> throw unsupported(node.getClass().getSimpleName());
        };
        depth--;
        return result;
    }

    private static RabbetException unsupported(String what) {
        return RabbetException.invalid(what + " is SQL that expressions do not have");
    }

    private List<Expression> translateAll(List<?> nodes) {
        return nodes.stream().map(this::translate).toList();
    }

    private static Expression negatedIf(boolean negated, Expression test) {
        return negated ? Logic.not(test) : test;
    }

    /** The arguments of a call that has nothing else, such as DISTINCT or ORDER BY. */
    static List<? extends net.sf.jsqlparser.expression.Expression> arguments(Function call) {
        if (call.isDistinct()
                || call.isUnique()
                || call.getOrderByElements() != null
                || call.getNullHandling() != null
                || call.getAttribute() != null) {
            throw unsupported("a modifier of " + call.getName());
        }
        return call.getNamedParameters() != null
                ? call.getNamedParameters()
                : call.getParameters() == null ? List.of() : call.getParameters();
    }

    private Expression column(Column column) {
        String side = column.getTable() == null
                ? null
                : sql.original(column.getTable().getFullyQualifiedName());
        return names.column(side, sql.original(column.getColumnName()));
    }

    private Expression temporal(DateTimeLiteralExpression literal) {
        String text = sql.original(literal.getValue());
        return switch (literal.getType()) {
            case DATE -> Literals.date(text);
            case TIME -> Literals.time(text);
            default -> Literals.timestamp(text);
        };
    }

    private String intervalText(IntervalExpression interval) {
        String amount = interval.getParameter();
        if (amount == null) {
            throw unsupported("an INTERVAL that is not a literal");
        }
        String written = interval.toString();
        return (amount.startsWith("'") ? sql.original(amount) : amount) + " "
                + written.substring(written.indexOf(amount) + amount.length());
    }

    private Expression signed(SignedExpression signed) {
        Object operand = signed.getExpression();
        if (signed.getSign() == '+') {
            return translate(operand);
        }
        return operand instanceof LongValue || operand instanceof DoubleValue
                ? Literals.number("-" + operand)
                : Arithmetic.negate(translate(operand));
    }

    /** The operands of a run of one connective, which may be far longer than the limit on depth. */
    private List<Expression> chain(BinaryExpression last) {
        List<Object> operands = new ArrayList<>();
        Object rest = last;
        while (rest instanceof BinaryExpression link && link.getClass() == last.getClass()) {
            operands.add(link.getRightExpression());
            rest = link.getLeftExpression();
        }
        operands.add(rest);
        return translateAll(operands.reversed());
    }

    private Expression compare(Relation relation, BinaryExpression node) {
        return Comparison.of(relation, translate(node.getLeftExpression()), translate(node.getRightExpression()));
    }

    private Expression binary(BinaryExpression node) {
        String operator = node.getStringExpression();
        return switch (operator) {
            case "=" -> compare(Relation.EQUAL, node);
            case "<>", "!=" -> compare(Relation.NOT_EQUAL, node);
            case "<" -> compare(Relation.LESS, node);
            case "<=" -> compare(Relation.AT_MOST, node);
            case ">" -> compare(Relation.GREATER, node);
            case ">=" -> compare(Relation.AT_LEAST, node);
            case "||" ->
                TextFunctions.concatenate(translate(node.getLeftExpression()), translate(node.getRightExpression()));
            case "+", "-", "*", "/", "%" ->
                arithmetic(operator.charAt(0), node.getLeftExpression(), node.getRightExpression());
            default -> throw unsupported(operator);
        };
    }

    private Expression arithmetic(char operator, Object left, Object right) {
        if (operator == '+' && left instanceof IntervalExpression && !(right instanceof IntervalExpression)) {
            return arithmetic(operator, right, left);
        }
        Optional<Integer> months = right instanceof IntervalExpression interval && (operator == '+' || operator == '-')
                ? Literals.months(intervalText(interval))
                : Optional.empty();
        return months.isPresent()
                ? TimeArithmetic.plusMonths(translate(left), operator == '+' ? months.get() : -months.get())
                : Arithmetic.of(operator, translate(left), translate(right));
    }

    private Expression between(Between node) {
        Expression operand = translate(node.getLeftExpression());
        UnaryOperator<Expression> test = value -> Logic.and(List.of(
                Comparison.of(Relation.AT_LEAST, value, translate(node.getBetweenExpressionStart())),
                Comparison.of(Relation.AT_MOST, value, translate(node.getBetweenExpressionEnd()))));
        // The planner must see the two comparisons to use them, and only an operand that holds a test can nest them.
        return holdsATest(operand) ? Shared.of(operand, test) : test.apply(operand);
    }

    private static boolean holdsATest(Expression expression) {
        return expression instanceof Comparison
                || expression.operands().stream().anyMatch(Translator::holdsATest);
    }

    private Expression like(LikeExpression node) {
        String keyword = node.getLikeKeyWord().name();
        if (!keyword.equals("LIKE") && !keyword.equals("ILIKE")) {
            throw unsupported(keyword);
        }
        UnaryOperator<Expression> folded = keyword.equals("ILIKE") ? Functions::lower : UnaryOperator.identity();
        String escape =
                node.getEscape() == null ? "" : sql.original(node.getEscape().toString());
        if (escape.getBytes(StandardCharsets.UTF_8).length > 1) {
            throw RabbetException.invalid("ESCAPE takes one ASCII character, not '" + escape + "'");
        }
        return TextFunctions.like(
                folded.apply(translate(node.getLeftExpression())),
                folded.apply(translate(node.getRightExpression())),
                escape.isEmpty() ? -1 : escape.charAt(0));
    }

    private Expression choice(CaseExpression node) {
        List<Expression> whens = translateAll(node.getWhenClauses().stream()
                .map(WhenClause::getWhenExpression)
                .toList());
        List<Expression> values = new ArrayList<>(translateAll(node.getWhenClauses().stream()
                .map(WhenClause::getThenExpression)
                .toList()));
        values.add(node.getElseExpression() == null ? Constant.NULL : translate(node.getElseExpression()));
        if (node.getSwitchExpression() == null) {
            return Choice.of(whens, values);
        }
        return Shared.of(
                translate(node.getSwitchExpression()),
                subject -> Choice.of(
                        whens.stream()
                                .<Expression>map(when -> Comparison.of(Relation.EQUAL, subject, when))
                                .toList(),
                        values));
    }
}
