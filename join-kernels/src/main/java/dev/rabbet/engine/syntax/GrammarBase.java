package dev.rabbet.engine.syntax;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.refusal.Limits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The look-aheads and the small builders that the grammar calls. No look-ahead backtracks, so parsing takes linear time. */
abstract class GrammarBase {
    final List<From.TableName> tables = new ArrayList<>();
    int parameters;

    /** Whether the text is a statement, rather than an expression of a spec. */
    boolean isStatement;

    private boolean hasPlainParameter;
    private boolean hasNumberedParameter;
    private int depth;

    /** The last token that was read is 0, and the next is 1. */
    abstract Token getToken(int index);

    /** The token after any other. */
    abstract Token after(Token token);

    private static String upper(Token token) {
        return token.image.toUpperCase(Locale.ROOT);
    }

    final boolean is(int index, String word) {
        return getToken(index).image.equalsIgnoreCase(word);
    }

    final boolean isKind(int index, int kind) {
        return getToken(index).kind == kind;
    }

    private static boolean isWord(Token token) {
        return token.kind == GrammarConstants.WORD
                || (token.kind != GrammarConstants.OTHER
                        && !token.image.isEmpty()
                        && Character.isLetter(token.image.charAt(0)));
    }

    final Position here() {
        return new Position(Math.max(1, getToken(1).beginLine), Math.max(1, getToken(1).beginColumn));
    }

    /** Takes the next token for a name, if it is any word at all. */
    final void expectName() {
        if (isWord(getToken(1))) {
            getToken(1).kind = GrammarConstants.WORD;
        }
    }

    /** Takes the next token for a table's name, unless it is reserved. */
    final void expectTable() {
        if (!Words.RESERVED.contains(upper(getToken(1)))) {
            expectName();
        }
    }

    /** Takes the next token for a column's or a function's name, unless it starts some other operand. */
    final void expectOperand() {
        String word = upper(getToken(1));
        boolean isKeyword = Words.ALWAYS_KEYWORDS.contains(word)
                || (isStatement && Words.RESERVED.contains(word))
                || (is(2, "(") && Words.SPECIAL_CALLS.contains(word))
                || (word.equals("INTERVAL")
                        && (isKind(2, GrammarConstants.TEXT)
                                || isKind(2, GrammarConstants.NUMBER)
                                || is(2, "?")
                                || (is(2, "-") && isKind(3, GrammarConstants.NUMBER) && isUnit(4))));
        if (!isKeyword || is(2, ".")) {
            expectName();
        }
    }

    final boolean isUnit(int index) {
        return Words.INTERVAL_UNITS.contains(upper(getToken(index)));
    }

    /** A spec has no aliases without {@code AS}, so there any word after an interval's amount is its unit. */
    final boolean startsUnit() {
        return isUnit(1) || (!isStatement && isKind(1, GrammarConstants.WORD));
    }

    final boolean startsBareAlias() {
        String word = upper(getToken(1));
        return isStatement
                && (isKind(1, GrammarConstants.QUOTED)
                        || (isWord(getToken(1)) && !Words.RESERVED.contains(word) && !Words.CONTINUING.contains(word)));
    }

    /** Whether a list goes on, rather than ends in a spare comma. */
    final boolean startsItem() {
        return !isKind(1, GrammarConstants.EOF)
                && !is(1, ")")
                && !is(1, ";")
                && !is(1, "]")
                && !(isStatement && Words.RESERVED.contains(upper(getToken(1))) && !is(2, "."));
    }

    final boolean startsTypedText() {
        return isKind(1, GrammarConstants.WORD)
                && (isKind(2, GrammarConstants.TEXT) || ((is(2, "WITH") || is(2, "WITHOUT")) && is(3, "TIME")));
    }

    /** Whether a number has a unit right after it, as in {@code 1h}. */
    final boolean startsDuration() {
        Token number = getToken(1);
        return number.kind == GrammarConstants.NUMBER
                && touch(number, getToken(2))
                && Words.SHORT_UNITS.containsKey(getToken(2).image);
    }

    private static boolean touch(Token first, Token second) {
        return first.endLine == second.beginLine && first.endColumn + 1 == second.beginColumn;
    }

    final boolean startsNegatedTest() {
        return is(1, "NOT") && (is(2, "BETWEEN") || is(2, "IN") || is(2, "LIKE") || is(2, "ILIKE") || is(2, "SIMILAR"));
    }

