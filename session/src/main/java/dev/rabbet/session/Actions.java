package dev.rabbet.session;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rabbet.engine.Explanation;
import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.memory.MemoryPool;
import dev.rabbet.engine.plan.PlannedQuery;
import dev.rabbet.engine.plan.analysis.Analyzer;
import dev.rabbet.engine.refusal.Suggestions;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.source.TableSource;
import dev.rabbet.engine.spec.JsonObject;
import dev.rabbet.engine.spec.Spec;
import dev.rabbet.engine.syntax.Sql;
import dev.rabbet.engine.syntax.Statement;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.engine.table.Table;
import dev.rabbet.store.StoredTable;
import dev.rabbet.store.schema.Alteration;
import dev.rabbet.store.schema.Definition;
import dev.rabbet.store.schema.IndexDefinition;
import dev.rabbet.vector.Kernels;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;

/** The requests that are not for rows: a JSON body in, one JSON reply out. */
public final class Actions {
    /** Answers an action. {@code catalog} has the tables that a spec in it may name. */
    public interface Handler {
        JsonNode handle(JsonObject body, Catalog catalog, Execution execution);
    }

    private record Action(String description, List<String> fields, Handler handler) {}

    private final Map<String, Action> actions = new LinkedHashMap<>();
    private final Tables tables;
    private final CallLog calls;

    public Actions(Tables tables, CallLog calls) {
        this.tables = tables;
        this.calls = calls;
        actions.put("drop", new Action("Forgets a table", List.of("table"), (body, _, _) -> drop(body)));
        actions.put(
                "materialize",
                new Action("Keeps the result of a spec as a table", List.of("table", "spec"), this::materialize));
        actions.put("create", new Action("Makes a stored table", Definition.FIELDS, (body, _, _) -> {
            tables.create(Definition.read(body));
            return reply();
        }));
        actions.put(
                "describe",
                new Action(
                        "Tells how a stored table was created and prepared",
                        List.of("table"),
                        (body, _, _) -> stored(body).describe()));
        actions.put(
                "parts",
                new Action(
                        "Lists a stored table's parts",
                        List.of("table"),
                        (body, _, _) -> stored(body).parts()));
        actions.put(
                "optimize",
                new Action(
                        "Merges each partition of a stored table into one part",
                        List.of("table", "purge"),
                        (body, _, execution) -> {
                            stored(body).optimize(body.flag("purge", false), execution);
                            return reply();
                        }));
        actions.put("alter", new Action("Changes a stored table's columns", Alteration.FIELDS, (body, _, execution) -> {
            stored(body).alter(Alteration.read(body), body.optionalText("id"), execution);
            return reply();
        }));
        actions.put(
                "insert",
                new Action(
                        "Inserts the result of a spec into a stored table",
                        List.of("table", "spec", "id"),
                        (body, catalog, execution) -> reply().put(
                                        "rows",
                                        Changes.insert(
                                                stored(body),
                                                body.required("spec"),
                                                body.optionalText("id"),
                                                catalog,
                                                execution))));
        actions.put(
                "delete",
                new Action(
                        "Deletes a stored table's rows, by a condition or by the keys that a spec gives",
                        List.of("table", "where", "spec", "version", "id"),
                        (body, catalog, execution) ->
                                reply().put("rows", Changes.delete(stored(body), body, catalog, execution))));
        actions.put(
                "prepare",
                new Action("Keeps an index for later joins", List.of("table", "on", "time"), (body, _, execution) -> {
                    tables.prepare(body.text("table"), IndexDefinition.read(body), execution);
                    return reply();
                }));
        actions.put("explain", new Action("Tells how a spec is run", List.of("spec", "analyze"), this::explain));
        actions.put(
                "analyze",
                new Action("Tells what a spec does with its tables", List.of("spec", "columns"), this::analyze));
        actions.put(
                "parse",
                new Action("Tells which tables and paths some SQL names", List.of("sql"), (body, _, _) -> parse(body)));
        actions.put(
                "stats",
                new Action("Reports memory, threads and calls", List.of(), (_, _, execution) -> stats(execution)));
    }

    /** Adds an action of one door's own. */
    public void add(String name, String description, List<String> fields, Handler handler) {
        actions.put(name, new Action(description, fields, handler));
    }

