package dev.rabbet.engine.key;

import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.type.Integers;
import dev.rabbet.vector.Bits;
import dev.rabbet.vector.Computing;
import dev.rabbet.vector.Kernels;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keys as the digits of one word. With days in {@code [100, 464]} and shops in {@code [1, 50]}, day 102 and shop 7 are
 * {@code 2 * 50 + 6}. Words sort as the keys do.
 */
record PackedKeys(List<KeyDomain> domains) implements KeyShape {
    static boolean fits(List<KeyDomain> domains) {
        long total = 1;
        for (KeyDomain domain : domains) {
            if (domain.size() <= 0 || radix(domain) <= 0 || Integers.productOverflows(total, radix(domain))) {
                return false;
            }
            total *= radix(domain);
        }
        return true;
    }

    /** How many words there are. */
    long size() {
        return domains.stream().mapToLong(PackedKeys::radix).reduce(1, Math::multiplyExact);
    }

    /** One part of some packed keys, whose domain is of words without null. */
    FixedColumn unpack(int part, FixedColumn packed, Scope scope) {
        KeyDomain.Words domain = (KeyDomain.Words) domains.get(part);
        long later = new PackedKeys(domains.subList(part + 1, domains.size())).size();
        Buffer words = scope.words(packed.length());
        for (int row = 0; row < packed.length(); row++) {
            setLong(words.address(), row, longAt(packed.address(), row) / later % domain.size() + domain.min());
        }
        return FixedColumn.ofWords(packed.length(), packed.validity(), words);
    }

    /** Null, where it is a value, is the digit after all others. */
    private static long radix(KeyDomain domain) {
        return domain.size() + (domain.nullsEqual() ? 1 : 0);
    }

    @Override
    public Column combine(List<Column> parts, @Nullable Buffer matchable, int rows, Scope scope) {
        Buffer packed = scope.words(rows);
        Buffer inside = Bitmaps.copy(matchable, rows, scope);
        try (Scope scratch = scope.fork()) {
            long known = scratch.bits(rows).address();
            long later = parts.size() > 1 ? scratch.words(rows).address() : 0;
            for (int i = 0; i < parts.size(); i++) {
                KeyDomain domain = domains.get(i);
                Column part = parts.get(i);
                long digits = i == 0 ? packed.address() : later;
                domain.digits(part, digits);
                Kernels.comparing().between(digits, rows, 0, domain.size() - 1, known);
                if (domain.nullsEqual() && part.validity() != null) {
                    Buffer nulls = Bitmaps.not(part.validity(), rows, scratch);
                    Bitmaps.forEach(nulls, rows, row -> setLong(digits, row, domain.size()));
                    Bits.or(known, nulls.address(), rows, known);
                }
                Bits.and(inside.address(), known, rows, inside.address());
                if (i > 0) {
                    Computing.appendDigits(packed.address(), radix(domain), digits, rows);
                }
            }
        }
        return FixedColumn.ofWords(rows, Bitmaps.unlessFull(inside, rows), packed);
    }
}
