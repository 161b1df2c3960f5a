package dev.rabbet.server;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rabbet.engine.arrow.BatchEncoder;
import dev.rabbet.engine.arrow.IpcMessages;
import dev.rabbet.engine.plan.Query;
import dev.rabbet.engine.spec.JsonObject;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A spec, and the way that its result takes to the client.
 *
 * @param shared where the batches go, if not into the reply
 */
record Delivery(JsonNode spec, SharedMemory.@Nullable Result shared) {
    private static final String TURN = "shared_turn";

    /** Reads a spec, or a request to run one into shared memory. */
    static Delivery of(JsonNode request, SharedMemory memory) {
        if (!request.has(TURN)) {
            return new Delivery(request, null);
        }
        JsonObject fields = new JsonObject(request, "", "spec", TURN);
        return new Delivery(
                fields.required("spec"), memory.result(fields.required(TURN).asLong(-1)));
    }

    /** Runs the query. The reply gets the schema either way, as a Flight stream needs one. */
    void run(Query query, Consumer<FlightWire.Outgoing> send) {
        BatchEncoder reply = IpcMessages.writer(
                query.schema(), (header, body) -> send.accept(new FlightWire.Outgoing(header, body)));
        BatchEncoder encoder = shared == null ? reply : IpcMessages.writer(query.schema(), shared);
        query.run(batch -> {
            try (batch) {
                encoder.encode(batch);
            }
        });
        if (shared != null) {
            shared.end();
        }
    }
}
