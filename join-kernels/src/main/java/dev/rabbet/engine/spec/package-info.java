/** The JSON spec as records, with every error that can be found without looking at a table. */
package dev.rabbet.engine.spec;
