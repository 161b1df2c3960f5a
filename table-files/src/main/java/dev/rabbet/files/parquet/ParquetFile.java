package dev.rabbet.files.parquet;

import dev.hardwood.HardwoodContext;
import dev.hardwood.InputFile;
import dev.hardwood.metadata.PhysicalType;
import dev.hardwood.reader.ColumnReader;
import dev.hardwood.reader.ParquetFileReader;
import dev.hardwood.schema.ColumnSchema;
import dev.rabbet.files.TableFile;
import dev.rabbet.files.TableFileException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** A Parquet file, or a folder of them with the same columns. */
public final class ParquetFile implements TableFile {
    private final String name;
    private final List<Part> parts;
    private final TimeUnit int96Unit;
    private final Schema schema;
    private final long bytes;

    private ParquetFile(String name, List<Part> parts, HardwoodContext context) throws IOException {
        this.name = name;
        this.parts = parts;
        boolean nanos = false;
        for (Part part : parts) {
            nanos = nanos || inspect(part, context, ParquetFile::hasInt96Nanos);
        }
        int96Unit = nanos ? TimeUnit.NANOSECOND : TimeUnit.MICROSECOND;
        List<Field> stored = inspect(parts.getFirst(), context, this::fields);
        long total = 0;
        for (Part part : parts) {
            total += inspect(part, context, file -> {
                requireSameColumns(part, fields(file), stored);
                return file.getFileMetaData().rowGroups().stream()
                        .mapToLong(group -> Math.max(group.totalByteSize(), 8 * group.numRows() * stored.size()))
                        .sum();
            });
        }
        bytes = total;
        Stream<Field> partitions = parts.stream()
                .flatMap(part -> part.partition().keySet().stream())
                .distinct()
                .filter(column ->
                        stored.stream().noneMatch(field -> field.getName().equals(column)))
                .map(column -> Field.nullable(column, partitionType(column)));
        schema = new Schema(Stream.concat(stored.stream(), partitions).toList());
    }

    public static ParquetFile open(String name, Path path) throws IOException {
        try (HardwoodContext context = HardwoodContext.create()) {
            return new ParquetFile(name, Part.list(name, path), context);
        } catch (IOException | RuntimeException failure) {
            throw TableFileException.cannot("read " + name, failure);
        }
    }

    @FunctionalInterface
    private interface Inspection<T> {
        T of(ParquetFileReader file) throws IOException;
    }

    private static <T> T inspect(Part part, HardwoodContext context, Inspection<T> inspection) throws IOException {
        try (ParquetFileReader file = ParquetFileReader.open(InputFile.of(part.path()), context)) {
            return inspection.of(file);
        } catch (IOException | RuntimeException failure) {
            throw TableFileException.cannot("read " + part.name() + " as Parquet", failure);
        }
    }

    /** Nanoseconds cannot hold Spark's year 9999, nor microseconds Impala's last digits, so the values decide. */
    private static boolean hasInt96Nanos(ParquetFileReader file) throws IOException {
        for (ColumnSchema column : file.getFileSchema().getColumns()) {
            if (column.type() == PhysicalType.INT96) {
                try (ColumnReader leaf = file.columnReader(column.columnIndex())) {
                    while (leaf.nextBatch()) {
                        if (LeafDecoder.hasNanos(leaf)) {
                            return true;
                        }
                    }
                }
            }
        }
        return false;
    }

    List<ColumnTree> columns(ParquetFileReader file) {
        return new ColumnTree.Builder(file.getFileSchema(), int96Unit)
                .columns(ArrowHints.decode(file.getFileMetaData().keyValueMetadata()));
    }

    private List<Field> fields(ParquetFileReader file) {
        return columns(file).stream().map(ColumnTree::field).toList();
    }

    private void requireSameColumns(Part part, List<Field> fields, List<Field> expected) throws TableFileException {
        for (int index = 0; index < Math.max(fields.size(), expected.size()); index++) {
            String found = index < fields.size() ? fields.get(index).toString() : "no column";
            String wanted = index < expected.size() ? expected.get(index).toString() : "no column";
            if (!found.equals(wanted)) {
                throw new TableFileException("the parts of " + name + " differ: " + part.name() + " has " + found
                        + " where " + parts.getFirst().name() + " has " + wanted);
            }
        }
    }

    private ArrowType partitionType(String column) {
        List<String> values = new ArrayList<>();
        parts.forEach(
                part -> part.partition().getOrDefault(column, Optional.empty()).ifPresent(values::add));
        if (values.stream().allMatch(value -> value.matches("0|-?[1-9][0-9]{0,17}"))) {
            return new ArrowType.Int(64, true);
        }
        return values.stream().allMatch(value -> value.matches("[0-9]{4}-[01][0-9]-[0-3][0-9]"))
                ? new ArrowType.Date(DateUnit.DAY)
                : ArrowType.Utf8.INSTANCE;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public ArrowReader read(BufferAllocator allocator) {
        return new ParquetBatches(this, parts.iterator(), allocator);
    }
}
