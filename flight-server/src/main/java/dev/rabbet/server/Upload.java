package dev.rabbet.server;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.arrow.BatchDecoder;
import dev.rabbet.engine.arrow.IpcMessages;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.memory.MemoryPool;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.plan.FedStreamQuery;
import dev.rabbet.engine.refusal.Limits;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.table.Feed;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The batches that a client writes, as a feed. They wait here until they are read.
 *
 * <p>Once enough are waiting, no more are asked for, so a fast client cannot fill the memory. But a client that writes
 * everything before it reads would then wait for the join, while the join waits for it; {@link #spool} ends that.
 */
final class Upload implements Feed {
    /** The metadata that keeps its place among the batches. */
    private static final Set<String> WORDS =
            Set.of(FedStreamQuery.SYNC, FedStreamQuery.SYNC_STATUS, FedStreamQuery.FINISH);

    /** About what an entry in the queue costs on the heap. */
    private static final long ENTRY_BYTES = 1024;

    private static final long MOST_WAITING_BYTES = 32L << 20;
    private static final long SMALL_BYTES_A_COLUMN = 4096;
    private static final int MERGED_BATCHES = 256;
    private static final long MERGED_BYTES = 8L << 20;

    private final MemoryPool pool;
    private final Runnable askForMore;
    private final long mostWaitingBytes;
    private final Deque<Waiting> waiting = new ArrayDeque<>();
    private @Nullable BatchDecoder decoder;
    private long waitingBytes;

    /** The small batches at the end of the queue, and their bytes. */
    private int smallBatches;

    private long smallBytes;
    private boolean paused;
    private long mostSpooledBytes;
    private Consumer<String> onWord = _ -> {};
    private boolean ended;
    private boolean closed;

    /** A batch, or else one of the {@link #WORDS}. */
    private record Waiting(@Nullable Batch batch, String word, long bytes) {}

    Upload(MemoryPool pool, Runnable askForMore, long mostWaitingBytes) {
        this.pool = pool;
        this.askForMore = askForMore;
        this.mostWaitingBytes = mostWaitingBytes;
    }

    /** One that asks a call for each further message, while there is room for it. */
    static Upload paced(Reply<?> call) {
        MemoryPool pool = call.execution().pool();
        return new Upload(pool, () -> call.observer().request(1), Math.min(MOST_WAITING_BYTES, pool.limit() / 16));
    }

    /** Takes a message's schema, dictionary or batch, if it has one. */
    synchronized void accept(FlightMessage message) {
        if (closed) {
            // Read and dropped: a client that is stuck writing would never get to read why the call has ended.
            askForMore.run();
            return;
        }
        if (message.failure() != null) {
            throw message.failure();
        }
        ByteBuffer header = message.header();
        if (header != null && ended) {
            throw RabbetException.invalid("a batch arrived after the commit");
        } else if (header != null && decoder == null) {
            decoder = new BatchDecoder(IpcMessages.readSchema(header), pool);
        } else if (header != null && IpcMessages.isSchema(header)) {
            // Arrow Java's client can replace a dictionary only by starting its stream again.
            if (!IpcMessages.readSchema(header).equals(schema())) {
                throw RabbetException.invalid("a second schema arrived that differs from the first");
            }
        } else if (header != null) {
            Batch batch =
                    IpcMessages.read(header, requireNonNull(message.body()), requireNonNull(decoder), message.scope());
            if (batch != null) {
                add(new Waiting(batch, "", ENTRY_BYTES + batch.scope().heldBytes()));
                long bytes = requireNonNull(message.body()).size();
                boolean isSmall = bytes
                        <= SMALL_BYTES_A_COLUMN * Math.max(1, batch.columns().size());
                smallBatches = isSmall ? smallBatches + 1 : 0;
                smallBytes = isSmall ? smallBytes + bytes : 0;
            }
        }
        if (WORDS.contains(message.metadata())) {
            add(new Waiting(null, message.metadata(), ENTRY_BYTES));
            smallBatches = 0;
        }
        notifyAll();
        paused = true;
        resumeIfThereIsRoom();
    }

    /** Merges a run of small batches, which cost more heap than pool, into one. Only before the first is read. */
    synchronized void mergeSmallBatches() {
        if (smallBatches < MERGED_BATCHES && (smallBatches < 2 || smallBytes < MERGED_BYTES)) {
            return;
        }
        List<Batch> run = new ArrayList<>();
        for (; smallBatches > 0; smallBatches--) {
            Waiting last = waiting.removeLast();
            waitingBytes -= last.bytes();
            run.add(requireNonNull(last.batch()));
        }
        smallBytes = 0;
        try (Scope scope = pool.scope()) {
            List<Column> columns = IntStream.range(0, schema().getFields().size())
                    .mapToObj(index -> Column.concatenate(
                            run.reversed().stream()
                                    .map(batch -> batch.columns().get(index))
                                    .toList(),
                            scope))
                    .toList();
            Batch merged = Batch.holding(
                    Limits.rows(run.stream().mapToLong(Batch::rows).sum()), columns, scope.fork());
            add(new Waiting(merged, "", ENTRY_BYTES + merged.scope().heldBytes()));
        } finally {
            run.forEach(Batch::close);
        }
    }

    synchronized boolean hasBatches() {
        return waiting.stream().anyMatch(entry -> entry.batch() != null);
    }

    synchronized long waitingBytes() {
        return waitingBytes;
    }

    /** Hands over the batches that are waiting. */
    synchronized void drain(Consumer<Batch> action) {
        smallBatches = 0;
        smallBytes = 0;
        for (Waiting first = waiting.poll(); first != null; first = waiting.poll()) {
            waitingBytes -= first.bytes();
            if (first.batch() != null) {
                action.accept(first.batch());
            }
        }
    }

    private void add(Waiting entry) {
        waiting.add(entry);
        waitingBytes += entry.bytes();
    }

    private void resumeIfThereIsRoom() {
        if (paused && waitingBytes < Math.max(mostWaitingBytes, mostSpooledBytes)) {
            paused = false;
            askForMore.run();
        }
    }

    /** Lets the client write on until the join next takes a batch, or these bytes wait. Returns whether it can write. */
    synchronized boolean spool(long bytes) {
        mostSpooledBytes = bytes;
        resumeIfThereIsRoom();
        return !paused || ended;
    }

    /** Sets what the one thread that reads does when it comes to one of the {@link #WORDS}. */
    void onWord(Consumer<String> action) {
        onWord = action;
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

    synchronized boolean hasHadDeltas() {
        return decoder != null && decoder.hasHadDeltas();
    }

    @Override
    public synchronized Schema schema() {
        return requireNonNull(decoder).schema();
    }

    @Override
    public @Nullable Batch next(Execution execution) {
        for (Waiting first = take(execution); first != null; first = take(execution)) {
            if (first.batch() != null) {
                return first.batch();
            }
            onWord.accept(first.word());
        }
        return null;
    }

    private synchronized @Nullable Waiting take(Execution execution) {
        while (waiting.isEmpty() && !ended) {
            execution.await(this);
        }
        Waiting first = waiting.poll();
        if (first != null) {
            waitingBytes -= first.bytes();
            mostSpooledBytes = 0;
            resumeIfThereIsRoom();
        }
        return first;
    }

    @Override
    public synchronized void close() {
        closed = true;
        askForMore.run();
        waiting.stream().map(Waiting::batch).filter(Objects::nonNull).forEach(Batch::close);
        waiting.clear();
        if (decoder != null) {
            decoder.close();
        }
    }
}
