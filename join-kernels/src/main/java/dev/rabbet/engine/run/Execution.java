package dev.rabbet.engine.run;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.MemoryPool;
import dev.rabbet.engine.memory.Scope;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One running request: its workers, its memory and its fate.
 *
 * <p>Each request has threads of its own, and the operating system shares the cores out. So a worker may block on a slow
 * client, and a long join cannot keep a short one waiting.
 */
public final class Execution implements AutoCloseable {
    private static final long PATIENCE_MILLIS = 100;

    /** One of several tasks, with a scope that is closed after it. */
    public interface Task {
        void run(int index, Scope scratch);
    }

    /** A task for the rows {@code [from, from + count)}. */
    public interface RangeTask {
        void run(int from, int count, Scope scratch);
    }

    /** Hands out a pipeline's work, in order; called by one worker at a time. */
    public interface Dealer<T> {
        @Nullable
        T next(Scope scope);
    }

    private final MemoryPool pool;
    private final Helpers helpers;
    private final int threads;
    private final Tuning tuning;
    private final Scope scope;
    private final Progress progress = new Progress();
    private final Share share;
    private AtomicLong morsels = new AtomicLong();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    private @Nullable Execution whole;
    private OptionalLong deadline = OptionalLong.empty();

    Execution(MemoryPool pool, Helpers helpers, int threads, Tuning tuning, Share share) {
        this.share = share;
        this.pool = pool;
        this.helpers = helpers;
        this.threads = threads;
        this.tuning = tuning;
        scope = pool.scope();
    }

    /** An execution for a part of this request, which ends with it but can fail alone. The caller closes it. */
    public Execution part(int workers) {
        return part(pool, workers);
    }

    private Execution part(MemoryPool memory, int workers) {
        Execution part = new Execution(memory, helpers, workers, tuning, share);
        part.whole = this;
        part.morsels = morsels;
        return part;
    }

    /** Does some work in a part of this request, whose scope {@code owner} then closes. */
    public <T> T inPart(Scope owner, Function<Execution, T> work) {
        Execution part = part(threads);
        owner.adopt(part.scope);
        return work.apply(part);
    }

    /**
     * As {@link #inPart}, for work that has a way round by spilling. It gives nothing, and holds nothing, if it would take
     * the {@linkplain Share#headroom headroom}. Once it is done, what it has made may take more.
     */
    public <T> @Nullable T ifItFits(Scope owner, Function<Execution, T> work) {
        if (!share.temp().isEnabled()) {
            return inPart(owner, work);
        }
        Execution part = part(pool.account(), threads);
        owner.adopt(part.scope);
        part.pool.leaveFree(share.headroom());
        try {
            return work.apply(part);
        } catch (RabbetException e) {
            if (e.code() != RabbetException.Code.RESOURCE_EXHAUSTED) {
                throw e;
            }
            part.close();
            checkCancelled();
            return null;
        } finally {
            part.pool.leaveFree(0);
        }
    }

    public Share share() {
        return share;
    }

    public Progress progress() {
        return whole == null ? progress : whole.progress();
    }

    public Tuning tuning() {
        return tuning;
    }

    public int threads() {
        return threads;
    }

    public MemoryPool pool() {
        return pool;
    }

    /** Open until the request ends. */
    public Scope scope() {
        return scope;
    }

    public void cancel() {
        fail(RabbetException.cancelled());
    }

    /** Cancels it if it is still running after this long. Call it before its work starts. */
    public void cancelAfter(Duration patience) {
        deadline = OptionalLong.of(System.nanoTime() + patience.toNanos());
    }

    /** Ends the request soon, from any thread; it throws the first failure that it was given. */
    public void fail(Throwable cause) {
        failure.compareAndSet(null, cause);
    }

    /** Throws the request's first failure, if it has one. */
    public void checkCancelled() {
        if (whole != null) {
            whole.checkCancelled();
        }
        if (deadline.isPresent() && System.nanoTime() - deadline.getAsLong() > 0) {
            cancel();
        }
        Throwable first = failure.get();
        if (first instanceof RuntimeException exception) {
            throw exception;
        }
        if (first instanceof Error error) {
            throw error;
        }
    }

