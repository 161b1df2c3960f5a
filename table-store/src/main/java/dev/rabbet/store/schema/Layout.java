package dev.rabbet.store.schema;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.match.prepared.PreparedIndex;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.type.Casts;
import dev.rabbet.engine.type.Categories;
import dev.rabbet.engine.type.Fields;
import dev.rabbet.engine.type.Kind;
import dev.rabbet.engine.type.Normalized;
import dev.rabbet.engine.type.Normalizer;
import dev.rabbet.engine.type.OrderedBytes;
import dev.rabbet.engine.type.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A table's columns as reads show them and as parts hold them, and the roles that some have.
 *
 * <p>The parts of a partitioned table have one more column, last: each row's <i>place</i> among all the rows ever
 * inserted, a sequence number which settles ties between partitions. Within one partition, the order of the parts does that.
 *
 * <p>Once {@code delete} has been used there is a further one, the <i>mark</i>: true in the rows that it wrote, which have
 * only a key and a version. Such a row beats every inserted row of its version, so that a replay of one stays hidden.
 */
public final class Layout {
    private final Definition definition;
    private final Columns columns;
    private final boolean hasMarks;
    private final Schema declared;
    private final Schema shown;
    private final Schema stored;
    private final PartSchema partSchema;
    private final List<Integer> key;
    private final @Nullable Integer version;
    private final @Nullable Integer deleted;

    /** Throws unless the columns include those that the definition names. */
    public Layout(Definition definition, Columns columns, boolean hasMarks) {
        this.definition = definition;
        this.columns = columns;
        this.hasMarks = hasMarks;
        declared = SchemaText.read(columns.schema());
        if (Set.copyOf(columns.ids()).size() != declared.getFields().size()) {
            throw RabbetException.invalid("its columns do not each have an id");
        }
        shown = new Schema(
                declared.getFields().stream()
                        .map(Fields::roomy)
                        .map(Layout::undeclared)
                        .toList(),
                declared.getCustomMetadata());
        List<Field> fields = new ArrayList<>(
                declared.getFields().stream().map(Encodings::plain).toList());
        List<Integer> ids = new ArrayList<>(columns.ids());
        if (definition.partitionBy() != null) {
            fields.add(Type.INT64.field(unused("_place", fields)));
            ids.add(PartSchema.PLACE);
        }
        if (hasMarks) {
            fields.add(Type.BOOLEAN.field(unused("_deleted", fields)));
            ids.add(PartSchema.MARK);
        }
        stored = new Schema(fields);
        partSchema = new PartSchema(SchemaText.of(stored), List.copyOf(ids));
        key = definition.key().stream().map(name -> position("key", name)).toList();
        version = definition.version() == null ? null : position("version", definition.version());
        deleted = definition.deleted() == null ? null : position("deleted", definition.deleted());
        if (deleted != null
                && type(deleted).kind() != Kind.NULL
                && type(deleted).kind() != Kind.BOOLEAN
                && !type(deleted).kind().isNumber()) {
            throw RabbetException.invalid("deleted: column \"" + definition.deleted()
                    + "\" must be boolean or a number, not " + type(deleted));
        }
    }

    private static String unused(String wanted, List<Field> fields) {
        Set<String> names = fields.stream().map(Field::getName).collect(Collectors.toSet());
        return Stream.iterate(wanted, name -> "_" + name)
                .filter(name -> !names.contains(name))
                .findFirst()
                .orElseThrow();
    }

    /** Each read makes its own dictionaries, so they have no order, and not the values that Polars lists for an Enum. */
    private static Field undeclared(Field field) {
        DictionaryEncoding old = field.getDictionary();
        Map<String, String> metadata = new HashMap<>(field.getMetadata());
        metadata.keySet().removeIf(key -> key.startsWith("_PL_ENUM_VALUES"));
        return new Field(
                field.getName(),
                new FieldType(
                        field.isNullable(),
                        field.getType(),
                        old == null ? null : new DictionaryEncoding(old.getId(), false, old.getIndexType()),
                        metadata),
                field.getChildren().stream().map(Layout::undeclared).toList());
    }

    /** With the arriving types wherever its own are null; itself if that changes nothing. Throws if one does not fit its role. */
    public Layout typedBy(Schema arriving) {
        Schema typed = NullTypes.filled(declared, arriving);
        return typed.equals(declared) ? this : new Layout(definition, columns.with(typed, columns.ids()), hasMarks);
    }

    /** That of parts which hold no deletion by {@code delete}. */
    public Layout withoutMarks() {
        return hasMarks ? new Layout(definition, columns, false) : this;
    }

    /** That of the parts that {@code delete} writes. */
    public Layout ofDeletions() {
        List<Integer> kept =
                Stream.concat(key.stream(), Stream.ofNullable(version)).toList();
        Schema schema = new Schema(kept.stream().map(declared.getFields()::get).toList());
        return new Layout(
                definition.withRoles(definition.key(), definition.version(), null),
                columns.with(schema, kept.stream().map(columns.ids()::get).toList()),
                true);
    }

