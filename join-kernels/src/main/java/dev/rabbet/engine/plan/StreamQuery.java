package dev.rabbet.engine.plan;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.StreamStatus;
import dev.rabbet.engine.expression.Parser;
import dev.rabbet.engine.plan.bind.Binder;
import dev.rabbet.engine.plan.bind.NamedPlan;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.spec.Spec;
import dev.rabbet.engine.spec.Tree;
import dev.rabbet.engine.stream.Intake;
import dev.rabbet.engine.stream.StreamExecutor;
import dev.rabbet.engine.stream.event.Envelope;
import dev.rabbet.engine.stream.event.LateEvents;
import dev.rabbet.engine.stream.state.Side;
import dev.rabbet.engine.table.Catalog;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** A stream join that has been bound and planned, and holds its windows and tables. Not thread-safe. */
public final class StreamQuery implements AutoCloseable {
    private final Execution execution;
    private final Spec.Request request;
    private final Schema eventSchema;
    private final Catalog catalog;
    private final StreamTables tables;
    private final List<Side> sides = new ArrayList<>();
    private final StreamExecutor executor;
    private final Schema schema;
    private final Schema lateSchema;
    private final Intake intake;

    /**
     * Takes over the execution.
     *
     * @param events the schema of the batches that it will be given
     */
    public StreamQuery(Spec.Request request, Schema events, Catalog catalog, Execution execution) {
        this.request = request;
        eventSchema = events;
        this.catalog = catalog;
        this.execution = execution;
        tables = new StreamTables(catalog, execution);
        try {
            Envelope envelope = new Envelope(events);
            StreamPlanner planner = new StreamPlanner(request.emit(), envelope, tables, execution, sides);
            NamedPlan bound = new Binder(tables::open, planner::bind, new Parser(request.now()), execution)
                    .bind(request.spec(), Tree.AUTO);
            executor = new StreamExecutor(planner.plan(bound), request.emit(), envelope, execution);
            schema = withLeading(executor.leadingFields(), bound.schema());
            lateSchema = LateEvents.schema(envelope);
            intake = new Intake(executor, request, envelope, execution);
        } catch (RuntimeException | Error e) {
            closePlan();
            throw e;
        }
    }

    private static Schema withLeading(List<Field> leading, Schema own) {
        for (Field field : leading) {
            if (own.getFields().stream().anyMatch(column -> column.getName().equals(field.getName()))) {
                throw RabbetException.invalid("two output columns are named \"" + field.getName()
                        + "\", as a stream join adds one; rename the other with AS in select");
            }
        }
        return new Schema(
                Stream.concat(leading.stream(), own.getFields().stream()).toList());
    }

    public Schema schema() {
        return schema;
    }

    /** That of the events that are handed back. */
    public Schema lateSchema() {
        return lateSchema;
    }

    /** What takes the events, with the stored tables as they are now. Ask for it again for each batch. */
    public Intake intake() {
        // A table that changed between steps would leave a changelog that no longer adds up.
        if (request.emit() != Spec.Emit.CHANGES && tables.reopen(this::wouldRead)) {
            executor.noteChangedTables();
        }
        return intake;
    }

    /** Where the join has got to, once it has given what waited only for idle sources. */
    public StreamStatus sync(Intake.Outlet outlet) {
        if (request.arrival().idle() != null) {
            intake().leaveIdleSources(outlet);
        }
        return intake.status();
    }

    /** The input has closed. */
    public void end(Intake.Outlet outlet) {
        if (intake.isWaiting()) {
            intake().end(outlet);
        }
    }

    long latenessNanos() {
        return intake.latenessNanos();
    }

    /** Whether the join would read a column if it began now. This one's plan may have folded a null column away. */
    private boolean wouldRead(Spec.Named table, String column) {
        try (StreamQuery anew = new StreamQuery(request, eventSchema, catalog, execution.part(1))) {
            return anew.tables.reads(table, column);
        } catch (RabbetException e) {
            throw e.within("the columns of table \"" + table.name() + "\" have changed while the stream join ran");
        }
    }

    boolean reads(String table) {
        return tables.has(table);
    }

    @Override
    public void close() {
        intake.close();
        closePlan();
    }

    private void closePlan() {
        sides.forEach(Side::close);
        execution.close();
        tables.close();
    }
}
