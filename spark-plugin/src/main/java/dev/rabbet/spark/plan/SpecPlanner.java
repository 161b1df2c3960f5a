package dev.rabbet.spark.plan;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rabbet.engine.Analysis;
import dev.rabbet.engine.Engine;
import dev.rabbet.engine.EngineSettings;
import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.plan.Query;
import dev.rabbet.engine.source.ScanRequest;
import dev.rabbet.engine.source.Splits;
import dev.rabbet.engine.source.TableSource;
import dev.rabbet.engine.spec.JsonObject;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.spark.column.Encoding;
import dev.rabbet.spark.column.Seqs;
import dev.rabbet.spark.task.SpecTask;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.classic.Dataset;
import org.apache.spark.sql.classic.Dataset$;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.ArrowUtils;

/** Checks a caller's spec against two DataFrames, and makes the DataFrame of its result. Python calls this too. */
public final class SpecPlanner {
    private static final long PLANNING_BYTES = 64L << 20;

    private final Map<String, Dataset<?>> sides;
    private final SQLConf settings;
    private final ObjectNode spec;
    private final Analysis analysis;
    private final Analysis.Join join;
    private final Schema result;

    public SpecPlanner(Dataset<?> left, Dataset<?> right, String fields) {
        sides = Map.of("left", left, "right", right);
        settings = left.sparkSession().sessionState().conf();
        if (left.isStreaming() || right.isStreaming()) {
            throw RabbetException.invalid("a side cannot be a streaming DataFrame; join each batch in foreachBatch");
        }
        if (!(JsonObject.parse(fields) instanceof ObjectNode given) || given.has("left") || given.has("right")) {
            throw RabbetException.invalid(
                    "the spec must be a JSON object without left and right, which are the DataFrames");
        }
        spec = given.objectNode()
                .put("now", Instant.now().toString())
                .put("time_zone", settings.sessionLocalTimeZone());
        spec.setAll(given);
        spec.put("left", "left").put("right", "right");
        Catalog tables = Catalog.of(Map.of("left", new Columns(left.schema()), "right", new Columns(right.schema())));
        try (Engine engine = new Engine(new EngineSettings(1, PLANNING_BYTES));
                Query query = Query.of(spec, tables, engine.runtime().begin())) {
            result = query.schema();
            analysis = engine.analyze(
                    spec.toString(), Map.of("left", List.of(left.columns()), "right", List.of(right.columns())));
        }
        if (spec.has("row_numbers")
                || analysis.tables().values().stream().anyMatch(Analysis.TableUse::readsRowNumber)) {
            throw RabbetException.invalid(
                    "_row has no meaning for a DataFrame, whose rows have no order; add an id column");
        }
        join = analysis.joins().get(0);
    }

    /** Broadcasts a small side, or else shuffles by the keys, or else runs as one task. */
    public Dataset<Row> frame() {
        boolean mayBuildLeft = join.right().whole() == null;
        boolean mayBuildRight = join.left().whole() == null;
        boolean buildsRight =
                mayBuildLeft == mayBuildRight ? !mayBuildLeft || bytesOf("right") <= bytesOf("left") : mayBuildRight;
        if (spec.has("max_rows")) {
            return frame(Layout.SHUFFLED, buildsRight, List.of());
        }
        boolean isSmall = bytesOf(buildsRight ? "right" : "left") <= settings.autoBroadcastJoinThreshold();
        return isSmall && (mayBuildLeft || mayBuildRight) && !isValidated()
                ? frame(Layout.BROADCAST, buildsRight, List.of())
                : frame(Layout.SHUFFLED, buildsRight, shuffleKeys());
    }

    /**
     * By the strategy that Python has chosen, or none if only the route over Flight can run it so.
     *
     * @param isForced whether the caller named the strategy. If not, a shuffle without keys may be to one task
     */
    public Optional<Dataset<Row>> frame(String strategy, boolean isForced, boolean buildsRight) {
        Layout layout = strategy.startsWith("shuffle")
                ? Layout.SHUFFLED
                : strategy.equals("cartesian") ? Layout.CARTESIAN : Layout.BROADCAST;
        boolean fits = switch (layout) {
            case BROADCAST -> !isValidated() && (buildsRight ? join.left() : join.right()).whole() == null;
            case CARTESIAN -> join.left().whole() == null && join.right().whole() == null;
            default -> join.keys().isEmpty() ? !isForced : shuffleKeys().equals(join.keys());
        };
        return fits && Candidates.hasMemory() && result.getFields().stream().allMatch(SpecPlanner::sparkReads)
                ? Optional.of(frame(layout, buildsRight, shuffleKeys()))
                : Optional.empty();
    }

    /** If the other side has no partition, no task would see a side that is broadcast. */
    private boolean isValidated() {
        return join.left().unique() || join.right().unique();
    }

    private double bytesOf(String side) {
        return side(side).queryExecution().optimizedPlan().stats().sizeInBytes().doubleValue();
    }

