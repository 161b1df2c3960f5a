package dev.rabbet.vector;

/** The kernels to use on this JVM and CPU, chosen once so that every call site is a constant. */
public final class Kernels {
    /** The width of the vectors in use; 0 if the JVM has not loaded {@code jdk.incubator.vector}. */
    public static final int VECTOR_BITS = hasVectorApi() ? Simd.usableBits() : 0;

    public static final Hashing HASHING = VECTOR_BITS > 0 ? Simd.hashing() : new Hashing();
    public static final Selecting SELECTING = VECTOR_BITS > 0 ? Simd.selecting() : new Selecting();
    public static final Gathering GATHERING = VECTOR_BITS > 0 ? Simd.gathering() : new Gathering();
    public static final Comparing COMPARING = VECTOR_BITS > 0 ? Simd.comparing() : new Comparing();
    public static final Computing COMPUTING = VECTOR_BITS > 0 ? Simd.computing() : new Computing();
    public static final Searching SEARCHING = VECTOR_BITS > 0 ? Simd.searching() : new Searching();

    private Kernels() {}

    private static boolean hasVectorApi() {
        try {
            Class.forName("jdk.incubator.vector.VectorSpecies", false, Kernels.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    /** Makes the SIMD kernels. A class of its own, so that nothing loads them unless the module is there. */
    public static final class Simd {
        private Simd() {}

        static int usableBits() {
            // Padding covers one vector of 512 bits, and under 128 there is nothing to gain.
            return Lanes.BITS >= 128 && Lanes.BITS <= 8 * Memory.PADDING ? Lanes.BITS : 0;
        }

        public static Hashing hashing() {
            return new SimdHashing();
        }

        public static Selecting selecting() {
            return new SimdSelecting();
        }

        public static Gathering gathering() {
            return new SimdGathering();
        }

        public static Comparing comparing() {
            return new SimdComparing();
        }

        public static Computing computing() {
            return new SimdComputing();
        }

        public static Searching searching() {
            return new SimdSearching();
        }
    }
}
