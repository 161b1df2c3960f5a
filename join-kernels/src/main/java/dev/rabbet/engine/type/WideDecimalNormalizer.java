package dev.rabbet.engine.type;

import static dev.rabbet.vector.Memory.byteAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setByte;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.NullColumn;
import dev.rabbet.engine.column.Offsets;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Memory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.function.IntToLongFunction;

/**
 * For decimals that outgrow a word. A value is its count of the anchor's unit, big-endian with the sign bit
 * flipped, then its residue plus one.
 */
public record WideDecimalNormalizer(Type anchor, Type other) implements Normalizer {
    @Override
    public Normalized anchor(Column values, Scope scope) {
        return place(anchor, values, scope);
    }

    @Override
    public Normalized other(Column values, Scope scope) {
        return place(other, values, scope);
    }

    /** Whether these values of the anchor's type all fit words, as nearly all that are met do. */
    public boolean fitWords(Column values, Scope scope) {
        return values instanceof FixedColumn
                && Integers.of(anchor, values, scope).oversized() == null;
    }

    /** A normalizer to words, for anchor values that {@link #fitWords}. The other type's values may be any. */
    public Normalizer inWords() {
        return new WordNormalizer(anchor, other);
    }

    private Normalized place(Type type, Column values, Scope scope) {
        int length = values.length();
        int size = anchor.width() + 1;
        Buffer data = scope.allocate((long) length * size);
        if (values instanceof NullColumn) {
            Memory.fill(data.address(), data.size(), 0);
        } else if (values instanceof FixedColumn stored
                && stored.width() == anchor.width()
                && type.kind() == Kind.DECIMAL
                && type.scale() == anchor.scale()) {
            writeStored(stored, data.address());
        } else {
            writeScaled(Integers.of(type, values, scope), data.address());
        }
        return new Normalized(
                new BytesColumn(length, values.validity(), Offsets.regular(length, size, scope), data, size), null);
    }

    /** Values that are laid out as the anchor's are need only their bytes turned round. */
    private static void writeStored(FixedColumn values, long out) {
        int width = values.width();
        long size = width + 1L;
        for (int at = 0; at < width; at += 8) {
            long from = values.address() + width - 8 - at;
            long sign = at == 0 ? Long.MIN_VALUE : 0;
            for (int row = 0; row < values.length(); row++) {
                setLong(out + at + size * row, 0, Long.reverseBytes(longAt(from + (long) width * row, 0) ^ sign));
            }
        }
        for (int row = 0; row < values.length(); row++) {
            setByte(out + width, size * row, 1);
        }
    }

    private void writeScaled(Integers integers, long data) {
        int width = anchor.width();
        long multiplier = Integers.ratio(integers.type().unit(), anchor.unit());
        for (int row = 0; row < integers.length(); row++) {
            long out = data + (width + 1L) * row;
            if (!integers.fits(row) || multiplier <= 0) {
                write(integers.value(row), out);
                continue;
            }
            long high = Math.multiplyHigh(integers.word(row), multiplier);
            for (int part = 0; part < width / 8 - 2; part++) {
                setLong(out, part, high >> 63);
            }
            setLong(out + width - 16, 0, Long.reverseBytes(high));
            setLong(out + width - 8, 0, Long.reverseBytes(integers.word(row) * multiplier));
            setByte(out, 0, byteAt(out, 0) ^ 0x80);
            setByte(out, width, 1);
        }
    }

    private void write(BigDecimal value, long out) {
        BigDecimal floor = value.setScale(anchor.scale(), RoundingMode.FLOOR);
        BigInteger limit = BigInteger.ONE.shiftLeft(8 * anchor.width() - 1);
        BigInteger steps = floor.unscaledValue().max(limit.negate()).min(limit.subtract(BigInteger.ONE));
        write(
                part -> steps.shiftRight(64 * part).longValue(),
                value.compareTo(new BigDecimal(steps, anchor.scale())),
                out);
    }

    private void write(IntToLongFunction words, int residue, long out) {
        int parts = anchor.width() / 8;
        for (int part = 0; part < parts; part++) {
            setLong(
                    out,
                    parts - 1 - part,
                    Long.reverseBytes(words.applyAsLong(part) ^ (part == parts - 1 ? Long.MIN_VALUE : 0)));
        }
        setByte(out, anchor.width(), residue + 1);
    }

    /** The count of units that an anchor's value was normalized to. */
    public static BigInteger steps(byte[] normalized) {
        byte[] signed = Arrays.copyOf(normalized, normalized.length - 1);
        signed[0] ^= (byte) 0x80;
        return new BigInteger(signed);
    }
}
