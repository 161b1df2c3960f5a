package dev.rabbet.engine.memory;

import dev.rabbet.vector.Memory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** All native memory of one engine, under one limit. */
public final class MemoryPool implements AutoCloseable {
    /** An account may hold this much when the limit is reached, so that a table can still be dropped. */
    public static final int ASSURED_TRANSIT_BYTES = 32 << 10;

    /** For all accounts together. */
    private static final long MOST_ASSURED_BYTES = 32L << 20;

    private static final long SMALL_BYTES = 64 << 10;

    private final Budget budget;
    private final Slabs slabs;
    private final AtomicBoolean closed;
    private final boolean isTransit;
    private final boolean isAccount;
    private final Ledger ledger = new Ledger();
    private final AtomicLong held = new AtomicLong();
    private volatile long headroom;

    public MemoryPool(long limit, int laneCount) {
        budget = new Budget(limit);
        slabs = new Slabs(budget, laneCount);
        closed = new AtomicBoolean();
        isTransit = false;
        isAccount = false;
    }

    private MemoryPool(MemoryPool whole, boolean isTransit) {
        budget = whole.budget;
        slabs = whole.slabs;
        closed = whole.closed;
        this.isTransit = isTransit;
        isAccount = true;
    }

    /** Links the system call that a pool makes once it grows, for a caller that has a thread to spare. */
    public static void prepare() {
        PageAdvice.useHugePages(0, 0);
    }

    /** The same pool with a count of its own, for one call's messages on their way to or from the network. */
    public MemoryPool transitAccount() {
        return new MemoryPool(this, true);
    }

    /** The same pool with a count of its own, for work that can {@linkplain #leaveFree leave memory free}. */
    public MemoryPool account() {
        return new MemoryPool(this, false);
    }

    /** From now on, this account is refused whatever would leave less free than this and than it holds itself. */
    public void leaveFree(long bytes) {
        headroom = bytes;
    }

    /** Throws if this account is to leave memory free, and could not do so with these bytes more. */
    public void expect(long bytes) {
        if (bytes > 0 && headroom > 0 && freeBytes() - bytes < Math.min(headroom, held.get() + bytes)) {
            throw budget.refusal(bytes);
        }
    }

    /** Counts the requests that hold rows which they could spill. */
    public AtomicInteger spillers() {
        return budget.spillers();
    }

    /** Counts another library's memory against the limit, while only the engine keeps it alive. Negative to undo that. */
    public void addPinned(long bytes) {
        budget.addPinned(bytes);
        slabs.keepWithinLimit();
    }

    public Scope scope() {
        return new Scope(this, 0);
    }

    public Scope scope(int lane) {
        return new Scope(this, lane % slabs.laneCount());
    }

    public long limit() {
        return budget.limit();
    }

    /** For a host that grants memory bit by bit, from one thread. A lower limit changes nothing. */
    public void raiseLimit(long bytes) {
        budget.raiseLimit(bytes);
    }

    /** In the whole pool. */
    public long allocatedBytes() {
        return budget.allocatedBytes();
    }

    /** What this transit account holds. */
    public long heldBytes() {
        return held.get();
    }

    /** In all transit accounts. */
    public long transitBytes() {
        return budget.transitBytes();
    }

    /** What the limit still has room for. */
    public long freeBytes() {
        return Math.max(0, budget.freeBytes());
    }

    /** The most for a copy that only saves time, so that it leaves room for what a request cannot do without. */
    public long spareBytes() {
        return freeBytes() / 8;
    }

    public long pooledBytes() {
        return Math.max(0, slabs.usedBytes() - budget.allocatedBytes() - budget.lentBytes());
    }

    /** What callers hold of results. It is outside the limit. */
    public long lentBytes() {
        return budget.lentBytes();
    }

    public long overheadBytes() {
        return budget.overheadBytes();
    }

    /** Counts memory that the process holds outside the pool against the limit. */
    public void setOverheadBytes(long bytes) {
        budget.setOverheadBytes(bytes);
        slabs.keepWithinLimit();
    }

    /**
     * Rounded up by at most a 16th, so that requests of about one size can take each other's blocks. A small one may gain a
     * quarter: after a filter, each morsel has another number of rows.
     */
    private static long blockSize(long bytes) {
        long step = Slabs.GUARDED
                ? 1
                : Math.clamp(
                        Long.highestOneBit(bytes) / (bytes < SMALL_BYTES ? 4 : 16), 64, Slabs.LARGEST_IN_SLAB / 16);
        return ((bytes + step - 1) & -step) + Memory.PADDING;
    }

    Block allocateLent(long bytes) {
        long size = blockSize(bytes);
        Block block = new Block(ledger, slabs.take(size, 0), size, 0).lent();
        budget.addLent(size);
        return block;
    }

    Block allocate(long bytes, int lane) {
        long size = blockSize(bytes);
        if (bytes < 0 || (bytes > limit() && !isTransit)) {
            throw budget.refusal(bytes);
        }
        long overdraft = isTransit && held.get() + size <= ASSURED_TRANSIT_BYTES
                ? MOST_ASSURED_BYTES
                : -Math.min(headroom, held.get() + size);
        boolean mayWait = !isTransit && headroom == 0;
        if (!budget.tryAdd(size, isTransit, overdraft) && !(mayWait && budget.addPatiently(size))) {
            throw budget.refusal(bytes);
        }
        try {
            Block block = new Block(ledger, slabs.take(size, lane), size, lane);
            if (isAccount) {
                held.addAndGet(size);
            }
            return block;
        } catch (RuntimeException | Error e) {
            budget.add(-size, isTransit);
            throw e;
        }
    }

    private final class Ledger implements Block.Owner {
        @Override
        public void unused(Block block, boolean isLent) {
            if (isLent) {
                budget.addLent(block.size);
            } else {
                slabs.give(block);
            }
            if (isAccount) {
                held.addAndGet(-block.size);
            }
            budget.add(-block.size, isTransit);
            trimIfEnded();
        }

        @Override
        public void returned(Block block) {
            budget.addLent(-block.size);
            slabs.give(block);
            trimIfEnded();
        }
    }

    private void trimIfEnded() {
        if (closed.get() && budget.allocatedBytes() == 0 && budget.lentBytes() == 0) {
            slabs.trim();
        }
    }

    /** Returns idle pages to the system if none were asked for since the last call. */
    public void trimIfIdle() {
        slabs.trimIfIdle();
    }

    /** Returns idle pages now, and the rest when the last block is released. */
    @Override
    public void close() {
        closed.set(true);
        if (budget.allocatedBytes() == 0) {
            slabs.trim();
        }
    }
}
