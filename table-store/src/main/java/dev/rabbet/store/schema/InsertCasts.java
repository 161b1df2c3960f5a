package dev.rabbet.store.schema;

import static dev.rabbet.vector.Memory.doubleAt;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.ListColumn;
import dev.rabbet.engine.column.NullColumn;
import dev.rabbet.engine.column.StructColumn;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.refusal.Suggestions;
import dev.rabbet.engine.type.Casts;
import dev.rabbet.engine.type.CommonType;
import dev.rabbet.engine.type.Fields;
import dev.rabbet.engine.type.Kind;
import dev.rabbet.engine.type.Normalizer;
import dev.rabbet.engine.type.Type;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** Turns the batches of one insert into a table's stored columns. They may come in any order, and in narrower types. */
public final class InsertCasts {
    /** The key, in an arriving schema's metadata, that allows narrowing casts. */
    public static final String INFERRED_TYPES = "rabbet.inferred_types";

    public interface Conversion {
        Column apply(Column plain, Scope scope);
    }

    private record Source(Field target, int position, Conversion conversion) {}

    private static final int LEFT_OUT = -1;

    private final List<Source> sources = new ArrayList<>();

    /** Throws, naming the column, if the schema does not fit. */
    public InsertCasts(Layout layout, Schema arriving) {
        layout.requireVersionByValue(arriving);
        Map<String, Integer> positions = new LinkedHashMap<>();
        arriving.getFields().forEach(field -> positions.put(field.getName(), positions.size()));
        List<String> names =
                layout.shown().getFields().stream().map(Field::getName).toList();
        Set<String> known = new HashSet<>(names);
        for (String name : positions.keySet()) {
            if (!known.contains(name)) {
                throw RabbetException.invalid(
                        "the table has no column \"" + name + "\"" + Suggestions.nearest(name, names));
            }
        }
        for (Field target : layout.shown().getFields()) {
            Integer position = positions.get(target.getName());
            if (position == null && layout.wasAdded(sources.size())) {
                Field plain = Encodings.plain(target);
                sources.add(new Source(target, LEFT_OUT, (rows, scope) -> Fields.nulls(plain, rows.length(), scope)));
                continue;
            }
            if (position == null) {
                throw RabbetException.invalid("the column \"" + target.getName() + "\" is missing");
            }
            Field source = arriving.getFields().get(position);
            Conversion conversion = conversion(Encodings.plain(source), Encodings.plain(target));
            if (conversion == null
                    && layout.mark() != null
                    && target.getName().equals(layout.definition().version())) {
                conversion = roundingDown(Encodings.plain(source), Encodings.plain(target));
            }
            if (conversion == null && arriving.getCustomMetadata().containsKey(INFERRED_TYPES)) {
                conversion = narrowing(Encodings.plain(source), Encodings.plain(target));
            }
            if (conversion == null) {
                conversion = wholeFloats(Encodings.plain(source), Encodings.plain(target));
            }
            if (conversion == null) {
                conversion = onlyNulls(source, target);
            }
            sources.add(new Source(target, position, conversion));
        }
    }

    /** Absent if some value could be lost or changed. */
    public static @Nullable Conversion conversion(Field from, Field to) {
        if (Fields.sameType(to, from)) {
            return (column, _) -> column;
        }
        Type source = Type.of(from);
        Type target = Type.of(to);
        if (source.kind() == Kind.NULL) {
            return (column, scope) -> Fields.nulls(to, column.length(), scope);
        }
        if (Fields.isSpelled(to)) {
            return null;
        }
        if (!Objects.equals(source.extension(), target.extension())) {
            // Another extension's storage means something else, but a UUID is its 16 bytes, and its text.
            if ((source.isUuid() && isUuidStorage(target)) || (target.isUuid() && isUuidStorage(source))) {
                return (column, _) -> column;
            }
            return source.isUuid() && target.isPlainText() ? cast(from, target) : null;
        }
        if (target.kind() == Kind.LIST || target.kind() == Kind.STRUCT) {
            return source.kind() == target.kind() ? nested(source, target) : null;
        }
        return CommonType.exact(target, source)
                        .filter(common -> holds(target, common))
                        .isPresent()
                ? cast(from, target)
                : null;
    }

