package dev.rabbet.spark.task;

import java.io.Serializable;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.jspecify.annotations.Nullable;

/**
 * A value that Spark computes for each row of one side, and that the engine compares.
 *
 * @param onFailure for a bound that Spark would compute only for some pairs, and that may fail: the word that lets
 *     those pairs through. Spark's own condition then tests them, and so raises the error only if it would have
 */
public record Operand(Expression value, @Nullable Long onFailure) implements Serializable {}
