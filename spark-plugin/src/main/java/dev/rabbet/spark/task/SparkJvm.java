package dev.rabbet.spark.task;

import dev.rabbet.vector.Kernels;

/** The JVM that the plugin is loaded into. */
public final class SparkJvm {
    private static final int JDK = 25;

    /** The plugin builds on Spark's internals, which change from one minor version to the next. */
    private static final String SPARK = "4.3";

    private SparkJvm() {}

    /** Call this before any class of the engine is loaded, which an older JDK would refuse in its own words. */
    public static void prepare(String role) {
        int jdk = Runtime.version().feature();
        if (jdk < JDK) {
            throw new IllegalStateException(
                    "Rabbet's plugin needs JDK " + JDK + " or later, but Spark's " + role + " runs on JDK " + jdk
                            + "; point its JAVA_HOME at one, or take Rabbet out of spark.sql.extensions");
        }
        String spark = org.apache.spark.package$.MODULE$.SPARK_VERSION();
        if (!spark.startsWith(SPARK + ".")) {
            throw new IllegalStateException("Rabbet's plugin needs Spark " + SPARK + ", not " + spark
                    + "; take Rabbet out of spark.sql.extensions");
        }
        // Spark loads the Vector API. Without the compiler flags of Rabbet's own JVMs, SIMD kernels take seconds
        // to become as fast as their twins, and a task spends too little of its time in them to win that back.
        System.setProperty(Kernels.SIMD_PROPERTY, "off");
    }
}
