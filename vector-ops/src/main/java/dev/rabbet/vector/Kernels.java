package dev.rabbet.vector;

import java.util.List;
import java.util.stream.Stream;

/**
 * The kernels to use on this JVM and CPU: the SIMD ones if the JVM has {@code jdk.incubator.vector} by their first use,
 * and else their scalar twins, until {@link #switchToSimd}. Twins give the same results, so they may change in mid-join.
 */
public final class Kernels {
    /** The system property that is {@code off} for the scalar kernels alone, even in a JVM that has the module. */
    public static final String SIMD_PROPERTY = "rabbet.simd";

    private static final boolean STARTS_SIMD = !isSimdOff() && vectorBits() > 0;

    // None is volatile: a thread that misses a change goes on with kernels that are as right.
    private static Hashing hashing = STARTS_SIMD ? Simd.hashing() : new Hashing();
    private static Selecting selecting = STARTS_SIMD ? Simd.selecting() : new Selecting();
    private static Gathering gathering = STARTS_SIMD ? Simd.gathering() : new Gathering();
    private static Comparing comparing = STARTS_SIMD ? Simd.comparing() : new Comparing();
    private static Computing computing = STARTS_SIMD ? Simd.computing() : new Computing();
    private static Searching searching = STARTS_SIMD ? Simd.searching() : new Searching();

    private Kernels() {}

    public static Hashing hashing() {
        return hashing;
    }

    public static Selecting selecting() {
        return selecting;
    }

    public static Gathering gathering() {
        return gathering;
    }

    public static Comparing comparing() {
        return comparing;
    }

    public static Computing computing() {
        return computing;
    }

    public static Searching searching() {
        return searching;
    }

    /** The width of the SIMD kernels' vectors; 0 if the JVM has not loaded {@code jdk.incubator.vector}. */
    public static int vectorBits() {
        return hasVectorApi() ? Simd.usableBits() : 0;
    }

    private static boolean isSimdOff() {
        return "off".equals(System.getProperty(SIMD_PROPERTY));
    }

    /** Whether any family of SIMD kernels is in use. */
    public static boolean areSimd() {
        return families().anyMatch(Kernels::isSimd);
    }

    /** The names of the families whose scalar kernels are in use. */
    public static List<String> scalarFamilies() {
        return families()
                .filter(kernels -> !isSimd(kernels))
                .map(kernels -> kernels.getClass().getSimpleName())
                .toList();
    }

    private static Stream<Object> families() {
        return Stream.of(searching, hashing, selecting, comparing, gathering, computing);
    }

    private static boolean isSimd(Object kernels) {
        return kernels.getClass().getSuperclass() != Object.class;
    }

    /**
     * Has the JIT compile the SIMD kernels, and puts each family to use once it has. Until then they are many times
     * slower than their twins. This takes about a second, which joins on other threads need not wait for.
     */
    public static void switchToSimd() {
        if (vectorBits() == 0) {
            return;
        }
        try (Drills drills = new Drills()) {
            drills.run(List.of(
                    new Drills.Family<>(Simd.searching(), drills.searching(), simd -> searching = simd),
                    new Drills.Family<>(Simd.hashing(), drills.hashing(), simd -> hashing = simd),
                    new Drills.Family<>(Simd.selecting(), drills.selecting(), simd -> selecting = simd),
                    new Drills.Family<>(Simd.comparing(), drills.comparing(), simd -> comparing = simd),
                    new Drills.Family<>(Simd.gathering(), drills.gathering(), simd -> gathering = simd),
                    new Drills.Family<>(Simd.computing(), drills.computing(), simd -> computing = simd)));
        }
    }

    private static boolean hasVectorApi() {
        try {
            // Of the boot loader alone: the class path's would open every jar to learn that it is not there.
            Class.forName("jdk.incubator.vector.VectorSpecies", false, null);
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
