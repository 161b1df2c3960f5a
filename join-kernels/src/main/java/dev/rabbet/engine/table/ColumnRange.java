package dev.rabbet.engine.table;

import org.jspecify.annotations.Nullable;

/** The values of one column outside which a scan keeps no row. Null is outside, and the ends are inside. */
public sealed interface ColumnRange {
    int column();

    /** Of a column whose values are words, on its own type's scale. */
    record Words(int column, long low, long high) implements ColumnRange {}

    /** Of text or binary; an absent end is open. */
    @SuppressWarnings("ArrayRecordComponent")
    record Bytes(int column, byte @Nullable [] low, byte @Nullable [] high) implements ColumnRange {}
}
