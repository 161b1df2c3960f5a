/** Spark's values in columns on the heap, which is how they pass between Spark's operators, the shuffle and the engine. */
package dev.rabbet.spark.column;
