/**
 * Stream joins, worked a batch at a time. The windows take in a batch's events and note which rows they hold at each
 * step. Each {@link dev.rabbet.engine.stream.Relation} then finds, through indexes, the few rows of its answer that
 * those steps need, and hands them to the batch engine's own join, with the step as one more key.
 */
package dev.rabbet.engine.stream;
