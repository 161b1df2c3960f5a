package dev.rabbet.engine.key;

import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.Offsets;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.type.Integers;
import dev.rabbet.vector.Kernels;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keys as the digits of one word. With days in {@code [100, 464]} and shops in {@code [1, 50]}, day 102 and shop 7 are
 * {@code 2 * 50 + 6}. Text of up to seven bytes is a digit too: its bytes, then its length. Words sort as the keys do.
 */
record PackedKeys(List<KeyDomain> domains) implements KeyShape {
    private static final int LONGEST_TEXT = 7;

    static boolean fits(List<KeyDomain> domains) {
        long total = 1;
        for (KeyDomain domain : domains) {
            long size = size(domain);
            if (size <= 0 || Integers.productOverflows(total, size)) {
                return false;
            }
            total *= size;
        }
        return true;
    }

    /** How many digits a column has; not positive if too many. */
    private static long size(KeyDomain domain) {
        long values;
        if (domain.text()) {
            values = domain.max() > LONGEST_TEXT ? 0 : 8L << (8 * domain.max());
        } else {
            values = domain.max() < domain.min() ? 1 : domain.max() - domain.min() + 1;
        }
        return values > 0 && domain.nullsEqual() ? values + 1 : values;
    }

    @Override
    public Column combine(List<Column> parts, @Nullable Buffer matchable, int rows, Scope scope) {
        Buffer packed = scope.words(rows);
        Buffer inside = matchable;
        for (int i = 0; i < parts.size(); i++) {
            KeyDomain domain = domains.get(i);
            Column part = parts.get(i);
            long size = size(domain);
            long values = domain.nullsEqual() ? size - 1 : size;
            long digits = i == 0 ? packed.address() : scope.words(rows).address();
            if (part instanceof BytesColumn text) {
                textDigits(text, (int) domain.max(), digits);
            } else {
                subtract(((FixedColumn) part).address(), domain.min(), rows, digits);
            }
            if (!(part instanceof BytesColumn text && text.longest() <= domain.max())) {
                Buffer known = scope.bits(rows);
                Kernels.COMPARING.between(digits, rows, 0, values - 1, known.address());
                inside = Bitmaps.within(
                        domain.nullsEqual()
                                ? Bitmaps.or(known, Bitmaps.not(part.validity(), rows, scope), rows, scope)
                                : known,
                        inside,
                        rows,
                        scope);
            }
            if (domain.nullsEqual() && part.validity() != null) {
                Bitmaps.forEach(Bitmaps.not(part.validity(), rows, scope), rows, row -> setLong(digits, row, values));
            }
            if (i > 0) {
                append(packed.address(), size, digits, rows);
            }
        }
        return FixedColumn.ofWords(rows, Bitmaps.unlessFull(inside, rows), packed);
    }

    private static void subtract(long words, long min, int rows, long out) {
        for (int row = 0; row < rows; row++) {
            setLong(out, row, longAt(words, row) - min);
        }
    }

    private static void append(long packed, long size, long digits, int rows) {
        for (int row = 0; row < rows; row++) {
            setLong(packed, row, longAt(packed, row) * size + longAt(digits, row));
        }
    }

    /** Text that is longer than {@code longest} becomes -1. */
    private static void textDigits(BytesColumn text, int longest, long out) {
        Offsets offsets = text.offsets();
        long data = text.data().address();
        int unused = 61 - 8 * longest;
        for (int row = 0; row < text.length(); row++) {
            long start = offsets.at(row);
            long length = offsets.at(row + 1) - start;
            long bytes = Long.reverseBytes(longAt(data + start, 0) & ~(-1L << (8 * length)));
            setLong(out, row, bytes >>> unused | length | (longest - length) >> 63);
        }
    }
}
