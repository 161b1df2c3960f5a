package dev.rabbet.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.arrow.flight.Criteria;
import org.apache.arrow.flight.FlightInfo;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A connection to a Rabbet server. Any number of threads may share one.
 *
 * {@snippet :
 * try (RabbetClient client = RabbetClient.connect(ClientSettings.fromEnvironment(), allocator)) {
 *     client.put("quotes", quotes);
 *     String spec = "{\"left\": \"$stream\", \"right\": \"quotes\", \"on\": \"symbol\"}";
 *     try (ArrowReader result = client.join(spec, Map.of("$stream", trades))) {
 *         while (result.loadNextBatch()) {
 *             System.out.print(result.getVectorSchemaRoot().contentToTSVString());
 *         }
 *     }
 * }
 * }
 *
 * <p>A spec is JSON text. A call that fails throws {@link RabbetClientException}, and so may a result's reader; an
 * {@link IOException} comes from one of the caller's readers.
 */
public final class RabbetClient implements AutoCloseable {
    /** The table that is joined as it is read, and so may be larger than the server's memory. */
    public static final String STREAM = "$stream";

    /** A table on the server. Its dictionary columns have their values' types, and every decimal at least 128 bits. */
    public record TableInfo(String name, Schema schema, long rows, long bytes) {}

    /** One immutable part of a stored table. */
    public record Part(String name, String partition, long rows) {}

    /** How a spec is run: as a readable tree, and as nodes with {@code algorithm} or {@code table}, and {@code inputs}. */
    public record Explanation(String text, JsonNode plan) {}

    private final Servers servers;
    private final BufferAllocator allocator;

    private RabbetClient(Servers servers, BufferAllocator allocator) {
        this.servers = servers;
        this.allocator = allocator;
    }

    /**
     * Opens a client. The first call tells whether the server is there and takes the token.
     *
     * @param allocator holds the batches of results
     * @throws IOException if the file of TLS roots cannot be read
     */
    public static RabbetClient connect(ClientSettings settings, BufferAllocator allocator) throws IOException {
        return connect(List.of(settings), allocator);
    }

    /**
     * Opens a client of several replicas. A call goes on to the next if one is down or passes its timeout, and a change
     * that is sent again is applied once. Rows to insert are first copied to a temporary file for that.
     */
    public static RabbetClient connect(List<ClientSettings> replicas, BufferAllocator allocator) throws IOException {
        return new RabbetClient(new Servers(replicas, allocator), allocator);
    }

    /** Makes or replaces a table in the server's memory, whole or not at all, and returns its number of rows. */
    public long put(String name, ArrowReader table) throws IOException {
        return upload(servers.live(), Json.object().put("put", name), table);
    }

    /** Adds rows to a stored table, all or none. They are durable once this returns, with their number. */
    public long insert(String name, ArrowReader rows) throws IOException {
        return insert(name, rows, null);
    }

    /** The same, but if one of the table's last 10,000 changes that had an id had this one, nothing changes. */
    public long insert(String name, ArrowReader rows, @Nullable String id) throws IOException {
        JsonNode command = servers.identified(with(Json.object().put("insert", name), "id", id));
        return sending(rows, (server, sent) -> upload(server, command, sent));
    }

    /** Adds the result of a spec on the server's tables to a stored table, and returns its number of rows. */
    public long insertFrom(String name, String spec, @Nullable String id) {
        return change("insert", with(table(name), "id", id).set("spec", Json.parse(spec)));
    }

    /**
     * Deletes the rows of a stored table that pass a condition, and returns their number.
     *
     * @param version an expression for the deletions' version; null for that of each row that is deleted
     */
    public long delete(String name, String where, @Nullable String version) {
        return change("delete", with(table(name), "version", version).put("where", where));
    }

    /**
     * Deletes some keys of a stored table, and returns how many deletions that wrote.
     *
     * @param keys the key's columns, and optionally the version column
     * @param version an expression for the deletions' version; null for that column, or else that of each row that is deleted
     */
    public long deleteKeys(String name, ArrowReader keys, @Nullable String version) throws IOException {
        ObjectNode body = servers.identified(with(table(name), "version", version));
        return sending(keys, (server, rows) -> {
            try (Upload sent = new Upload(server.flight(), Json.object().put("temp", true), server.options())) {
                String temporary = sent.commit(rows, allocator).get("table").textValue();
                try {
                    return server.act("delete", body.put("spec", temporary))
                            .get("rows")
                            .longValue();
                } catch (RabbetClientException e) {
                    throw e.orCutOff(List.of(temporary));
                }
            }
        });
    }

