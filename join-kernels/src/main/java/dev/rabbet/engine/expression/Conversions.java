package dev.rabbet.engine.expression;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.type.Casts;
import dev.rabbet.engine.type.CommonType;
import dev.rabbet.engine.type.Type;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** Casts, written or implied. */
public final class Conversions {
    private static final Pattern SIZED =
            Pattern.compile("([A-Z0-9_ ]+?) *(?:\\( *(\\d{1,4}) *(?:, *(\\d{1,4}) *)?\\))?");

    private Conversions() {}

    public static Expression cast(Expression operand, Type to) {
        Type from = operand.type();
        if (from.equals(to)) {
            return operand;
        }
        if (!Casts.possible(from, to)) {
            throw RabbetException.invalid(from + " cannot be cast to " + to);
        }
        return new Call(
                "CAST",
                to,
                List.of(operand),
                Call.Risk.CAN_FAIL,
                (values, _, scope) -> Casts.cast(from, to, values.getFirst(), scope));
    }

    /** A text literal beside a temporal value is read as one, as in SQL. */
    static Expression beside(Expression expression, Type neighbour) {
        if (!(expression instanceof Constant constant && constant.value() instanceof String text)) {
            return expression;
        }
        return switch (neighbour.kind()) {
            case DATE -> Literals.dateOrTimestamp(text);
            case TIMESTAMP -> Literals.timestamp(text);
            case TIME -> Literals.time(text);
            case DURATION -> Literals.duration(text);
            default -> expression;
        };
    }

    static List<Expression> toCommonType(List<Expression> values) {
        Type lead = values.stream()
                .map(Expression::type)
                .filter(type -> type.kind().isTemporal())
                .findFirst()
                .orElse(Type.NULL);
        List<Expression> read =
                values.stream().map(value -> beside(value, lead)).toList();
        Type common = read.stream().map(Expression::type).reduce(Type.NULL, CommonType::of);
        return read.stream().map(value -> cast(value, common)).toList();
    }

    /** The type that a CAST names. */
    static Type named(String sql) {
        Matcher parts = SIZED.matcher(sql.toUpperCase(Locale.ROOT).strip());
        String name = parts.matches() ? parts.group(1) : "";
        return switch (name) {
            case "BOOLEAN", "BOOL" -> Type.BOOLEAN;
            case "TINYINT", "UTINYINT" -> integer(8, name);
            case "SMALLINT", "USMALLINT", "INT16", "UINT16" -> integer(16, name);
            case "INTEGER", "INT", "UINTEGER", "INT32", "UINT32" -> integer(32, name);
            case "BIGINT", "LONG", "UBIGINT", "INT64", "UINT64" -> integer(64, name);
            case "HUGEINT" -> Type.decimal(38, 0).orElseThrow();
            case "FLOAT", "REAL", "FLOAT4" -> Type.FLOAT32;
            case "DOUBLE", "DOUBLE PRECISION", "FLOAT8" -> Type.FLOAT64;
            case "DECIMAL", "NUMERIC" -> {
                int precision = parts.group(2) == null ? 18 : Integer.parseInt(parts.group(2));
                int scale = parts.group(3) != null ? Integer.parseInt(parts.group(3)) : parts.group(2) == null ? 3 : 0;
                yield Type.decimal(precision, scale)
                        .filter(_ -> precision > 0 && scale <= precision)
                        .orElseThrow(() -> RabbetException.invalid(
                                sql + " must have 1 to 76 digits, and no more than those after the point"));
            }
            case "VARCHAR", "TEXT", "STRING", "CHAR" -> Type.TEXT;
            case "BLOB", "BINARY", "VARBINARY", "BYTEA" -> Type.of(ArrowType.Binary.INSTANCE);
            case "DATE" -> Type.DATE;
            case "TIME" -> Type.time(1000);
            case "INTERVAL" -> Type.duration(1000);
            case "TIMESTAMP", "DATETIME", "TIMESTAMP WITHOUT TIME ZONE" -> Type.timestamp(1000, null);
            case "TIMESTAMP_S" -> Type.timestamp(1_000_000_000, null);
            case "TIMESTAMP_MS" -> Type.timestamp(1_000_000, null);
            case "TIMESTAMP_NS" -> Type.timestamp(1, null);
            case "TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE" -> Type.timestamp(1000, "UTC");
            default -> throw RabbetException.invalid("there is no type " + sql);
        };
    }

    private static Type integer(int bits, String name) {
        return Type.of(new ArrowType.Int(bits, !name.startsWith("U")));
    }
}
