package dev.rabbet.engine;

import dev.rabbet.engine.arrow.BatchEncoder;
import dev.rabbet.engine.arrow.RawBatch;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.plan.PlannedQuery;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.ForeignAllocation;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.message.ArrowDictionaryBatch;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** A running join as Arrow Java's reader. The join runs on other threads, a few batches ahead of the caller. */
final class ResultReader extends ArrowReader {
    private static final int BATCHES_AHEAD = 4;

    private final PlannedQuery query;
    private final Executor executor;
    private final BatchEncoder encoder;
    private final Deque<Batch> ready = new ArrayDeque<>();
    private @Nullable CompletableFuture<Void> run;
    private boolean closed;
    private long bytes;

    ResultReader(PlannedQuery query, Executor executor, BufferAllocator allocator) {
        super(allocator);
        this.query = query;
        this.executor = executor;
        encoder = new BatchEncoder(query.schema(), new BatchEncoder.Sink() {
            @Override
            public void dictionary(long id, RawBatch values, Scope scope) {
                loadDictionary(new ArrowDictionaryBatch(id, values.toArrow(buffer -> lend(buffer, scope)), false));
            }

            @Override
            public void batch(RawBatch batch, Scope scope) {
                loadRecordBatch(batch.toArrow(buffer -> lend(buffer, scope)));
            }
        });
    }

    private ArrowBuf lend(Buffer buffer, Scope from) {
        if (buffer.size() == 0) {
            return allocator.getEmpty();
        }
        Scope loan = from.fork();
        loan.hold(buffer);
        bytes += buffer.size();
        return allocator.wrapForeignAllocation(new ForeignAllocation(buffer.size(), buffer.address()) {
            @Override
            protected void release0() {
                loan.close();
            }
        });
    }

    @Override
    public boolean loadNextBatch() throws IOException {
        prepareLoadNextBatch();
        try (Batch batch = take()) {
            if (batch != null) {
                encoder.encode(batch);
            }
            return batch != null;
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    private synchronized @Nullable Batch take() throws IOException {
        if (run == null) {
            run = CompletableFuture.runAsync(() -> query.run(this::offer), executor);
            var _ = run.whenComplete((_, _) -> wake());
        }
        try {
            while (ready.isEmpty() && !run.isDone()) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new java.io.InterruptedIOException("interrupted while waiting for the join");
        }
        if (run.isCompletedExceptionally()) {
            throw run.exceptionNow() instanceof RuntimeException failure
                    ? failure
                    : new IllegalStateException(run.exceptionNow());
        }
        notifyAll();
        return ready.poll();
    }

    private synchronized void wake() {
        notifyAll();
    }

    private synchronized void offer(Batch batch) {
        ready.add(batch);
        notifyAll();
        while (ready.size() >= BATCHES_AHEAD && !closed) {
            query.execution().await(this);
        }
    }

    @Override
    public long bytesRead() {
        return bytes;
    }

    @Override
    protected Schema readSchema() {
        return query.schema();
    }

    @Override
    protected void closeReadSource() {
        query.execution().cancel();
        synchronized (this) {
            closed = true;
            notifyAll();
        }
        if (run != null) {
            run.exceptionally(_ -> null).join();
        }
        ready.forEach(Batch::close);
        ready.clear();
        query.close();
    }
}
