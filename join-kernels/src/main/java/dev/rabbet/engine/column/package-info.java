/**
 * Columns in Arrow's memory layout, and the four things done to any of them: slice, take, concatenate and measure. The
 * classes here know layouts, not types: Arrow's many types come down to seven layouts on the way in.
 */
package dev.rabbet.engine.column;
