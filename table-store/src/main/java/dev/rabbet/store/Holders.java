package dev.rabbet.store;

import java.util.concurrent.atomic.AtomicInteger;

/** Counts the holders of something, starting at one, and frees it after the last. */
final class Holders {
    private final AtomicInteger count = new AtomicInteger(1);
    private final Runnable free;

    Holders(Runnable free) {
        this.free = free;
    }

    /** Only a present holder may call this. */
    void add() {
        count.incrementAndGet();
    }

    void remove() {
        if (count.decrementAndGet() == 0) {
            free.run();
        }
    }
}