    final boolean startsQuantifier() {
        return isStatement && (is(1, "ANY") || is(1, "SOME") || is(1, "ALL")) && is(2, "(");
    }

    /** Whether a call starts with DISTINCT or ALL. In a spec either may be a column, as in {@code abs(all - 1)}. */
    final boolean startsQuantifiedArguments() {
        if (isStatement) {
            return is(1, "DISTINCT") || is(1, "ALL");
        }
        Token next = getToken(2);
        return is(1, "DISTINCT")
                && (isWord(next)
                        ? !Words.INFIX.contains(upper(next))
                        : is(2, "(")
                                || next.kind == GrammarConstants.QUOTED
                                || next.kind == GrammarConstants.NUMBER
                                || next.kind == GrammarConstants.TEXT);
    }

    final boolean startsJoinWord() {
        String word = upper(getToken(1));
        return Arrays.stream(From.Word.values()).anyMatch(known -> known.name().equals(word))
                && !(word.equals("WINDOW") && is(3, "AS"));
    }

    final boolean startsJoinClause(boolean takesCondition) {
        return (takesCondition && (is(1, "ON") || is(1, "USING")))
                || is(1, "MATCH_CONDITION")
                || is(1, "WINDOW_OFFSET")
                || is(1, "JLIMIT")
                || (is(1, "WINDOW") && is(2, "("));
    }

    final From.Word joinWord() {
        return From.Word.valueOf(upper(getToken(0)));
    }

    /** Whether the next token is a bracket that holds a query, and not an expression or a join that starts with one. */
    final boolean opensQuery() {
        return isStatement && opensQuery(getToken(1), 0);
    }

    private boolean opensQuery(Token bracket, int nesting) {
        if (!bracket.image.equals("(")) {
            return false;
        }
        if (nesting > Limits.EXPRESSION_DEPTH) {
            throw tooDeep();
        }
        Token first = after(bracket);
        if (first.image.equals("(")) {
            return opensQuery(first, nesting + 1) && Words.QUERY_CONTINUATIONS.contains(upper(after(closing(first))));
        }
        return Words.QUERY_STARTS.contains(upper(first))
                && (!upper(first).equals("VALUES") || after(first).image.equals("("));
    }

    private Token closing(Token bracket) {
        if (bracket.specialToken == null) {
            Token token = after(bracket);
            for (int open = 1; token.kind != GrammarConstants.EOF; token = after(token)) {
                open += token.image.equals("(") ? 1 : token.image.equals(")") ? -1 : 0;
                if (open == 0) {
                    break;
                }
            }
            // The grammar has no special tokens, so the field can save each enclosing bracket the search.
            bracket.specialToken = token;
        }
        return bracket.specialToken;
    }

    /** The text from a token to the last that was read. */
    @SuppressWarnings("ReferenceEquality")
    final String textFrom(Token first) {
        StringBuilder text = new StringBuilder(first.image);
        for (Token token = first; token != getToken(0); token = token.next) {
            text.append(touch(token, token.next) ? "" : " ").append(token.next.image);
        }
        return text.toString();
    }

    /** What a name or a text in quotes holds. */
    static String unquoted(Token token) {
        String quote = token.image.substring(0, 1);
        return token.image.substring(1, token.image.length() - 1).replace(quote + quote, quote);
    }

    /** Goes one level down, to be undone by {@link #leave}. */
    final void enter() {
        if (++depth > Limits.EXPRESSION_DEPTH) {
            throw tooDeep();
        }
    }

    final void leave(int levels) {
        depth -= levels;
    }

    private RabbetException tooDeep() {
        return isStatement
                ? here().error("brackets, subqueries and joins may nest at most " + Limits.EXPRESSION_DEPTH + " deep")
                : Sql.tooDeep();
    }

    /** A run of operators nests without brackets, so a whole expression is measured once it has been read. */
    final Node checked(Node node) {
        checkHeight(node, Limits.EXPRESSION_DEPTH - depth + 1);
        return node;
    }

    private void checkHeight(Node node, int room) {
        if (room == 0) {
            throw isStatement ? node.at().locate(Sql.tooDeep()) : Sql.tooDeep();
        }
        for (Node operand : node.operands()) {
            checkHeight(operand, room - 1);
        }
    }

