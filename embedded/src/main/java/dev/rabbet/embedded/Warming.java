package dev.rabbet.embedded;

import dev.rabbet.session.VectorModule;
import dev.rabbet.vector.Kernels;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Brings the SIMD kernels in. Compiling them takes a core for about a second, which a program with one join would not
 * get back. So joins start scalar, and a program that has shown that it joins much gets them in the background.
 */
final class Warming {
    /** A smaller join spends its time outside the kernels. */
    private static final long LARGE_JOIN_ROWS = 50_000;

    private static final long WORTHWHILE_ROWS = 1_000_000;
    private static final long LONG_CALL_NANOS = 1_500_000_000;

    private static final AtomicLong ROWS = new AtomicLong();
    private static final AtomicBoolean STARTED = new AtomicBoolean();

    private Warming() {}

    /** {@code -Drabbet.simd=eager} starts with the SIMD ones, as a server does, and {@code off} never takes them. */
    static void chooseFirstKernels() {
        String choice = System.getProperty(Kernels.SIMD_PROPERTY, "");
        if (choice.equals("eager")) {
            VectorModule.load();
        }
        STARTED.set(Kernels.areSimd() || choice.equals("off"));
    }

    static void noteStart() {
        if (ROWS.get() >= WORTHWHILE_ROWS) {
            start();
        }
    }

    static void noteRunning(long nanos) {
        if (nanos >= LONG_CALL_NANOS) {
            start();
        }
    }

    static void noteEnd(long rows) {
        if (rows >= LARGE_JOIN_ROWS) {
            ROWS.addAndGet(rows);
        }
    }

    private static void start() {
        if (!STARTED.getAndSet(true)) {
            Thread.ofPlatform().name("rabbet-warm-up").daemon().start(() -> {
                VectorModule.load();
                Kernels.switchToSimd();
            });
        }
    }
}
