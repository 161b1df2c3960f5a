package dev.rabbet.engine.type;

import static dev.rabbet.vector.Memory.doubleAt;
import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setDouble;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.shortAt;

import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import org.jspecify.annotations.Nullable;

/** Numbers as doubles. */
public final class Doubles {
    private static final long EXACT_IN_DOUBLE = 1L << 53;

    /** The largest power of ten that a double holds exactly. */
    private static final int EXACT_POWER = 22;

    private Doubles() {}

    /** The nearest double to each value of a numeric column. */
    public static Buffer of(Type type, Column values, Scope scope) {
        FixedColumn column = (FixedColumn) values;
        int length = column.length();
        if (type.kind() == Kind.FLOAT && column.width() == 8) {
            return column.data();
        }
        Buffer doubles = scope.words(length);
        long out = doubles.address();
        if (type.kind() == Kind.FLOAT) {
            for (int row = 0; row < length; row++) {
                setDouble(
                        out,
                        row,
                        column.width() == 4
                                ? Float.intBitsToFloat(intAt(column.address(), row))
                                : Float.float16ToFloat(shortAt(column.address(), row)));
            }
            return doubles;
        }
        Integers integers = Integers.of(type, column, scope);
        int scale = type.scale();
        double divisor = Math.pow(10, scale);
        for (int row = 0; row < length; row++) {
            long word = integers.word(row);
            // One operation on exact operands rounds once, and so gives the nearest double.
            boolean roundsOnce = scale == 0
                    || (scale > 0 && scale <= EXACT_POWER && word > -EXACT_IN_DOUBLE && word < EXACT_IN_DOUBLE);
            setDouble(
                    out,
                    row,
                    roundsOnce && integers.fits(row)
                            ? word / divisor
                            : integers.value(row).doubleValue());
        }
        return doubles;
    }

    /** A column of a float type, rounded to it. */
    public static FixedColumn toColumn(Type type, Buffer doubles, int length, @Nullable Buffer validity, Scope scope) {
        if (type.width() == 8) {
            return FixedColumn.ofWords(length, validity, doubles);
        }
        Buffer floats = scope.ints(length);
        for (int row = 0; row < length; row++) {
            setInt(floats.address(), row, Float.floatToRawIntBits((float) doubleAt(doubles.address(), row)));
        }
        return new FixedColumn(length, validity, 4, floats);
    }
}
