package dev.rabbet.spark.column;

import java.util.Arrays;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimeType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.YearMonthIntervalType;

/** How a column holds the values of one of Spark's types: each as a word, or each as bytes. */
public enum Encoding {
    BOOLEAN,
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    /** The unscaled value. */
    DECIMAL,
    /** The bytes of an unscaled value that is too large for a word. */
    WIDE_DECIMAL,
    TEXT,
    BINARY,
    /** Any other type, as the bytes of a row of Spark's that has only this field. Spark cannot read it as a column. */
    PACKED;

    public static Encoding of(DataType type) {
        if (type instanceof BooleanType) {
            return BOOLEAN;
        } else if (type instanceof ByteType) {
            return BYTE;
        } else if (type instanceof ShortType) {
            return SHORT;
        } else if (type instanceof IntegerType || type instanceof DateType || type instanceof YearMonthIntervalType) {
            return INT;
        } else if (type instanceof LongType
                || type instanceof TimestampType
                || type instanceof TimestampNTZType
                || type instanceof TimeType
                || type instanceof DayTimeIntervalType) {
            return LONG;
        } else if (type instanceof FloatType) {
            return FLOAT;
        } else if (type instanceof DoubleType) {
            return DOUBLE;
        } else if (type instanceof DecimalType decimal) {
            return decimal.precision() <= Decimal.MAX_LONG_DIGITS() ? DECIMAL : WIDE_DECIMAL;
        } else if (type instanceof StringType) {
            return TEXT;
        }
        return type instanceof BinaryType ? BINARY : PACKED;
    }

    /** Whether no column of a row of this type is {@link #PACKED}. */
    public static boolean isFlat(StructType row) {
        return Arrays.stream(row.fields()).allMatch(field -> of(field.dataType()) != PACKED);
    }

    /** False for a type that Spark compares by more than its word or bytes, such as a collated string or a struct. */
    public static boolean isComparable(DataType type) {
        return type instanceof StringType text ? text.isUTF8BinaryCollation() : of(type) != PACKED;
    }

    public boolean isWord() {
        return compareTo(DECIMAL) <= 0;
    }

    /** A float's word is its bits, which do not order as its value does. */
    public boolean isFloat() {
        return this == FLOAT || this == DOUBLE;
    }
}
