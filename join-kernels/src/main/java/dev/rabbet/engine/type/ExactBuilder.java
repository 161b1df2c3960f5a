package dev.rabbet.engine.type;

import static dev.rabbet.vector.Memory.setByte;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;
import static dev.rabbet.vector.Memory.setShort;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/** Makes a column of an exact type from counts of its unit, and refuses those that the type cannot hold. */
public final class ExactBuilder {
    private final Type type;
    private final int length;
    private final int width;
    private final Buffer data;
    private final BigInteger least;
    private final BigInteger most;
    private final long leastWord;
    private final long mostWord;

    /** Rows that are never set are zero. */
    public ExactBuilder(Type type, int length, Scope scope) {
        this.type = type;
        this.length = length;
        width = type.width();
        data = scope.filled((long) length * width, 0);
        if (type.kind() == Kind.DECIMAL) {
            most = BigInteger.TEN.pow(type.precision()).subtract(BigInteger.ONE);
            least = most.negate();
        } else {
            most = BigInteger.ONE
                    .shiftLeft(8 * width - (type.isUnsigned() ? 0 : 1))
                    .subtract(BigInteger.ONE);
            least = type.isUnsigned() ? BigInteger.ZERO : most.not();
        }
        leastWord = least.bitLength() < 64 ? least.longValue() : Long.MIN_VALUE;
        mostWord = most.bitLength() < 64 ? most.longValue() : Long.MAX_VALUE;
    }

    public void set(int row, long steps) {
        if (steps < leastWord || steps > mostWord) {
            throw overflow(BigInteger.valueOf(steps));
        }
        switch (width) {
            case 1 -> setByte(data.address(), row, (int) steps);
            case 2 -> setShort(data.address(), row, (int) steps);
            case 4 -> setInt(data.address(), row, (int) steps);
            default -> {
                for (int part = 0; part < width / 8; part++) {
                    setLong(data.address() + (long) row * width, part, part == 0 ? steps : steps >> 63);
                }
            }
        }
    }

    public void set(int row, BigInteger steps) {
        if (steps.bitLength() < 64) {
            set(row, steps.longValue());
            return;
        }
        if (steps.compareTo(least) < 0 || steps.compareTo(most) > 0) {
            throw overflow(steps);
        }
        for (int part = 0; part < width / 8; part++) {
            setLong(
                    data.address() + (long) row * width,
                    part,
                    steps.shiftRight(64 * part).longValue());
        }
    }

    /** Sets a value, rounded to the type's unit. */
    public void set(int row, BigDecimal value, RoundingMode rounding) {
        set(row, value.divide(type.unit(), 0, rounding).toBigInteger());
    }

    public FixedColumn build(@Nullable Buffer validity) {
        return new FixedColumn(length, validity, width, data);
    }

    private RabbetException overflow(BigInteger steps) {
        return RabbetException.invalid(
                "overflow: " + new BigDecimal(steps, type.scale()).toPlainString() + " does not fit in " + type);
    }
}
