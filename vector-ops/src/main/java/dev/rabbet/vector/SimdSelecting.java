package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setLong;

import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

final class SimdSelecting extends Selecting {
    private static final VectorSpecies<Integer> EIGHT = Lanes.NARROW.withLanes(int.class);

    /** Below this many set bits a word, stepping from bit to bit beats eight table look-ups. */
    private static final int DENSE_BITS = 12;

    /** For each byte, the positions of its set bits. A table, because NEON has no compress instruction. */
    private static final long POSITIONS = Memory.allocate(256 * 32);

    private static final long STEPS = Memory.allocate(Memory.PADDING);

    static {
        Memory.fill(POSITIONS, 256 * 32, 0);
        for (int bits = 0; bits < 256; bits++) {
            list(bits, 0, POSITIONS + 32L * bits, 0);
        }
        new Selecting().sequence(0, Memory.PADDING / 4, STEPS);
    }

    @Override
    public int positions(long bitmap, int length, int offset, long out) {
        int count = 0;
        for (int word = 0; word < Bits.words(length); word++) {
            long bits = Bits.word(bitmap, word, length);
            int first = offset + 64 * word;
            if (Long.bitCount(bits) < DENSE_BITS) {
                count = list(bits, first, out, count);
                continue;
            }
            for (int shift = 0; shift < 64; shift += 8) {
                long eight = bits >>> shift & 0xFF;
                for (int part = 0; part < 32; part += EIGHT.vectorByteSize()) {
                    IntVector.fromMemorySegment(EIGHT, Lanes.ALL, POSITIONS + 32 * eight + part, Lanes.ORDER)
                            .add(first + shift)
                            .intoMemorySegment(Lanes.ALL, out + 4L * count + part, Lanes.ORDER);
                }
                count += Long.bitCount(eight);
            }
        }
        return count;
    }

    @Override
    public void above(long values, int count, int floor, long out) {
        IntVector floors = IntVector.broadcast(Lanes.INTS, floor);
        int whole = count & -64;
        for (int first = 0; first < whole; first += 64) {
            long bits = 0;
            for (int i = 0; i < 64; i += Lanes.INTS.length()) {
                bits |= floors.lt(IntVector.fromMemorySegment(
                                        Lanes.INTS, Lanes.ALL, values + 4L * first + 4L * i, Lanes.ORDER))
                                .toLong()
                        << i;
            }
            setLong(out, first >>> 6, bits);
        }
        super.above(values + 4L * whole, count - whole, floor, out + (whole >>> 3));
    }

    @Override
    public void sequence(int first, int count, long out) {
        IntVector steps = IntVector.fromMemorySegment(Lanes.INTS, Lanes.ALL, STEPS, Lanes.ORDER);
        int whole = Lanes.INTS.loopBound(count);
        for (int i = 0; i < whole; i += Lanes.INTS.length()) {
            steps.add(first + i).intoMemorySegment(Lanes.ALL, out + 4L * i, Lanes.ORDER);
        }
        super.sequence(first + whole, count - whole, out + 4L * whole);
    }

    @Override
    public int replicate(long starts, long ends, int from, int to, long rows, long positions) {
        IntVector steps = IntVector.fromMemorySegment(EIGHT, Lanes.ALL, STEPS, Lanes.ORDER);
        int count = 0;
        for (int row = from; row < to; row++) {
            int start = intAt(starts, row);
            int size = intAt(ends, row) - start;
            IntVector copies = IntVector.broadcast(EIGHT, row);
            // Always one store, so that short spans cost no branch; the next row overwrites the excess.
            int done = 0;
            do {
                copies.intoMemorySegment(Lanes.ALL, rows + 4L * (count + done), Lanes.ORDER);
                steps.add(start + done).intoMemorySegment(Lanes.ALL, positions + 4L * (count + done), Lanes.ORDER);
                done += EIGHT.length();
            } while (done < size);
            count += size;
        }
        return count;
    }

    @Override
    public void shift(long rows, int count, int by, long out) {
        for (long at = 0; at < 4L * count; at += Lanes.INTS.vectorByteSize()) {
            IntVector these = IntVector.fromMemorySegment(Lanes.INTS, Lanes.ALL, rows + at, Lanes.ORDER);
            these.add(by)
                    .or(these.lanewise(VectorOperators.ASHR, 31))
                    .intoMemorySegment(Lanes.ALL, out + at, Lanes.ORDER);
        }
    }

    @Override
    public void clamp(long positions, long starts, long ends, int count) {
        for (long at = 0; at < 4L * count; at += Lanes.INTS.vectorByteSize()) {
            IntVector.fromMemorySegment(Lanes.INTS, Lanes.ALL, positions + at, Lanes.ORDER)
                    .max(IntVector.fromMemorySegment(Lanes.INTS, Lanes.ALL, starts + at, Lanes.ORDER))
                    .min(IntVector.fromMemorySegment(Lanes.INTS, Lanes.ALL, ends + at, Lanes.ORDER))
                    .intoMemorySegment(Lanes.ALL, positions + at, Lanes.ORDER);
        }
    }

    @Override
    public int max(long rows, int count) {
        IntVector max = IntVector.broadcast(Lanes.INTS, -1);
        long whole = 4L * Lanes.INTS.loopBound(count);
        for (long at = 0; at < whole; at += Lanes.INTS.vectorByteSize()) {
            max = max.lanewise(
                    VectorOperators.MAX, IntVector.fromMemorySegment(Lanes.INTS, Lanes.ALL, rows + at, Lanes.ORDER));
        }
        return Math.max(max.reduceLanes(VectorOperators.MAX), super.max(rows + whole, count % Lanes.INTS.length()));
    }

    @Override
    public void nth(long starts, long ends, int count, int index, long out) {
        long from = index < 0 ? ends : starts;
        int skipped = index < 0 ? ~index : index;
        for (long at = 0; at < 4L * count; at += Lanes.INTS.vectorByteSize()) {
            IntVector tooShort = IntVector.fromMemorySegment(Lanes.INTS, Lanes.ALL, ends + at, Lanes.ORDER)
                    .sub(IntVector.fromMemorySegment(Lanes.INTS, Lanes.ALL, starts + at, Lanes.ORDER))
                    .add(~skipped)
                    .lanewise(VectorOperators.ASHR, 31);
            IntVector.fromMemorySegment(Lanes.INTS, Lanes.ALL, from + at, Lanes.ORDER)
                    .add(index)
                    .or(tooShort)
                    .intoMemorySegment(Lanes.ALL, out + at, Lanes.ORDER);
        }
    }
}
