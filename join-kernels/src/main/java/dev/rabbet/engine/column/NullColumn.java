package dev.rabbet.engine.column;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import java.io.ByteArrayOutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A column of Arrow's null type. It has a bitmap of zeros, so that no reader needs a special case. */
public record NullColumn(int length, Buffer validity) implements Column {
    public static NullColumn of(int length, Scope scope) {
        return new NullColumn(length, scope.bits(length, false));
    }

    @Override
    public Column withValidity(@Nullable Buffer ignored) {
        return this;
    }

    @Override
    public Column slice(int from, int count, Scope scope) {
        return new NullColumn(count, validity);
    }

    @Override
    public Column gather(Selection rows, Scope scope) {
        return of(rows.count(), scope);
    }

    @Override
    public Column concatenate(List<Column> columns, int total, @Nullable Buffer joined, Scope scope) {
        return new NullColumn(total, requireNonNull(joined));
    }

    @Override
    public void holdIn(Scope scope) {
        scope.hold(validity);
    }

    @Override
    public long bytesAt(int row) {
        return 0;
    }

    @Override
    public long widest() {
        return 0;
    }

    @Override
    public void writeIdentity(int row, ByteArrayOutputStream out) {}
}
