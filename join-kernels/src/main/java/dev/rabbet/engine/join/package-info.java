/** The meaning of the join kinds, written once for all matchers: outer rows, verdicts, picks and aggregates. */
package dev.rabbet.engine.join;
