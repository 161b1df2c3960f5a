package dev.rabbet.server;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rabbet.engine.arrow.BatchEncoder;
import dev.rabbet.engine.arrow.IpcMessages;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.plan.Query;
import dev.rabbet.engine.spec.JsonObject;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A spec, and the way that its result takes to the client.
 *
 * @param shared where the first batches go, if not into the reply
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

    /** Runs the query. The reply gets the schema, and the batches that shared memory does not take. */
    void run(Query query, Consumer<FlightWire.Outgoing> send) {
        BatchEncoder reply = IpcMessages.writer(
                query.schema(), (header, body) -> send.accept(new FlightWire.Outgoing(header, body)));
        Predicate<Batch> share = shared == null ? _ -> false : shared.start(query.schema());
        query.run(batch -> {
            try (batch) {
                if (!share.test(batch)) {
                    reply.encode(batch);
                }
            }
        });
        if (shared != null) {
            shared.end();
        }
    }
}
