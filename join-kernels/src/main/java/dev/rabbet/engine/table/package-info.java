/** What a request reads: tables in memory, and feeds of batches. */
package dev.rabbet.engine.table;