    /**
     * Waits a moment on a monitor that the caller holds, in a loop, but not past the request's failure.
     *
     * @return whether it was woken before the moment had passed
     */
    @SuppressWarnings("WaitNotInLoop")
    public boolean await(Object monitor) {
        checkCancelled();
        long start = System.nanoTime();
        try {
            monitor.wait(PATIENCE_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            cancel();
        }
        return System.nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(PATIENCE_MILLIS);
    }

    public void forEach(int tasks, Task task) {
        AtomicInteger next = new AtomicInteger();
        work(tasks, scratch -> {
            for (int index = next.getAndIncrement(); index < tasks; index = next.getAndIncrement()) {
                checkCancelled();
                task.run(index, scratch);
                scratch.close();
            }
        });
    }

    public int morselsIn(int rows) {
        return Math.ceilDiv(rows, tuning.morselRows());
    }

    /** Runs a task for each morsel's worth of rows. */
    public void forRanges(int rows, RangeTask task) {
        int size = tuning.morselRows();
        forEach(
                morselsIn(rows),
                (index, scratch) -> task.run(index * size, Math.min(size, rows - index * size), scratch));
    }

    /** The results of a function over each morsel of a collected frame; an empty frame is one empty morsel. */
    public <T> List<T> map(Frame frame, Function<Frame, T> function) {
        int size = tuning.morselRows();
        int count = Math.max(1, morselsIn(frame.rows()));
        List<T> results = new ArrayList<>(Collections.nCopies(count, null));
        forEach(count, (index, scratch) -> {
            Selection rows = Selection.range(index * size, Math.min(size, frame.rows() - index * size));
            results.set(index, function.apply(frame.take(rows, scratch)));
        });
        return results;
    }

    /** A column computed over each morsel of a collected frame, and held by {@code owner}. */
    public List<Column> blocks(Frame frame, Function<Frame, Column> function, Scope owner) {
        return map(frame, block -> {
            Column column = function.apply(block);
            column.holdIn(owner);
            return column;
        });
    }

    /** As {@link #blocks}, in one piece. A column that the function passes on unchanged is not copied. */
    public Column column(Frame frame, Function<Frame, Column> function, Scope owner) {
        try (Scope scratch = owner.fork()) {
            return Column.concatenate(blocks(frame, function, scratch), owner);
        }
    }

    /** Pushes a collected frame to a receiver, morsel by morsel. */
    public void drive(Frame frame, Receiver receiver) {
        AtomicInteger done = new AtomicInteger();
        this.<Frame>drive(
                morselsIn(frame.rows()),
                scratch -> {
                    int count = Math.min(tuning.morselRows(), frame.rows() - done.get());
                    return count == 0 ? null : frame.take(Selection.range(done.getAndAdd(count), count), scratch);
                },
                receiver::accept);
    }

    /** Gives each piece of work, of which there are at most {@code most}, to a worker as one morsel. */
    public <T> void drive(int most, Dealer<T> dealer, BiConsumer<T, Morsel> worker) {
        try (Sequencer sequencer = new Sequencer(most, this)) {
            Object turn = new Object();
            work(most, scratch -> {
                while (true) {
                    T piece;
                    Morsel morsel;
                    synchronized (turn) {
                        checkCancelled();
                        piece = dealer.next(scratch);
                        if (piece == null) {
                            return;
                        }
                        morsel = sequencer.begin(morsels.getAndIncrement(), scratch);
                    }
                    worker.accept(piece, morsel);
                    morsel.end();
                    scratch.close();
                    sequencer.finish(morsel);
                }
            });
        }
    }

    /** Runs a worker on this thread and on others, and returns when all have ended, even if one failed. */
    private void work(int most, Consumer<Scope> worker) {
        List<Helpers.Helper> started = new ArrayList<>();
        try {
            for (int lane = 1, lanes = share.workers(Math.min(most, threads)); lane < lanes; lane++) {
                Scope scratch = pool.scope(lane);
                Helpers.Helper helper = helpers.tryStart(() -> guarded(worker, scratch));
                if (helper != null) {
                    started.add(helper);
                }
            }
            guarded(worker, pool.scope(0));
        } finally {
            started.forEach(Helpers.Helper::dismiss);
        }
        checkCancelled();
    }

    private void guarded(Consumer<Scope> worker, Scope scratch) {
        try (scratch) {
            worker.accept(scratch);
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    @Override
    public void close() {
        scope.close();
    }
}
