package dev.rabbet.engine.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement as it was written. */
public sealed interface Statement {
    /** Whether it changes a table, and so must run exactly once. */
    default boolean changes() {
        return !(this instanceof Read || this instanceof Explain);
    }

    /** A query on its own. */
    record Read(Query query) implements Statement {}

    /** {@code EXPLAIN [ANALYZE]}. */
    record Explain(Query query, boolean analyze) implements Statement {}

    /** {@code CREATE [OR REPLACE] TABLE [IF NOT EXISTS] t AS}. */
    record CreateTable(From.TableName table, boolean replaces, boolean ifNotExists, Query query) implements Statement {}

    /** {@code INSERT INTO t}; without a list of columns, the query's fill the table's by position, or else by name. */
    record Insert(From.TableName table, List<String> columns, boolean byName, Query query) implements Statement {}

    /** {@code OPTIMIZE TABLE t [FINAL] [PURGE]}. */
    record Optimize(From.TableName table, boolean purges) implements Statement {}

    /** {@code DELETE FROM t [WHERE]}; {@code from} is the table with any alias. */
    record Delete(From.TableName table, From from, @Nullable Node where) implements Statement {
        /** The rows that it deletes, with these columns, or with all if none is named. */
        public Query rows(List<String> columns) {
            Position at = table.at();
            List<Select.Item> items = columns.isEmpty()
                    ? Select.ofAll(at).items()
                    : columns.stream()
                            .map(name -> new Select.Item(new Node.ColumnName(at, null, name), name, name))
                            .toList();
            return new Select(at, false, List.of(), items, from, where, false, List.of(), null);
        }
    }

    /** {@code ALTER TABLE t}. */
    record Alter(From.TableName table, List<ColumnChange> columns) implements Statement {}

    /** What {@code ALTER TABLE} can do to a column, in the order in which they take effect. */
    enum ColumnVerb {
        DROP,
        RENAME,
        WIDEN,
        ADD
    }

    /**
     * One entry of {@code ALTER TABLE}, with the type or the new name that it gives the column.
     *
     * @param isConditional whether it has {@code IF [NOT] EXISTS}
     */
    record ColumnChange(Position at, ColumnVerb verb, boolean isConditional, String column, String to) {}

    /** {@code DROP TABLE [IF EXISTS] t}. */
    record DropTable(From.TableName table, boolean ifExists) implements Statement {}
}
