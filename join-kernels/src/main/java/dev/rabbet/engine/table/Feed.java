package dev.rabbet.engine.table;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.refusal.Limits;
import dev.rabbet.engine.run.Execution;
import org.jspecify.annotations.Nullable;

/** Batches that are read once, as they come. */
public non-sealed interface Feed extends Input {
    /** The next batch, which the caller closes, or none at the end. To wait, use {@link Execution#await}. */
    @Nullable
    Batch next(Execution execution);

    /** For the planner. A feed of unknown length is taken to be long, so that it is not held if it need not be. */
    default long expectedRows() {
        return Limits.ROWS;
    }
}
