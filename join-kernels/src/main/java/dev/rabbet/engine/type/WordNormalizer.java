package dev.rabbet.engine.type;

import static dev.rabbet.vector.Memory.doubleAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setByte;
import static dev.rabbet.vector.Memory.setLong;
import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.NullColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Kernels;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;

/** Normalizes to words. They count the anchor's unit, or are ordered doubles if a float decides the comparison. */
final class WordNormalizer implements Normalizer {
    private final Type anchor;
    private final Type other;
    private final boolean doubles;
    private final boolean unsignedWords;

    /** Whether the anchor's type has values beyond a word, though those that it is given are not. */
    private final boolean isWide;

    /** The other's unit in the anchor's, and the reverse; 0 where that is not a whole number. */
    private final long multiplier;

    private final long divisor;

    WordNormalizer(Type anchor, Type other) {
        this.anchor = anchor;
        this.other = other;
        doubles = anchor.kind() == Kind.FLOAT || (anchor.kind() == Kind.DECIMAL && other.kind() == Kind.FLOAT);
        unsignedWords = anchor.isUnsigned() && anchor.width() == 8;
        isWide = anchor.kind() == Kind.DECIMAL && anchor.precision() > 18;
        multiplier = Integers.ratio(other.unit(), anchor.unit());
        divisor = Integers.ratio(anchor.unit(), other.unit());
    }

    @Override
    public Normalized anchor(Column values, Scope scope) {
        int length = values.length();
        Buffer words;
        if (anchor.kind() == Kind.NULL || values instanceof NullColumn) {
            words = scope.filled(8L * length, 0);
        } else if (values instanceof BitColumn bits) {
            words = scope.words(length);
            for (int row = 0; row < length; row++) {
                setLong(words.address(), row, bits.get(row) ? 1 : 0);
            }
        } else if (doubles) {
            words = ordered(Doubles.of(anchor, values, scope), length, scope);
        } else if (unsignedWords) {
            words = scope.words(length);
            for (int row = 0; row < length; row++) {
                setLong(words.address(), row, longAt(((FixedColumn) values).address(), row) ^ Long.MIN_VALUE);
            }
        } else {
            words = Integers.of(anchor, values, scope).words();
        }
        return new Normalized(FixedColumn.ofWords(length, values.validity(), words), null);
    }

    private static Buffer ordered(Buffer doubles, int length, Scope scope) {
        Buffer words = scope.words(length);
        Kernels.computing().orderedWords(doubles.address(), length, words.address());
        return words;
    }

    @Override
    public Normalized other(Column values, Scope scope) {
        int length = values.length();
        if (anchor.kind() == Kind.NULL) {
            return new Normalized(anchor(values, scope).column(), scope.filled(length, 1));
        }
        if ((anchor.arrow().equals(other.arrow()) && !isWide) || values instanceof NullColumn) {
            return anchor(values, scope);
        }
        if (doubles) {
            return amongDoubles(values, scope);
        }
        Integers integers = other.kind() == Kind.FLOAT ? null : Integers.of(other, values, scope);
        if (integers != null && multiplier == 1 && integers.oversized() == null && !unsignedWords) {
            return new Normalized(FixedColumn.ofWords(length, values.validity(), integers.words()), null);
        }
        Normalized normalized = new Normalized(
                FixedColumn.ofWords(length, values.validity(), scope.words(length)), scope.allocate(length));
        if (integers == null) {
            placeFloats(Doubles.of(other, values, scope).address(), normalized);
        } else {
            placeIntegers(integers, normalized);
        }
        return normalized;
    }

    private Normalized amongDoubles(Column values, Scope scope) {
        int length = values.length();
        Buffer nearest = Doubles.of(other, values, scope);
        FixedColumn words = FixedColumn.ofWords(length, values.validity(), ordered(nearest, length, scope));
        if (other.kind() != Kind.INTEGER || other.width() < 8) {
            return new Normalized(words, null);
        }
        Integers integers = Integers.of(other, values, scope);
        Buffer residues = null;
        for (int row = 0; row < length; row++) {
            double rounded = doubleAt(nearest.address(), row);
            if (Math.abs(rounded) >= 0x1p53) {
                residues = residues == null ? scope.filled(length, 0) : residues;
                setByte(residues.address(), row, integers.value(row).compareTo(new BigDecimal(rounded)));
            }
        }
        return new Normalized(words, residues);
    }

    private void placeFloats(long values, Normalized out) {
        for (int row = 0; row < out.column().length(); row++) {
            double value = doubleAt(values, row);
            if (Math.abs(value) < 0x1p63) {
                double floor = Math.floor(value);
                placeSteps((long) floor, value > floor, row, out);
            } else if (Double.isFinite(value)) {
                placeExactly(new BigDecimal(value), row, out);
            } else {
                placeOutside(!(value < 0), row, out);
            }
        }
    }

    private void placeIntegers(Integers values, Normalized out) {
        for (int row = 0; row < values.length(); row++) {
            long word = values.word(row);
            if (values.fits(row) && multiplier > 0 && !Integers.productOverflows(word, multiplier)) {
                placeSteps(word * multiplier, false, row, out);
            } else if (values.fits(row) && divisor > 0) {
                long floor = Math.floorDiv(word, divisor);
                placeSteps(floor, floor * divisor != word, row, out);
            } else {
                placeExactly(values.value(row), row, out);
            }
        }
    }

    private void placeSteps(long floor, boolean fraction, int row, Normalized out) {
        if (unsignedWords && floor < 0) {
            placeOutside(false, row, out);
        } else {
            set(unsignedWords ? floor ^ Long.MIN_VALUE : floor, fraction ? 1 : 0, row, out);
        }
    }

    private void placeExactly(BigDecimal value, int row, Normalized out) {
        BigDecimal floor = value.divide(anchor.unit(), 0, RoundingMode.FLOOR);
        BigInteger word = floor.toBigInteger().add(BigInteger.valueOf(unsignedWords ? Long.MIN_VALUE : 0));
        if (word.bitLength() < 64) {
            set(word.longValue(), value.compareTo(floor.multiply(anchor.unit())), row, out);
        } else {
            placeOutside(word.signum() > 0, row, out);
        }
    }

    private static void placeOutside(boolean above, int row, Normalized out) {
        set(above ? Long.MAX_VALUE : Long.MIN_VALUE, above ? 1 : -1, row, out);
    }

    private static void set(long word, int residue, int row, Normalized out) {
        setLong(out.words().address(), row, word);
        setByte(requireNonNull(out.residues()).address(), row, residue);
    }
}
