/**
 * A shuffle whose records are blocks of columns. To Spark a block is the bytes of one row, so its writers, compression,
 * encryption and retries apply as they are. A block holds:
 *
 * <pre>
 * checksum, rows                        a word each
 * for each column   nulls, as 0 and 1   numbers
 *                   values or lengths   numbers
 *                   the values' bytes   only after lengths
 * </pre>
 *
 * Numbers are the least of them as a word, a width as a byte, and then how far each is above the least, in that many bytes.
 */
package dev.rabbet.spark.shuffle;
