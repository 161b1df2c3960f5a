/** Between Arrow's record batches and the engine's columns. Everything that arrives is checked here, once. */
package dev.rabbet.engine.arrow;
