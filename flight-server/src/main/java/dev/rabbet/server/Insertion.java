package dev.rabbet.server;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.arrow.BatchDecoder;
import dev.rabbet.engine.arrow.IpcMessages;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.store.Insert;
import dev.rabbet.store.StoredTable;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The messages of a DoPut that inserts into a stored table. Each batch is passed on as it arrives. */
final class Insertion implements AutoCloseable {
    private final StoredTable table;
    private final Execution execution;
    private @Nullable BatchDecoder decoder;
    private @Nullable Insert insert;
    private boolean committed;

    Insertion(StoredTable table, Execution execution) {
        this.table = table;
        this.execution = execution;
    }

    void accept(FlightMessage message) {
        ByteBuffer header = message.header();
        if (header == null) {
            return;
        }
        if (committed) {
            throw RabbetException.invalid("a batch arrived after the commit");
        }
        if (decoder == null) {
            decoder = new BatchDecoder(IpcMessages.readSchema(header), execution.pool());
            insert = table.insert(decoder.schema(), execution);
            return;
        }
        if (IpcMessages.isSchema(header)) {
            // Arrow Java's client can replace a dictionary only by starting its stream again.
            if (!IpcMessages.readSchema(header).equals(decoder.schema())) {
                throw RabbetException.invalid("a second schema arrived that differs from the first");
            }
            return;
        }
        try (Batch batch = IpcMessages.read(header, requireNonNull(message.body()), decoder, message.scope())) {
            if (batch != null) {
                requireNonNull(insert).add(batch);
            }
        }
    }

    /** Returns how many rows were inserted. */
    long commit() {
        if (insert == null) {
            throw RabbetException.invalid("the client committed without sending a schema");
        }
        committed = true;
        return insert.commit();
    }

    @Override
    public void close() {
        if (insert != null) {
            insert.close();
        }
        if (decoder != null) {
            decoder.close();
        }
    }
}
