package dev.rabbet.spark.column;

import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An iterator whose items may be one object, filled again when the next is asked for. */
public abstract class Pulled<T> implements Iterator<T> {
    private @Nullable T next;
    private boolean hasEnded;

    /** The next item, or none at the end. */
    protected abstract @Nullable T pull();

    @Override
    public final boolean hasNext() {
        if (next == null && !hasEnded) {
            next = pull();
            hasEnded = next == null;
        }
        return !hasEnded;
    }

    @Override
    public final T next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        T item = Objects.requireNonNull(next);
        next = null;
        return item;
    }
}
