/** Stable sorts on every core. */
package dev.rabbet.engine.sort;
