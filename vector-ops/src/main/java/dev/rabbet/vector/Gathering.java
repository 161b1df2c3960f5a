package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.byteAt;
import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setByte;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;
import static dev.rabbet.vector.Memory.setShort;
import static dev.rabbet.vector.Memory.shortAt;

/**
 * Copies values by row number. The Vector API gathers only from heap arrays, so values of up to eight bytes move one at
 * a time, and SIMD moves wider values and text.
 */
public class Gathering {
    /** Writes exactly {@code out[i] = values[rows[i]]} for values of {@code width} bytes; no row may be -1. */
    public final void gather(long values, int width, long rows, int count, long out) {
        switch (width) {
            case 4 -> ints(values, rows, count, out);
            case 8 -> longs(values, rows, count, out);
            default -> gatherOrZero(values, width, rows, count, out);
        }
    }

    /** As {@link #gather}, with zeros for row -1. */
    public final void gatherOrZero(long values, int width, long rows, int count, long out) {
        switch (width) {
            case 1 -> bytesOrZero(values, rows, count, out);
            case 2 -> shortsOrZero(values, rows, count, out);
            case 4 -> intsOr(values, rows, count, 0, out);
            case 8 -> longsOrZero(values, rows, count, out);
            case 16, 32 -> wideOrZero(values, width, rows, count, out);
            default -> anyOrZero(values, width, rows, count, out);
        }
    }

    /**
     * The length of each of two parts of an array that are worked on by turns. An Intel core fetches only so far ahead in
     * one stream, and an AMD one is slowed by four. Just under a half, lest both want the same cache sets.
     */
    private static int half(int count) {
        return count / 2 - count / 128;
    }

    private static void ints(long values, long rows, int count, long out) {
        long part = half(count);
        for (int i = 0; i < (int) part; i++) {
            setInt(out, i, intAt(values, intAt(rows, i)));
            setInt(out + 4 * part, i, intAt(values, intAt(rows + 4 * part, i)));
        }
        for (int i = 2 * (int) part; i < count; i++) {
            setInt(out, i, intAt(values, intAt(rows, i)));
        }
    }

    private static void longs(long values, long rows, int count, long out) {
        long part = half(count);
        for (int i = 0; i < (int) part; i++) {
            setLong(out, i, longAt(values, intAt(rows, i)));
            setLong(out + 8 * part, i, longAt(values, intAt(rows + 4 * part, i)));
        }
        for (int i = 2 * (int) part; i < count; i++) {
            setLong(out, i, longAt(values, intAt(rows, i)));
        }
    }

    private static void bytesOrZero(long values, long rows, int count, long out) {
        for (int i = 0; i < count; i++) {
            int row = intAt(rows, i);
            int present = ~row >> 31;
            setByte(out, i, byteAt(values, row & present) & present);
        }
    }

    private static void shortsOrZero(long values, long rows, int count, long out) {
        for (int i = 0; i < count; i++) {
            int row = intAt(rows, i);
            int present = ~row >> 31;
            setShort(out, i, shortAt(values, row & present) & present);
        }
    }

    /** Gathers 32-bit values, with {@code absent} (0 or -1) for row -1. */
    public static void intsOr(long values, long rows, int count, int absent, long out) {
        for (int i = 0; i < count; i++) {
            int row = intAt(rows, i);
            int missing = row >> 31;
            setInt(out, i, (intAt(values, row & ~missing) & ~missing) | (missing & absent));
        }
    }

    private static void longsOrZero(long values, long rows, int count, long out) {
        for (int i = 0; i < count; i++) {
            long row = intAt(rows, i);
            long present = ~row >> 63;
            setLong(out, i, longAt(values, row & present) & present);
        }
    }

    /** Gathers values of 16 or 32 bytes. */
    public void wideOrZero(long values, int width, long rows, int count, long out) {
        for (int i = 0; i < count; i++) {
            long row = intAt(rows, i);
            long present = ~row >> 63;
            for (int at = 0; at < width; at += 8) {
                setLong(out + (long) i * width + at, 0, longAt(values + (row & present) * width + at, 0) & present);
            }
        }
    }

    private static void anyOrZero(long values, int width, long rows, int count, long out) {
        for (int i = 0; i < count; i++) {
            long row = intAt(rows, i);
            if (row < 0) {
                Memory.fill(out + (long) i * width, width, 0);
            } else {
                Memory.copy(values + row * width, out + (long) i * width, width);
            }
        }
    }

    /** Copies the runs {@code [edges[0], edges[1])}, {@code [edges[2], edges[3])} and so on of values, end to end. */
    public void copyRuns(long values, int width, long edges, int runs, long out) {
        long to = out;
        for (int run = 0; run < runs; run++) {
            long start = intAt(edges, 2L * run);
            long bytes = (intAt(edges + 4, 2L * run) - start) * width;
            Memory.copyPadded(values + start * width, to, bytes);
            to += bytes;
        }
    }

