package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.byteAt;
import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

/**
 * Moves values between columns and the fields of records, which lie {@code stride} bytes apart. A field of text is some
 * whole words, whose last byte holds the length.
 */
public final class Records {
    private Records() {}

    /** Writes a field of 4, 8 or 16 bytes in consecutive records. */
    public static void writeFixed(long values, int width, int count, long field, long stride) {
        for (int i = 0; i < count && width == 4; i++) {
            setInt(field + stride * i, 0, intAt(values, i));
        }
        for (int part = 0; part + 8 <= width; part += 8) {
            for (int i = 0; i < count; i++) {
                setLong(field + part + stride * i, 0, longAt(values + part + (long) width * i, 0));
            }
        }
    }

    /** Writes text with 32-bit offsets, all shorter than {@code width}, in consecutive records. */
    public static void writeText(long offsets, long data, int width, int count, long field, long stride) {
        for (int part = 0; part + 8 < width; part += 8) {
            for (int i = 0; i < count; i++) {
                setLong(field + part + stride * i, 0, longAt(data + part + intAt(offsets, i), 0));
            }
        }
        long last = width - 8L;
        for (int i = 0; i < count; i++) {
            int start = intAt(offsets, i);
            long bytes = longAt(data + last + start, 0) & (-1L >>> 8);
            setLong(field + last + stride * i, 0, bytes | (long) (intAt(offsets + 4, i) - start) << 56);
        }
    }

    /** Writes the address of each row's record, and pulls the records into the cache. */
    public static void fetch(long records, long stride, long rows, int count, long addresses) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            long address = records + stride * intAt(rows, i);
            setLong(addresses, i, address);
            sum += byteAt(address, 0) + byteAt(address, stride - 1);
        }
        Memory.keep(sum);
    }

    /** Reads the field of 4, 8 or 16 bytes that is {@code field} bytes into each record. */
    public static void readFixed(long addresses, long field, int width, int count, long out) {
        for (int i = 0; i < count && width == 4; i++) {
            setInt(out, i, intAt(longAt(addresses, i) + field, 0));
        }
        for (int part = 0; part + 8 <= width; part += 8) {
            for (int i = 0; i < count; i++) {
                setLong(out + part + (long) width * i, 0, longAt(longAt(addresses, i) + field + part, 0));
            }
        }
    }

    /** Appends a field of text to the {@code start} bytes at {@code out}, and writes where each value ends. */
    public static void readText(long addresses, long field, int width, int count, int start, long ends, long out) {
        long total = start;
        for (int i = 0; i < count; i++) {
            long value = longAt(addresses, i) + field;
            setLong(out + total, 0, longAt(value, 0));
            if (width > 8) {
                setLong(out + total, 1, longAt(value, 1));
            }
            if (width > 16) {
                Memory.copyPadded(value + 16, out + total + 16, width - 16L);
            }
            total += byteAt(value, width - 1L);
            setInt(ends, i, (int) total);
        }
    }
}
