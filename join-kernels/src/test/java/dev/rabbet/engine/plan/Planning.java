package dev.rabbet.engine.plan;

import static dev.rabbet.vector.Memory.setLong;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rabbet.engine.EngineSettings;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.match.prepared.PreparedIndex;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.plan.physical.PhysicalPlan;
import dev.rabbet.engine.refusal.Limits;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.RuntimeEnv;
import dev.rabbet.engine.run.Tuning;
import dev.rabbet.engine.source.ColumnRange;
import dev.rabbet.engine.source.ScanRequest;
import dev.rabbet.engine.source.Splits;
import dev.rabbet.engine.source.Statistics;
import dev.rabbet.engine.source.TableSource;
import dev.rabbet.engine.spec.JsonObject;
import dev.rabbet.engine.table.Table;
import dev.rabbet.engine.type.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.IntToLongFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.AfterEach;

/** Plans specs over a few tables of int64 columns, and checks that no memory is left. */
abstract class Planning {
    private final RuntimeEnv runtime = new RuntimeEnv(new EngineSettings(2, 1 << 30), Tuning.DEFAULT);
    private final Map<String, Supplier<TableSource>> tables = new HashMap<>();
    private final List<Table> held = new ArrayList<>();

    /** The statistics of columns that the planner has asked of {@link #described} tables, as in "distinct l.k". */
    final Set<String> asked = new HashSet<>();

    @AfterEach
    void nothingIsLeft() {
        held.forEach(Table::close);
        assertThat(runtime.pool().allocatedBytes()).isZero();
        runtime.close();
    }

    private static Schema schema() {
        return new Schema(Stream.of("k", "t", "u").map(Type.INT64::field).toList());
    }

    /** A memory table: {@code k} is a function of the row's number, {@code t} is that number, and {@code u} is 7. */
    void table(String name, int rows, IntToLongFunction key, String... preparedOn) {
        Scope scope = runtime.pool().scope();
        List<Column> columns = Stream.<IntToLongFunction>of(key, row -> row, _ -> 7)
                .<Column>map(values -> {
                    Buffer words = scope.words(rows);
                    IntStream.range(0, rows).forEach(row -> setLong(words.address(), row, values.applyAsLong(row)));
                    return FixedColumn.ofWords(rows, null, words);
                })
                .toList();
        Table table = new Table(schema(), List.of(new Batch(rows, columns, scope)), runtime.pool(), Tuning.DEFAULT);
        held.add(table);
        if (preparedOn.length > 0) {
            try (Execution execution = runtime.begin()) {
                table.prepare(PreparedIndex.Columns.named(List.of(preparedOn), null, schema()), execution);
            }
        }
        tables.put(name, table::retain);
    }

    /** A table that has only statistics: each column has the values 0 to 999, and only {@code t} is sorted. */
    void described(String name, long rows) {
        tables.put(name, () -> new Described(name, rows, true));
    }

    /** As {@link #described}, but it can be read only once. */
    void streamed(String name) {
        tables.put(name, () -> new Described(name, Limits.ROWS, false));
    }

    private final class Described implements TableSource, Statistics {
        private final String name;
        private final long rows;
        private final boolean repeatable;

        Described(String name, long rows, boolean repeatable) {
            this.name = name;
            this.rows = rows;
            this.repeatable = repeatable;
        }

        private void note(String statistic, int column) {
            asked.add(statistic + " " + name + "."
                    + schema().getFields().get(column).getName());
        }

        @Override
        public Schema schema() {
            return Planning.schema();
        }

        @Override
        public Statistics statistics() {
            return this;
        }

        @Override
        public boolean isRepeatable() {
            return repeatable;
        }

        @Override
        public Splits scan(ScanRequest request) {
            throw new AssertionError("planning read " + name);
        }

        @Override
        public long rows() {
            return rows;
        }

        @Override
        public OptionalDouble distinct(int column) {
            note("distinct", column);
            return OptionalDouble.of(1000);
        }

        @Override
        public Optional<ColumnRange.Words> range(int column) {
            note("range", column);
            return Optional.of(new ColumnRange.Words(column, 0, 999));
        }

        @Override
        public boolean isSorted(int column) {
            note("sorted", column);
            return column == 1;
        }
    }

    /** A spec with these fields, whose sides are {@code l} and {@code r} unless they say otherwise. */
    PlannedQuery query(String fields) {
        ObjectNode spec = (ObjectNode) JsonObject.parse("{" + fields.replace('\'', '"') + "}");
        spec.putIfAbsent("left", spec.textNode("l"));
        spec.putIfAbsent("right", spec.textNode("r"));
        return new PlannedQuery(spec, table -> tables.get(table.name()).get(), runtime.begin());
    }

    /** The outermost join. */
    PhysicalPlan.Join plan(String fields) {
        try (PlannedQuery query = query(fields)) {
            PhysicalPlan plan = query.physical();
            while (plan instanceof PhysicalPlan.Step step) {
                plan = step.input();
            }
            return (PhysicalPlan.Join) plan;
        }
    }

    JsonNode explain(String fields, boolean analyze) {
        try (PlannedQuery query = query(fields)) {
            return query.explain(analyze).plan();
        }
    }
}
