/** Stable sorts on every core, and sorted words with ways to search them. */
package dev.rabbet.engine.sort;
