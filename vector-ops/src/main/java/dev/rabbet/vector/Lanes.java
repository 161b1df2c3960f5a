package dev.rabbet.vector;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** The vector shapes of this CPU. Loading this class needs the incubator module, so only SIMD kernels name it. */
final class Lanes {
    static final VectorSpecies<Long> LONGS = LongVector.SPECIES_PREFERRED;
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    static final VectorSpecies<Double> DOUBLES = DoubleVector.SPECIES_PREFERRED;
    static final int BITS = LONGS.vectorBitSize();

    /** As many lanes as {@link #LONGS}. */
    static final VectorSpecies<Integer> HALF_INTS =
            VectorShape.forBitSize(BITS / 2).withLanes(int.class);

    /** At most 256 bits, for work that comes in pieces of 32 bytes. */
    static final VectorShape NARROW = VectorShape.forBitSize(Math.min(BITS, 256));

    /** The whole address space as one constant segment, so that an address is an offset. */
    @SuppressWarnings("restricted")
    static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    static final ByteOrder ORDER = ByteOrder.LITTLE_ENDIAN;

    /** All ones where the JVM has been told not to check the bounds of vectors. */
    private static final long ADDRESS_BITS =
            Integer.getInteger("jdk.incubator.vector.VECTOR_ACCESS_OOB_CHECK", 2) == 0 ? -1 : -1L >>> 2;

    private Lanes() {}

    /** The same address, which the compiler can now see to be within {@link #ALL}, so that it need not check. */
    static long within(long address) {
        return address & ADDRESS_BITS;
    }
}
