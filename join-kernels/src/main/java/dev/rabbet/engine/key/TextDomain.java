package dev.rabbet.engine.key;

import static dev.rabbet.vector.Memory.longAt;

import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Offsets;
import dev.rabbet.vector.Computing;
import dev.rabbet.vector.Kernels;

/**
 * Text that starts with a shared prefix. If at most seven bytes follow it, a value is a digit: those bytes, then how many
 * they are. So identifiers such as {@code order-104233} join as words.
 *
 * @param head the first eight bytes of some value, and {@code next} the eight after
 * @param shared how many of those 16 bytes all values have; -1 if there are no values
 * @param longest at least the longest value's length
 */
record TextDomain(long head, long next, int shared, int longest, boolean nullsEqual) implements KeyDomain {
    private static final int LONGEST_PREFIX = 16;
    static final int LONGEST_REST = 7;

    /** Text this short leaves room in the word for other keys, prefix and all. */
    static final int SHORT = LONGEST_REST / 2;

    /** Text of up to {@code shortBytes} needs no prefix. */
    static TextDomain of(BytesColumn text, boolean nullsEqual, int shortBytes) {
        int first = 0;
        while (first < text.length() && text.isNull(first)) {
            first++;
        }
        // Short text needs no prefix, and no prefix is enough for long text, so neither is read.
        if (first == text.length() || text.longest() > LONGEST_PREFIX + LONGEST_REST || text.longest() <= shortBytes) {
            return new TextDomain(0, 0, first == text.length() ? -1 : 0, text.longest(), nullsEqual);
        }
        long offsets = text.offsets().buffer().address();
        boolean wide = text.offsets().wide();
        long data = text.data().address();
        boolean hasNulls = text.validity() != null;
        long head = longAt(text.addressOf(first), 0);
        long next = longAt(text.addressOf(first), 1);
        long headDiffers = 0;
        long nextDiffers = 0;
        int shortest = LONGEST_PREFIX;
        for (int row = first, rows = text.length(); row < rows && (headDiffers & 0xFF) == 0; row++) {
            if (!hasNulls || !text.isNull(row)) {
                long start = Offsets.at(offsets, wide, row);
                headDiffers |= longAt(data + start, 0) ^ head;
                nextDiffers |= longAt(data + start, 1) ^ next;
                shortest = Math.min(shortest, (int) (Offsets.at(offsets, wide, row + 1) - start));
            }
        }
        return new TextDomain(
                head, next, Math.min(shortest, sameBytes(headDiffers, nextDiffers)), text.longest(), nullsEqual);
    }

    private static int sameBytes(long headDiffers, long nextDiffers) {
        return (headDiffers != 0
                        ? Long.numberOfTrailingZeros(headDiffers)
                        : 64 + Long.numberOfTrailingZeros(nextDiffers))
                / 8;
    }

    @Override
    public KeyDomain union(KeyDomain block) {
        TextDomain other = (TextDomain) block;
        if (shared < 0 || other.shared < 0) {
            TextDomain known = shared < 0 ? other : this;
            return new TextDomain(known.head, known.next, known.shared, known.longest, nullsEqual);
        }
        int both = Math.min(Math.min(shared, other.shared), sameBytes(head ^ other.head, next ^ other.next));
        return new TextDomain(head, next, both, Math.max(longest, other.longest), nullsEqual);
    }

    @Override
    public KeyDomain inhabited() {
        return shared < 0 ? new TextDomain(0, 0, 0, 0, nullsEqual) : this;
    }

    /** Whether it is too long for a digit, but would not be if it had a longer prefix. */
    boolean lacksPrefix() {
        return shared == 0 && longest > LONGEST_REST && longest <= LONGEST_PREFIX + LONGEST_REST;
    }

    private int rest() {
        return shared < 0 ? 0 : longest - shared;
    }

    @Override
    public long size() {
        return rest() > LONGEST_REST ? 0 : 8L << (8 * rest());
    }

    @Override
    public void digits(Column normalized, long out) {
        BytesColumn text = (BytesColumn) normalized;
        Offsets offsets = text.offsets();
        Computing.TextForm form = new Computing.TextForm(head, next, Math.max(0, shared), rest());
        Kernels.computing()
                .textDigits(
                        offsets.buffer().address(), offsets.width(), text.data().address(), text.length(), form, out);
    }
}
