package dev.rabbet.spark.task;

import dev.rabbet.engine.arrow.BatchDecoder;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.NullColumn;
import dev.rabbet.engine.memory.MemoryPool;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.table.ReaderFeed;
import dev.rabbet.spark.column.Encoding;
import dev.rabbet.spark.column.HeapBatch;
import dev.rabbet.spark.column.HeapWords;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.execution.arrow.ArrowWriter;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Rows as columns of their own types, for a spec, which may compute with any of them. */
final class ArrowBatches implements Batches, AutoCloseable {
    private final String name;
    private final Schema schema;
    private final Iterator<HeapBatch> input;
    private final VectorSchemaRoot root;
    private final @Nullable ArrowWriter writer;
    private @Nullable HeapBatch batch;

    /** The input lacks the type's columns of nulls. */
    ArrowBatches(String name, StructType type, Iterator<HeapBatch> input, BufferAllocator allocator) {
        this.name = name;
        this.input = input;
        schema = SpecTask.arrowSchema(type);
        root = VectorSchemaRoot.create(
                new Schema(schema.getFields().stream()
                        .filter(field -> !isAbsent(field))
                        .toList()),
                allocator);
        boolean needsSpark = Arrays.stream(type.fields())
                .map(StructField::dataType)
                .filter(column -> !(column instanceof NullType))
                .map(Encoding::of)
                .anyMatch(encoding -> encoding == Encoding.PACKED || encoding == Encoding.WIDE_DECIMAL);
        writer = needsSpark ? ArrowWriter.create(root) : null;
    }

    private static boolean isAbsent(Field field) {
        return field.getType() instanceof ArrowType.Null;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public int read() {
        if (!input.hasNext()) {
            batch = null;
            return 0;
        }
        batch = input.next();
        if (writer != null) {
            writer.reset();
            for (int row = 0; row < batch.numRows(); row++) {
                writer.write(batch.getRow(row));
            }
            writer.finish();
        }
        return batch.numRows();
    }

    @Override
    public @Nullable Batch finish(MemoryPool pool) {
        if (batch == null) {
            return null;
        }
        int rows = batch.numRows();
        try (Scope scope = pool.scope()) {
            Iterator<Column> present = (writer == null ? exported(batch, scope) : written(pool, scope)).iterator();
            List<Column> columns = new ArrayList<>();
            for (Field field : schema.getFields()) {
                columns.add(isAbsent(field) ? NullColumn.of(rows, scope) : present.next());
            }
            return Batch.holding(rows, columns, scope.fork());
        }
    }

    private static List<Column> exported(HeapBatch batch, Scope scope) {
        return IntStream.range(0, batch.numCols())
                .mapToObj(batch::column)
                .map(column -> column instanceof HeapWords words
                        ? words.exportedAsArrow(batch.numRows(), scope)
                        : column.exported(batch.numRows(), scope))
                .toList();
    }

    private List<Column> written(MemoryPool pool, Scope scope) {
        try (BatchDecoder decoder = new BatchDecoder(root.getSchema(), pool);
                ArrowRecordBatch message = new VectorUnloader(root).getRecordBatch()) {
            Batch decoded = decoder.decode(ReaderFeed.copy(message, scope));
            scope.adopt(decoded.scope());
            return decoded.columns();
        }
    }

    @Override
    public void close() {
        root.close();
    }
}
