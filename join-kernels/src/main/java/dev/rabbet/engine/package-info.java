/**
 * The engine as a library: start at {@link dev.rabbet.engine.Engine}. The packages below this one are internal, and
 * change freely.
 */
package dev.rabbet.engine;