    final Node parameter(Position at, @Nullable String number) {
        hasPlainParameter |= number == null;
        hasNumberedParameter |= number != null;
        if (hasPlainParameter && hasNumberedParameter) {
            throw at.error("write every parameter as ?, or every one with its number");
        }
        int index = number == null ? parameters : number.length() > 6 ? -1 : Integer.parseInt(number) - 1;
        if (index < 0) {
            throw at.error("parameters are numbered from $1 to $999999");
        }
        parameters = Math.max(parameters, index + 1);
        return new Node.Parameter(at, index);
    }

    static Node operation(Position at, String operator, Node... operands) {
        return new Node.Operation(at, operator, List.of(operands));
    }

    static Node call(Position at, String name, Node... arguments) {
        return Node.FunctionCall.of(at, name, List.of(arguments));
    }

    static Node negatedIf(boolean negated, Node test) {
        return negated ? operation(test.at(), "NOT", test) : test;
    }

    static Node signed(Position at, Node operand) {
        if (operand instanceof Node.Literal(Position _, Node.Form form, String digits)
                && form == Node.Form.NUMBER
                && !digits.startsWith("-")) {
            return new Node.Literal(at, form, "-" + digits);
        }
        return operation(at, "NEGATE", operand);
    }

    static Node interval(Position at, Node amount, String unit) {
        if (amount instanceof Node.Literal literal && literal.form() != Node.Form.NULL) {
            return new Node.IntervalText(at, literal.text(), unit);
        }
        return operation(
                at, "*", new Node.Conversion(at, amount, "BIGINT", false), new Node.IntervalText(at, "1", unit));
    }

    /** {@code (a, b) IN (query)} compares column by column. */
    static Node quantified(Position at, Node.Question question, Node left, String operator, Node subquery) {
        Node.Subquery inner = (Node.Subquery) subquery;
        List<Node> operands = left.isRow() || callsRow(left) ? left.operands() : List.of(left);
        return new Node.Subquery(at, question, operands, operator, inner.query(), inner.text());
    }

    private static boolean callsRow(Node node) {
        return node instanceof Node.FunctionCall call
                && call.name().equals("row")
                && call.arguments().size() > 1
                && !call.hasModifier();
    }

    /** Adds to a union of the same kind, so that a long one does not nest. */
    final Query combined(Position at, Query left, Query.SetOperator operator, boolean all, Query right) {
        if (left instanceof Query.SetOperation union
                && operator == Query.SetOperator.UNION
                && union.operator() == operator
                && union.all() == all) {
            union.inputs().add(right);
            return union;
        }
        enter();
        return new Query.SetOperation(at, operator, all, new ArrayList<>(List.of(left, right)));
    }

    final int depth() {
        return depth;
    }

    final From.TableName noted(From.TableName table) {
        tables.add(table);
        return table;
    }

    final <T> T once(@Nullable Object earlier, Position at, String clause, T value) {
        if (earlier != null) {
            throw at.error("there is already " + clause);
        }
        return value;
    }

    final RabbetException unsupported(String what) {
        return isStatement
                ? here().error(what + " is SQL that Rabbet does not have")
                : RabbetException.invalid(what + " is SQL that expressions do not have");
    }

    /** Why the next token cannot be read. */
    final RabbetException unexpected() {
        Token token = getToken(1);
        String word = upper(token);
        if (token.kind == GrammarConstants.EOF) {
            Token last = getToken(0);
            return new Position(Math.max(1, last.endLine), last.endColumn + 1).error("the statement ends too soon");
        }
        if (word.equals("'") || word.equals("\"") || word.equals("`") || word.equals("/*")) {
            return here().error("this " + word + " is never closed");
        }
        // Such a word may have been taken for an alias, and only what follows it be out of place.
        Token previous = getToken(0);
        if (!Words.UNSUPPORTED.contains(word)
                && previous.image != null
                && Words.UNSUPPORTED.contains(upper(previous))) {
            return new Position(previous.beginLine, previous.beginColumn)
                    .error(upper(previous) + " is SQL that Rabbet does not have");
        }
        if (Words.UNSUPPORTED.contains(word)) {
            return unsupported(word.equals("OVER") ? "a window function (OVER)" : word);
        }
        String shown = token.image.length() > 60 ? token.image.substring(0, 60) + "..." : token.image;
        return here().error(shown + " was not expected here"
                + (Words.RESERVED.contains(word) ? "; as a name it needs double quotes" : ""));
    }
}
