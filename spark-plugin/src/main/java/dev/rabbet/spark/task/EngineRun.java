package dev.rabbet.spark.task;

import dev.rabbet.engine.Engine;
import dev.rabbet.engine.EngineSettings;
import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.plan.Query;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.source.Statistics;
import dev.rabbet.engine.spec.JsonObject;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.engine.table.Feed;
import java.io.File;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/**
 * A join on an engine of the task's own.
 *
 * <p>The engine pushes its results, while Spark pulls them, and lets only the task's thread read the input. So the engine
 * has a thread of its own, and the two take turns: the engine runs until it needs rows or has some, and then the task does.
 * Together they use one core, and the semaphores that pass the turn publish every field.
 */
final class EngineRun {
    /** An index takes up to this much for each row, beside a second copy of the rows while they are put together. */
    private static final int INDEX_BYTES_A_ROW = 48;

    /** Results wait until they take this much, as passing the turn costs more than making a small batch. */
    private static final long WAITING_BYTES = 4 << 20;

    private static final int KILL_CHECK_MILLIS = 100;

    /** Less than a stream of unknown length, which is all that the planner has to know to build on this side. */
    private static final Statistics BUILT = () -> 1 << 20;

    private final TaskContext context;
    private final SQLMetric spilled;
    private final Reservation reservation;
    private final Engine engine;
    private final Execution execution;
    private final Input built;
    private final CompletableFuture<Void> running;
    private final Semaphore enginesTurn = new Semaphore(0);
    private final Semaphore tasksTurn = new Semaphore(0);
    private @Nullable Input wanted;
    private final Deque<Batch> results = new ArrayDeque<>();
    private long resultBytes;
    private boolean hasEnded;
    private long builtRows;
    private volatile boolean closed;

    EngineRun(String spec, Batches streamedRows, Batches rowsToBuild, TaskContext context, SQLMetric spilled) {
        this.context = context;
        this.spilled = spilled;
        reservation = new Reservation(context.taskMemoryManager());
        File[] folders = SparkEnv.get().blockManager().diskBlockManager().localDirs();
        File temp = folders[Math.floorMod(context.taskAttemptId(), folders.length)];
        engine = new Engine(new EngineSettings(1, Reservation.LEAST_BYTES, temp.toPath(), Long.MAX_VALUE));
        execution = engine.runtime().begin();
        built = new Input(rowsToBuild, BUILT);
        Catalog tables = Catalog.of(
                Map.of(streamedRows.name(), new Input(streamedRows, Statistics.UNKNOWN), rowsToBuild.name(), built));
        running = CompletableFuture.runAsync(
                () -> run(spec, tables), engine.runtime().executor());
        context.addTaskCompletionListener((TaskCompletionListener) ended -> close());
    }

    private void run(String spec, Catalog tables) {
        enginesTurn.acquireUninterruptibly();
        try (Query query = Query.of(JsonObject.parse(spec), tables, execution)) {
            query.run(batch -> {
                results.add(batch);
                resultBytes += batch.scope().heldBytes();
                if (resultBytes >= WAITING_BYTES) {
                    passTurn();
                }
            });
        } finally {
            hasEnded = true;
            tasksTurn.release();
        }
    }

    private void passTurn() {
        if (!closed) {
            tasksTurn.release();
            enginesTurn.acquireUninterruptibly();
        }
        if (closed) {
            throw RabbetException.cancelled();
        }
    }

    /** The next batch of the result, which the caller closes before it asks again, or none at the end. */
    @Nullable
    Batch next() {
        while (results.isEmpty() && !closed) {
            if (hasEnded) {
                close();
                rethrowFailure();
            } else {
                if (wanted != null) {
                    read(wanted);
                    wanted = null;
                }
                resultBytes = 0;
                enginesTurn.release();
                awaitTurn();
            }
        }
        return results.poll();
    }

    private void rethrowFailure() {
        try {
            running.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    private void awaitTurn() {
        try {
            do {
                context.killTaskIfInterrupted();
            } while (!tasksTurn.tryAcquire(KILL_CHECK_MILLIS, TimeUnit.MILLISECONDS));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new TaskKilledException("interrupted while waiting for the join");
        }
    }

    private void read(Input input) {
        int rows = input.rows.read();
        long held = engine.allocatedBytes();
        // Some specs hold the streamed side too, and the limit must keep ahead of that.
        long needed = held + held / 4;
        if (input == built) {
            builtRows += rows;
            needed = 2 * held + INDEX_BYTES_A_ROW * builtRows;
        }
        engine.runtime().pool().raiseLimit(reservation.growTo(Reservation.LEAST_BYTES + needed));
    }

    private void close() {
        if (closed) {
            return;
        }
        closed = true;
        execution.cancel();
        enginesTurn.release();
        running.exceptionally(failure -> null).join();
        results.forEach(Batch::close);
        results.clear();
        long bytes = execution.share().spilled().sum();
        spilled.add(bytes);
        context.taskMetrics().incDiskBytesSpilled(bytes);
        context.taskMetrics().incPeakExecutionMemory(reservation.getUsed());
        engine.close();
        reservation.release(engine.allocatedBytes());
    }

    private final class Input implements Feed {
        private final Batches rows;
        private final Statistics statistics;

        Input(Batches rows, Statistics statistics) {
            this.rows = rows;
            this.statistics = statistics;
        }

        @Override
        public Schema schema() {
            return rows.schema();
        }

        @Override
        public Statistics statistics() {
            return statistics;
        }

        @Override
        public @Nullable Batch next(Execution asking) {
            wanted = this;
            passTurn();
            return rows.finish(asking.pool());
        }
    }
}
