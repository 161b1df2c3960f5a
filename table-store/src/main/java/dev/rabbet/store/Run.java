package dev.rabbet.store;

/**
 * Sorted rows to read or merge.
 *
 * @param firstPlace what is added to the places in the file
 */
record Run(PartFile file, long firstPlace) {}
