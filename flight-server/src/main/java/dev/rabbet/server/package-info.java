/** The Arrow Flight server: the protocol, its token, and the tables that it holds. */
package dev.rabbet.server;
