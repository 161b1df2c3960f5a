package dev.rabbet.engine.expression;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.refusal.Limits;
import dev.rabbet.engine.refusal.Suggestions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The functions that an expression may call, by name. A family's classes are loaded only when one of it is called. */
final class Functions {
    private enum Family {
        GENERAL,
        TEXT,
        SUBSTRING,
        SEARCH,
        REGEX,
        SIMILARITY,
        MATH,
        CALENDAR,
        STRFTIME,
        STRPTIME
    }

    /** @param name the first of its names */
    private record Signature(String name, Family family, int fewest, int most) {}

    private static final int MANY = Limits.EXPRESSION_DEPTH;
    private static final Map<String, Signature> BY_NAME = new HashMap<>();

    static {
        declare(Family.GENERAL, 0, 0, "now=current_timestamp=get_current_timestamp");
        declare(Family.GENERAL, 1, MANY, "coalesce least greatest row");
        declare(Family.GENERAL, 2, 2, "nullif ifnull array_extract=list_extract=struct_extract");
        declare(Family.GENERAL, 3, 3, "if");
        declare(Family.GENERAL, 0, Limits.COLUMNS, "list_value=list_pack");
        declare(Family.GENERAL, 2, Limits.COLUMNS, "shard_of");
        declare(Family.TEXT, 1, 1, "lower=lcase upper=ucase encode decode reverse strip_accents");
        declare(Family.TEXT, 1, 1, "length=len=char_length=character_length=array_length strlen");
        declare(Family.TEXT, 2, 2, "repeat");
        declare(Family.TEXT, 3, 3, "replace lpad rpad");
        declare(Family.TEXT, 1, MANY, "concat");
        declare(Family.TEXT, 2, MANY, "concat_ws");
        declare(Family.SUBSTRING, 1, 2, "trim ltrim rtrim");
        declare(Family.SUBSTRING, 2, 2, "left right");
        declare(Family.SUBSTRING, 2, 3, "substring=substr");
        declare(Family.SUBSTRING, 3, 3, "split_part");
        declare(Family.SEARCH, 2, 2, "starts_with=prefix ends_with=suffix contains strpos=instr=position");
        declare(Family.REGEX, 2, 3, "regexp_matches regexp_full_match");
        declare(Family.REGEX, 2, 4, "regexp_extract");
        declare(Family.REGEX, 3, 4, "regexp_replace");
        declare(Family.SIMILARITY, 2, 2, "levenshtein=editdist3");
        declare(Family.SIMILARITY, 2, 3, "jaro_similarity jaro_winkler_similarity");
        declare(Family.MATH, 0, 0, "pi");
        declare(Family.MATH, 1, 1, "abs floor ceil=ceiling sign sqrt cbrt exp ln log10 log2 isnan isinf isfinite");
        declare(Family.MATH, 1, 1, "sin cos tan asin acos atan radians degrees");
        declare(Family.MATH, 1, 2, "round trunc log");
        declare(Family.MATH, 2, 2, "pow=power mod divide atan2");
        declare(Family.CALENDAR, 0, 0, "today=current_date");
        declare(Family.CALENDAR, 1, 1, "millennium century decade year isoyear quarter month week=weekofyear yearweek");
        declare(Family.CALENDAR, 1, 1, "day=dayofmonth dayofweek=weekday isodow dayofyear last_day yyyymmdd");
        declare(Family.CALENDAR, 1, 1, "hour minute second millisecond microsecond");
        declare(Family.CALENDAR, 1, 1, "epoch epoch_ms epoch_us epoch_ns to_timestamp");
        declare(Family.CALENDAR, 2, 2, "date_part=datepart date_trunc=datetrunc");
        declare(Family.CALENDAR, 2, 3, "time_bucket");
        declare(Family.CALENDAR, 3, 3, "date_diff=datediff make_date");
        declare(Family.STRFTIME, 1, 1, "dayname monthname");
        declare(Family.STRFTIME, 2, 2, "strftime");
        declare(Family.STRPTIME, 2, 2, "strptime try_strptime");
    }

    private Functions() {}

