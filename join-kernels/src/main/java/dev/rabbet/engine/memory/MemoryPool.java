package dev.rabbet.engine.memory;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.vector.Memory;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;

/**
 * All native memory of one engine, under one limit. Freed pages stay mapped, because a page fault costs ten times as
 * much as writing the page's share of a result.
 *
 * <p>Small blocks come from slabs that belong to a <i>lane</i>, one for each worker, so that workers share neither a
 * lock nor cache lines.
 */
public final class MemoryPool implements AutoCloseable {
    private static final long SLAB = 8L << 20;
    private static final long LARGEST_IN_SLAB = SLAB / 8;

    private static final class Lane {
        final FreeList free = new FreeList();

        /** A slab that was wholly free when last seen, kept so that a lane does not give and take one by turns. */
        long spare;
    }

    private final long limit;
    private final PageHeap pages;
    private final Lane[] lanes;
    private final AtomicLong allocated = new AtomicLong();
    private volatile boolean busy;
    private volatile boolean closed;

    public MemoryPool(long limit, int laneCount) {
        this.limit = limit;
        pages = new PageHeap(limit);
        lanes = new Lane[laneCount];
        Arrays.setAll(lanes, _ -> new Lane());
    }

    public Scope scope() {
        return new Scope(this, 0);
    }

    public Scope scope(int lane) {
        return new Scope(this, lane % lanes.length);
    }

    public long limit() {
        return limit;
    }

    public long allocatedBytes() {
        return allocated.get();
    }

    public long pooledBytes() {
        return Math.max(0, pages.usedBytes() - allocated.get());
    }

    Block allocate(long bytes, int lane) {
        long size = (bytes + Memory.PADDING + 63) & -64;
        if (bytes < 0 || bytes > limit) {
            throw overLimit(bytes);
        }
        if (allocated.addAndGet(size) > limit) {
            allocated.addAndGet(-size);
            throw overLimit(bytes);
        }
        try {
            return new Block(this, size > LARGEST_IN_SLAB ? takePages(size) : takeSmall(lanes[lane], size), size, lane);
        } catch (RuntimeException e) {
            allocated.addAndGet(-size);
            throw e;
        }
    }

    private RabbetException overLimit(long bytes) {
        return RabbetException.exhausted(String.format(
                Locale.ROOT,
                "%.1f MiB more memory was needed with %.1f of the limit of %.1f MiB in use; drop tables, select fewer columns, or raise --memory",
                bytes / 0x1p20,
                allocated.get() / 0x1p20,
                limit / 0x1p20));
    }

    private long takePages(long size) {
        busy = true;
        long address = pages.take(size);
        if (pages.usedBytes() > limit) {
            pages.trim();
        }
        return address;
    }

    private long takeSmall(Lane lane, long size) {
        synchronized (lane) {
            long address = lane.free.take(size);
            if (address == 0) {
                lane.free.addRegion(new FreeList.Range(takePages(SLAB), SLAB));
                address = lane.free.take(size);
            }
            if (address == lane.spare) {
                lane.spare = 0;
            }
            return address;
        }
    }

    void release(long address, long size, int lane) {
        if (size > LARGEST_IN_SLAB) {
            pages.give(address, size);
        } else {
            giveSmall(lanes[lane], address, size);
        }
        if (allocated.addAndGet(-size) == 0 && closed) {
            trim();
        }
    }

    private void giveSmall(Lane lane, long address, long size) {
        synchronized (lane) {
            FreeList.Range merged = lane.free.give(address, size);
            if (lane.free.isRegion(merged)) {
                dropSpare(lane);
                lane.spare = merged.address();
            }
        }
    }

    private void dropSpare(Lane lane) {
        if (lane.spare != 0) {
            lane.free.removeRegion(new FreeList.Range(lane.spare, SLAB));
            pages.give(lane.spare, SLAB);
            lane.spare = 0;
        }
    }

    /** Returns idle pages to the system if none were asked for since the last call. */
    public void trimIfIdle() {
        if (!busy) {
            trim();
        }
        busy = false;
    }

    private void trim() {
        for (Lane lane : lanes) {
            synchronized (lane) {
                dropSpare(lane);
            }
        }
        pages.trim();
    }

    /** Returns idle pages now, and the rest when the last block is released. */
    @Override
    public void close() {
        closed = true;
        if (allocated.get() == 0) {
            trim();
        }
    }
}
