package dev.rabbet.engine.column;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Bits;
import java.io.ByteArrayOutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Booleans. */
public record BitColumn(int length, @Nullable Buffer validity, Buffer bits) implements Column {
    public boolean get(int row) {
        return Bits.get(bits.address(), row);
    }

    /** The rows that are true: neither false nor null. */
    public Buffer trues(Scope scope) {
        return Bitmaps.within(bits, validity, length, scope);
    }

    public Buffer falses(Scope scope) {
        return Bitmaps.within(Bitmaps.not(bits, length, scope), validity, length, scope);
    }

    @Override
    public Column withValidity(@Nullable Buffer replacement) {
        return new BitColumn(length, replacement, bits);
    }

    @Override
    public Column slice(int from, int count, Scope scope) {
        return new BitColumn(
                count,
                Bitmaps.slice(validity, from, count, scope),
                requireNonNull(Bitmaps.slice(bits, from, count, scope)));
    }

    @Override
    public Column gather(Selection rows, Scope scope) {
        return new BitColumn(
                rows.count(), Bitmaps.gather(validity, rows, scope), requireNonNull(Bitmaps.gather(bits, rows, scope)));
    }

    @Override
    public Column concatenate(List<Column> columns, int total, @Nullable Buffer joined, Scope scope) {
        return new BitColumn(
                total,
                joined,
                requireNonNull(Bitmaps.concatenate(columns, column -> ((BitColumn) column).bits, total, scope)));
    }

    @Override
    public void holdIn(Scope scope) {
        scope.hold(validity);
        scope.hold(bits);
    }

    @Override
    public long bytesAt(int row) {
        return 1;
    }

    @Override
    public long widest() {
        return 1;
    }

    @Override
    public void writeIdentity(int row, ByteArrayOutputStream out) {
        out.write(get(row) ? 1 : 0);
    }
}
