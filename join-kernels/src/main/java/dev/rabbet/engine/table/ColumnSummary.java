package dev.rabbet.engine.table;

import dev.rabbet.vector.Comparing;
import java.util.List;

/** The extent of a column's words, on its own type's scale: in each zone of its table, and in all. */
public record ColumnSummary(List<Comparing.Extent> zones, Comparing.Extent whole) {
    /** How many words lie in its range. */
    public double size() {
        return Math.max(0, (double) whole.max() - whole.min() + 1);
    }
}
