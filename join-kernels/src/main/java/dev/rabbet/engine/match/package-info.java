/**
 * Matchers: they find, for each driving row, rows of the other side, and know nothing of join kinds or payloads. A new
 * way to join is a new {@link dev.rabbet.engine.match.Matcher}.
 */
package dev.rabbet.engine.match;
