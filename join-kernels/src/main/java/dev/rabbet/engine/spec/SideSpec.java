package dev.rabbet.engine.spec;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table, or a nested spec, with its own steps.
 *
 * @param select empty if all columns are wanted
 */
public record SideSpec(
        Spec table,
        @Nullable Deduplication dedupe,
        @Nullable String where,
        List<String> select,
        List<String> sortedBy) implements Spec {
    /** The {@code dedupe} of a side. */
    public record Deduplication(
            List<String> by, boolean keepsLast, @Nullable String version) {}
}