    /** @param functions apart by spaces, each with its other names after {@code =} */
    private static void declare(Family family, int fewest, int most, String functions) {
        for (String function : functions.split(" ", -1)) {
            String[] names = function.split("=", -1);
            for (String name : names) {
                BY_NAME.put(name, new Signature(names[0], family, fewest, most));
            }
        }
    }

    static Expression call(String written, List<Expression> operands, Constant now) {
        Signature signature = BY_NAME.get(written);
        if (signature == null) {
            throw RabbetException.invalid(
                    "there is no function " + written + Suggestions.nearest(written, BY_NAME.keySet()));
        }
        if (operands.size() < signature.fewest() || operands.size() > signature.most()) {
            throw RabbetException.invalid(written + " takes " + signature.fewest()
                    + (signature.most() > signature.fewest() ? " to " + signature.most() : "") + " arguments, not "
                    + operands.size());
        }
        String name = signature.name();
        return switch (signature.family()) {
            case GENERAL -> general(name, operands, now);
            case TEXT -> TextFunctions.call(name, operands);
            case SUBSTRING -> Substrings.call(name, operands);
            case SEARCH -> TextSearch.call(name, operands);
            case REGEX -> RegexFunctions.call(name, operands);
            case SIMILARITY -> Similarity.call(name, operands);
            case MATH -> MathFunctions.call(name, operands);
            case CALENDAR -> CalendarFunctions.call(name, operands, now);
            case STRFTIME -> Strftime.call(name, operands);
            case STRPTIME -> Strptime.call(name, operands, now);
        };
    }

    /** How many of a function's first arguments have to be text. */
    static int textArguments(String written) {
        Signature signature = BY_NAME.get(written);
        return signature == null
                ? 0
                : switch (signature.family()) {
                    case TEXT ->
                        signature.name().startsWith("concat")
                                        || signature.name().equals("decode")
                                ? 0
                                : 1;
                    case SUBSTRING, STRPTIME -> 1;
                    case SEARCH, REGEX, SIMILARITY -> 2;
                    case GENERAL, MATH, CALENDAR, STRFTIME -> 0;
                };
    }

    static boolean givesText(String written) {
        Signature signature = BY_NAME.get(written);
        return signature != null
                && switch (signature.family()) {
                    case TEXT -> !List.of("length", "strlen", "encode").contains(signature.name());
                    case SUBSTRING -> true;
                    case REGEX -> !signature.name().contains("match");
                    default -> false;
                };
    }

    private static Expression general(String name, List<Expression> operands, Constant now) {
        return switch (name) {
            case "now" -> now;
            case "coalesce", "ifnull" -> coalesce(Conversions.toCommonType(operands));
            case "nullif" -> nullIf(operands.getFirst(), operands.getLast());
            case "if" -> Case.of(operands.getFirst(), operands.get(1), operands.getLast());
            case "least" -> extreme(Comparison.Relation.AT_MOST, operands);
            case "greatest" -> extreme(Comparison.Relation.AT_LEAST, operands);
            case "list_value" -> NestedValues.list(operands);
            case "array_extract" -> NestedValues.extract(operands.getFirst(), operands.getLast());
            case "row" -> NestedValues.row(operands);
            case "shard_of" -> ShardHash.call(operands);
            default -> throw new IllegalArgumentException(name);
        };
    }

    private static Expression coalesce(List<Expression> operands) {
        return operands.size() == 1
                ? operands.getFirst()
                : CommonSubexpression.of(
                        operands.getFirst(),
                        first -> Case.of(Logic.isKnown(first), first, coalesce(operands.subList(1, operands.size()))));
    }

    private static Expression nullIf(Expression operand, Expression unwanted) {
        return CommonSubexpression.of(
                operand,
                value -> Case.of(Comparison.of(Comparison.Relation.EQUAL, value, unwanted), Constant.NULL, value));
    }

    /** Skips nulls, as DuckDB does. */
    private static Expression extreme(Comparison.Relation wins, List<Expression> operands) {
        Ranks.check(operands);
        return Conversions.toCommonType(operands).stream()
                .reduce((best, next) -> CommonSubexpression.of(
                        best,
                        first -> CommonSubexpression.of(
                                next,
                                second -> Case.of(
                                        Logic.or(List.of(Comparison.of(wins, first, second), Logic.isNull(second))),
                                        first,
                                        second))))
                .orElseThrow();
    }
}
