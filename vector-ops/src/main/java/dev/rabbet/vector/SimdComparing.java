package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.setLong;

import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

final class SimdComparing extends Comparing {
    private static final VectorSpecies<Long> LONGS = Lanes.LONGS;

    @Override
    public void less(long first, long second, int count, long out) {
        int whole = count & -64;
        for (int from = 0; from < whole; from += 64) {
            long bits = 0;
            for (int i = 0; i < 64; i += LONGS.length()) {
                long at = 8L * from + 8L * i;
                bits |= LongVector.fromMemorySegment(LONGS, Lanes.ALL, first + at, Lanes.ORDER)
                                .lt(LongVector.fromMemorySegment(LONGS, Lanes.ALL, second + at, Lanes.ORDER))
                                .toLong()
                        << i;
            }
            setLong(out, from >>> 6, bits);
        }
        super.less(first + 8L * whole, second + 8L * whole, count - whole, out + (whole >>> 3));
    }

    @Override
    public void equal(long first, long second, int count, long out) {
        int whole = count & -64;
        for (int from = 0; from < whole; from += 64) {
            long bits = 0;
            for (int i = 0; i < 64; i += LONGS.length()) {
                long at = 8L * from + 8L * i;
                bits |= LongVector.fromMemorySegment(LONGS, Lanes.ALL, first + at, Lanes.ORDER)
                                .eq(LongVector.fromMemorySegment(LONGS, Lanes.ALL, second + at, Lanes.ORDER))
                                .toLong()
                        << i;
            }
            setLong(out, from >>> 6, bits);
        }
        super.equal(first + 8L * whole, second + 8L * whole, count - whole, out + (whole >>> 3));
    }

    @Override
    public void between(long words, int count, long low, long high, long out) {
        LongVector shift = LongVector.broadcast(LONGS, Long.MIN_VALUE - low);
        LongVector top = shift.add(high);
        int whole = count & -64;
        for (int from = 0; from < whole; from += 64) {
            long outside = 0;
            for (int i = 0; i < 64; i += LONGS.length()) {
                long at = words + 8L * from + 8L * i;
                outside |= top.lt(LongVector.fromMemorySegment(LONGS, Lanes.ALL, at, Lanes.ORDER)
                                        .add(shift))
                                .toLong()
                        << i;
            }
            setLong(out, from >>> 6, ~outside);
        }
        super.between(words + 8L * whole, count - whole, low, high, out + (whole >>> 3));
    }

    @Override
    public void intsBetween(long ints, int count, int low, int high, long out) {
        IntVector shift = IntVector.broadcast(Lanes.INTS, Integer.MIN_VALUE - low);
        IntVector top = shift.add(high);
        int whole = count & -64;
        for (int from = 0; from < whole; from += 64) {
            long outside = 0;
            for (int i = 0; i < 64; i += Lanes.INTS.length()) {
                long at = ints + 4L * from + 4L * i;
                outside |= top.lt(IntVector.fromMemorySegment(Lanes.INTS, Lanes.ALL, at, Lanes.ORDER)
                                        .add(shift))
                                .toLong()
                        << i;
            }
            setLong(out, from >>> 6, ~outside);
        }
        super.intsBetween(ints + 4L * whole, count - whole, low, high, out + (whole >>> 3));
    }

    @Override
    public Extent extent(long words, int count) {
        int whole = count == 0 ? 0 : LONGS.loopBound(count - 1);
        if (whole == 0) {
            return super.extent(words, count);
        }
        LongVector min = LongVector.broadcast(LONGS, Long.MAX_VALUE);
        LongVector max = LongVector.broadcast(LONGS, Long.MIN_VALUE);
        long falls = 0;
        long repeats = 0;
        for (int i = 0; i < whole; i += LONGS.length()) {
            LongVector these = LongVector.fromMemorySegment(LONGS, Lanes.ALL, words + 8L * i, Lanes.ORDER);
            LongVector next = LongVector.fromMemorySegment(LONGS, Lanes.ALL, words + 8L * i + 8, Lanes.ORDER);
            min = min.lanewise(VectorOperators.MIN, these);
            max = max.lanewise(VectorOperators.MAX, these);
            falls |= next.lt(these).toLong();
            repeats |= next.eq(these).toLong();
        }
        return new Extent(
                        min.reduceLanes(VectorOperators.MIN),
                        max.reduceLanes(VectorOperators.MAX),
                        falls == 0,
                        (falls | repeats) == 0)
                .then(super.extent(words + 8L * whole, count - whole));
    }
}
