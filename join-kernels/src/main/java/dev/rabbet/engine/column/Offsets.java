package dev.rabbet.engine.column;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Computing;

/**
 * Where each row of text or of a list starts, and where the last ends. The first need not be zero. They are 32-bit
 * whenever the values allow it, whatever the Arrow type says.
 */
public record Offsets(Buffer buffer, boolean wide) {
    /** Room for the offsets of {@code rows} rows that end at {@code total}; the first is set to zero. */
    public static Offsets allocate(int rows, long total, Scope scope) {
        boolean wide = total > Integer.MAX_VALUE;
        Offsets offsets = new Offsets(scope.allocate((rows + 1L) * (wide ? 8 : 4)), wide);
        offsets.set(0, 0);
        return offsets;
    }

    public static Offsets regular(int rows, int step, Scope scope) {
        Offsets offsets = allocate(rows, (long) rows * step, scope);
        long out = offsets.buffer.address();
        for (int row = 0; row < rows && !offsets.wide; row++) {
            setInt(out + 4, row, (row + 1) * step);
        }
        for (int row = 0; row < rows && offsets.wide; row++) {
            setLong(out + 8, row, (row + 1L) * step);
        }
        return offsets;
    }

    public int width() {
        return wide ? 8 : 4;
    }

    public long at(int index) {
        return at(buffer.address(), wide, index);
    }

    /** For a loop that writes to memory, after which the compiler would load this record's fields again. */
    public static long at(long offsets, boolean wide, int index) {
        return wide ? longAt(offsets, index) : intAt(offsets, index);
    }

    public long size(int row) {
        return at(row + 1) - at(row);
    }

    public void set(int index, long offset) {
        if (wide) {
            setLong(buffer.address(), index, offset);
        } else {
            setInt(buffer.address(), index, (int) offset);
        }
    }

    public Offsets slice(int from, int rows) {
        return new Offsets(buffer.slice((long) from * width(), (rows + 1L) * width()), wide);
    }

    /** The offsets of the listed rows laid end to end; row -1 has {@code absentSize}. */
    Offsets gather(Selection rows, int absentSize, Scope scope) {
        long total = 0;
        for (int i = 0; i < rows.count(); i++) {
            total += rows.get(i) < 0 ? absentSize : size(rows.get(i));
        }
        Offsets out = allocate(rows.count(), total, scope);
        long end = 0;
        for (int i = 0; i < rows.count(); i++) {
            end += rows.get(i) < 0 ? absentSize : size(rows.get(i));
            out.set(i + 1, end);
        }
        return out;
    }

    /** Writes the first {@code rows} rows as rows {@code first...} of {@code out}, starting at offset {@code start}. */
    public void copyTo(int rows, Offsets out, int first, long start) {
        long shift = start - at(0);
        Computing.shiftOffsets(
                buffer.address(),
                width(),
                shift,
                rows + 1L,
                out.buffer.address() + (long) first * out.width(),
                out.width());
    }
}
