/** The client of a Rabbet server. Start at {@link dev.rabbet.client.RabbetClient}. */
@NullMarked
package dev.rabbet.client;

import org.jspecify.annotations.NullMarked;
