package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;

import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;

final class SimdGathering extends Gathering {
    private static final VectorSpecies<Long> SIXTEEN = LongVector.SPECIES_128;
    private static final VectorSpecies<Long> NARROW = Lanes.NARROW.withLanes(long.class);

    @Override
    public void wideOrZero(long values, int width, long rows, int count, long out) {
        for (int at = 0; at < width; at += 16) {
            sixteenOrZero(values + at, width, rows, count, out + at);
        }
    }

    private static void sixteenOrZero(long values, long width, long rows, int count, long out) {
        for (int i = 0; i < count; i++) {
            long row = intAt(rows, i);
            long present = ~row >> 63;
            LongVector.fromMemorySegment(SIXTEEN, Lanes.ALL, values + (row & present) * width, Lanes.ORDER)
                    .and(present)
                    .intoMemorySegment(Lanes.ALL, out + i * width, Lanes.ORDER);
        }
    }

    // Whole vectors, so that a short run costs no branch; the next run overwrites the excess.
    @Override
    public void copyRuns(long values, int width, long edges, int runs, long out) {
        long to = out;
        for (int run = 0; run < runs; run++) {
            long start = intAt(edges, 2L * run);
            long from = values + start * width;
            long bytes = (intAt(edges + 4, 2L * run) - start) * width;
            long done = 0;
            do {
                for (int at = 0; at < Memory.PADDING; at += Lanes.LONGS.vectorByteSize()) {
                    LongVector.fromMemorySegment(Lanes.LONGS, Lanes.ALL, from + done + at, Lanes.ORDER)
                            .intoMemorySegment(Lanes.ALL, to + done + at, Lanes.ORDER);
                }
                done += Memory.PADDING;
            } while (done < bytes);
            to += bytes;
        }
    }

    @Override
    public int offsetRuns(long offsets, long edges, int runs, long outOffsets, long outEdges) {
        int total = 0;
        long to = outOffsets + 4;
        setInt(outOffsets, 0, 0);
        for (int run = 0; run < runs; run++) {
            long from = offsets + 4L * intAt(edges, 2L * run);
            long bytes = offsets + 4L * intAt(edges + 4, 2L * run) - from;
            int first = intAt(from, 0);
            int last = intAt(from + bytes, 0);
            setInt(outEdges, 2L * run, first);
            setInt(outEdges + 4, 2L * run, last);
            IntVector shift = IntVector.broadcast(Lanes.INTS, total - first);
            long done = 0;
            do {
                for (int at = 0; at < Memory.PADDING; at += Lanes.INTS.vectorByteSize()) {
                    IntVector.fromMemorySegment(Lanes.INTS, Lanes.ALL, from + 4 + done + at, Lanes.ORDER)
                            .add(shift)
                            .intoMemorySegment(Lanes.ALL, to + done + at, Lanes.ORDER);
                }
                done += Memory.PADDING;
            } while (done < bytes);
            total += last - first;
            to += bytes;
        }
        return total;
    }

    @Override
    public void copyText(long data, long starts, long outOffsets, int count, int longest, long out) {
        if (longest <= 8 || longest > Memory.PADDING) {
            super.copyText(data, starts, outOffsets, count, longest, out);
        } else if (longest <= 16) {
            copySixteen(data, starts, outOffsets, count, out);
        } else {
            copyUpToPadding(data, starts, outOffsets, count, longest, out);
        }
    }

    // Each value is copied as if it were the longest, so no branch depends on a length; the next overwrites the excess.
    private static void copySixteen(long data, long starts, long outOffsets, int count, long out) {
        for (int i = 0; i < count; i++) {
            LongVector.fromMemorySegment(SIXTEEN, Lanes.ALL, data + intAt(starts, i), Lanes.ORDER)
                    .intoMemorySegment(Lanes.ALL, out + intAt(outOffsets, i), Lanes.ORDER);
        }
    }

    private static void copyUpToPadding(long data, long starts, long outOffsets, int count, int longest, long out) {
        for (int i = 0; i < count; i++) {
            long from = data + intAt(starts, i);
            long to = out + intAt(outOffsets, i);
            for (int at = 0; at < Memory.PADDING; at += NARROW.vectorByteSize()) {
                if (at < longest) {
                    LongVector.fromMemorySegment(NARROW, Lanes.ALL, from + at, Lanes.ORDER)
                            .intoMemorySegment(Lanes.ALL, to + at, Lanes.ORDER);
                }
            }
        }
    }
}
