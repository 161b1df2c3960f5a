package dev.rabbet.server;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.arrow.BatchDecoder;
import dev.rabbet.engine.arrow.IpcMessages;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.memory.MemoryPool;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.table.Feed;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The batches that a client writes, as a feed. They wait here until they are read.
 *
 * <p>Once enough are waiting, no more are asked for, so a fast client cannot fill the memory. But a client that writes
 * everything before it reads would then wait for the join, while the join waits for it; {@link #unblock} ends that.
 */
final class Upload implements Feed {
    private final MemoryPool pool;
    private final Runnable askForMore;
    private final long mostWaitingBytes;
    private final Deque<Waiting> waiting = new ArrayDeque<>();
    private @Nullable BatchDecoder decoder;
    private long waitingBytes;
    private boolean paused;
    private boolean unblocked;
    private boolean ended;
    private boolean closed;

    private record Waiting(Batch batch, long bytes) {}

    Upload(MemoryPool pool, Runnable askForMore, long mostWaitingBytes) {
        this.pool = pool;
        this.askForMore = askForMore;
        this.mostWaitingBytes = mostWaitingBytes;
    }

    /** Takes a message's schema, dictionary or batch, if it has one. */
    synchronized void accept(FlightMessage message) {
        if (message.failure() != null) {
            throw message.failure();
        }
        if (closed) {
            return;
        }
        ByteBuffer header = message.header();
        if (header != null && ended) {
            throw RabbetException.invalid("a batch arrived after the commit");
        } else if (header != null && decoder == null) {
            decoder = new BatchDecoder(IpcMessages.readSchema(header), pool);
        } else if (header != null) {
            Batch batch =
                    IpcMessages.read(header, requireNonNull(message.body()), requireNonNull(decoder), message.scope());
            if (batch != null) {
                waiting.add(new Waiting(batch, batch.scope().heldBytes()));
                waitingBytes += waiting.getLast().bytes();
            }
        }
        notifyAll();
        paused = true;
        resumeIfThereIsRoom();
    }

    private void resumeIfThereIsRoom() {
        if (paused && (unblocked || waitingBytes < mostWaitingBytes)) {
            paused = false;
            askForMore.run();
        }
    }

    /** Lets the client write on, until the join next takes a batch. */
    synchronized void unblock() {
        unblocked = true;
        resumeIfThereIsRoom();
    }

    synchronized void end() {
        ended = true;
        notifyAll();
    }

    /** Waits for the schema. */
    synchronized Upload started(Execution execution) {
        while (decoder == null && !ended) {
            execution.await(this);
        }
        if (decoder == null) {
            throw RabbetException.invalid("the client ended its stream without sending a schema");
        }
        return this;
    }

    @Override
    public synchronized Schema schema() {
        return requireNonNull(decoder).schema();
    }

    @Override
    public synchronized @Nullable Batch next(Execution execution) {
        while (waiting.isEmpty() && !ended) {
            execution.await(this);
        }
        Waiting first = waiting.poll();
        if (first == null) {
            return null;
        }
        waitingBytes -= first.bytes();
        unblocked = false;
        resumeIfThereIsRoom();
        return first.batch();
    }

    @Override
    public synchronized void close() {
        closed = true;
        waiting.forEach(first -> first.batch().close());
        waiting.clear();
        if (decoder != null) {
            decoder.close();
        }
    }
}
