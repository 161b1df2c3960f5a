package dev.rabbet.embedded;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.cdata.ColumnImporter;
import dev.rabbet.engine.cdata.ImportedStream;
import dev.rabbet.engine.source.TableSource;
import dev.rabbet.engine.spec.Spec;
import dev.rabbet.engine.table.BorrowedTable;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.engine.table.Feed;
import dev.rabbet.engine.table.ImportedFeed;
import dev.rabbet.engine.table.Table;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The tables that come with a request, each a {@code name}, a {@code stream} and {@code how} it is to be taken, in front
 * of the session's own.
 */
final class HostTables implements Catalog, AutoCloseable {
    private enum How {
        /** Joined where it lies. */
        BORROW,
        /** Copied, as the request keeps it or its rows. */
        COPY,
        /** The stream has only the schema, and the batches are asked for one by one. */
        READ,
        /** The same, but nothing is read ahead to plan by, so that the first results come at once. */
        DRIVE,
        /** The same, and copied. */
        KEEP,
        /** Copied, and asked for only when all before it has been answered. */
        EVENTS
    }

    private record Given(How how, ImportedStream stream) {}

    private final Map<String, Given> unopened = new HashMap<>();

    /** A stream join opens its tables again when it has to be planned again. */
    private final Map<String, Table> copies = new HashMap<>();

    private final List<String> own = new ArrayList<>();
    private final Catalog session;
    private final Call call;

    /** On the host's thread, as its streams last only as long as its call. */
    HostTables(JsonNode tables, Catalog session, Call call) {
        this.session = session;
        this.call = call;
        try {
            for (JsonNode table : tables) {
                String name = table.get("name").asText();
                own.add(name);
                How how = How.valueOf(table.get("how").asText());
                try {
                    unopened.put(
                            name,
                            new Given(
                                    how,
                                    ImportedStream.read(
                                            table.get("stream").asLong(),
                                            call.execution().pool())));
                } catch (RabbetException e) {
                    throw e.within("table \"" + name + "\"");
                }
            }
        } catch (RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    @Override
    public TableSource open(Spec.Named table) {
        if (copies.containsKey(table.name())) {
            return copies.get(table.name()).retain();
        }
        Given given = unopened.get(table.name());
        if (given == null) {
            return session.open(table);
        }
        if (given.how() == How.BORROW) {
            return new BorrowedTable(given.stream(), call.execution().pool());
        }
        if (given.how() != How.COPY) {
            return feed(table.name());
        }
        try (Feed rows = feed(table.name())) {
            return copies.computeIfAbsent(table.name(), _ -> Table.read(rows, call.execution()))
                    .retain();
        }
    }

    @Override
    public Collection<String> names() {
        return Stream.concat(own.stream(), session.names().stream()).toList();
    }

    @Override
    public String spelling(String written) {
        return spelling(written, own, session);
    }

    /** Whether they can be read a second time. */
    boolean areBorrowed() {
        return unopened.values().stream().allMatch(given -> given.how() == How.BORROW);
    }

    /** Of the request's own tables, before any has been opened. */
    Map<String, Schema> schemas() {
        return unopened.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, table -> table.getValue().stream().schema()));
    }

    /** One of the request's own tables, which the caller closes. */
    Feed feed(String name) {
        Given given = Objects.requireNonNull(unopened.remove(name));
        How how = given.how();
        return new ImportedFeed(
                given.stream(),
                _ -> next(name, how),
                how == How.READ || how == How.DRIVE
                        ? ColumnImporter.Ownership.BORROWED
                        : ColumnImporter.Ownership.OWNED,
                how == How.READ,
                call.execution().pool());
    }

    private @Nullable ImportedStream next(String name, How how) {
        if (how == How.COPY) {
            return null;
        }
        ImportedStream batch = call.take(name);
        if (batch != null && how != How.EVENTS) {
            // So that the host reads the next batch while this one is joined.
            call.ask(name);
        }
        return batch;
    }

    @Override
    public void close() {
        unopened.values().forEach(given -> given.stream().close());
        unopened.clear();
        copies.values().forEach(Table::close);
        copies.clear();
    }
}
