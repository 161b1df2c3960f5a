package dev.rabbet.engine.syntax;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.refusal.Limits;
import java.io.StringReader;
import java.util.Collection;
import java.util.List;

/**
 * One statement, parsed.
 *
 * @param tables every name and path that stands in a {@code FROM}, those of {@code WITH} included
 * @param parameters how many values its {@code ?} marks need
 */
public record Sql(Statement statement, List<From.TableName> tables, int parameters) {
    /** The one schema, which holds every table. */
    public static final String SCHEMA = "main";

    public static Sql parse(String text) {
        Grammar grammar = grammar(text, true);
        try {
            Statement statement = grammar.wholeStatement();
            return new Sql(statement, List.copyOf(grammar.tables), grammar.parameters);
        } catch (ParseException e) {
            throw grammar.unexpected();
        }
    }

    /** An expression of a spec, perhaps with {@code AS} and a name. There, any word may name a column. */
    public static Select.Item parseItem(String text) {
        try {
            return grammar(text, false).wholeItem();
        } catch (ParseException e) {
            throw notAnExpression();
        }
    }

    /** The table that a name means: the one of just that name, or else the only one that differs in case alone. */
    public static String spelling(String written, Collection<String> names) {
        List<String> alike =
                names.stream().filter(written::equalsIgnoreCase).distinct().toList();
        if (alike.size() > 1 && !alike.contains(written)) {
            throw RabbetException.invalid(
                    "\"" + written + "\" could be any of " + alike + "; write it as it is spelled");
        }
        return alike.size() == 1 ? alike.getFirst() : written;
    }

    public static RabbetException notAnExpression() {
        return RabbetException.invalid(
                "this is not a whole SQL expression (a name with spaces or signs needs double quotes)");
    }

    public static RabbetException tooDeep() {
        return RabbetException.invalid("an expression may nest at most " + Limits.EXPRESSION_DEPTH + " deep");
    }

    private static Grammar grammar(String text, boolean isStatement) {
        // A buffer that has to grow does so in small steps, which a long literal would make quadratic.
        var characters = new SimpleCharStream(new StringReader(text), 1, 1, text.length() + 2);
        Grammar grammar = new Grammar(new GrammarTokenManager(characters));
        grammar.isStatement = isStatement;
        return grammar;
    }
}
