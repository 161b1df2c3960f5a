package dev.rabbet.engine.memory;

import java.util.concurrent.atomic.AtomicInteger;

/** One allocation, freed when the last scope that holds it closes. */
final class Block {
    final long address;
    final long size;
    private final MemoryPool pool;
    private final int lane;
    private final AtomicInteger holders = new AtomicInteger(1);

    Block(MemoryPool pool, long address, long size, int lane) {
        this.pool = pool;
        this.address = address;
        this.size = size;
        this.lane = lane;
    }

    void retain() {
        if (holders.getAndIncrement() <= 0) {
            throw new IllegalStateException("a buffer was used after its scope had closed");
        }
    }

    void release() {
        if (holders.decrementAndGet() == 0) {
            pool.release(this, lane);
        }
    }
}