    /**
     * Writes the 32-bit offsets of some runs of text laid end to end, and the edges of the runs' bytes.
     *
     * @return the runs' bytes
     */
    public int offsetRuns(long offsets, long edges, int runs, long outOffsets, long outEdges) {
        int total = 0;
        long to = outOffsets + 4;
        setInt(outOffsets, 0, 0);
        for (int run = 0; run < runs; run++) {
            int start = intAt(edges, 2L * run);
            int size = intAt(edges + 4, 2L * run) - start;
            int first = intAt(offsets, start);
            int last = intAt(offsets, (long) start + size);
            setInt(outEdges, 2L * run, first);
            setInt(outEdges + 4, 2L * run, last);
            for (int i = 0; i < size; i++) {
                setInt(to, i, intAt(offsets + 4L * start + 4, i) + total - first);
            }
            total += last - first;
            to += 4L * size;
        }
        return total;
    }

    /**
     * The first half of gathering text with 32-bit offsets: writes where each value starts in the source, and the
     * result's offsets. Apart from the copy, so that the stores' addresses do not wait on these random loads.
     *
     * @return the result's bytes; if they are over 2 GiB, the offsets are void
     */
    public static long measureText(long offsets, long rows, int count, long starts, long outOffsets) {
        long total = 0;
        setInt(outOffsets, 0, 0);
        for (int i = 0; i < count; i++) {
            long row = intAt(rows, i);
            long present = ~row >> 63;
            long bounds = longAt(offsets + 4 * (row & present), 0) & present;
            total += (int) (bounds >>> 32) - (int) bounds;
            setInt(starts, i, (int) bounds);
            setInt(outOffsets + 4, i, (int) total);
        }
        return total;
    }

    /** The second half: copies each value, of at most {@code longest} bytes, to its offset. */
    public void copyText(long data, long starts, long outOffsets, int count, int longest, long out) {
        if (longest <= 8) {
            copyWords(data, starts, outOffsets, count, out);
            return;
        }
        for (int i = 0; i < count; i++) {
            int offset = intAt(outOffsets, i);
            Memory.copyPadded(data + intAt(starts, i), out + offset, intAt(outOffsets + 4, i) - offset);
        }
    }

    private static void copyWords(long data, long starts, long outOffsets, int count, long out) {
        for (int i = 0; i < count; i++) {
            setLong(out + intAt(outOffsets, i), 0, longAt(data + intAt(starts, i), 0));
        }
    }

    /**
     * Both halves at once, for values of at most eight bytes that are in cache.
     *
     * @return the result's bytes
     */
    public static int gatherShortText(long offsets, long data, long rows, int count, long outOffsets, long out) {
        long total = 0;
        setInt(outOffsets, 0, 0);
        for (int i = 0; i < count; i++) {
            long row = intAt(rows, i);
            // Row -1 starts and ends where row 0 starts.
            long start = intAt(offsets, row - (row >> 63));
            setLong(out + total, 0, longAt(data + start, 0));
            total += intAt(offsets + 4, row) - start;
            setInt(outOffsets + 4, i, (int) total);
        }
        return (int) total;
    }

    /**
     * Lays the values of Arrow views, none longer than 12 bytes, end to end, and writes their 32-bit end offsets.
     *
     * @return the longest length
     */
    public static int flattenShortViews(long views, int count, long outOffsets, long out) {
        int longest = 0;
        int end = 0;
        for (int i = 0; i < count; i++) {
            long view = views + 16L * i;
            setLong(out + end, 0, longAt(view + 4, 0));
            setInt(out + end, 2, intAt(view, 3));
            longest = Math.max(longest, intAt(view, 0));
            end += intAt(view, 0);
            setInt(outOffsets + 4, i, end);
        }
        return longest;
    }

    /** Writes exactly {@code slots[index] - 1} for each 64-bit index. */
    public static void lookUp(long slots, long indexes, int count, long out) {
        for (int i = 0; i < count; i++) {
            setInt(out, i, intAt(slots, longAt(indexes, i)) - 1);
        }
    }

    /** Gathers the spans {@code [bounds[row], bounds[row + 1])}, and an empty one for row -1. */
    public static void bounds(long bounds, long rows, int count, long starts, long ends) {
        for (int i = 0; i < count; i++) {
            long row = intAt(rows, i);
            long present = ~row >> 63;
            long both = longAt(bounds + 4 * (row & present), 0) & present;
            setInt(starts, i, (int) both);
            setInt(ends, i, (int) (both >>> 32));
        }
    }

    /** {@code out[rows[i]] = values[i]}, for values of {@code width} bytes that lie {@code step} bytes apart. */
    public static void scatter(long values, long step, int width, long rows, int count, long out) {
        if (width % 8 == 0) {
            for (int part = 0; part < width; part += 8) {
                for (int i = 0; i < count; i++) {
                    setLong(out + part + (long) width * intAt(rows, i), 0, longAt(values + part + step * i, 0));
                }
            }
        } else if (width == 4) {
            for (int i = 0; i < count; i++) {
                setInt(out, intAt(rows, i), intAt(values + step * i, 0));
            }
        } else {
            for (int part = 0; part < width; part++) {
                for (int i = 0; i < count; i++) {
                    setByte(out + part, (long) width * intAt(rows, i), byteAt(values + part, step * i));
                }
            }
        }
    }
}
