package dev.rabbet.spark.shuffle;

import dev.rabbet.spark.column.HeapBatch;
import dev.rabbet.spark.column.HeapBytes;
import dev.rabbet.spark.column.HeapColumn;
import dev.rabbet.spark.column.HeapWords;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/** Writes some rows of a batch as a block. */
final class BlockWriter {
    private static final long BASE = Platform.BYTE_ARRAY_OFFSET;

    private byte[] out = new byte[1 << 12];
    private int size;
    private long[] numbers = new long[0];

    /** Of the rows that {@code order} lists from {@code start} on. */
    UnsafeRow write(HeapBatch batch, int[] order, int start, int rows, long checksum) {
        if (numbers.length < rows) {
            numbers = new long[Math.max(rows, 2 * numbers.length)];
        }
        Platform.putLong(out, BASE, checksum);
        Platform.putLong(out, BASE + 8, rows);
        size = 16;
        for (int i = 0; i < batch.numCols(); i++) {
            HeapColumn column = batch.column(i);
            writeNulls(column, order, start, rows);
            if (column instanceof HeapWords words) {
                writeWords(words.words(), order, start, rows);
            } else {
                writeBytes((HeapBytes) column, order, start, rows);
            }
        }
        // The reader takes a whole word at the last number. A copy, as some of Spark's writers keep their records.
        byte[] bytes = new byte[(size + 15) & -8];
        System.arraycopy(out, 0, bytes, 0, size);
        UnsafeRow block = new UnsafeRow(0);
        block.pointTo(bytes, bytes.length);
        return block;
    }

    private void writeNulls(HeapColumn column, int[] order, int start, int rows) {
        if (!column.hasNull()) {
            writeHeader(0, 0, 0);
            return;
        }
        for (int i = 0; i < rows; i++) {
            numbers[i] = column.isNullAt(order[start + i]) ? 1 : 0;
        }
        writeNumbers(rows);
    }

    private void writeWords(long[] words, int[] order, int start, int rows) {
        for (int i = 0; i < rows; i++) {
            numbers[i] = words[order[start + i]];
        }
        writeNumbers(rows);
    }

    private void writeBytes(HeapBytes column, int[] order, int start, int rows) {
        int[] offsets = column.offsets();
        int total = 0;
        for (int i = 0; i < rows; i++) {
            int length = offsets[order[start + i] + 1] - offsets[order[start + i]];
            numbers[i] = length;
            total += length;
        }
        writeNumbers(rows);
        byte[] from = column.data(0);
        byte[] to = reserve(total);
        for (int i = 0; i < rows; i++) {
            System.arraycopy(from, offsets[order[start + i]], to, size, (int) numbers[i]);
            size += (int) numbers[i];
        }
    }

    private void writeNumbers(int count) {
        long[] values = numbers;
        long least = Long.MAX_VALUE;
        long most = Long.MIN_VALUE;
        for (int i = 0; i < count; i++) {
            least = Math.min(least, values[i]);
            most = Math.max(most, values[i]);
        }
        int width = (71 - Long.numberOfLeadingZeros(most - least)) / 8;
        writeHeader(least, width, count);
        byte[] to = out;
        long at = BASE + size;
        for (int i = 0; i < count; i++) {
            Platform.putLong(to, at + (long) i * width, values[i] - least);
        }
        size += count * width;
    }

    private void writeHeader(long least, int width, int count) {
        Platform.putLong(reserve(9 + count * width), BASE + size, least);
        out[size + 8] = (byte) width;
        size += 9;
    }

    /** With a spare word, as each number is written as one. */
    private byte[] reserve(int bytes) {
        int needed = Math.addExact(size + 8, bytes);
        if (out.length < needed) {
            out = Arrays.copyOf(out, Math.max(needed, 2 * out.length));
        }
        return out;
    }
}
