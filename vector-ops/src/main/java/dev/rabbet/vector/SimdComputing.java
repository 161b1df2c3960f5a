package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setLong;

import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

final class SimdComputing extends Computing {
    private static final VectorSpecies<Long> LONGS = Lanes.LONGS;
    private static final VectorSpecies<Double> DOUBLES = Lanes.DOUBLES;

    /** Texts are read in several passes, so only so many at a time. */
    private static final int TEXTS_IN_CACHE = 512;

    @Override
    public boolean add(long first, long second, int count, long out) {
        LongVector overflow = LongVector.zero(LONGS);
        long whole = 8L * LONGS.loopBound(count);
        for (long at = 0; at < whole; at += LONGS.vectorByteSize()) {
            LongVector left = LongVector.fromMemorySegment(LONGS, Lanes.ALL, first + at, Lanes.ORDER);
            LongVector right = LongVector.fromMemorySegment(LONGS, Lanes.ALL, second + at, Lanes.ORDER);
            LongVector sum = left.add(right);
            overflow = overflow.lanewise(
                    VectorOperators.OR,
                    left.lanewise(VectorOperators.XOR, sum).and(right.lanewise(VectorOperators.XOR, sum)));
            sum.intoMemorySegment(Lanes.ALL, out + at, Lanes.ORDER);
        }
        return super.add(first + whole, second + whole, count % LONGS.length(), out + whole)
                || overflow.reduceLanes(VectorOperators.OR) < 0;
    }

    @Override
    public boolean subtract(long first, long second, int count, long out) {
        LongVector overflow = LongVector.zero(LONGS);
        long whole = 8L * LONGS.loopBound(count);
        for (long at = 0; at < whole; at += LONGS.vectorByteSize()) {
            LongVector left = LongVector.fromMemorySegment(LONGS, Lanes.ALL, first + at, Lanes.ORDER);
            LongVector right = LongVector.fromMemorySegment(LONGS, Lanes.ALL, second + at, Lanes.ORDER);
            LongVector difference = left.sub(right);
            overflow = overflow.lanewise(
                    VectorOperators.OR,
                    left.lanewise(VectorOperators.XOR, right).and(left.lanewise(VectorOperators.XOR, difference)));
            difference.intoMemorySegment(Lanes.ALL, out + at, Lanes.ORDER);
        }
        return super.subtract(first + whole, second + whole, count % LONGS.length(), out + whole)
                || overflow.reduceLanes(VectorOperators.OR) < 0;
    }

    @Override
    public void doubles(Operation operation, long first, long second, int count, long out) {
        for (long at = 0; at < 8L * count; at += DOUBLES.vectorByteSize()) {
            DoubleVector left = DoubleVector.fromMemorySegment(DOUBLES, Lanes.ALL, first + at, Lanes.ORDER);
            DoubleVector right = DoubleVector.fromMemorySegment(DOUBLES, Lanes.ALL, second + at, Lanes.ORDER);
            // A store in each arm: a vector that merges from several would be boxed.
            switch (operation) {
                case ADD -> left.add(right).intoMemorySegment(Lanes.ALL, out + at, Lanes.ORDER);
                case SUBTRACT -> left.sub(right).intoMemorySegment(Lanes.ALL, out + at, Lanes.ORDER);
                case MULTIPLY -> left.mul(right).intoMemorySegment(Lanes.ALL, out + at, Lanes.ORDER);
                case DIVIDE -> left.div(right).intoMemorySegment(Lanes.ALL, out + at, Lanes.ORDER);
            }
        }
    }

    @Override
    public void widen(long ints, int count, long out) {
        for (int i = 0; i < count; i += LONGS.length()) {
            IntVector.fromMemorySegment(Lanes.HALF_INTS, Lanes.ALL, ints + 4L * i, Lanes.ORDER)
                    .convertShape(VectorOperators.I2L, LONGS, 0)
                    .intoMemorySegment(Lanes.ALL, out + 8L * i, Lanes.ORDER);
        }
    }

    @Override
    public void orderedWords(long doubles, int count, long out) {
        DoubleVector notANumber = DoubleVector.broadcast(DOUBLES, Double.NaN);
        for (long at = 0; at < 8L * count; at += DOUBLES.vectorByteSize()) {
            DoubleVector values = DoubleVector.fromMemorySegment(DOUBLES, Lanes.ALL, doubles + at, Lanes.ORDER);
            LongVector bits =
                    notANumber.blend(values.add(0.0), values.eq(values)).reinterpretAsLongs();
            bits.lanewise(
                            VectorOperators.XOR,
                            bits.lanewise(VectorOperators.ASHR, 63).lanewise(VectorOperators.LSHR, 1))
                    .intoMemorySegment(Lanes.ALL, out + at, Lanes.ORDER);
        }
    }

