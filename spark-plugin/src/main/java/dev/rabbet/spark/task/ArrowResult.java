package dev.rabbet.spark.task;

import dev.rabbet.engine.arrow.LendingReader;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.spark.column.Pulled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.vectorized.ArrowColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** A spec's result as Spark's batches. */
final class ArrowResult extends LendingReader {
    private final EngineRun run;

    ArrowResult(EngineRun run, Schema schema, BufferAllocator allocator) {
        super(schema, allocator);
        this.run = run;
    }

    @Override
    protected @Nullable Batch take() throws IOException {
        // The engine must have its memory back by the time that it ends.
        getVectorSchemaRoot().getFieldVectors().forEach(FieldVector::clear);
        return run.next();
    }

    Iterator<ColumnarBatch> batches() {
        return new Pulled<>() {
            @Override
            protected @Nullable ColumnarBatch pull() {
                try {
                    if (!loadNextBatch()) {
                        return null;
                    }
                    VectorSchemaRoot root = getVectorSchemaRoot();
                    Stream<ColumnVector> columns =
                            root.getFieldVectors().stream().map(ArrowColumnVector::new);
                    return new ColumnarBatch(columns.toArray(ColumnVector[]::new), root.getRowCount());
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        };
    }

    @Override
    protected void closeReadSource() {}
}
