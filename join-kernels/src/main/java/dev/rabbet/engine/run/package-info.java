/** How work moves: frames of row numbers, pushed through receivers by workers, and delivered in order. */
package dev.rabbet.engine.run;