    @Override
    public void offset(long words, long amount, int count, long out) {
        for (long at = 0; at < 8L * count; at += LONGS.vectorByteSize()) {
            LongVector.fromMemorySegment(LONGS, Lanes.ALL, words + at, Lanes.ORDER)
                    .add(amount)
                    .intoMemorySegment(Lanes.ALL, out + at, Lanes.ORDER);
        }
    }

    @Override
    public void textDigits(long offsets, int width, long data, int count, TextForm form, long out) {
        if (width == 8) {
            super.textDigits(offsets, width, data, count, form, out);
            return;
        }
        // One word holds the rest and the end of the prefix, which is often all of it.
        int skipped = Math.min(form.prefix(), Math.max(0, form.prefix() + form.rest() - 8));
        for (int from = 0; from < count; from += TEXTS_IN_CACHE) {
            int size = Math.min(TEXTS_IN_CACHE, count - from);
            long starts = offsets + 4L * from;
            long digits = out + 8L * from;
            firstWords(starts, data + skipped, size, digits);
            wordsToDigits(starts, size, form, skipped, digits);
            for (int at = 0; at < skipped; at += 8) {
                strikeUnless(starts, data + at, size, form.prefixFrom(at), form.maskFrom(at), digits);
            }
        }
    }

    private static void firstWords(long offsets, long data, int count, long out) {
        for (int i = 0; i < count; i++) {
            setLong(out, i, longAt(data + intAt(offsets, i), 0));
        }
    }

    private static void wordsToDigits(long offsets, int count, TextForm form, int skipped, long words) {
        LongVector mask = LongVector.broadcast(LONGS, form.maskFrom(skipped));
        LongVector expected = mask.and(form.prefixFrom(skipped));
        LongVector ones = LongVector.broadcast(LONGS, -1);
        LongVector prefix = LongVector.broadcast(LONGS, form.prefix());
        LongVector rest = LongVector.broadcast(LONGS, form.rest());
        int prefixBits = 8 * (form.prefix() - skipped);
        int unusedBits = 61 - 8 * form.rest();
        for (int i = 0; i < count; i += LONGS.length()) {
            LongVector length = ((LongVector) IntVector.fromMemorySegment(
                                    Lanes.HALF_INTS, Lanes.ALL, offsets + 4L * i + 4, Lanes.ORDER)
                            .sub(IntVector.fromMemorySegment(Lanes.HALF_INTS, Lanes.ALL, offsets + 4L * i, Lanes.ORDER))
                            .convertShape(VectorOperators.I2L, LONGS, 0))
                    .sub(prefix);
            LongVector word = LongVector.fromMemorySegment(LONGS, Lanes.ALL, words + 8L * i, Lanes.ORDER);
            LongVector digit = word.lanewise(VectorOperators.LSHR, prefixBits)
                    .lanewise(
                            VectorOperators.AND_NOT,
                            ones.lanewise(VectorOperators.LSHL, length.lanewise(VectorOperators.LSHL, 3)))
                    .lanewise(VectorOperators.REVERSE_BYTES)
                    .lanewise(VectorOperators.LSHR, unusedBits)
                    .or(length);
            ones.blend(digit, word.and(mask).eq(expected).and(length.compare(VectorOperators.ULE, rest)))
                    .intoMemorySegment(Lanes.ALL, words + 8L * i, Lanes.ORDER);
        }
    }

    /** Makes the digit of each text -1 unless its first word is as expected. Mostly all are. */
    private static void strikeUnless(long offsets, long data, int count, long expected, long mask, long digits) {
        long differences = 0;
        for (int i = 0; i < count; i++) {
            differences |= longAt(data + intAt(offsets, i), 0) ^ expected;
        }
        for (int i = 0; i < count && (differences & mask) != 0; i++) {
            long difference = (longAt(data + intAt(offsets, i), 0) ^ expected) & mask;
            setLong(digits, i, longAt(digits, i) | (difference | -difference) >> 63);
        }
    }

    @Override
    public void indexes(long words, long min, long size, int count, long out) {
        LongVector sizes = LongVector.broadcast(LONGS, size);
        for (long at = 0; at < 8L * count; at += LONGS.vectorByteSize()) {
            LongVector index = LongVector.fromMemorySegment(LONGS, Lanes.ALL, words + at, Lanes.ORDER)
                    .sub(min);
            sizes.blend(index, index.compare(VectorOperators.ULT, sizes))
                    .intoMemorySegment(Lanes.ALL, out + at, Lanes.ORDER);
        }
    }
}
