package dev.rabbet.engine.syntax;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An expression as it was written. */
public sealed interface Node {
    Position at();

    /** The expressions directly inside it, but for those in a subquery's own text. */
    default List<Node> operands() {
        return List.of();
    }

    /** What tells it from another node of its kind that has the same operands. */
    Object label();

    /** Whether it is values in brackets, such as {@code (a, b)}, which are its operands. */
    default boolean isRow() {
        return this instanceof Operation operation && operation.operator().equals("ROW");
    }

    /** The kinds of literal. */
    enum Form {
        NULL,
        TRUE,
        FALSE,
        NUMBER,
        TEXT
    }

    /** A number keeps its sign, so that the least integer is one. */
    record Literal(Position at, Form form, String text) implements Node {
        @Override
        public Object label() {
            return List.of(form, text);
        }
    }

    /** {@code DATE '2024-03-01'}; the type is in capitals. */
    record TypedText(Position at, String type, String text) implements Node {
        @Override
        public Object label() {
            return List.of(type, text);
        }
    }

    /** {@code INTERVAL '5' MINUTE}; the unit is empty if the amount has its own. */
    record IntervalText(Position at, String amount, String unit) implements Node {
        @Override
        public Object label() {
            return List.of(amount, unit);
        }
    }

    /** A {@code ?}, counted from 0. */
    record Parameter(Position at, int index) implements Node {
        @Override
        public Object label() {
            return index;
        }
    }

    /** A name, and what stood before its dot. */
    record ColumnName(Position at, @Nullable String qualifier, String name) implements Node {
        @Override
        public Object label() {
            return toString();
        }

        @Override
        public String toString() {
            return qualifier == null ? name : qualifier + "." + name;
        }
    }

    /** {@code *} or {@code t.*}, with its {@code EXCLUDE} and {@code REPLACE}. */
    record Star(Position at, @Nullable String qualifier, List<ColumnName> excluded, List<Select.Item> replaced)
            implements Node {
        public boolean isPlain() {
            return excluded.isEmpty() && replaced.isEmpty();
        }

        @Override
        public Object label() {
            return Optional.ofNullable(qualifier);
        }
    }

    /** An operator by its usual spelling, such as {@code <>} or {@code IS NULL}. {@code AND} and {@code OR} take any number. */
    record Operation(Position at, String operator, List<Node> operands) implements Node {
        @Override
        public Object label() {
            return operator;
        }
    }

    /** A function or an aggregate; the name is in lower case. */
    record FunctionCall(
            Position at,
            String name,
            List<Node> arguments,
            boolean distinct,
            List<Query.Ordering> order,
            @Nullable Node filter)
            implements Node {
        public static FunctionCall of(Position at, String name, List<Node> arguments) {
            return new FunctionCall(at, name, arguments, false, List.of(), null);
        }

        /** Whether it has something that only an aggregate may. */
        public boolean hasModifier() {
            return distinct || !order.isEmpty() || filter != null;
        }

        @Override
        public List<Node> operands() {
            List<Node> all = new ArrayList<>(arguments);
            order.forEach(key -> all.add(key.value()));
            if (filter != null) {
                all.add(filter);
            }
            return all;
        }

        @Override
        public Object label() {
            return List.of(
                    name,
                    distinct,
                    filter != null,
                    order.stream()
                            .map(key -> List.of(key.descending(), key.nullsFirst()))
                            .toList());
        }
    }

    /** {@code CASE}. There is one value more than there are tests: the last is the {@code ELSE}. */
    record Choice(Position at, @Nullable Node subject, List<Node> tests, List<Node> values) implements Node {
        @Override
        public List<Node> operands() {
            return Stream.of(Stream.ofNullable(subject), tests.stream(), values.stream())
                    .flatMap(part -> part)
                    .toList();
        }

        @Override
        public Object label() {
            return subject != null;
        }
    }

    /** {@code CAST} or {@code ::}, or if {@code lenient}, {@code TRY_CAST}. */
    record Conversion(Position at, Node operand, String type, boolean lenient) implements Node {
        @Override
        public List<Node> operands() {
            return List.of(operand);
        }

        @Override
        public Object label() {
            return List.of(type, lenient);
        }
    }

    /** What is asked of a subquery's rows. {@code IN} is {@code = ANY}. */
    enum Question {
        VALUE,
        EXISTS,
        ANY,
        ALL
    }

    /**
     * A query inside an expression.
     *
     * @param operands what {@code ANY} or {@code ALL} compares with its columns, by {@code operator}
     */
    record Subquery(Position at, Question question, List<Node> operands, String operator, Query query, String text)
            implements Node {
        @Override
        public Object label() {
            return List.of(question, operator, text);
        }
    }
}
