package dev.rabbet.engine.expression;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.expression.Comparison.Relation;
import dev.rabbet.engine.syntax.Node;
import dev.rabbet.engine.type.Kind;
import dev.rabbet.engine.type.Period;
import dev.rabbet.engine.type.Type;
import dev.rabbet.engine.type.Zone;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Turns the syntax of one expression into a typed one. */
sealed class Translator permits Format1Translator {
    private final NameResolver names;
    private final Constant now;
    private final Parser.Typing typing;

    /** While untyped: what the resolver gave for each node, and the nodes that are put in order or must be text. */
    private final IdentityHashMap<Node, Expression> named = new IdentityHashMap<>(2);

    private final List<Expression> inOrderOfNaming = new ArrayList<>();
    private final List<Node> ordered = new ArrayList<>();
    private final List<Node> neededAsText = new ArrayList<>();

    Translator(NameResolver names, Constant now, Parser.Typing typing) {
        this.typing = typing;
        this.names = names;
        this.now = now;
    }

    Expression translate(Node node) {
        try {
            Expression resolved = names.resolve(node);
            if (resolved == null && node instanceof Node.ColumnName column) {
                resolved = names.column(column.qualifier(), column.name());
            }
            if (typing == Parser.Typing.TYPED) {
                return resolved == null ? Folding.folded(compose(node)) : resolved;
            }
            if (resolved != null) {
                named.put(node, resolved);
                inOrderOfNaming.add(resolved);
                return resolved instanceof Reference reference
                                && reference.type().kind() == Kind.NULL
                        ? resolved
                        : Constant.NULL;
            }
            Expression result = compose(node);
            ValueFlow.ordered(node).forEach(ordered::add);
            ValueFlow.neededAsText(node).forEach(neededAsText::add);
            // Null goes with any type, so nothing that is built on it can be refused for one.
            return result instanceof Comparison || result instanceof Junction ? result : Constant.NULL;
        } catch (RabbetException e) {
            throw names.locate(e, node);
        }
    }

    /** What stands for a node that has been translated without types. */
    Untyped untyped(Node node, Type assumed) {
        return new Untyped(
                assumed,
                inOrderOfNaming,
                columns(ValueFlow.passed(node)),
                columns(ordered.stream()),
                columns(neededAsText.stream()),
                ValueFlow.givesText(node));
    }

    private List<Expression> columns(Stream<Node> nodes) {
        return nodes.map(named::get).filter(Objects::nonNull).toList();
    }

    private Expression compose(Node node) {
        if (isInterval(node)) {
            return interval(node).duration();
        }
        return switch (node) {
            case Node.Literal literal -> literal(literal);
            case Node.TypedText typed -> typed(typed.type(), typed.text());
            case Node.Operation operation -> operation(operation);
            case Node.Choice choice -> choice(choice);
            case Node.Conversion cast -> cast(cast);
            case Node.FunctionCall call -> {
                if (call.hasModifier()) {
                    throw RabbetException.invalid(
                            "DISTINCT, ORDER BY and FILTER are for aggregates, and cannot go with " + call.name()
                                    + " here");
                }
                yield Functions.call(call.name(), arguments(call), now);
            }
            default -> throw RabbetException.invalid("* stands for columns only in a select list, or in count(*)");
        };
    }

    /** A bucket's width may be in months, which no duration holds, so it is passed as its text. */
    private List<Expression> arguments(Node.FunctionCall call) {
        List<Node> nodes = call.arguments();
        if (!call.name().equals("time_bucket") || nodes.isEmpty() || !isInterval(nodes.getFirst())) {
            return translateAll(nodes);
        }
        return Stream.concat(
                        Stream.of(interval(nodes.getFirst()).text()),
                        translateAll(nodes.subList(1, nodes.size())).stream())
                .toList();
    }

    private List<Expression> translateAll(List<Node> nodes) {
        List<Expression> translated = new ArrayList<>(nodes.size());
        for (Node node : nodes) {
            translated.add(translate(node));
        }
        return List.copyOf(translated);
    }

    private static Expression literal(Node.Literal literal) {
        return switch (literal.form()) {
            case NULL -> Constant.NULL;
            case TRUE -> Constant.TRUE;
            case FALSE -> Constant.FALSE;
            case NUMBER -> Literals.number(literal.text());
            case TEXT -> Constant.of(literal.text());
        };
    }

    Expression typed(String type, String text) {
        return switch (type) {
            case "DATE" -> Literals.date(text);
            case "TIME" -> Literals.time(text);
            case "TIMESTAMP", "DATETIME" -> Literals.timestamp(text);
            case "TIMESTAMPTZ" -> Literals.zonedTimestamp(text);
            default -> Cast.of(Constant.of(text), type);
        };
    }

    private Expression cast(Node.Conversion cast) {
        if (isInterval(cast.operand())
                && Cast.of(Constant.NULL, cast.type()).type().equals(Type.TEXT)) {
            return interval(cast.operand()).text();
        }
        Expression operand = translate(cast.operand());
        return cast.lenient() ? Cast.tryOf(operand, cast.type()) : Cast.of(operand, cast.type());
    }

