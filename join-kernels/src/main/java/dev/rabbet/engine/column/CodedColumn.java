package dev.rabbet.engine.column;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;
import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.refusal.Limits;
import dev.rabbet.vector.Kernels;
import dev.rabbet.vector.Memory;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A dictionary or run-end encoded column: each row is a 32-bit code that names a row of {@code values}. A null row's
 * code is 0. Columns that share a dictionary share the very same {@code values} object.
 */
public record CodedColumn(FixedColumn codes, Column values, Encoding encoding) implements Column {
    /** Which Arrow encoding the column came in. */
    public enum Encoding {
        DICTIONARY,
        RUN_END
    }

    /** The codes, with -1 for null. */
    public Selection rows(Scope scope) {
        if (validity() == null) {
            return Selection.of(codes.data(), length());
        }
        Buffer rows = scope.ints(length());
        Memory.copy(codes.address(), rows.address(), rows.size());
        Bitmaps.blank(validity(), length(), rows.address());
        return new Selection(0, length(), rows, validity());
    }

    public Column decode(Scope scope) {
        return values.gather(rows(scope), scope);
    }

    @Override
    public int length() {
        return codes.length();
    }

    @Override
    public @Nullable Buffer validity() {
        return codes.validity();
    }

    @Override
    public Column withValidity(@Nullable Buffer replacement) {
        return new CodedColumn(codes.withValidity(replacement), values, encoding);
    }

    @Override
    public Column slice(int from, int count, Scope scope) {
        return new CodedColumn(codes.slice(from, count, scope), values, encoding);
    }

    @Override
    public Column gather(Selection rows, Scope scope) {
        return new CodedColumn(codes.gather(rows, scope), values, encoding);
    }

    @Override
    public Column concatenate(List<Column> columns, int total, @Nullable Buffer joined, Scope scope) {
        IdentityHashMap<Column, Integer> starts = new IdentityHashMap<>();
        List<Column> dictionaries = new ArrayList<>();
        List<Column> parts = new ArrayList<>();
        long entries = 0;
        for (Column column : columns) {
            CodedColumn part = (CodedColumn) column;
            parts.add(part.codes);
            if (starts.putIfAbsent(part.values, Limits.rows(entries)) == null) {
                dictionaries.add(part.values);
                entries += part.values.length();
            }
        }
        if (encoding == Encoding.RUN_END && dictionaries.size() > 1 && entries > total) {
            // A few rows of long columns: their own values are fewer to copy than all the runs'.
            Column own = Column.concatenate(
                    columns.stream()
                            .map(column -> ((CodedColumn) column).decode(scope))
                            .toList(),
                    scope);
            return new CodedColumn(
                    new FixedColumn(total, null, 4, Selection.range(0, total).listed(scope)), own, encoding);
        }
        Column all = Column.concatenate(dictionaries, scope);
        if (dictionaries.size() == 1) {
            return new CodedColumn(codes.concatenate(parts, total, joined, scope), all, encoding);
        }
        Buffer recoded = scope.ints(all.length());
        Kernels.SELECTING.sequence(0, all.length(), recoded.address());
        Column merged = encoding == Encoding.DICTIONARY ? distinct(all, recoded.address(), scope) : all;
        Buffer out = scope.ints(total);
        int at = 0;
        for (Column column : columns) {
            CodedColumn part = (CodedColumn) column;
            long mapping = recoded.address() + 4L * requireNonNull(starts.get(part.values));
            for (int row = 0; row < part.length(); row++) {
                setInt(out.address(), at++, part.isNull(row) ? 0 : intAt(mapping, intAt(part.codes.address(), row)));
            }
        }
        return new CodedColumn(new FixedColumn(total, joined, 4, out), merged, encoding);
    }

    /** Drops repeats, which Arrow allows in a dictionary but pandas does not, and writes each value's new code. */
    private static Column distinct(Column values, long recoded, Scope scope) {
        Map<String, Integer> codes = new HashMap<>();
        Buffer kept = scope.ints(values.length());
        ByteArrayOutputStream identity = new ByteArrayOutputStream();
        for (int row = 0; row < values.length(); row++) {
            identity.reset();
            writeNullable(values, row, identity);
            int next = codes.size();
            Integer known = codes.putIfAbsent(identity.toString(StandardCharsets.ISO_8859_1), next);
            setInt(kept.address(), next, row);
            setInt(recoded, row, known == null ? next : known);
        }
        return values.gather(Selection.of(kept, codes.size()), scope);
    }

    static void writeNullable(Column column, int row, ByteArrayOutputStream out) {
        out.write(column.isNull(row) ? 0 : 1);
        if (!column.isNull(row)) {
            column.writeIdentity(row, out);
        }
    }

    @Override
    public void holdIn(Scope scope) {
        codes.holdIn(scope);
        values.holdIn(scope);
    }

    @Override
    public long bytesAt(int row) {
        return 9 + (isNull(row) ? 0 : values.bytesAt(intAt(codes.address(), row)));
    }

    @Override
    public long widest() {
        return 9 + values.widest();
    }

    @Override
    public void writeIdentity(int row, ByteArrayOutputStream out) {
        writeNullable(values, intAt(codes.address(), row), out);
    }
}
