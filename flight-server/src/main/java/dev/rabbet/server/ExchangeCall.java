package dev.rabbet.server;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.plan.FedStreamQuery;
import dev.rabbet.engine.plan.Query;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.session.Statements;
import dev.rabbet.session.Tables;
import io.grpc.stub.StreamObserver;
import org.apache.arrow.flight.impl.Flight;
import org.jspecify.annotations.Nullable;

/** DoExchange: a join in which one table is the batches that the client writes, or a stream join of its events. */
final class ExchangeCall implements StreamObserver<FlightMessage> {
    private final Reply<FlightWire.Outgoing> call;
    private final Tables tables;
    private final Upload upload;
    private final StreamReplies replies;
    private boolean started;

    ExchangeCall(Reply<FlightWire.Outgoing> call, Tables tables) {
        this.call = call;
        this.tables = tables;
        upload = Upload.paced(call);
        replies = new StreamReplies(call, upload);
        call.whenStalled(() -> upload.spool(Long.MAX_VALUE));
        call.observer().disableAutoRequest();
        call.observer().request(1);
    }

    @Override
    public void onNext(FlightMessage message) {
        try (message) {
            replies.heard(message);
            upload.accept(message);
        } catch (RuntimeException | Error e) {
            call.execution().fail(e);
        }
        start(message.descriptor());
    }

    private void start(Flight.@Nullable FlightDescriptor descriptor) {
        if (started) {
            return;
        }
        started = true;
        call.answer(execution -> {
            try (upload) {
                execution.checkCancelled();
                if (descriptor == null || descriptor.getType() != Flight.FlightDescriptor.DescriptorType.CMD) {
                    throw RabbetException.invalid(
                            "DoExchange needs a command: a spec in which one table is named " + Catalog.STREAM);
                }
                join(
                        Delivery.of(FlightService.json(descriptor.getCmd()), call::messageBytes, upload::hasHadDeltas),
                        execution);
            }
        });
    }

    private void join(Delivery delivery, Execution execution) {
        JsonNode spec = delivery.spec();
        Catalog catalog = tables.openedBy(
                table -> table.name().equals(Catalog.STREAM) ? upload.started(execution) : tables.open(table));
        try (Query query = Statements.plan(spec, tables, catalog, execution)) {
            if (!query.reads(Catalog.STREAM)) {
                throw RabbetException.invalid("the spec of a DoExchange must name " + Catalog.STREAM
                        + " as one of its tables, or have a stream as a side; otherwise, use DoGet");
            }
            if (query instanceof FedStreamQuery stream) {
                replies.stream(stream, delivery);
            } else {
                delivery.run(query, call::send);
            }
        }
    }

    @Override
    public void onCompleted() {
        replies.heardEnd();
        upload.end();
        start(null);
    }

    @Override
    public void onError(Throwable cancellation) {
        call.execution().cancel();
    }
}
