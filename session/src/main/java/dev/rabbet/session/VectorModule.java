package dev.rabbet.session;

import dev.rabbet.vector.Kernels;

/**
 * Switches SIMD on by adding the Vector API's module to the running JVM, as the JDK does for its own agents. The module
 * lands in a child of the boot layer, so its presence shows in {@code Class.forName}, not in {@code ModuleLayer.boot()}.
 */
public final class VectorModule {
    private VectorModule() {}

    /** Before the engine's first use, this makes it start with the SIMD kernels, unless {@code -Drabbet.simd=off}. */
    public static void load() {
        if ("off".equals(System.getProperty(Kernels.SIMD_PROPERTY))) {
            return;
        }
        try {
            Class.forName("jdk.internal.module.Modules")
                    .getMethod("loadModule", String.class)
                    .invoke(null, "jdk.incubator.vector");
        } catch (ReflectiveOperationException refused) {
            // A JVM started without bin/jvm.options. The engine has scalar twins, and says so in its stats.
        }
    }
}
