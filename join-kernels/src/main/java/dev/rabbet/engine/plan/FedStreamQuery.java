package dev.rabbet.engine.plan;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.spec.Spec;
import dev.rabbet.engine.spec.SpecReader;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.engine.table.Feed;
import java.util.function.Consumer;
import org.apache.arrow.vector.types.pojo.Schema;

/** A stream join that takes its events from the feed {@link Catalog#STREAM}, until that ends. */
final class FedStreamQuery implements Query {
    private final Execution execution;
    private final Feed events;
    private final StreamQuery query;

    FedStreamQuery(JsonNode json, Catalog catalog, Execution execution) {
        this.execution = execution;
        Spec.Request request = SpecReader.read(json);
        events = (Feed) catalog.open(new Spec.Named(Catalog.STREAM, true));
        try {
            query = new StreamQuery(request, events.schema(), catalog, execution);
        } catch (RuntimeException | Error e) {
            events.close();
            throw e;
        }
    }

    @Override
    public Schema schema() {
        return query.schema();
    }

    @Override
    public void run(Consumer<Batch> consumer) {
        for (Batch next = events.next(execution); next != null; next = events.next(execution)) {
            try (Batch batch = next) {
                query.accept(batch, consumer);
            }
        }
    }

    @Override
    public boolean reads(String table) {
        return table.equals(Catalog.STREAM) || query.reads(table);
    }

    @Override
    public Execution execution() {
        return execution;
    }

    @Override
    public void close() {
        query.close();
        events.close();
    }
}
