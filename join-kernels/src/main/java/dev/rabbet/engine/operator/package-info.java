/** The steps of a plan other than joins: scans, filters, computed columns, ordering and output. */
package dev.rabbet.engine.operator;
