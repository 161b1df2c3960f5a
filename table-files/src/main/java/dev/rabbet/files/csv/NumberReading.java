package dev.rabbet.files.csv;

import java.math.BigDecimal;
import java.util.Optional;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** Numbers, in the first of 64-bit integer, double and decimal that loses no digit of any. */
final class NumberReading implements Reading {
    private static final int DECIMAL_DIGITS = 38;
    /** The most that programs print of a double: numpy's default format. */
    private static final int PRINTED_DOUBLE_DIGITS = 19;

    private static final ArrowType DOUBLE = new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE);

    private final Convention convention;
    private final NumberText number;
    private boolean allLongs = true;
    private boolean allExactDoubles = true;
    private boolean allPrintedDoubles = true;
    private boolean allFinite = true;
    private boolean canonical = true;
    private boolean sawDecimalMark;
    private boolean sawGroupMark;
    private int wholeDigits;
    private int scale;

    NumberReading(Convention convention) {
        this.convention = convention;
        number = new NumberText(convention);
    }

    @Override
    public boolean accept(Cell cell) {
        if (!number.parse(cell)) {
            allLongs = false;
            allFinite = false;
            canonical = false;
            return nonFinite(cell) != 0;
        }
        boolean integer = !number.hasDecimalMark && !number.hasExponent;
        int whole = number.digits - number.scale;
        boolean inDoubleRange = Math.abs(whole) < 309 && (number.hasExponent || whole <= NumberText.DOUBLE_DIGITS);
        allLongs = allLongs && integer && number.fitsLong();
        allExactDoubles = allExactDoubles && inDoubleRange && survivesDouble();
        allPrintedDoubles &= inDoubleRange && number.digits <= PRINTED_DOUBLE_DIGITS;
        canonical &= number.isPlainInteger();
        sawDecimalMark |= number.hasDecimalMark;
        sawGroupMark |= number.hasGroupMark;
        wholeDigits = Math.max(wholeDigits, whole);
        scale = Math.max(scale, number.scale);
        return true;
    }

    private boolean survivesDouble() {
        return number.digits <= NumberText.DOUBLE_DIGITS
                || BigDecimal.valueOf(number.toDouble()).compareTo(number.toDecimal()) == 0;
    }

    /** NaN or an infinity, or zero for any other text. */
    private static double nonFinite(Cell cell) {
        if (cell.isWord("inf") || cell.isWord("+inf") || cell.isWord("infinity")) {
            return Double.POSITIVE_INFINITY;
        }
        if (cell.isWord("-inf") || cell.isWord("-infinity")) {
            return Double.NEGATIVE_INFINITY;
        }
        return cell.isWord("nan") ? Double.NaN : 0;
    }

    @Override
    public Optional<ArrowType> type() {
        if (allLongs) {
            return Optional.of(new ArrowType.Int(Long.SIZE, true));
        }
        if (allExactDoubles) {
            return Optional.of(DOUBLE);
        }
        return decimalType().or(() -> allPrintedDoubles ? Optional.of(DOUBLE) : Optional.empty());
    }

    Optional<ArrowType> decimalType() {
        return allFinite && wholeDigits + scale <= DECIMAL_DIGITS
                ? Optional.of(new ArrowType.Decimal(Math.max(1, wholeDigits + scale), scale, 128))
                : Optional.empty();
    }

    @Override
    public Optional<Convention> convention() {
        return sawDecimalMark || sawGroupMark ? Optional.of(convention) : Optional.empty();
    }

    boolean sawDecimalMark() {
        return sawDecimalMark;
    }

    boolean sawGroupMark() {
        return sawGroupMark;
    }

    @Override
    public boolean isCanonical() {
        return canonical;
    }

    @Override
    public void write(Cell cell, FieldVector vector, int row) {
        boolean finite = number.parse(cell);
        switch (vector) {
            case BigIntVector longs -> longs.set(row, number.toLong());
            case DecimalVector decimals -> decimals.set(row, number.toDecimal().setScale(scale));
            default -> ((Float8Vector) vector).set(row, finite ? number.toDouble() : nonFinite(cell));
        }
    }
}
