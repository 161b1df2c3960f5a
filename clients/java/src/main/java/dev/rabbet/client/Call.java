package dev.rabbet.client;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.arrow.flight.CallOption;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.util.AutoCloseables;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

/** One request with results: its temporary tables, its DoGet or DoExchange, and the thread that writes to that. */
final class Call implements AutoCloseable {
    private final FlightClient flight;
    private final CallOption[] options;
    private final BufferAllocator allocator;
    private final List<Upload> temporaries = new ArrayList<>();
    private final Map<String, String> names = new HashMap<>();
    private @Nullable FlightStream results;
    private @Nullable Thread sender;
    private volatile @Nullable Throwable sendFailure;
    private volatile boolean closed;

    Call(FlightClient flight, CallOption[] options, BufferAllocator allocator) {
        this.flight = flight;
        this.options = options;
        this.allocator = allocator;
    }

    /** Makes a table that only this call's spec knows by the name. */
    void lend(String name, ArrowReader table) throws IOException {
        temporaries.add(new Upload(flight, Json.object().put("temp", true), options));
        names.put(
                name,
                temporaries.getLast().commit(table, allocator).get("table").textValue());
    }

    private JsonNode request(JsonNode spec) {
        return NarrowDecimals.unwanted().set("spec", Json.renamed(spec, names));
    }

    void get(JsonNode spec) {
        results = flight.getStream(new Ticket(Json.bytes(request(spec))), options);
    }

    FlightClient.ClientStreamListener exchange(JsonNode spec) {
        FlightClient.ExchangeReaderWriter exchange = flight.doExchange(Json.command(request(spec)), options);
        results = exchange.getReader();
        return exchange.getWriter();
    }

    /** Writes the table on another thread, so that results can be read meanwhile. */
    void exchange(JsonNode spec, ArrowReader table) {
        FlightClient.ClientStreamListener writer = exchange(spec);
        sender = Thread.ofPlatform().name("rabbet-send").daemon().start(() -> {
            try {
                Batches.write(table, writer, () -> closed, allocator);
                writer.completed();
            } catch (IOException | RuntimeException | Error e) {
                // Not completed(): the server would take part of the table for the whole.
                sendFailure = e;
                requireNonNull(results).cancel("the table could not be read", e);
            }
        });
    }

    /** If the table being sent has failed, that is what is thrown. */
    <T> T read(Function<FlightStream, T> step) throws IOException {
        try {
            return RabbetClientException.translating(() -> step.apply(requireNonNull(results)));
        } catch (RabbetClientException e) {
            switch (sendFailure) {
                case IOException failure -> throw failure;
                case RuntimeException failure -> throw failure;
                case Error failure -> throw failure;
                case null, default -> throw e.orCutOff(names.values());
            }
        }
    }

    DictionaryProvider dictionaries() {
        return requireNonNull(results).getDictionaryProvider();
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        try {
            if (results != null) {
                results.cancel("the result was closed", null);
            }
            if (sender != null) {
                sender.join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            temporaries.forEach(Upload::close);
            if (results != null) {
                AutoCloseables.closeNoChecked(results);
            }
        }
    }
}
