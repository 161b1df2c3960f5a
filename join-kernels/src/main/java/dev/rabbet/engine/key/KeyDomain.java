package dev.rabbet.engine.key;

import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.vector.Comparing;

/**
 * What one key column holds on the indexed side.
 *
 * @param min the least word, or 0 for text
 * @param max the greatest word, or at least the longest text's length; below {@code min} if there are no words
 * @param nullsEqual whether null is one more value
 */
record KeyDomain(boolean text, long min, long max, boolean nullsEqual) {
    static KeyDomain of(Column placed, boolean nullsEqual) {
        if (placed instanceof BytesColumn bytes) {
            return new KeyDomain(true, 0, bytes.longest(), nullsEqual);
        }
        Comparing.Extent extent = ((FixedColumn) placed).extent();
        return new KeyDomain(false, extent.min(), extent.max(), nullsEqual);
    }

    KeyDomain union(KeyDomain other) {
        return new KeyDomain(text, Math.min(min, other.min), Math.max(max, other.max), nullsEqual);
    }
}
