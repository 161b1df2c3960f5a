/**
 * Tables on disk that replace rows by key. An insert writes sorted, immutable parts; a manifest that changes atomically
 * says which parts a table has; reads and merges put parts together range by range.
 */
package dev.rabbet.store;
