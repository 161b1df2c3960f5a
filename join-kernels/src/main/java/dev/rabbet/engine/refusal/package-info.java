/** What requests are refused for, and how a refusal helps. */
package dev.rabbet.engine.refusal;
