package dev.rabbet.engine.expression;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.type.Type;
import dev.rabbet.engine.type.ValueText;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalTime;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads literals. */
final class Literals {
    private static final Pattern MONTHS = Pattern.compile("(?i)\\s*([-+]?\\d{1,6})\\s*(month|year)s?\\s*");

    private Literals() {}

    static Constant number(String text) {
        try {
            BigDecimal number = ValueText.parseNumber(text);
            return text.toLowerCase(Locale.ROOT).contains("e")
                    ? new Constant(Type.FLOAT64, number.doubleValue())
                    : Constant.of(number);
        } catch (NumberFormatException e) {
            throw RabbetException.invalid(text + " is not a number that can be held");
        }
    }

    static Constant date(String text) {
        BigDecimal day = Type.DATE.unit();
        return new Constant(
                Type.DATE,
                ValueText.parseMoment(text)
                        .nanos()
                        .divide(day, 0, RoundingMode.FLOOR)
                        .multiply(day));
    }

    /** A date, unless that would lose a time of day or an offset. */
    static Constant dateOrTimestamp(String text) {
        ValueText.Moment moment = ValueText.parseMoment(text);
        return moment.hasOffset() || moment.nanos().remainder(Type.DATE.unit()).signum() != 0
                ? timestamp(text)
                : date(text);
    }

    static Constant timestamp(String text) {
        ValueText.Moment moment = ValueText.parseMoment(text);
        return Constant.temporal(
                        moment.nanos(),
                        tick -> moment.hasOffset()
                                ? Type.timestamp(tick, "UTC")
                                : Type.timestamp(tick, null).inAnyZone())
                .orElseThrow(() -> outOfRange(text));
    }

    static Constant time(String text) {
        try {
            return Constant.temporal(
                            BigDecimal.valueOf(LocalTime.parse(text.strip()).toNanoOfDay()), Type::time)
                    .orElseThrow();
        } catch (DateTimeException e) {
            throw RabbetException.invalid("'" + text + "' is not a time such as 09:30:00");
        }
    }

    static Constant duration(String text) {
        return Constant.temporal(ValueText.parseLengthOfTime(text), Type::duration)
                .orElseThrow(() -> outOfRange(text));
    }

    /** The months in an interval such as {@code 2 years}, which has no fixed length. */
    static Optional<Integer> months(String text) {
        Matcher parts = MONTHS.matcher(text);
        return parts.matches()
                ? Optional.of(Integer.parseInt(parts.group(1)) * (parts.group(2).equalsIgnoreCase("year") ? 12 : 1))
                : Optional.empty();
    }

    private static RabbetException outOfRange(String text) {
        return RabbetException.invalid("'" + text + "' is too large or too precise for any unit of time");
    }
}