    /** Whether the columns that it still has, of those of a part, can be read in their present types. */
    public boolean reads(PartSchema written) {
        return allPairs(written, (old, present) -> InsertCasts.conversion(old, present) != null);
    }

    /** Whether that holds for any values that the part may have. */
    public boolean surelyReads(PartSchema written) {
        return reads(written) && allPairs(written, (old, present) -> !Alteration.mayOverflow(old, present));
    }

    private boolean allPairs(PartSchema written, BiPredicate<Field, Field> test) {
        if (written.equals(partSchema)) {
            return true;
        }
        List<Field> fields = written.fields();
        return IntStream.range(0, fields.size()).allMatch(at -> {
            int position = partSchema.ids().indexOf(written.ids().get(at));
            return position < 0 || test.test(fields.get(at), stored.getFields().get(position));
        });
    }

    public Definition definition() {
        return definition;
    }

    public Columns columns() {
        return columns;
    }

    public PartSchema partSchema() {
        return partSchema;
    }

    /** Whether an insert may leave this column out. */
    boolean wasAdded(int column) {
        return columns.ids().get(column) >= columns.firstAdded();
    }

    /** Throws if the version arrives with an order of its own, which would be lost, so that the wrong row would win. */
    void requireVersionByValue(Schema arriving) {
        for (Field field : arriving.getFields()) {
            if (field.getName().equals(definition.version()) && Categories.areIn(field)) {
                throw RabbetException.invalid(
                        "version: column \"" + field.getName()
                                + "\" is an ordered dictionary, whose order a stored table does not keep; send its codes as numbers");
            }
        }
    }

    public Categories.Order order(int column) {
        return Categories.areIn(declared.getFields().get(column)) ? Categories.Order.LOST : Categories.Order.BY_VALUE;
    }

    private int position(String field, String name) {
        return PreparedIndex.Columns.comparable(field, name, shown);
    }

    /** Each column as the insert that gave it its type had it. */
    public Schema declared() {
        return declared;
    }

    public Schema shown() {
        return shown;
    }

    public Schema stored() {
        return stored;
    }

    public List<Integer> key() {
        return key;
    }

    /** The position of the places, if the table has them. */
    @Nullable
    public Integer place() {
        return definition.partitionBy() == null ? null : shown.getFields().size();
    }

    /** The position of the marks, if the table has them. */
    @Nullable
    public Integer mark() {
        return hasMarks ? stored.getFields().size() - 1 : null;
    }

    /** The columns that decide which rows a merge keeps. */
    List<Integer> deciding(MergeMode mode) {
        Stream<@Nullable Integer> others = switch (mode) {
            case EVERY_ROW -> Stream.empty();
            case INSERTED -> Stream.ofNullable(mark());
            case LATEST, VISIBLE -> Stream.of(version, deleted, place(), mark());
        };
        return Stream.concat(key.stream(), others.filter(Objects::nonNull)).toList();
    }

    public List<Integer> allShown() {
        return IntStream.range(0, shown.getFields().size()).boxed().toList();
    }

    public List<Integer> allStored() {
        return IntStream.range(0, stored.getFields().size()).boxed().toList();
    }

    Type type(int column) {
        return Type.of(stored.getFields().get(column));
    }

    private Column values(int column, IntFunction<Column> columns, Scope scope) {
        return Type.values(stored.getFields().get(column), columns.apply(column), scope);
    }

    private Normalized normalized(int column, IntFunction<Column> columns, Scope scope) {
        return Normalizer.of(type(column)).anchor(values(column, columns, scope), scope);
    }

    /** The key as one column of {@link SortKeys}, given the stored columns by position. */
    public Column sortKeys(IntFunction<Column> columns, Scope scope) {
        List<Normalized> parts =
                key.stream().map(column -> normalized(column, columns, scope)).toList();
        Column first = parts.getFirst().column();
        return parts.size() == 1 ? first : OrderedBytes.of(parts, first.length(), OrderedBytes.Nulls.FIRST, scope);
    }

    /** The versions as {@link SortKeys}, if the table has them. */
    @Nullable
    public Column versions(IntFunction<Column> columns, Scope scope) {
        return version == null ? null : normalized(version, columns, scope).column();
    }

    /** Which rows are deletions; absent if none can be. */
    @Nullable
    public Buffer deletions(IntFunction<Column> columns, Scope scope) {
        Buffer marked = marked(columns, scope);
        if (deleted == null || type(deleted).kind() == Kind.NULL) {
            return marked;
        }
        BitColumn flags = (BitColumn) Casts.cast(type(deleted), Type.BOOLEAN, values(deleted, columns, scope), scope);
        return marked == null ? flags.trues(scope) : Bitmaps.or(marked, flags.trues(scope), flags.length(), scope);
    }

    /** Which rows {@code delete} wrote; absent if none can be. */
    @Nullable
    public Buffer marked(IntFunction<Column> columns, Scope scope) {
        Integer mark = mark();
        return mark == null ? null : ((BitColumn) columns.apply(mark)).trues(scope);
    }

    /** A stored column as a read shows it. */
    public Column show(int position, Column column, Scope scope) {
        return Encodings.encode(shown.getFields().get(position), column, scope);
    }
}
