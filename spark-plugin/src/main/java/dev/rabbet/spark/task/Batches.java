package dev.rabbet.spark.task;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.memory.MemoryPool;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.spark.column.HeapBatch;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** One side's rows, as the batches of one of the engine's tables. */
abstract class Batches {
    private final String name;
    private final Iterator<HeapBatch> input;
    private @Nullable HeapBatch batch;

    Batches(String name, Iterator<HeapBatch> input) {
        this.name = name;
        this.input = input;
    }

    final String name() {
        return name;
    }

    abstract Schema schema();

    /** Reads the next batch's rows from Spark, which only the task's thread may do, and returns their number. */
    final int read() {
        batch = input.hasNext() ? input.next() : null;
        if (batch == null) {
            return 0;
        }
        prepare(batch);
        return batch.numRows();
    }

    /** The work on the rows that runs Spark's code, and so needs the task's thread. */
    abstract void prepare(HeapBatch rows);

    /** The rows that were last read, or none at the end. */
    final @Nullable Batch finish(MemoryPool pool) {
        if (batch == null) {
            return null;
        }
        try (Scope scope = pool.scope()) {
            return Batch.holding(batch.numRows(), columns(batch, pool, scope), scope.fork());
        }
    }

    abstract List<Column> columns(HeapBatch rows, MemoryPool pool, Scope scope);
}