    /** What each action does and takes, by name. */
    public Map<String, String> descriptions() {
        Map<String, String> descriptions = new LinkedHashMap<>();
        actions.forEach(
                (name, action) -> descriptions.put(name, action.description() + "; fields: " + action.fields()));
        return descriptions;
    }

    /** {@code catalog} is the session's tables, and any that the caller has passed beside the request. */
    public JsonNode run(String name, JsonNode body, Catalog catalog, Execution execution) {
        Action action = actions.get(name);
        if (action == null) {
            throw RabbetException.invalid(
                    "there is no action \"" + name + "\"" + Suggestions.nearest(name, actions.keySet()));
        }
        return action.handler()
                .handle(new JsonObject(body, "", action.fields().toArray(String[]::new)), catalog, execution);
    }

    private static ObjectNode reply() {
        return JsonNodeFactory.instance.objectNode();
    }

    private StoredTable stored(JsonObject body) {
        return tables.stored(body.text("table"));
    }

    private JsonNode drop(JsonObject body) {
        if (!tables.drop(body.text("table"))) {
            throw Catalog.unknown(body.text("table"), tables.names());
        }
        return reply();
    }

    private JsonNode materialize(JsonObject body, Catalog catalog, Execution execution) {
        String name = tables.replaceable(Tables.checked(body.text("table")));
        try (PlannedQuery query = new PlannedQuery(body.required("spec"), catalog, execution)) {
            Table result = query.materialize();
            tables.put(name, result);
            return reply().put("rows", result.rows());
        }
    }

    private JsonNode explain(JsonObject body, Catalog catalog, Execution execution) {
        try (PlannedQuery query = new PlannedQuery(body.required("spec"), catalog, execution)) {
            Explanation explanation = query.explain(body.flag("analyze", false));
            return reply().put("text", explanation.text()).set("plan", explanation.plan());
        }
    }

    private JsonNode analyze(JsonObject body, Catalog catalog, Execution execution) {
        Map<String, List<String>> given = body.textLists("columns");
        Function<Spec.Named, List<String>> columnsOf = table -> {
            if (given.containsKey(table.name())) {
                return given.get(table.name());
            }
            try (TableSource held = catalog.open(table)) {
                return held.schema().getFields().stream().map(Field::getName).toList();
            }
        };
        List<String> names =
                Stream.concat(given.keySet().stream(), catalog.names().stream()).toList();
        return Analyzer.analyze(body.required("spec"), names, columnsOf, execution)
                .toJson();
    }

    private static JsonNode parse(JsonObject body) {
        Sql sql = Sql.parse(body.text("sql"));
        ObjectNode reply = reply().put("query", sql.statement() instanceof Statement.Read)
                .put("changes", sql.statement().changes())
                .put("parameters", sql.parameters());
        ArrayNode names = reply.putArray("tables");
        ArrayNode paths = reply.putArray("paths");
        sql.tables().forEach(table -> (table.isFile() ? paths : names).add(table.name()));
        return reply;
    }

    private JsonNode stats(Execution execution) {
        MemoryPool pool = execution.pool();
        List<CallLog.Running> running = calls.running();
        ObjectNode stats = reply().put("version", Actions.class.getPackage().getImplementationVersion())
                .put("allocated_bytes", pool.allocatedBytes())
                .put("pooled_bytes", pool.pooledBytes())
                .put("memory_limit", pool.limit())
                .put("temp_bytes", execution.share().temp().usedBytes())
                .put("spilled_bytes", execution.share().temp().writtenBytes())
                .put("vector_bits", Kernels.vectorBits())
                .put("simd", Kernels.areSimd())
                .put("scalar_kernels", String.join(" ", Kernels.scalarFamilies()))
                .put("threads", execution.threads())
                .put("running_calls", running.size() - 1);
        ArrayNode requests = stats.putArray("requests");
        running.forEach(call -> requests.addObject().put("call", call.call()).put("seconds", call.seconds()));
        long tableBytes = tables.tableBytes(pool);
        long indexBytes = tables.indexBytes();
        stats.putObject("memory")
                .put("tables", tableBytes)
                .put("indexes", indexBytes)
                .put("calls", Math.max(0, pool.allocatedBytes() - tableBytes - indexBytes))
                .put("messages", pool.transitBytes())
                .put("jvm", pool.overheadBytes());
        calls.errors().forEach(stats.putObject("errors")::put);
        return stats;
    }
}
