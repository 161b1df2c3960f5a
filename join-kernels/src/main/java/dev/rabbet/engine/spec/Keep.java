package dev.rabbet.engine.spec;

import java.math.BigDecimal;
import java.util.List;

/** The values of {@code keep}: which of a stream's events a side's window holds. */
public sealed interface Keep {
    /** The last few. */
    record Length(int events) implements Keep {}

    /** Those younger than some length of time. */
    record Time(BigDecimal nanos) implements Keep {}

    /** The latest of each value of some columns. */
    record Unique(List<String> columns) implements Keep {}

    /** The last complete batch. */
    record Batch(int events) implements Keep {}

    /** Every one. */
    record All() implements Keep {}

    /** Each for its own step only. */
    record None() implements Keep {}
}