    private Expression operation(Node.Operation node) {
        List<Node> operands = node.operands();
        Optional<Relation> relation = Relation.spelled(node.operator());
        if (relation.isPresent()) {
            return compare(relation.get(), operands.getFirst(), operands.getLast());
        }
        return switch (node.operator()) {
            case "AND" -> Logic.and(translateAll(operands));
            case "OR" -> Logic.or(translateAll(operands));
            case "NOT" -> Logic.not(translate(operands.getFirst()));
            case "NEGATE" -> Arithmetic.negate(translate(operands.getFirst()));
            case "IS" ->
                Comparison.of(
                        Relation.SAME, Logic.condition(translate(operands.getFirst())), translate(operands.getLast()));
            case "IS NULL" -> Logic.isNull(translate(operands.getFirst()));
            case "IS NOT NULL" -> Logic.isKnown(translate(operands.getFirst()));
            case "BETWEEN" -> between(operands);
            case "IN" -> in(operands.getFirst(), operands.subList(1, operands.size()));
            case "LIKE", "ILIKE" -> like(node.operator().equals("ILIKE"), operands);
            case "AT TIME ZONE" ->
                Zones.at(
                        translate(operands.getFirst()),
                        Zone.named(text(
                                operands.getLast(),
                                "AT TIME ZONE takes a zone's name in quotes, such as 'Europe/Paris'")));
            case "||" -> TextFunctions.concatenate(translate(operands.getFirst()), translate(operands.getLast()));
            case "ROW" -> Functions.call("row", translateAll(operands), now);
            default -> arithmetic(node.operator().charAt(0), operands.getFirst(), operands.getLast());
        };
    }

    /** The text of a literal or a parameter. */
    private String text(Node node, String otherwise) {
        if (node instanceof Node.Literal literal && literal.form() == Node.Form.TEXT) {
            return literal.text();
        }
        if (names.resolve(node) instanceof Constant constant && constant.value() instanceof String text) {
            return text;
        }
        throw RabbetException.invalid(otherwise);
    }

    private Expression compare(Relation relation, Node left, Node right) {
        if (!left.isRow() || !right.isRow()) {
            return Comparison.of(relation, translate(left), translate(right));
        }
        return Rows.compareAsValues(relation, translateAll(left.operands()), translateAll(right.operands()));
    }

    private Expression in(Node operand, List<Node> list) {
        if (operand.isRow() && list.stream().allMatch(Node::isRow)) {
            List<Expression> columns = translateAll(operand.operands());
            return Logic.or(list.stream()
                    .map(row -> Rows.compareAsValues(Relation.EQUAL, columns, translateAll(row.operands())))
                    .toList());
        }
        return InList.of(translate(operand), translateAll(list));
    }

    /** Whether a node is made of INTERVAL literals, and so knows its months and days from its hours. */
    private static boolean isInterval(Node node) {
        if (!(node instanceof Node.Operation operation)) {
            return node instanceof Node.IntervalText;
        }
        List<Node> operands = operation.operands();
        return switch (operation.operator()) {
            case "NEGATE" -> isInterval(operands.getFirst());
            case "+", "-" -> isInterval(operands.getLast()) && isInterval(operands.getFirst());
            case "*" -> isInterval(operands.getLast()) || isInterval(operands.getFirst());
            default -> false;
        };
    }

    private Interval interval(Node node) {
        if (node instanceof Node.IntervalText literal) {
            return Interval.of(period(literal.amount(), literal.unit()));
        }
        Node left = node.operands().getFirst();
        Node right = node.operands().getLast();
        return switch (((Node.Operation) node).operator()) {
            case "NEGATE" -> interval(left).negated();
            case "+" -> interval(left).plus(interval(right));
            case "-" -> interval(left).plus(interval(right).negated());
            default ->
                isInterval(left)
                        ? interval(left).times(translate(right))
                        : interval(right).times(translate(left));
        };
    }

    Period period(String amount, String unit) {
        return unit.isEmpty() ? Period.parse(amount) : Period.parse(amount, unit);
    }

    private Expression arithmetic(char operator, Node left, Node right) {
        if (operator == '+' && isInterval(left)) {
            return interval(left).applyTo(translate(right), operator);
        }
        return (operator == '+' || operator == '-') && isInterval(right)
                ? interval(right).applyTo(translate(left), operator)
                : Arithmetic.of(operator, translate(left), translate(right));
    }

    private Expression between(List<Node> operands) {
        Expression operand = translate(operands.getFirst());
        UnaryOperator<Expression> test = value -> Logic.and(List.of(
                Comparison.of(Relation.AT_LEAST, value, translate(operands.get(1))),
                Comparison.of(Relation.AT_MOST, value, translate(operands.get(2)))));
        // The planner must see the two comparisons to use them, and only an operand that holds a test can nest them.
        return holdsATest(operand) ? CommonSubexpression.of(operand, test) : test.apply(operand);
    }

    private static boolean holdsATest(Expression expression) {
        return expression instanceof Comparison
                || expression.operands().stream().anyMatch(Translator::holdsATest);
    }

    private Expression like(boolean folds, List<Node> operands) {
        UnaryOperator<Expression> folded = folds ? TextFunctions::lower : UnaryOperator.identity();
        String escape = operands.size() < 3 ? "" : text(operands.getLast(), "ESCAPE takes one character in quotes");
        if (escape.getBytes(StandardCharsets.UTF_8).length > 1) {
            throw RabbetException.invalid("ESCAPE takes one ASCII character, not '" + escape + "'");
        }
        return TextSearch.like(
                folded.apply(translate(operands.getFirst())),
                folded.apply(translate(operands.get(1))),
                escape.isEmpty() ? -1 : folds ? Character.toLowerCase(escape.charAt(0)) : escape.charAt(0));
    }

    private Expression choice(Node.Choice node) {
        List<Expression> whens = translateAll(node.tests());
        List<Expression> values = translateAll(node.values());
        if (node.subject() == null) {
            return Case.of(whens, values);
        }
        return CommonSubexpression.of(
                translate(node.subject()),
                subject -> Case.of(
                        whens.stream()
                                .<Expression>map(when -> Comparison.of(Relation.EQUAL, subject, when))
                                .toList(),
                        values));
    }
}
