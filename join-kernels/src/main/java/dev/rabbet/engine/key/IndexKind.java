package dev.rabbet.engine.key;

import dev.rabbet.engine.refusal.Limits;
import dev.rabbet.engine.run.Tuning;
import dev.rabbet.vector.Comparing;
import org.jspecify.annotations.Nullable;

/** The kinds of index for equality keys, and the one function that chooses among them. */
public enum IndexKind {
    /** An array with a place for every word in the keys' range. */
    DIRECT("array indexed by key"),
    WORD_HASH("hash table of words"),
    BYTES_HASH("hash table of byte strings");

    /** An array of this many 4-byte slots a row is no larger than a hash table, and needs no hashing or comparing. */
    private static final int SLOTS_A_ROW = 8;

    private final String description;

    IndexKind(String description) {
        this.description = description;
    }

    /**
     * The cheapest index for some keys.
     *
     * @param extent the range of the keys if they are words
     */
    public static IndexKind choose(Comparing.@Nullable Extent extent, long rows, Tuning tuning) {
        if (extent == null) {
            return BYTES_HASH;
        }
        long slots = Math.min(Limits.ROWS, Math.max(tuning.directSlots(), SLOTS_A_ROW * rows));
        return extent.min() > extent.max() || Long.compareUnsigned(extent.max() - extent.min(), slots) < 0
                ? DIRECT
                : WORD_HASH;
    }

    @Override
    public String toString() {
        return description;
    }
}
