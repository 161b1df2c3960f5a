package dev.rabbet.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The definition of a stored table, which shows one row for each key.
 *
 * @param version the column whose highest value wins; among equals, or without one, the last inserted does
 * @param deleted a column that, when true or non-zero in the winning row, hides the key
 * @param partitionBy an expression that groups rows into parts
 * @param backgroundMerges false to leave parts as they are until {@link RabbetClient#optimize}
 */
public record StoredTable(
        List<String> key,
        @Nullable String version,
        @Nullable String deleted,
        @Nullable String partitionBy,
        boolean backgroundMerges) {
    public StoredTable {
        key = List.copyOf(key);
    }

    public static StoredTable keyedBy(String... key) {
        return new StoredTable(List.of(key), null, null, null, true);
    }

    public StoredTable withVersion(String column) {
        return new StoredTable(key, column, deleted, partitionBy, backgroundMerges);
    }

    public StoredTable withDeleted(String column) {
        return new StoredTable(key, version, column, partitionBy, backgroundMerges);
    }

    public StoredTable withPartitionBy(String expression) {
        return new StoredTable(key, version, deleted, expression, backgroundMerges);
    }

    public StoredTable withoutBackgroundMerges() {
        return new StoredTable(key, version, deleted, partitionBy, false);
    }

    ObjectNode toJson() {
        ObjectNode json = Json.object()
                .put("version", version)
                .put("deleted", deleted)
                .put("partition_by", partitionBy)
                .put("background_merges", backgroundMerges)
                .set("key", Json.of(key));
        return json.removeIf(JsonNode::isNull);
    }
}
