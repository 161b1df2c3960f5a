package dev.rabbet.cli;

import dev.rabbet.client.ClientSettings;
import dev.rabbet.client.RabbetClient;
import dev.rabbet.engine.EngineSettings;
import dev.rabbet.files.FileEngine;
import dev.rabbet.files.FileInput;
import dev.rabbet.server.RabbetServer;
import dev.rabbet.server.ServerSettings;
import dev.rabbet.server.TokenFile;
import dev.rabbet.store.replica.Replication;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

/**
 * What the launcher runs while the JVM records its ahead-of-time cache for {@code rabbet serve} and {@code rabbet table}:
 * a server of its own, and a call of each kind. It leaves SIMD off, as the JDK cannot record a module that was added late.
 */
final class Rehearsal {
    private static final String JOIN = """
            {"left": "$stream", "right": {"table": "rows", "select": ["CAST(_row AS INTEGER) AS n", "customer_id"]},
             "on": "customer_id", "how": "left", "where": "n >= 0"}""";

    /** What follows the calls that every server gets. They leave the memory table {@code rows}. */
    interface Sequel {
        void run(RabbetServer server, RabbetClient client) throws IOException, InterruptedException;
    }

    private Rehearsal() {}

    /** @param arguments a CSV file with a column customer_id */
    static void main(String[] arguments) throws IOException, InterruptedException {
        run(Path.of(arguments[0]), null, null, (server, _) -> server.warmUp().join());
        System.exit(0);
    }

    static void run(Path csv, @Nullable Path data, @Nullable Replication replication, Sequel sequel)
            throws IOException, InterruptedException {
        Main.execute("serve", "--port=0", "--version");
        String token = TokenFile.newToken();
        Map<String, FileInput> file = Map.of("rows", FileInput.of(csv));
        try (RabbetServer server = new RabbetServer(new ServerSettings(
                        InetAddress.getLoopbackAddress(),
                        0,
                        token,
                        null,
                        EngineSettings.defaults(),
                        data,
                        replication));
                BufferAllocator allocator = new RootAllocator();
                RabbetClient client =
                        RabbetClient.connect(ClientSettings.of(server.url()).withToken(token), allocator);
                FileEngine files = new FileEngine(EngineSettings.defaults());
                ArrowReader held = files.join("\"rows\"", file, allocator);
                ArrowReader streamed = files.join("\"rows\"", file, allocator)) {
            client.put("rows", held);
            try (ArrowReader result = client.join(JOIN, Map.of(RabbetClient.STREAM, streamed))) {
                result.loadNextBatch();
            }
            client.materialize("copy", "{\"table\": \"rows\"}");
            try (ArrowReader copy = client.read("copy")) {
                copy.loadNextBatch();
            }
            var _ = client.stats();
            sequel.run(server, client);
        }
    }
}
