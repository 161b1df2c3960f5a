package dev.rabbet.engine.key;

import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.type.Normalizer;
import dev.rabbet.vector.Comparing;
import dev.rabbet.vector.Kernels;

/** What one key column holds on the indexed side. */
sealed interface KeyDomain permits KeyDomain.Words, TextDomain {
    /** Whether null is one more value. */
    boolean nullsEqual();

    /** The domain of this block of the column and another. */
    KeyDomain union(KeyDomain other);

    /** This domain, or if it has no values one that has some. Only then does every value with a digit belong to it. */
    KeyDomain inhabited();

    /** This domain, with room to spare wherever it reaches beyond a narrower one. */
    default KeyDomain amplyAround(KeyDomain narrower) {
        return this;
    }

    /** How many digits {@link #digits} has; not positive if they are too many for a word. */
    long size();

    /** Writes each value's digit, in the values' order, and something outside {@code [0, size)} if it has none. */
    void digits(Column normalized, long out);

    static KeyDomain of(Column normalized, boolean nullsEqual) {
        return of(normalized, nullsEqual, TextDomain.SHORT);
    }

    /** Text of up to {@code shortBytes} needs no prefix. */
    static KeyDomain of(Column normalized, boolean nullsEqual, int shortBytes) {
        if (normalized instanceof BytesColumn bytes) {
            return TextDomain.of(bytes, nullsEqual, shortBytes);
        }
        Comparing.Extent extent = ((FixedColumn) normalized).extent();
        return new Words(extent.min(), extent.max(), nullsEqual);
    }

    static KeyDomain unbounded(Normalizer normalizer, boolean nullsEqual) {
        return normalizer.isWords()
                ? new Words(Long.MIN_VALUE, Long.MAX_VALUE, nullsEqual)
                : new TextDomain(0, 0, 0, Integer.MAX_VALUE, nullsEqual);
    }

    /** Words in a range, which is empty if {@code max < min}. */
    record Words(long min, long max, boolean nullsEqual) implements KeyDomain {
        @Override
        public KeyDomain union(KeyDomain other) {
            return new Words(Math.min(min, ((Words) other).min), Math.max(max, ((Words) other).max), nullsEqual);
        }

        @Override
        public KeyDomain inhabited() {
            return max < min ? new Words(0, 0, nullsEqual) : this;
        }

        @Override
        public KeyDomain amplyAround(KeyDomain narrower) {
            long spare = Math.max(0, narrower.size());
            return new Words(
                    min < ((Words) narrower).min ? Math.max(min, Long.MIN_VALUE + spare) - spare : min,
                    max > ((Words) narrower).max ? Math.min(max, Long.MAX_VALUE - spare) + spare : max,
                    nullsEqual);
        }

        @Override
        public long size() {
            return max < min ? 1 : max - min + 1;
        }

        @Override
        public void digits(Column normalized, long out) {
            Kernels.computing().offset(((FixedColumn) normalized).address(), -min, normalized.length(), out);
        }
    }
}
