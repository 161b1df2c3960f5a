package dev.rabbet.engine.column;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Structs. A union is one too: a first child of one byte says which of the others holds each row's value. */
public record StructColumn(int length, @Nullable Buffer validity, List<Column> children) implements Column {
    /** A dense union has an offset for each row. */
    private static final int OVERHEAD = 4;

    @Override
    public Column withValidity(@Nullable Buffer replacement) {
        return new StructColumn(length, replacement, children);
    }

    @Override
    public Column slice(int from, int count, Scope scope) {
        return new StructColumn(
                count,
                Bitmaps.slice(validity, from, count, scope),
                children.stream().map(child -> child.slice(from, count, scope)).toList());
    }

    @Override
    public Column gather(Selection rows, Scope scope) {
        return new StructColumn(
                rows.count(),
                Bitmaps.gather(validity, rows, scope),
                children.stream().map(child -> child.gather(rows, scope)).toList());
    }

    @Override
    public Column concatenate(List<Column> columns, int total, @Nullable Buffer joined, Scope scope) {
        List<Column> all = new ArrayList<>();
        for (int i = 0; i < children.size(); i++) {
            int child = i;
            all.add(Column.concatenate(
                    columns.stream()
                            .map(column -> ((StructColumn) column).children.get(child))
                            .toList(),
                    scope));
        }
        return new StructColumn(total, joined, all);
    }

    @Override
    public void holdIn(Scope scope) {
        scope.hold(validity);
        children.forEach(child -> child.holdIn(scope));
    }

    @Override
    public long bytesAt(int row) {
        long bytes = OVERHEAD;
        for (Column child : children) {
            bytes += child.bytesAt(row);
        }
        return bytes;
    }

    @Override
    public long widest() {
        long bytes = OVERHEAD;
        for (Column child : children) {
            bytes += child.widest();
        }
        return bytes;
    }

    @Override
    public void writeIdentity(int row, ByteArrayOutputStream out) {
        children.forEach(child -> CodedColumn.writeNullable(child, row, out));
    }
}
