package dev.rabbet.engine.type;

import static dev.rabbet.vector.Memory.doubleAt;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.ListColumn;
import dev.rabbet.engine.column.Offsets;
import dev.rabbet.engine.column.StructColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Computing;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

/** Turns values of one type into another, as SQL's CAST does. A value that the target cannot hold is an error. */
public final class Casts {
    private Casts() {}

    public static boolean possible(Type from, Type to) {
        Kind source = from.kind();
        Kind target = to.kind();
        if (source == Kind.NULL || (to.isUuid() && source.isBytes())) {
            return true;
        }
        if (to.extension() != null) {
            return to.extension().equals(from.extension());
        }
        // The text of an extension's storage would pass for the value's own.
        if (from.extension() != null && target == Kind.TEXT) {
            return source == Kind.TEXT || from.isUuid();
        }
        if (source == target) {
            return source != Kind.LIST
                    || possible(
                            Type.of(from.children().getFirst()),
                            Type.of(to.children().getFirst()));
        }
        if (source.isBytes()) {
            return target.isBytes() || (source == Kind.TEXT && (target.isExact() || isNumberOrBoolean(target)));
        }
        return (target == Kind.TEXT && (source.isExact() || isNumberOrBoolean(source)))
                || (isNumberOrBoolean(source) && isNumberOrBoolean(target))
                || (source.isPointInTime() && (target.isPointInTime() || target == Kind.TIME));
    }

    private static boolean isNumberOrBoolean(Kind kind) {
        return kind.isNumber() || kind == Kind.BOOLEAN;
    }

    public static Column cast(Type from, Type to, Column values, Scope scope) {
        int length = values.length();
        if (Fields.sameType(to.field(""), from.field(""))) {
            return values;
        }
        if (from.kind() == Kind.NULL) {
            return Fields.nulls(to.field(""), length, scope);
        }
        if (from.kind().isBytes() && !(from.isUuid() && to.kind() == Kind.TEXT)) {
            BytesColumn bytes = new BytesNormalizer().anchor(values, scope).bytes();
            if (to.isUuid()) {
                return Uuids.cast(from, bytes, scope);
            }
            return to.kind().isBytes() ? checked(from, to, bytes) : ValueText.parse(to, bytes, scope);
        }
        if (to.kind() == Kind.TEXT) {
            return ValueText.format(from, values, scope);
        }
        if (from.kind() == Kind.BOOLEAN) {
            return cast(
                    Type.INT64, to, Normalizer.of(from).anchor(values, scope).column(), scope);
        }
        return switch (to.kind()) {
            case BOOLEAN -> {
                long doubles = Doubles.of(from, values, scope).address();
                yield new BitColumn(
                        length, values.validity(), Bitmaps.where(length, row -> doubleAt(doubles, row) != 0, scope));
            }
            case FLOAT -> toFloats(from, to, values, scope);
            case DATE, TIME, TIMESTAMP -> betweenTimes(from, to, values, scope);
            case LIST, STRUCT -> nested(from, to, values, scope);
            default ->
                from.kind() == Kind.FLOAT
                        ? fromFloats(from, to, values, scope)
                        : rescale(Integers.of(from, values, scope), to, RoundingMode.FLOOR, scope);
        };
    }

    private static Column checked(Type from, Type to, BytesColumn bytes) {
        for (int row = 0; from.kind() == Kind.BINARY && to.kind() == Kind.TEXT && row < bytes.length(); row++) {
            if (!bytes.isNull(row)
                    && !Arrays.equals(bytes.get(row), bytes.text(row).getBytes(StandardCharsets.UTF_8))) {
                throw RabbetException.invalid(
                        "the bytes " + HexFormat.of().formatHex(bytes.get(row)) + " are not UTF-8 text");
            }
        }
        return bytes;
    }

    private static Column toFloats(Type from, Type to, Column values, Scope scope) {
        Buffer doubles = Doubles.of(from, values, scope);
        for (int row = 0; to.width() < 8 && from.width() >= 8 && row < values.length(); row++) {
            double value = doubleAt(doubles.address(), row);
            if (Float.isInfinite((float) value) && Double.isFinite(value) && !values.isNull(row)) {
                throw RabbetException.invalid("overflow: " + value + " does not fit in " + to);
            }
        }
        return Doubles.toColumn(to, doubles, values.length(), values.validity(), scope);
    }

    /** A zoned timestamp's date, time of day and plain timestamp are those of its own zone's clock. */
    private static Column betweenTimes(Type from, Type to, Column values, Scope scope) {
        if (from.kind() != Kind.TIMESTAMP) {
            return rescale(Integers.of(from, values, scope), to, RoundingMode.FLOOR, scope);
        }
        // The unit is coarsened first, which leaves room for an offset beside the last nanosecond that there is.
        boolean toDate = to.kind() == Kind.DATE;
        Type coarse = Type.timestamp(Math.max(from.tick(), toDate ? 1_000_000_000 : to.tick()), from.zone());
        Column ticks = rescale(
                Integers.of(from, values, scope), coarse, toDate ? RoundingMode.FLOOR : RoundingMode.HALF_UP, scope);
        Column local = to.zone() == null ? Zone.of(coarse).readings(coarse, ticks, scope) : ticks;
        return rescale(Integers.of(coarse, local, scope), to, RoundingMode.FLOOR, scope);
    }

