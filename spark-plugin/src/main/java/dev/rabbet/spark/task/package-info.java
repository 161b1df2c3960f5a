/**
 * In an executor: one task's join. In Spark's own joins the engine sees only words and bytes, and compares those that order
 * as Spark orders their values. So a column of any type passes through unchanged.
 */
package dev.rabbet.spark.task;