    /** Adds, renames, drops and widens columns of a stored table, without rewriting its parts. */
    public void alter(String name, Alteration alteration) {
        act("alter", servers.identified(table(name).setAll(alteration.toJson())));
    }

    private long change(String action, ObjectNode body) {
        return act(action, servers.identified(body)).get("rows").longValue();
    }

    /** Copies a stored table as it is now to a file, with its deletions, its order of inserts and its indexes. */
    public void backup(String name, Path file) throws IOException {
        try (ArrowReader pieces = join(Json.object().put("backup", name).toString())) {
            BackupFile.write(pieces, file);
        }
    }

    /** Makes a new stored table of a backup, whole or not at all. */
    public void restore(String name, Path file) throws IOException {
        try (ArrowReader pieces = new BackupFile(file, allocator)) {
            upload(servers.live(), Json.object().put("restore", name), pieces);
        }
    }

    private static ObjectNode with(ObjectNode body, String field, @Nullable String value) {
        return value == null ? body : body.put(field, value);
    }

    private interface Sending {
        long run(Servers.Server server, ArrowReader rows) throws IOException;
    }

    /** Sends rows to any replica that takes them. */
    private long sending(ArrowReader rows, Sending send) throws IOException {
        if (!servers.areSeveral()) {
            return send.run(servers.live(), rows);
        }
        try (Spool spool = new Spool(rows)) {
            return servers.onAny(server -> {
                try (ArrowReader again = spool.read(allocator)) {
                    return send.run(server, again);
                }
            });
        }
    }

    private long upload(Servers.Server server, JsonNode command, ArrowReader table) throws IOException {
        try (Upload upload = new Upload(server.flight(), command, server.options())) {
            return upload.commit(table, allocator).get("rows").longValue();
        }
    }

    /** Reads one of the server's tables. */
    public ArrowReader read(String name) throws IOException {
        return join(table(name).toString());
    }

    /** Runs a spec, or a side, on the server's tables. Closing the reader early stops the join. */
    public ArrowReader join(String spec) throws IOException {
        return join(spec, Map.of());
    }

    /**
     * Runs a spec on the server's tables and on these, which only this join sees. They are uploaded now, except one
     * called {@link #STREAM}, which another thread reads as the join goes on. The caller closes them, after the result.
     */
    public ArrowReader join(String spec, Map<String, ArrowReader> tables) throws IOException {
        JsonNode json = Json.parse(spec);
        if (json instanceof ObjectNode statement && json.has("sql")) {
            // It may change a table, and be sent again.
            var _ = servers.identified(statement);
        }
        return tables.isEmpty()
                ? servers.onAny(server -> join(server, json, tables))
                : join(servers.live(), json, tables);
    }

    private ArrowReader join(Servers.Server server, JsonNode json, Map<String, ArrowReader> tables) throws IOException {
        Call call = new Call(server.flight(), server.options(), allocator);
        try {
            for (Map.Entry<String, ArrowReader> table : tables.entrySet()) {
                if (!table.getKey().equals(STREAM)) {
                    call.lend(table.getKey(), table.getValue());
                }
            }
            ArrowReader streamed = tables.get(STREAM);
            if (streamed == null) {
                call.get(json);
            } else {
                call.exchange(json, streamed);
            }
            ArrowReader result = new ResultReader(call, allocator);
            // Waits for the schema, so that a bad spec fails here.
            result.getVectorSchemaRoot();
            return result;
        } catch (IOException | RuntimeException e) {
            call.close();
            throw e;
        }
    }

    /**
     * Runs a statement of SQL, as {@link #join(String, Map)} would its {@linkplain #sqlSpec spec}. One that changes a table
     * has done so when this returns, and its result is the {@code count} of the rows that it wrote.
     */
    public ArrowReader sql(String text, Map<String, ArrowReader> tables, List<?> parameters) throws IOException {
        return join(sqlSpec(text, parameters), tables);
    }

