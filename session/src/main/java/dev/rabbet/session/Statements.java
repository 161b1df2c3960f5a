package dev.rabbet.session;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.plan.PlannedQuery;
import dev.rabbet.engine.plan.Query;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.source.TableSource;
import dev.rabbet.engine.spec.Spec;
import dev.rabbet.engine.spec.SqlSpec;
import dev.rabbet.engine.syntax.From;
import dev.rabbet.engine.syntax.Statement;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.engine.table.Table;
import dev.rabbet.store.StoredTable;
import dev.rabbet.store.schema.Definition;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Plans any request for rows on a session's tables. A statement of SQL that changes one becomes a {@link Change}. */
public final class Statements {
    private final Spec.Request request;
    private final @Nullable String id;
    private final Tables tables;
    private final Catalog catalog;
    private final Execution execution;
    private @Nullable PlannedQuery source;

    private Statements(Spec.Request request, @Nullable String id, Tables tables, Catalog catalog, Execution execution) {
        this.request = request;
        this.id = id;
        this.tables = tables;
        this.catalog = catalog;
        this.execution = execution;
    }

    /**
     * Takes over the execution. Beside {@code sql} there may be an {@code id}, by which a stored table applies it once.
     *
     * @param catalog what the request may read: the tables, and any that the caller has passed beside it
     */
    public static Query plan(JsonNode json, Tables tables, Catalog catalog, Execution execution) {
        if (!json.has("sql")) {
            return Query.of(json, catalog, execution);
        }
        ObjectNode request = JsonNodeFactory.instance.objectNode().setAll((ObjectNode) json);
        JsonNode id = request.remove("id");
        if (id != null && !id.isTextual()) {
            execution.close();
            throw RabbetException.invalid("id must be text");
        }
        return plan(Query.read(request, execution), id == null ? null : id.textValue(), tables, catalog, execution);
    }

    /** The same, for a request that has no streams. */
    public static Query plan(Spec.Request request, Tables tables, Catalog catalog, Execution execution) {
        return plan(request, null, tables, catalog, execution);
    }

    private static Query plan(
            Spec.Request request, @Nullable String id, Tables tables, Catalog catalog, Execution execution) {
        if (!(request.spec() instanceof SqlSpec sql) || !sql.sql().statement().changes()) {
            return Query.of(request, catalog, execution);
        }
        Statements planner = new Statements(request, id, tables, catalog, execution);
        try {
            LongSupplier work = planner.work(sql);
            return new Change(planner.source, execution, work);
        } catch (RuntimeException | Error e) {
            if (planner.source != null) {
                planner.source.close();
            }
            execution.close();
            throw e;
        }
    }

    private LongSupplier work(SqlSpec sql) {
        return switch (sql.sql().statement()) {
            case Statement.CreateTable create -> create(create, target(create.table(), sql), source(sql));
            case Statement.Insert insert -> insert(insert, target(insert.table(), sql), source(sql));
            case Statement.Optimize optimize ->
                optimize(tables.stored(target(optimize.table(), sql)), optimize.purges());
            case Statement.Delete delete -> delete(delete, tables.stored(target(delete.table(), sql)), sql);
            case Statement.Alter alter -> alter(alter, tables.stored(target(alter.table(), sql)));
            case Statement.DropTable drop -> drop(target(drop.table(), sql), drop.ifExists());
            case Statement.Read _, Statement.Explain _ -> throw new IllegalArgumentException("it changes nothing");
        };
    }

    private String target(From.TableName written, SqlSpec sql) {
        if (sql.given(written).isPresent() && !(sql.sql().statement() instanceof Statement.CreateTable)) {
            throw written.at()
                    .error("\"" + written.name() + "\" is passed with the statement, and so cannot be changed by it");
        }
        return Tables.checked(tables.spelling(written.name()));
    }

    private PlannedQuery source(SqlSpec sql) {
        source =
                new PlannedQuery(request.with(sql.query().orElseThrow()), catalog, execution.part(execution.threads()));
        return source;
    }

    private LongSupplier create(Statement.CreateTable create, String name, PlannedQuery rows) {
        if (create.replaces() && create.ifNotExists()) {
            throw RabbetException.invalid("give OR REPLACE or IF NOT EXISTS, not both");
        }
        if (create.replaces()) {
            tables.replaceable(name);
        }
        // Whether the name is free is asked only when it runs, as it may be planned long before.
        return () -> {
            if (create.replaces() || !tables.names().contains(name)) {
                Table table = rows.materialize();
                if (tables.keep(name, table, create.replaces())) {
                    return table.rows();
                }
            }
            if (create.ifNotExists()) {
                return 0;
            }
            throw RabbetException.invalid(
                    "there already is a table \"" + name + "\"; drop it first, or write CREATE OR REPLACE TABLE");
        };
    }

    private LongSupplier insert(Statement.Insert insert, String name, PlannedQuery rows) {
        String refusal = "the insert into \"" + name + "\" is refused";
        boolean isStored = tables.isStored(name);
        Schema own;
        try (TableSource table = tables.open(new Spec.Named(name, true))) {
            own = table.schema();
        }
        InsertedColumns columns = refusing(refusal, () -> new InsertedColumns(insert, own, rows.schema(), isStored));
        UnaryOperator<Batch> fit = batch -> refusing(refusal, () -> columns.apply(batch));
        return () -> isStored ? store(name, rows, columns.schema(), fit) : append(name, rows, columns.schema(), fit);
    }

    private static <T> T refusing(String refusal, Supplier<T> work) {
        try {
            return work.get();
        } catch (RabbetException e) {
            throw e.within(refusal);
        }
    }

    private long store(String name, Query rows, Schema schema, UnaryOperator<Batch> fit) {
        try (var insert = tables.stored(name).insert(schema, id, execution)) {
            rows.run(given -> {
                try (Batch batch = fit.apply(given)) {
                    insert.add(batch);
                }
            });
            return insert.commit();
        }
    }

    private long append(String name, Query rows, Schema schema, UnaryOperator<Batch> fit) {
        List<Batch> added = new ArrayList<>();
        try {
            rows.run(batch -> added.add(fit.apply(batch)));
            tables.change(name, table -> Appending.of(table, schema, added, execution));
            return added.stream().mapToLong(Batch::rows).sum();
        } finally {
            added.forEach(Batch::close);
        }
    }

    private LongSupplier optimize(StoredTable table, boolean purges) {
        return () -> {
            table.optimize(purges, execution);
            return 0;
        };
    }

    private LongSupplier delete(Statement.Delete delete, StoredTable table, SqlSpec sql) {
        Definition definition = table.definition();
        Spec.Request rows = request.with(sql.reading(
                delete.rows(Stream.concat(definition.key().stream(), Stream.ofNullable(definition.version()))
                        .toList())));
        return () -> Changes.deleteRows(
                table, () -> new PlannedQuery(rows, catalog, execution.part(execution.threads())), id, execution);
    }

    private LongSupplier alter(Statement.Alter alter, StoredTable table) {
        return () -> {
            List<String> columns;
            try (TableSource now = table.open(true)) {
                columns = now.schema().getFields().stream().map(Field::getName).toList();
            }
            AlterTable.resolve(alter, columns).ifPresent(alteration -> table.alter(alteration, id, execution));
            return 0;
        };
    }

    private LongSupplier drop(String name, boolean ifExists) {
        return () -> {
            if (!tables.drop(name) && !ifExists) {
                throw Catalog.unknown(name, tables.names());
            }
            return 0;
        };
    }
}
