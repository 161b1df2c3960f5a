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
final class ArrowBatches extends Batches implements AutoCloseable {
    private final Schema schema;
    private final VectorSchemaRoot root;
    private final @Nullable ArrowWriter writer;

    /** The input lacks the type's columns of nulls. */
    ArrowBatches(String name, StructType type, Iterator<HeapBatch> input, BufferAllocator allocator) {
        super(name, input);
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
    Schema schema() {
        return schema;
    }

    @Override
    void prepare(HeapBatch rows) {
        if (writer != null) {
            writer.reset();
            for (int row = 0; row < rows.numRows(); row++) {
                writer.write(rows.getRow(row));
            }
            writer.finish();
        }
    }

    @Override
    List<Column> columns(HeapBatch rows, MemoryPool pool, Scope scope) {
        Iterator<Column> present = (writer == null ? exported(rows, scope) : written(pool, scope)).iterator();
        List<Column> columns = new ArrayList<>();
        for (Field field : schema.getFields()) {
            columns.add(isAbsent(field) ? NullColumn.of(rows.numRows(), scope) : present.next());
        }
        return columns;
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
