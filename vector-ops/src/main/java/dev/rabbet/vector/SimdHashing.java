package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

final class SimdHashing extends Hashing {
    private static final VectorSpecies<Long> KEYS = Lanes.NARROW.withLanes(long.class);
    private static final int LAST_VECTOR = BUCKET_KEYS - KEYS.length();

    @Override
    public void hash(long keys, int count, Spread spread, long out) {
        LongVector seed = LongVector.broadcast(Lanes.LONGS, spread.seed());
        LongVector base = LongVector.broadcast(Lanes.LONGS, spread.base());
        IntVector first = LongVector.broadcast(Lanes.LONGS, FIRST_FACTORS).reinterpretAsInts();
        IntVector second = LongVector.broadcast(Lanes.LONGS, SECOND_FACTORS).reinterpretAsInts();
        // The upper half of each lane is multiplied by zero, which clears it.
        IntVector multiplier =
                LongVector.broadcast(Lanes.LONGS, spread.multiplier()).reinterpretAsInts();
        int shift = spread.shift();
        int scale = spread.scale();
        for (int i = 0; i < count; i += Lanes.LONGS.length()) {
            IntVector halves = LongVector.fromMemorySegment(Lanes.LONGS, Lanes.ALL, keys + 8L * i, Lanes.ORDER)
                    .lanewise(VectorOperators.XOR, seed)
                    .reinterpretAsInts()
                    .mul(first);
            LongVector mixed = halves.lanewise(VectorOperators.XOR, halves.lanewise(VectorOperators.LSHR, 15))
                    .mul(second)
                    .reinterpretAsLongs();
            mixed.lanewise(VectorOperators.XOR, mixed.lanewise(VectorOperators.LSHR, 32))
                    .reinterpretAsInts()
                    .lanewise(VectorOperators.LSHR, 3)
                    .mul(multiplier)
                    .lanewise(VectorOperators.LSHR, shift)
                    .reinterpretAsLongs()
                    .lanewise(VectorOperators.LSHL, scale)
                    .add(base)
                    .intoMemorySegment(Lanes.ALL, out + 8L * i, Lanes.ORDER);
        }
    }

    @Override
    public void probe(long buckets, long keys, int count, long out) {
        for (int i = 0; i < count; i++) {
            long bucket = Lanes.within(longAt(buckets, i));
            LongVector key = LongVector.broadcast(KEYS, longAt(keys, i));
            long lanes = LongVector.fromMemorySegment(KEYS, Lanes.ALL, bucket, Lanes.ORDER)
                    .eq(key)
                    .toLong();
            if (KEYS.length() < 4) {
                lanes |= LongVector.fromMemorySegment(KEYS, Lanes.ALL, bucket + 16, Lanes.ORDER)
                                .eq(key)
                                .toLong()
                        << 2;
            }
            // The last vector ends with the fifth key, and so overlaps the one before.
            lanes |= LongVector.fromMemorySegment(KEYS, Lanes.ALL, bucket + 8L * LAST_VECTOR, Lanes.ORDER)
                            .eq(key)
                            .toLong()
                    << LAST_VECTOR;
            setInt(out, i, intAt(bucket + ROWS_OFFSET, Long.numberOfTrailingZeros(lanes | 1 << BUCKET_KEYS)) - 1);
        }
    }

    @Override
    public void testFilter(long filter, int shift, int second, long codes, int count, long spare, long out) {
        int whole = count & -64;
        for (int i = 0; i < whole; i++) {
            setLong(spare, i, longAt(filter, longAt(codes, i) >>> shift));
        }
        for (int first = 0; first < whole; first += 64) {
            long bits = 0;
            for (int i = 0; i < 64; i += Lanes.LONGS.length()) {
                long at = 8L * first + 8L * i;
                LongVector code = LongVector.fromMemorySegment(Lanes.LONGS, Lanes.ALL, codes + at, Lanes.ORDER)
                        .not();
                LongVector word = LongVector.fromMemorySegment(Lanes.LONGS, Lanes.ALL, spare + at, Lanes.ORDER);
                // Shifting left by the complement moves each bit to the sign.
                bits |= word.lanewise(VectorOperators.LSHL, code)
                                .and(word.lanewise(VectorOperators.LSHL, code.lanewise(VectorOperators.LSHR, second)))
                                .lt(0)
                                .toLong()
                        << i;
            }
            setLong(out, first >>> 6, bits);
        }
        super.testFilter(filter, shift, second, codes + 8L * whole, count - whole, spare, out + (whole >>> 3));
    }
}