    /**
     * A statement of SQL as a spec, for any method that takes one.
     *
     * @param parameters one for each {@code ?}: null, a boolean, a number, text, {@code byte[]}, a {@code UUID}, or a
     *     date, time, instant or {@code Duration} of {@code java.time}
     */
    public static String sqlSpec(String text, List<?> parameters) {
        return SqlJson.spec(text, parameters);
    }

    /**
     * Starts a join in which a side is {@code {"stream": name, "keep": ...}}.
     *
     * @param streams the columns of each stream
     * @param timeColumn the timestamp column that every stream has, or null for the server's clock
     */
    public StreamJoin openStream(String spec, Map<String, Schema> streams, @Nullable String timeColumn)
            throws IOException {
        Servers.Server server = servers.live();
        StreamJoin join = new StreamJoin(
                new Call(server.flight(), server.options(), allocator),
                Json.parse(spec),
                streams,
                timeColumn,
                allocator);
        try {
            join.start();
            return join;
        } catch (IOException | RuntimeException e) {
            join.close();
            throw e;
        }
    }

    /** Tells how a spec would run, or with {@code analyze}, runs it and adds the real rows and times. */
    public Explanation explain(String spec, boolean analyze) {
        JsonNode reply = act("explain", Json.object().put("analyze", analyze).set("spec", Json.parse(spec)));
        return new Explanation(reply.get("text").textValue(), reply.get("plan"));
    }

    /** Keeps the result of a spec on the server, as a memory table, and returns its number of rows. */
    public long materialize(String name, String spec) {
        return act("materialize", table(name).set("spec", Json.parse(spec)))
                .get("rows")
                .longValue();
    }

    /** Forgets a table. A stored table's files are deleted. */
    public void drop(String name) {
        act("drop", table(name));
    }

    /** The server's tables, by name. */
    public List<TableInfo> tables() {
        return servers.onAny(RabbetClient::tables);
    }

    private static List<TableInfo> tables(Servers.Server server) {
        return RabbetClientException.translating(() -> {
            List<TableInfo> tables = new ArrayList<>();
            for (FlightInfo info : server.flight()
                    .listFlights(new Criteria(Json.bytes(NarrowDecimals.unwanted())), server.options())) {
                tables.add(new TableInfo(
                        info.getDescriptor().getPath().getFirst(),
                        info.getSchemaOptional().orElseGet(() -> new Schema(List.of())),
                        info.getRecords(),
                        info.getBytes()));
            }
            return tables;
        });
    }

    /** The server's {@code version}, {@code allocated_bytes}, {@code vector_bits}, {@code threads} and more. */
    public JsonNode stats() {
        return act("stats", Json.object());
    }

    /** Makes a stored table. Its first insert fixes its columns. */
    public void create(String name, StoredTable definition) {
        act("create", table(name).setAll(definition.toJson()));
    }

    /** Merges each partition of a stored table into one part. */
    public void optimize(String name) {
        act("optimize", table(name));
    }

    /** As {@link #optimize}, and removes deleted keys from the disk. An older version of one then shows if it arrives. */
    public void purge(String name) {
        act("optimize", table(name).put("purge", true));
    }

    /** The parts of a stored table, by partition and first insert. */
    public List<Part> parts(String name) {
        return act("parts", table(name))
                .get("parts")
                .valueStream()
                .map(part -> new Part(
                        part.get("name").textValue(),
                        part.get("partition").textValue(),
                        part.get("rows").longValue()))
                .toList();
    }

    /** Keeps an index of a table for later joins on these keys and, for asof and window, this time. */
    public void prepare(String name, List<String> on, @Nullable String time) {
        ObjectNode body = table(name).set("on", Json.of(on));
        act("prepare", time == null ? body : body.put("time", time));
    }

    /** Any action: a JSON body in, its reply out. */
    public JsonNode act(String action, JsonNode body) {
        return servers.onAny(server -> server.act(action, body));
    }

    private static ObjectNode table(String name) {
        return Json.object().put("table", name);
    }

    /** Hangs up. Close results and stream joins first. */
    @Override
    public void close() {
        servers.close();
    }
}
