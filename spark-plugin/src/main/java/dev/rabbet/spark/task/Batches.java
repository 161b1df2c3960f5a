package dev.rabbet.spark.task;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.memory.MemoryPool;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** One side's rows, as the batches of one of the engine's tables. */
interface Batches {
    String name();

    Schema schema();

    /** Reads the next batch's rows from Spark, which only the task's thread may do, and returns their number. */
    int read();

    /** The rows that were last read, or none at the end. */
    @Nullable
    Batch finish(MemoryPool pool);
}
