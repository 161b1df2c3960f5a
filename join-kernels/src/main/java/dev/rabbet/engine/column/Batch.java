package dev.rabbet.engine.column;

import dev.rabbet.engine.memory.Scope;
import java.util.List;

/** Columns of one length, with the scope that keeps them alive. Whoever is handed a batch closes it. */
public record Batch(int rows, List<Column> columns, Scope scope) implements AutoCloseable {
    /** A batch that holds the columns in {@code scope}. */
    public static Batch holding(int rows, List<Column> columns, Scope scope) {
        for (Column column : columns) {
            column.holdIn(scope);
        }
        return new Batch(rows, columns, scope);
    }

    /** The same columns, for another owner. */
    public Batch share() {
        return holding(rows, columns, scope.fork());
    }

    @Override
    public void close() {
        scope.close();
    }
}
