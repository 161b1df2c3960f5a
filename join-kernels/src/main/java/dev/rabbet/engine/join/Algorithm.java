package dev.rabbet.engine.join;

import java.util.Locale;

/** How candidates are found. */
public enum Algorithm {
    AUTO,
    HASH,
    MERGE,
    RANGE,
    NESTED_LOOP;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
