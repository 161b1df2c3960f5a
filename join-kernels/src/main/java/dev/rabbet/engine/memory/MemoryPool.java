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

    private static final int RECENT_BLOCKS = 48;

    private static final class Lane {
        final FreeList free = new FreeList();

        /** A slab that was wholly free when last seen, kept so that a lane does not give and take one by turns. */
        long spare;

        /** Blocks freed lately, newest last. A worker asks for the same sizes for each morsel, and these are in cache. */
        final Block[] recent = new Block[RECENT_BLOCKS];

        int recentCount;

        /** The address of a recent block of this size, or 0. */
        long reuse(long size) {
            for (int i = recentCount - 1; i >= 0; i--) {
                if (recent[i].size == size) {
                    return remove(i).address;
                }
            }
            return 0;
        }

        Block remove(int index) {
            Block block = recent[index];
            System.arraycopy(recent, index + 1, recent, index, --recentCount - index);
            return block;
        }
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
        // Rounded up by at most a 16th, so that requests of about one size can take each other's blocks.
        long step = Math.clamp(Long.highestOneBit(bytes) / 16, 64, LARGEST_IN_SLAB / 16);
        long size = ((bytes + step - 1) & -step) + Memory.PADDING;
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
                "%.1f MiB more memory was needed with %.1f of the limit of %.1f MiB in use; raise --memory, or hold fewer tables or columns",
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
            long address = lane.reuse(size);
            address = address == 0 ? lane.free.take(size) : address;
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

    void release(Block block, int lane) {
        if (block.size > LARGEST_IN_SLAB) {
            pages.give(block.address, block.size);
        } else {
            giveSmall(lanes[lane], block);
        }
        if (allocated.addAndGet(-block.size) == 0 && closed) {
            trim();
        }
    }

    private void giveSmall(Lane lane, Block block) {
        synchronized (lane) {
            if (lane.recentCount == RECENT_BLOCKS) {
                retireOldest(lane);
            }
            lane.recent[lane.recentCount++] = block;
        }
    }

    private void retireOldest(Lane lane) {
        Block block = lane.remove(0);
        FreeList.Range merged = lane.free.give(block.address, block.size);
        if (lane.free.isRegion(merged)) {
            dropSpare(lane);
            lane.spare = merged.address();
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
                while (lane.recentCount > 0) {
                    retireOldest(lane);
                }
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
