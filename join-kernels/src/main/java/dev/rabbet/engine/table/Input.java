package dev.rabbet.engine.table;

import org.apache.arrow.vector.types.pojo.Schema;

/** Rows that a spec can name. */
public sealed interface Input extends AutoCloseable permits Table, Feed, Snapshot {
    Schema schema();

    @Override
    void close();
}
