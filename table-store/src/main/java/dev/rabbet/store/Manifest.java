package dev.rabbet.store;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of a table apart from its rows. On disk it is a line of JSON, then a line with that line's CRC-32C.
 *
 * @param schema an Arrow schema message; absent until the first insert
 * @param inserts how many inserts have held rows
 * @param insertedRows how many rows those held
 * @param parts by partition, and within one by first insert
 */
@SuppressWarnings("ArrayRecordComponent")
record Manifest(
        int format,
        Definition definition,
        byte @Nullable [] schema,
        long inserts,
        long insertedRows,
        List<IndexDefinition> prepared,
        List<Part> parts) {
    static final int FORMAT = 1;

    Manifest {
        parts = parts.stream()
                .sorted(Comparator.comparing(Part::partition).thenComparingLong(Part::firstInsert))
                .toList();
    }

    static Manifest of(Definition definition) {
        return new Manifest(FORMAT, definition, null, 0, 0, List.of(), List.of());
    }

    /** The parts that the next insert's files, by partition, become. */
    List<Part> nextParts(Map<String, PartFile> files) {
        return files.entrySet().stream()
                .map(file -> new Part(
                        file.getKey(),
                        inserts + 1,
                        inserts + 1,
                        0,
                        insertedRows,
                        file.getValue().summary()))
                .toList();
    }

    Manifest afterInsert(Schema columns, long rows, List<Part> added) {
        return new Manifest(
                format,
                definition,
                schema == null ? columns.serializeAsMessage() : schema,
                inserts + (rows == 0 ? 0 : 1),
                insertedRows + rows,
                prepared,
                Stream.concat(parts.stream(), added.stream()).toList());
    }

    Manifest replacing(Set<Part> old, List<Part> merged) {
        List<Part> all = Stream.concat(parts.stream().filter(part -> !old.contains(part)), merged.stream())
                .toList();
        return new Manifest(format, definition, schema, inserts, insertedRows, prepared, all);
    }

    Manifest withIndex(IndexDefinition index) {
        List<IndexDefinition> all =
                Stream.concat(prepared.stream(), Stream.of(index)).distinct().toList();
        return new Manifest(format, definition, schema, inserts, insertedRows, all, parts);
    }

    @Nullable
    Layout layout() {
        return schema == null ? null : new Layout(definition, Schema.deserializeMessage(ByteBuffer.wrap(schema)));
    }

    String text() throws IOException {
        String json = Disk.JSON.writeValueAsString(this);
        return json + "\n" + checksum(json) + "\n";
    }

    private static String checksum(String json) {
        return Long.toString(Disk.checksum(ByteBuffer.wrap(json.getBytes(StandardCharsets.UTF_8))));
    }

    static Manifest parse(byte[] bytes) throws IOException {
        String[] lines = new String(bytes, StandardCharsets.UTF_8).split("\n", -1);
        if (lines.length != 3 || !lines[1].equals(checksum(lines[0]))) {
            throw new IOException("a file is damaged, as its checksum shows");
        }
        JsonNode json = Disk.JSON.readTree(lines[0]);
        if (json.path("format").asInt() != FORMAT) {
            throw new IOException(
                    "it has format " + json.path("format") + ", and this release of Rabbet knows only " + FORMAT);
        }
        return Disk.JSON.treeToValue(json, Manifest.class);
    }
}
