package dev.rabbet.server;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.plan.Query;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.syntax.Sql;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.engine.table.Feed;
import dev.rabbet.engine.type.Fields;
import dev.rabbet.server.sql.Commands;
import dev.rabbet.server.sql.Handle;
import dev.rabbet.server.sql.Parameters;
import dev.rabbet.session.Change;
import dev.rabbet.session.Prepared;
import dev.rabbet.session.Statements;
import dev.rabbet.session.Tables;
import io.grpc.stub.StreamObserver;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.arrow.flight.impl.Flight;
import org.apache.arrow.flight.sql.impl.FlightSql;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementIngest.TableDefinitionOptions;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** The DoPut of Flight SQL: an update, an ingest, or the values of a prepared statement's parameters. */
final class SqlPutCall implements StreamObserver<FlightMessage> {
    private final Reply<Flight.PutResult> call;
    private final Execution execution;
    private final Tables tables;
    private final Upload upload;
    private boolean started;

    /** The call must not ask for messages by itself. */
    SqlPutCall(Reply<Flight.PutResult> call, Tables tables) {
        this.call = call;
        this.tables = tables;
        execution = call.execution();
        upload = Upload.paced(call);
    }

    @Override
    public void onNext(FlightMessage message) {
        try (message) {
            upload.accept(message);
        } catch (RuntimeException | Error e) {
            execution.fail(e);
        }
        if (!started) {
            started = true;
            ByteString command = requireNonNull(message.descriptor()).getCmd();
            call.answer(_ -> {
                try (upload) {
                    execution.checkCancelled();
                    ByteString reply = answer(Commands.unpack(command)).toByteString();
                    call.send(
                            Flight.PutResult.newBuilder().setAppMetadata(reply).build());
                }
            });
        }
    }

    private Message answer(Message command) {
        return switch (command) {
            case FlightSql.CommandPreparedStatementQuery query ->
                FlightSql.DoPutPreparedStatementResult.newBuilder()
                        .setPreparedStatementHandle(bind(Handle.read(query.getPreparedStatementHandle()))
                                .bytes())
                        .build();
            // At once, as Arrow Java's client waits for the count before it ends its stream.
            case FlightSql.CommandStatementUpdate update -> counted(apply(new Handle(update.getQuery()), tables));
            case FlightSql.CommandPreparedStatementUpdate update ->
                counted(update(Handle.read(update.getPreparedStatementHandle())));
            case FlightSql.CommandStatementIngest ingest ->
                counted(applyTo(upload.started(execution), new Handle(statementFor(ingest))));
            default -> throw Commands.misplaced(command, "DoPut");
        };
    }

    private static Message counted(long rows) {
        return FlightSql.DoPutUpdateResult.newBuilder().setRecordCount(rows).build();
    }

    private long apply(Handle statement, Catalog catalog) {
        try (Query query = Statements.plan(statement.spec(), tables, catalog, execution.part(execution.threads()))) {
            if (query instanceof Change change) {
                return change.apply();
            }
            throw RabbetException.invalid("this is a query, but it was sent as an update");
        }
    }

    /** Applies a statement that reads the client's rows. */
    private long applyTo(Feed rows, Handle statement) {
        return apply(
                statement, tables.openedBy(table -> table.name().equals(Catalog.STREAM) ? rows : tables.open(table)));
    }

    private Handle bind(Handle statement) {
        List<JsonNode> rows = new ArrayList<>();
        forEachRow(values -> {
            if (!rows.isEmpty()) {
                throw RabbetException.invalid("a query takes one row of parameters; only an update takes several");
            }
            rows.add(values);
        });
        return statement.with(rows.isEmpty() ? JsonNodeFactory.instance.arrayNode() : rows.getFirst());
    }

    private void forEachRow(Consumer<JsonNode> action) {
        for (Batch next = upload.next(execution); next != null; next = upload.next(execution)) {
            try (Batch batch = next) {
                for (int row = 0; row < batch.rows(); row++) {
                    execution.checkCancelled();
                    action.accept(Parameters.of(upload.schema(), batch, row));
                }
            }
        }
    }

    /** Runs it once for each row of parameters, or once if it takes none. */
    private long update(Handle handle) {
        Prepared statement = new Prepared(handle.sql());
        if (statement.parameters() == 0) {
            // A client that is still writing when the call ends may take that for a failure.
            forEachRow(_ -> {});
            return apply(handle, tables);
        }
        int given = upload.started(execution).schema().getFields().size();
        if (given != statement.parameters()) {
            throw RabbetException.invalid(
                    "the statement takes " + statement.parameters() + " parameters, but " + given + " are given");
        }
        Optional<String> together = statement.insertingFrom(Catalog.STREAM);
        if (together.isPresent()) {
            return applyTo(new Numbered(upload), new Handle(together.get()));
        }
        var count = new AtomicLong();
        forEachRow(values -> count.addAndGet(apply(handle.with(values), tables)));
        return count.get();
    }

    /** Rows of parameters, whose own names may be missing or alike. */
    private record Numbered(Upload rows) implements Feed {
        @Override
        public Schema schema() {
            List<Field> fields = new ArrayList<>();
            rows.schema()
                    .getFields()
                    .forEach(field -> fields.add(Fields.named(field, Prepared.column(fields.size()), true)));
            return new Schema(fields);
        }

        @Override
        public @Nullable Batch next(Execution execution) {
            return rows.next(execution);
        }

        @Override
        public void close() {
            rows.close();
        }
    }

    private String statementFor(FlightSql.CommandStatementIngest ingest) {
        if (!ingest.getCatalog().isEmpty()
                || !(ingest.getSchema().isEmpty() || ingest.getSchema().equalsIgnoreCase(Sql.SCHEMA))) {
            throw RabbetException.invalid("there are no catalogs, and the only schema is " + Sql.SCHEMA);
        }
        if (ingest.getTemporary() || ingest.getOptionsCount() > 0) {
            throw RabbetException.invalid("an ingest takes no options, and its table cannot be temporary");
        }
        String name = tables.spelling(Tables.checked(ingest.getTable()));
        String table = Prepared.quoted(name);
        String rows = " FROM " + Prepared.quoted(Catalog.STREAM);
        TableDefinitionOptions options = ingest.getTableDefinitionOptions();
        if (!tables.names().contains(name)) {
            if (options.getIfNotExist() != TableDefinitionOptions.TableNotExistOption.TABLE_NOT_EXIST_OPTION_CREATE) {
                throw Catalog.unknown(name, tables.names());
            }
            return "CREATE TABLE " + table + " AS" + rows;
        }
        return switch (options.getIfExists()) {
            case TABLE_EXISTS_OPTION_APPEND -> "INSERT INTO " + table + " BY NAME" + rows;
            case TABLE_EXISTS_OPTION_REPLACE -> "CREATE OR REPLACE TABLE " + table + " AS" + rows;
            default ->
                throw RabbetException.invalid("there already is a table \"" + name + "\"; append to it, or replace it");
        };
    }

    @Override
    public void onCompleted() {
        upload.end();
    }

    @Override
    public void onError(Throwable cancellation) {
        execution.cancel();
    }
}
