package dev.rabbet.engine.key;

import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import org.jspecify.annotations.Nullable;

/** Finds, for an encoded key, its <i>leader</i>: one indexed row that has it, the same for all equal keys. */
interface KeyIndex {
    /** Writes exactly each key's leader, or -1. What it writes for a null key does not matter. */
    void find(Column keys, long leaders, Scope scratch);

    /** How many different keys it has. */
    int distinct();

    /** Each indexed row's leader, if building the index found them anyway. */
    default @Nullable Buffer leaders() {
        return null;
    }
}
