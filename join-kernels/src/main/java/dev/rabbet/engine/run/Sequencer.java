package dev.rabbet.engine.run;

import dev.rabbet.engine.memory.Scope;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs the deliveries of one pipeline in the order of their morsels. The worker with the oldest morsel delivers at
 * once; the others queue theirs and go on, until too many bytes are queued.
 */
final class Sequencer implements AutoCloseable {
    private static final long MOST_QUEUED_BYTES = 16L << 20;

    private final Execution execution;
    private final Deque<Morsel> open = new ArrayDeque<>();
    private final Set<Morsel> finished = new HashSet<>();
    private final int most;
    private long begun;
    private long queuedBytes;

    /** For at most so many morsels, or the largest int if that is not known. */
    Sequencer(int most, Execution execution) {
        this.most = most;
        this.execution = execution;
    }

    synchronized Morsel begin(long sequence, Scope scope) {
        Morsel morsel = new Morsel(sequence, most == Integer.MAX_VALUE ? 0 : (double) ++begun / most, this, scope);
        open.add(morsel);
        return morsel;
    }

    void submit(Morsel morsel, Morsel.Delivery delivery) {
        synchronized (this) {
            morsel.waiting.add(delivery);
            queuedBytes += delivery.bytes();
            while (!isOldest(morsel) && queuedBytes > mostQueuedBytes()) {
                execution.await(this);
            }
            if (!isOldest(morsel)) {
                return;
            }
        }
        deliver(morsel);
    }

    /** Less as memory runs short, since every request whose client reads slowly fills its queue. */
    private long mostQueuedBytes() {
        return Math.min(MOST_QUEUED_BYTES, execution.pool().freeBytes() / 64);
    }

    void finish(Morsel morsel) {
        synchronized (this) {
            if (!isOldest(morsel)) {
                finished.add(morsel);
                return;
            }
        }
        for (Morsel next = morsel; next != null; next = advance()) {
            deliver(next);
        }
    }

    /** Retires the oldest morsel, and returns the next if its worker has left it. */
    private synchronized @Nullable Morsel advance() {
        open.remove();
        notifyAll();
        return finished.remove(open.peek()) ? open.peek() : null;
    }

    private boolean isOldest(Morsel morsel) {
        return morsel.equals(open.peek());
    }

    private void deliver(Morsel morsel) {
        while (!morsel.waiting.isEmpty()) {
            execution.checkCancelled();
            Morsel.Delivery delivery = morsel.waiting.remove();
            delivery.action().run();
            synchronized (this) {
                queuedBytes -= delivery.bytes();
            }
        }
    }

    /** Frees what a failure left undelivered. */
    @Override
    public synchronized void close() {
        open.forEach(
                morsel -> morsel.waiting.forEach(delivery -> delivery.cargo().close()));
    }
}
