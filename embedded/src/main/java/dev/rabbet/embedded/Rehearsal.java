package dev.rabbet.embedded;

import static dev.rabbet.vector.Memory.setLong;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rabbet.engine.cdata.ExportedStream;
import dev.rabbet.engine.cdata.Native;
import dev.rabbet.engine.memory.MemoryPool;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.spec.JsonObject;
import dev.rabbet.vector.Kernels;
import dev.rabbet.vector.Memory;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.arrow.vector.types.pojo.Schema;

/** What runs while the JVM records its start-up cache: this program as the host, with a small call of each kind. */
final class Rehearsal {
    private static final String SIDE = """
            {"table": "rows", "select": ["_row AS time", "CAST(_row % 10 AS INTEGER) AS k", "_row * 400000000037 AS sparse",
             "'item ' || _row AS text", "_row / 7 AS amount"]}""";

    private static final List<String> JOINS = """
            "on": "k", "match": "first"
            "on": "sparse", "how": "left"
            "on": ["text", "k"], "how": "full"
            "on": "time", "how": "anti", "where": "amount > 1"
            "on": "k", "asof": {"on": "time"}
            "asof": {"on": "time", "tolerance": 5}
            "on": "k", "window": {"on": "time", "size": 4}, "aggregate": "avg(r.amount) AS mean"
            "condition": "l.time BETWEEN r.time AND r.time + 1", "select": ["l.*", "r.amount AS other"]
            """.lines().toList();

    private static final int ROWS = 40_000;

    private final UnaryOperator<String> bridge;
    private final long session;
    private final List<Long> streams = new ArrayList<>();

    private Rehearsal(UnaryOperator<String> bridge) {
        this.bridge = bridge;
        session = ask(Call.object().put("op", "open")).get("session").asLong();
    }

    static void main() {
        // A cache cannot hold the classes of a module that was added later.
        System.setProperty(Kernels.SIMD_PROPERTY, "off");
        long function = Bridge.entry();
        Rehearsal rehearsal = new Rehearsal(request -> call(function, request));
        rehearsal.putRows(ROWS);
        for (String join : JOINS) {
            rehearsal.join(join, "table", SIDE);
            rehearsal.join(join, "columns", SIDE);
        }
        rehearsal.analyze();
        prime();
        System.exit(0);
    }

    static void prime() {
        Rehearsal rehearsal = new Rehearsal(request -> Bridge.reply(request).toString());
        rehearsal.putRows(8);
        rehearsal.join("\"on\": \"k\"", "table", "{\"table\": \"rows\", \"select\": \"_row AS k\"}");
        rehearsal.ask(Call.object().put("op", "close").put("session", rehearsal.session));
    }

    private void putRows(int count) {
        ObjectNode blank = start("put").put("name", "rows");
        try (MemoryPool pool = new MemoryPool(1 << 20, 1);
                Scope scope = pool.scope()) {
            ExportedStream rows = new ExportedStream(new Schema(List.of()), false);
            rows.add(count, List.of(), scope);
            add(blank, "rows", "COPY", rows.move());
        }
        finish(blank);
    }

    private void join(String fields, String kind, String side) {
        ObjectNode request =
                start(kind).set("spec", JsonObject.parse("{\"left\": \"a\", \"right\": \"b\", " + fields + "}"));
        for (String name : List.of("a", "b")) {
            JsonNode rows = finish(start("table").set("spec", JsonObject.parse(side)));
            add(request, name, "BORROW", words(rows.get("streams").get(0)));
        }
        finish(request).get("streams").forEach(stream -> lend(words(stream)));
        release();
    }

    private void analyze() {
        ObjectNode analyze = start("action").put("action", "analyze");
        analyze.putObject("body")
                .set("spec", JsonObject.parse("{\"left\": " + SIDE + ", \"right\": " + SIDE + ", \"on\": \"k\"}"));
        finish(analyze);
    }

    private ObjectNode start(String kind) {
        return Call.object().put("op", "start").put("session", session).put("kind", kind);
    }

    private static long[] words(JsonNode stream) {
        return stream.valueStream().mapToLong(JsonNode::asLong).toArray();
    }

    private void add(ObjectNode request, String name, String how, long[] words) {
        request.withArrayProperty("tables")
                .addObject()
                .put("name", name)
                .put("how", how)
                .put("stream", lend(words));
    }

    /** A stream's struct, which lasts until {@link #release}. */
    private long lend(long[] words) {
        long struct = Memory.allocate(8L * words.length);
        for (int word = 0; word < words.length; word++) {
            setLong(struct, word, words[word]);
        }
        streams.add(struct);
        return struct;
    }

    private void release() {
        for (long struct : streams) {
            Native.call(Memory.longAt(struct, ExportedStream.RELEASE), struct, 0);
            Memory.free(struct);
        }
        streams.clear();
    }

    private JsonNode finish(ObjectNode request) {
        JsonNode event = ask(request);
        while (event.path("event").asText().equals("running")) {
            event = ask(Call.object().put("op", "next"));
        }
        return event;
    }

    private JsonNode ask(ObjectNode request) {
        JsonNode reply = JsonObject.parse(bridge.apply(request.toString()));
        if (reply.has("error")) {
            throw new IllegalStateException(reply.toString());
        }
        return reply;
    }

    private static String call(long function, String request) {
        byte[] bytes = request.getBytes(StandardCharsets.UTF_8);
        long text = Memory.allocate(bytes.length + 1L);
        Native.write(bytes, text);
        String reply = Native.text(Native.call(function, text, bytes.length));
        Memory.free(text);
        return reply;
    }
}
