package dev.rabbet.engine.type;

import static dev.rabbet.vector.Memory.doubleAt;
import static dev.rabbet.vector.Memory.setDouble;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.BytesBuilder;
import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.ListColumn;
import dev.rabbet.engine.column.StructColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.util.HexFormat;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.Field;

/** Values as text and back, spelled as SQL spells them. Instants are shown, and by default read, in UTC. */
public final class ValueText {
    private static final BigDecimal NANOS_A_SECOND = BigDecimal.valueOf(1_000_000_000);

    private static final DateTimeFormatter CLOCK = new DateTimeFormatterBuilder()
            .appendPattern("HH:mm:ss")
            .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
            .toFormatter(Locale.ROOT);

    private static final DateTimeFormatter MOMENT = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern("uuuu-M-d[[ ]['T']")
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendPattern("[ ][XXX][X]]")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    private static final Pattern LENGTH_OF_TIME =
            Pattern.compile("\\s*([-+]?\\d{1,30}(?:\\.\\d{1,30})?)\\s*([a-zA-Z]+)\\s*");

    /** A point in time as it was written: nanoseconds from the epoch, and whether it had an offset. */
    public record Moment(BigDecimal nanos, boolean hasOffset) {}

    private ValueText() {}

    public static Moment parseMoment(String text) {
        try {
            TemporalAccessor parsed = MOMENT.parse(text.strip());
            boolean hasOffset = parsed.isSupported(ChronoField.OFFSET_SECONDS);
            long seconds = LocalDate.from(parsed).toEpochDay() * 86_400
                    - (hasOffset ? parsed.get(ChronoField.OFFSET_SECONDS) : 0);
            long nanos = parsed.isSupported(ChronoField.NANO_OF_DAY) ? parsed.getLong(ChronoField.NANO_OF_DAY) : 0;
            return new Moment(
                    BigDecimal.valueOf(seconds).multiply(NANOS_A_SECOND).add(BigDecimal.valueOf(nanos)), hasOffset);
        } catch (DateTimeException e) {
            throw RabbetException.invalid(
                    "'" + text + "' is not a date or time such as 2024-03-01 or 2024-03-01 09:30:00");
        }
    }

