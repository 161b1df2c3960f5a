package dev.rabbet.engine;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/**
 * What an engine may use.
 *
 * @param threads the most workers that one join runs on
 * @param memoryLimit the most bytes of native memory, for all tables and joins together
 */
public record EngineSettings(int threads, long memoryLimit) {
    /** The rest is for the JVM's heap, network buffers and other programs. */
    private static final double SHARE_OF_MEMORY = 0.6;

    public EngineSettings {
        if (threads < 1 || threads > 4096 || memoryLimit < 1 << 20) {
            throw RabbetException.invalid("an engine needs 1 to 4096 threads and at least 1 MiB of memory, not "
                    + threads + " and " + memoryLimit + " bytes");
        }
    }

    /** Every core, and 60% of the memory, of the machine or container. */
    public static EngineSettings defaults() {
        long memory =
                ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
        return new EngineSettings(Runtime.getRuntime().availableProcessors(), (long) (SHARE_OF_MEMORY * memory));
    }

    public EngineSettings withThreads(int count) {
        return new EngineSettings(count, memoryLimit);
    }

    public EngineSettings withMemoryLimit(long bytes) {
        return new EngineSettings(threads, bytes);
    }
}