    /** Those whose equal values Spark hashes alike, as integers do once widened. Rows that share all keys share these. */
    private List<Analysis.Pair> shuffleKeys() {
        return join.keys().stream()
                .filter(key -> {
                    DataType one = side("left").schema().apply(key.left()).dataType();
                    DataType other = side("right").schema().apply(key.right()).dataType();
                    return one.equals(other)
                            ? Encoding.isComparable(one)
                            : one instanceof IntegralType && other instanceof IntegralType;
                })
                .toList();
    }

    private Dataset<Row> frame(Layout layout, boolean buildsRight, List<Analysis.Pair> keys) {
        // To follow the order of the built side, the engine would have to wait for the whole of the other.
        spec.put("order", buildsRight == join.driving().equals("left") ? "left" : "any");
        LogicalPlan left = narrowed("left");
        LogicalPlan right = narrowed("right");
        StructType output = output();
        SpecPlan plan = new SpecPlan(
                new SpecTask(
                        spec.toString(), padded("left", left), padded("right", right), buildsRight, result.toJson()),
                layout,
                keys.stream().map(key -> left.schema().fieldIndex(key.left())).toList(),
                keys.stream().map(key -> right.schema().fieldIndex(key.right())).toList());
        LogicalPlan joined =
                new SpecJoin(plan, Seqs.<Attribute>seq(Seqs.list(DataTypeUtils.toAttributes(output))), left, right);
        // Spark can tell two uses of one DataFrame apart only by operators that it knows.
        return Dataset$.MODULE$.ofRows(side("left").sparkSession(), joined).toDF(output.fieldNames());
    }

    /** Without the columns that the join does not need, or that can hold only nulls. */
    private LogicalPlan narrowed(String name) {
        List<String> needed = new ArrayList<>(
                Objects.requireNonNull(analysis.tables().get(name)).read());
        analysis.columns().stream()
                .flatMap(column -> column.from().stream())
                .filter(origin -> origin.table().equals(name))
                .forEach(origin -> needed.add(origin.column()));
        LogicalPlan plan = side(name).queryExecution().analyzed();
        List<NamedExpression> columns = Seqs.list(plan.output()).stream()
                .filter(column -> needed.contains(column.name()) && !(column.dataType() instanceof NullType))
                .map(NamedExpression.class::cast)
                .toList();
        return new Project(Seqs.seq(columns), plan);
    }

    /** With columns of nulls for those that were left out, as their names decide suffixes. */
    private StructType padded(String name, LogicalPlan narrowed) {
        List<String> sent = List.of(narrowed.schema().fieldNames());
        return new StructType(Arrays.stream(side(name).schema().fields())
                .map(field -> sent.contains(field.name())
                        ? field
                        : DataTypes.createStructField(field.name(), DataTypes.NullType, true))
                .toArray(StructField[]::new));
    }

    /** A column that is copied keeps its Spark type, which may say more than Arrow's. */
    private StructType output() {
        StructField[] fields = new StructField[result.getFields().size()];
        Arrays.setAll(fields, position -> {
            Field field = result.getFields().get(position);
            Analysis.OutputColumn column = analysis.columns().get(position);
            if (!sparkReads(field)) {
                throw RabbetException.invalid("Spark has no type for the column " + field + "; CAST it in select");
            } else if (!column.copied()) {
                return DataTypes.createStructField(field.getName(), ArrowUtils.fromArrowField(field), true);
            }
            Analysis.Origin origin = column.from().get(0);
            StructField source = side(origin.table()).schema().apply(origin.column());
            return DataTypes.createStructField(field.getName(), source.dataType(), true, source.metadata());
        });
        return new StructType(fields);
    }

    private static boolean sparkReads(Field field) {
        ArrowType type = field.getType();
        boolean isKnown = switch (type.getTypeID()) {
            case Null, Bool, Utf8, Binary, LargeUtf8, LargeBinary, List, Struct, Map, FloatingPoint -> true;
            case Int -> ((ArrowType.Int) type).getIsSigned();
            case Decimal -> ((ArrowType.Decimal) type).getBitWidth() == 128;
            case Timestamp -> ((ArrowType.Timestamp) type).getUnit() == TimeUnit.MICROSECOND;
            case Duration -> ((ArrowType.Duration) type).getUnit() == TimeUnit.MICROSECOND;
            case Time -> ((ArrowType.Time) type).getUnit() == TimeUnit.NANOSECOND;
            case Date -> ((ArrowType.Date) type).getUnit() == DateUnit.DAY;
            default -> false;
        };
        return isKnown
                && field.getDictionary() == null
                && field.getChildren().stream().allMatch(SpecPlanner::sparkReads);
    }

    private Dataset<?> side(String name) {
        return Objects.requireNonNull(sides.get(name));
    }

    /** A table to plan by. */
    private record Columns(StructType type) implements TableSource {
        @Override
        public Schema schema() {
            return SpecTask.arrowSchema(type);
        }

        @Override
        public Splits scan(ScanRequest request) {
            return Splits.of(List.of());
        }
    }
}