    /** The nanoseconds in text such as {@code 1500ms}, {@code 5 minutes} or {@code 1h 30m}. */
    public static BigDecimal parseLengthOfTime(String text) {
        Matcher part = LENGTH_OF_TIME.matcher(text);
        BigDecimal total = BigDecimal.ZERO;
        int at = 0;
        do {
            if (!part.region(at, text.length()).lookingAt()) {
                throw RabbetException.invalid("'" + text + "' is not a number with a unit, such as 1500ms");
            }
            BigDecimal nanos = new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(nanosOf(part.group(2))));
            // "-1h 30m" is an hour and a half back.
            total = total.add(text.strip().startsWith("-") ? nanos.abs().negate() : nanos);
            at = part.end();
        } while (at < text.length());
        return total;
    }

    private static long nanosOf(String unit) {
        ChronoUnit known = switch (unit.length() == 1 ? unit : unit.toLowerCase(Locale.ROOT)) {
            case "ns", "nanosecond", "nanoseconds" -> ChronoUnit.NANOS;
            case "us", "microsecond", "microseconds" -> ChronoUnit.MICROS;
            case "ms", "millisecond", "milliseconds" -> ChronoUnit.MILLIS;
            case "s", "sec", "second", "seconds" -> ChronoUnit.SECONDS;
            case "m", "min", "minute", "minutes" -> ChronoUnit.MINUTES;
            case "h", "hour", "hours" -> ChronoUnit.HOURS;
            case "d", "D", "day", "days" -> ChronoUnit.DAYS;
            case "w", "week", "weeks" -> ChronoUnit.WEEKS;
            default ->
                throw RabbetException.invalid("'" + unit + "' is not a unit of time; use ns, us, ms, s, m, h, d or w");
        };
        return known.getDuration().toNanos();
    }

    static Column parse(Type type, BytesColumn text, Scope scope) {
        int length = text.length();
        if (type.kind() == Kind.BOOLEAN) {
            return new BitColumn(
                    length,
                    text.validity(),
                    Bitmaps.where(length, row -> !text.isNull(row) && parseBoolean(text.text(row)), scope));
        }
        Buffer doubles = scope.filled(8L * length, 0);
        ExactBuilder exact = type.kind() == Kind.FLOAT ? null : new ExactBuilder(type, length, scope);
        for (int row = 0; row < length; row++) {
            String value = text.text(row).strip();
            try {
                if (text.isNull(row)) {
                    continue;
                }
                if (exact == null) {
                    setDouble(doubles.address(), row, parseDouble(value));
                } else {
                    exact.set(
                            row,
                            parseExact(type, value),
                            type.kind().isTemporal() ? RoundingMode.FLOOR : RoundingMode.HALF_UP);
                }
            } catch (NumberFormatException | DateTimeException e) {
                throw RabbetException.invalid("'" + value + "' cannot be cast to " + type);
            }
        }
        return exact == null
                ? Doubles.toColumn(type, doubles, length, text.validity(), scope)
                : exact.build(text.validity());
    }

    private static boolean parseBoolean(String text) {
        return switch (text.strip().toLowerCase(Locale.ROOT)) {
            case "true", "t", "yes", "y", "1" -> true;
            case "false", "f", "no", "n", "0" -> false;
            default -> throw RabbetException.invalid("'" + text + "' cannot be cast to boolean");
        };
    }

    private static double parseDouble(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "nan" -> Double.NaN;
            case "inf", "+inf", "infinity" -> Double.POSITIVE_INFINITY;
            case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
            default -> Math.copySign(new BigDecimal(text).doubleValue(), text.startsWith("-") ? -1 : 1);
        };
    }

    private static BigDecimal parseExact(Type type, String text) {
        return switch (type.kind()) {
            case DATE, TIMESTAMP -> parseMoment(text).nanos();
            case TIME -> BigDecimal.valueOf(LocalTime.parse(text).toNanoOfDay());
            case DURATION -> parseLengthOfTime(text);
            default -> parseNumber(text);
        };
    }

    /** Throws {@link NumberFormatException} for an exponent so large that spelling the number out would take long. */
    public static BigDecimal parseNumber(String text) {
        BigDecimal number = text.length() > 1000 ? null : new BigDecimal(text);
        if (number == null || Math.abs((long) number.scale()) > 1000) {
            throw new NumberFormatException(text);
        }
        return number;
    }

    static Column format(Type type, Column values, Scope scope) {
        IntFunction<String> formatter = formatter(type, values, scope);
        BytesBuilder out = new BytesBuilder(values.length(), scope);
        for (int row = 0; row < values.length(); row++) {
            out.append(values.isNull(row) ? "" : formatter.apply(row)).endValue();
        }
        return out.build(values.validity());
    }

    /** One value as a message shows it: as a literal, and cut short if it is long. */
    public static String show(Type type, Column values, int row, Scope scope) {
        Column value = values.slice(row, 1, scope);
        String text = value.isNull(0) ? "null" : formatter(type, value, scope).apply(0);
        String cut = (text.length() > 200 ? text.substring(0, 200) + "..." : text).replaceAll("\\p{Cc}", "?");
        return value.isNull(0) || !(type.kind().isBytes() || type.kind().isTemporal()) ? cut : "'" + cut + "'";
    }

    private static IntFunction<String> formatter(Type type, Column values, Scope scope) {
        if (type.kind().isExact()) {
            Integers integers = Integers.of(type, values, scope);
            return row -> formatExact(type, integers.value(row));
        }
        return switch (type.kind()) {
            case BOOLEAN -> row -> String.valueOf(((BitColumn) values).get(row));
            case FLOAT -> {
                long doubles = Doubles.of(type, values, scope).address();
                yield row -> formatFloat(doubleAt(doubles, row), type.width());
            }
            case TEXT -> ((BytesColumn) values)::text;
            case BINARY ->
                row -> HexFormat.of()
                        .formatHex(
                                new BytesScale().anchor(values, scope).bytes().get(row));
            case LIST ->
                row -> {
                    Field item = type.children().getFirst();
                    Column items = Type.values(item, ((ListColumn) values.slice(row, 1, scope)).used(scope), scope);
                    return IntStream.range(0, Math.min(100, items.length()))
                            .mapToObj(i -> show(Type.of(item), items, i, scope))
                            .collect(Collectors.joining(", ", "[", "]"));
                };
            case STRUCT ->
                row -> IntStream.range(0, type.children().size())
                        .mapToObj(i -> show(
                                Type.of(type.children().get(i)),
                                Type.values(
                                        type.children().get(i),
                                        ((StructColumn) values).children().get(i),
                                        scope),
                                row,
                                scope))
                        .collect(Collectors.joining(", ", "(", ")"));
            default -> _ -> type.toString();
        };
    }

    private static String formatFloat(double value, int width) {
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
        }
        String shortest = width == 8 ? Double.toString(value) : Float.toString((float) value);
        if (!shortest.contains("E")) {
            return shortest;
        }
        BigDecimal digits = new BigDecimal(shortest).stripTrailingZeros();
        int exponent = digits.precision() - digits.scale() - 1;
        return exponent >= -4 && exponent < 16
                ? digits.setScale(Math.max(1, digits.scale()), RoundingMode.UNNECESSARY)
                        .toPlainString()
                : digits.scaleByPowerOfTen(-exponent).toPlainString() + String.format(Locale.ROOT, "e%+03d", exponent);
    }

    /** Time is in nanoseconds. */
    public static String formatExact(Type type, BigDecimal value) {
        if (!type.kind().isTemporal()) {
            return value.toPlainString();
        }
        BigDecimal seconds = value.divide(NANOS_A_SECOND, 0, RoundingMode.FLOOR);
        if (type.kind() == Kind.DURATION || seconds.abs().compareTo(BigDecimal.valueOf(1e16)) > 0) {
            return value.movePointLeft(9).stripTrailingZeros().toPlainString() + "s";
        }
        LocalDateTime moment = LocalDateTime.ofEpochSecond(
                seconds.longValue(),
                value.subtract(seconds.multiply(NANOS_A_SECOND)).intValue(),
                ZoneOffset.UTC);
        return switch (type.kind()) {
            case DATE -> moment.toLocalDate().toString();
            case TIME -> CLOCK.format(moment);
            default -> moment.toLocalDate() + " " + CLOCK.format(moment) + (type.zone() == null ? "" : "+00");
        };
    }
}
