package dev.rabbet.cli;

import dev.rabbet.client.RabbetClient;
import dev.rabbet.client.StoredTable;
import dev.rabbet.store.replica.Replication;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.vector.ipc.ArrowReader;

/** As {@link Rehearsal}, for {@code rabbet serve --replicate}: a stored table's life, in a bucket that is in memory. */
final class ReplicaRehearsal {
    private static final String ROWS = """
            {"table": "rows", "select": ["_row AS n", "customer_id", "_row % 2 AS half"]}""";

    private ReplicaRehearsal() {}

    /** @param arguments as for {@link Rehearsal} */
    static void main(String[] arguments) throws IOException, InterruptedException {
        Path cache = Files.createTempDirectory("rabbet-rehearsal");
        try {
            Rehearsal.run(Path.of(arguments[0]), cache, Replication.REHEARSAL, (_, client) -> store(client));
        } finally {
            try (Stream<Path> files = Files.walk(cache)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        }
        System.exit(0);
    }

    private static void store(RabbetClient client) throws IOException {
        client.create("stored", StoredTable.keyedBy("customer_id", "n").withPartitionBy("half"));
        client.insertFrom("stored", ROWS, null);
        client.prepare("stored", List.of("customer_id", "n"), null);
        // Enough for merges and a checkpoint.
        for (int insert = 0; insert < 64; insert++) {
            try (ArrowReader rows = client.join(ROWS)) {
                client.insert("stored", rows, "insert " + insert);
            }
        }
        try (ArrowReader asked = client.join(ROWS);
                ArrowReader found = client.join("""
                        {"left": "$stream", "right": "stored", "on": ["customer_id", "n"]}""", Map.of(RabbetClient.STREAM, asked));
                ArrowReader all = client.read("stored")) {
            found.loadNextBatch();
            all.loadNextBatch();
        }
        client.delete("stored", "n = 0", null);
        client.optimize("stored");
        client.purge("stored");
        var _ = client.tables();
        client.drop("stored");
    }
}
