package dev.rabbet.engine.expression;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.type.Type;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import net.sf.jsqlparser.expression.Function;
import net.sf.jsqlparser.statement.select.AllColumns;
import net.sf.jsqlparser.statement.select.AllTableColumns;
import org.jspecify.annotations.Nullable;

/** Turns the SQL text of one request into expressions. */
public final class Parser {
    /** An entry of {@code select}. */
    public sealed interface Item {}

    /** {@code *}, or {@code l.*}. */
    public record Star(@Nullable String side) implements Item {}

    /** An expression, with its alias or, if it is a column, that column's name. */
    public record Named(Expression expression, Optional<String> name) implements Item {}

    /** An entry of {@code aggregate}; {@code count(*)} has no argument. */
    public record Fold(String function, @Nullable Expression argument, Optional<String> name) {}

    private final Constant now;

    public Parser(Instant now) {
        long micros = ChronoUnit.MICROS.between(Instant.EPOCH, now);
        this.now = new Constant(
                Type.timestamp(1000, "UTC").inAnyZone(),
                BigDecimal.valueOf(micros).scaleByPowerOfTen(3));
    }

    public Expression expression(String text, Names names) {
        Sql sql = new Sql(text);
        if (sql.item.getAlias() != null) {
            throw Sql.notAnExpression();
        }
        return new Translator(sql, names, now).translate(sql.item.getExpression());
    }

    public Item item(String text, Names names) {
        Sql sql = new Sql(text);
        return switch (sql.item.getExpression()) {
            case AllTableColumns all
            when all.getExceptColumns() == null && all.getReplaceExpressions() == null ->
                new Star(sql.original(all.getTable().getName()));
            case AllColumns all when all.toString().equals("*") -> new Star(null);
            case net.sf.jsqlparser.expression.Expression node ->
                new Named(
                        new Translator(sql, names, now).translate(node),
                        alias(sql)
                                .or(() -> node instanceof net.sf.jsqlparser.schema.Column column
                                        ? Optional.of(sql.original(column.getColumnName()))
                                        : Optional.empty()));
        };
    }

    public Fold fold(String text, Names names) {
        Sql sql = new Sql(text);
        if (!(sql.item.getExpression() instanceof Function call)
                || Translator.arguments(call).size() != 1) {
            throw RabbetException.invalid(
                    "an aggregate is one function of one argument, such as sum(r.amount) AS total");
        }
        net.sf.jsqlparser.expression.Expression argument =
                Translator.arguments(call).getFirst();
        return new Fold(
                call.getName().toLowerCase(Locale.ROOT),
                argument instanceof AllColumns all && all.toString().equals("*")
                        ? null
                        : new Translator(sql, names, now).translate(argument),
                alias(sql));
    }

    private static Optional<String> alias(Sql sql) {
        return Optional.ofNullable(sql.item.getAlias()).map(alias -> sql.original(alias.getName()));
    }
}