    private static Conversion cast(Field from, Type target) {
        return (column, scope) -> Casts.cast(Type.of(from), target, Type.values(from, column, scope), scope);
    }

    private static boolean isUuidStorage(Type type) {
        return type.equals(Type.UUID.withExtension(null));
    }

    /** Fails on a value that would change, except that a float column takes the nearest, as it would from text. */
    static @Nullable Conversion narrowing(Field from, Field to) {
        Type source = Type.of(from);
        Type target = Type.of(to);
        if (source.extension() != null || target.extension() != null) {
            return target.isUuid() && source.isPlainText() ? cast(from, target) : null;
        }
        boolean possible = target.kind() == Kind.BOOLEAN
                ? source.kind().isNumber()
                : (target.kind().isNumber() || target.kind().isTemporal()) && Normalizer.comparable(source, target);
        if (!possible || Fields.isSpelled(to)) {
            return null;
        }
        return (column, scope) -> {
            Column values = Type.values(from, column, scope);
            Column cast = Casts.cast(source, target, values, scope);
            if (target.kind() != Kind.FLOAT) {
                Column before = Normalizer.of(source).anchor(values, scope).column();
                Column after = Normalizer.of(source)
                        .anchor(Casts.cast(target, source, cast, scope), scope)
                        .column();
                for (int row = 0; row < values.length(); row++) {
                    if (SortKeys.compare(before, row, after, row) != 0) {
                        throw RabbetException.invalid(shown(source, values.slice(row, 1, scope), scope)
                                + " does not fit the table's " + target);
                    }
                }
            }
            return cast;
        };
    }

    /** A deletion at a time between two that the column can hold, as {@code now()} is, hides what the earlier does. */
    private static @Nullable Conversion roundingDown(Field from, Field to) {
        Type source = Type.of(from);
        Type target = Type.of(to);
        if (narrowing(from, to) == null
                || source.kind() != Kind.TIMESTAMP
                || target.kind() != Kind.TIMESTAMP
                || source.tick() >= target.tick()) {
            return null;
        }
        return (column, scope) -> Casts.roundedDown(source, target, column, scope);
    }

    /** pandas makes floats of integers that stand beside a missing value, and rounds those that a float cannot hold. */
    private static @Nullable Conversion wholeFloats(Field from, Field to) {
        Type source = Type.of(from);
        Conversion exact =
                source.kind() == Kind.FLOAT && Type.of(to).kind() == Kind.INTEGER ? narrowing(from, to) : null;
        if (exact == null) {
            return null;
        }
        double firstDoubtful = source.width() == 8 ? 0x1p53 : source.width() == 4 ? 0x1p24 : 0x1p11;
        return (column, scope) -> {
            Column values = Type.values(from, column, scope);
            long doubles = ((FixedColumn) Casts.cast(source, Type.FLOAT64, values, scope)).address();
            for (int row = 0; row < values.length(); row++) {
                if (!values.isNull(row) && Math.abs(doubleAt(doubles, row)) >= firstDoubtful) {
                    throw RabbetException.invalid(shown(source, values.slice(row, 1, scope), scope) + " is a " + source
                            + " so large that it may have been rounded; send the column as integers");
                }
            }
            return exact.apply(column, scope);
        };
    }

    /** pandas makes floats of a column that has no values. Throws for any other type, as the conversion does for a value. */
    private static Conversion onlyNulls(Field from, Field to) {
        String misfit = Type.of(from) + ", which does not always fit the table's " + Type.of(to) + "; cast it first";
        if (!Type.of(from).equals(Type.FLOAT64)) {
            throw RabbetException.invalid("the column \"" + to.getName() + "\" is " + misfit);
        }
        Field plain = Encodings.plain(to);
        return (column, scope) -> {
            if (Bitmaps.count(column.validity(), column.length()) > 0) {
                throw RabbetException.invalid("it is " + misfit);
            }
            return Fields.nulls(plain, column.length(), scope);
        };
    }

