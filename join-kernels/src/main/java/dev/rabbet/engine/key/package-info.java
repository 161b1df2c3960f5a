/** Equality keys: their encoding as one word or one byte string a row, and the indexes that find them. */
package dev.rabbet.engine.key;