    private static Column fromFloats(Type from, Type to, Column values, Scope scope) {
        long doubles = Doubles.of(from, values, scope).address();
        ExactBuilder out = new ExactBuilder(to, values.length(), scope);
        double steps = BigDecimal.ONE.scaleByPowerOfTen(to.scale()).doubleValue();
        for (int row = 0; row < values.length(); row++) {
            double value = values.isNull(row) ? 0 : doubleAt(doubles, row);
            if (!Double.isFinite(value * steps)) {
                throw RabbetException.invalid(value + " cannot be cast to " + to);
            } else if (to.kind() == Kind.DECIMAL) {
                // Scaled as a double and then rounded, as DuckDB does: 1.005 is 1.00, and 2.675 is 2.68.
                out.set(
                        row,
                        new BigDecimal(value * steps)
                                .setScale(0, RoundingMode.HALF_UP)
                                .toBigInteger());
            } else if (Math.abs(value) < 0x1p62) {
                out.set(row, (long) Math.rint(value));
            } else {
                out.set(row, new BigDecimal(value), RoundingMode.HALF_EVEN);
            }
        }
        return out.build(values.validity());
    }

    /** Timestamps in a coarser unit, each at or before its own time, where a cast takes the nearest. */
    public static Column roundedDown(Type from, Type to, Column values, Scope scope) {
        return rescale(Integers.of(from, values, scope), to, RoundingMode.FLOOR, scope);
    }

    /** @param rounding of time to a coarser unit, FLOOR or HALF_UP; numbers always round half up */
    private static Column rescale(Integers values, Type to, RoundingMode rounding, Scope scope) {
        Type from = values.type();
        FixedColumn column = values.column();
        long multiplier = Integers.ratio(from.unit(), to.unit());
        boolean timeOfDay = to.kind() == Kind.TIME && from.kind() != Kind.TIME;
        if (multiplier == 1
                && to.width() == 8
                && to.kind() != Kind.DECIMAL
                && !to.isUnsigned()
                && !timeOfDay
                && values.oversized() == null) {
            return FixedColumn.ofWords(values.length(), column.validity(), values.words());
        }
        if (multiplier == 1 && to.arrow().equals(new ArrowType.Int(32, true)) && values.oversized() == null) {
            Buffer ints = scope.ints(values.length());
            if (Computing.narrow(values.words().address(), values.length(), ints.address())) {
                return new FixedColumn(values.length(), column.validity(), 4, ints);
            }
        }
        long divisor = to.kind().isTemporal() ? Integers.ratio(to.unit(), from.unit()) : 0;
        ExactBuilder out = new ExactBuilder(to, values.length(), scope);
        for (int row = 0; row < values.length(); row++) {
            long word = timeOfDay ? Math.floorMod(values.word(row), Type.NANOS_A_DAY / from.tick()) : values.word(row);
            if (column.isNull(row)) {
                continue;
            }
            if (values.fits(row) && multiplier > 0 && !Integers.productOverflows(word, multiplier)) {
                out.set(row, word * multiplier);
            } else if (divisor > 0 && rounding == RoundingMode.FLOOR) {
                out.set(row, Math.floorDiv(word, divisor));
            } else if (divisor > 0) {
                out.set(row, word / divisor + (2 * Math.abs(word % divisor) >= divisor ? Long.signum(word) : 0));
            } else {
                out.set(row, values.value(row), RoundingMode.HALF_UP);
            }
        }
        return out.build(column.validity());
    }

    private static Column nested(Type from, Type to, Column values, Scope scope) {
        List<Column> sources =
                values instanceof ListColumn list ? List.of(list.used(scope)) : ((StructColumn) values).children();
        int[] partners = NestedNormalizer.partners(to, from);
        List<Column> children = new ArrayList<>();
        for (int i = 0; i < partners.length; i++) {
            Field source = from.children().get(partners[i]);
            children.add(cast(
                    Type.of(source),
                    Type.of(to.children().get(i)),
                    Type.values(source, sources.get(partners[i]), scope),
                    scope));
        }
        if (values instanceof ListColumn list) {
            Offsets offsets = Offsets.allocate(list.length(), 0, scope);
            list.offsets().copyTo(list.length(), offsets, 0, 0);
            return new ListColumn(list.length(), list.validity(), offsets, children.getFirst(), 0, list.longest());
        }
        return new StructColumn(values.length(), values.validity(), children);
    }
}