    /** CAST leaves the zero out of 0.125 if the decimal's type has no digit before the point. */
    private static String shown(Type type, Column value, Scope scope) {
        String text = ((BytesColumn) Casts.cast(type, Type.TEXT, value, scope)).text(0);
        return type.kind() == Kind.DECIMAL ? new BigDecimal(text).toPlainString() : text;
    }

    private static boolean holds(Type target, Type common) {
        return switch (target.kind()) {
            case TEXT, BINARY -> common.kind() == target.kind() && target.width() < 0;
            case DECIMAL ->
                common.kind() == Kind.DECIMAL
                        && common.precision() == target.precision()
                        && common.scale() == target.scale();
            default -> common.arrow().equals(target.arrow());
        };
    }

    private static @Nullable Conversion nested(Type source, Type target) {
        boolean isList = target.kind() == Kind.LIST;
        boolean isStrict = target.arrow() instanceof ArrowType.FixedSizeList || target.arrow() instanceof ArrowType.Map;
        if (source.children().size() != target.children().size()
                || (isStrict && !source.arrow().equals(target.arrow()))) {
            return null;
        }
        int[] partners = partners(source.children(), target.children());
        List<Source> children = new ArrayList<>();
        for (Field to : target.children()) {
            int position = isList ? 0 : partners[children.size()];
            Field from = position < 0 ? null : source.children().get(position);
            Conversion conversion =
                    from == null || (from.isNullable() && !to.isNullable()) ? null : conversion(from, to);
            if (conversion == null) {
                return null;
            }
            children.add(new Source(to, position, conversion));
        }
        int fixedSize = target.arrow() instanceof ArrowType.FixedSizeList list ? list.getListSize() : 0;
        return (column, scope) -> column instanceof ListColumn list
                ? new ListColumn(
                        list.length(),
                        list.validity(),
                        list.offsets(),
                        children.getFirst().conversion().apply(list.items(), scope),
                        fixedSize,
                        list.longest())
                : new StructColumn(
                        column.length(),
                        column.validity(),
                        children.stream()
                                .map(child -> child.conversion()
                                        .apply(
                                                ((StructColumn) column)
                                                        .children()
                                                        .get(child.position()),
                                                scope))
                                .toList());
    }

    /** For each of the second fields, the position of its namesake among the first, or -1. Repeats pair up in order. */
    static int[] partners(List<Field> from, List<Field> to) {
        Map<String, Queue<Integer>> positions = new HashMap<>();
        for (int at = 0; at < from.size(); at++) {
            positions
                    .computeIfAbsent(from.get(at).getName(), _ -> new ArrayDeque<>())
                    .add(at);
        }
        return to.stream()
                .map(field -> positions
                        .getOrDefault(field.getName(), new ArrayDeque<>())
                        .poll())
                .mapToInt(position -> position == null ? -1 : position)
                .toArray();
    }

    /** The batch's columns in the table's order and types, without encodings. */
    public List<Column> apply(Batch batch, Scope scope) {
        List<Column> columns = new ArrayList<>();
        for (Source source : sources) {
            try {
                Column plain = source.position() == LEFT_OUT
                        ? NullColumn.of(batch.rows(), scope)
                        : Encodings.decode(batch.columns().get(source.position()), scope);
                if (!source.target().isNullable() && Bitmaps.count(plain.validity(), batch.rows()) < batch.rows()) {
                    throw RabbetException.invalid("it holds a null, but the table declares it not null");
                }
                columns.add(source.conversion().apply(plain, scope));
            } catch (RabbetException e) {
                throw e.within("the column \"" + source.target().getName() + "\"");
            }
        }
        return columns;
    }
}
