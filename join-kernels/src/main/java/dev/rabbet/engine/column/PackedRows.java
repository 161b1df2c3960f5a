package dev.rabbet.engine.column;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.setInt;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Memory;
import dev.rabbet.vector.Records;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.stream.IntStream;

/**
 * A copy of some narrow columns, row by row. A row taken at random then costs a cache miss or two, not one for each column
 * and two for each text. An int32, a double and a text of up to 7 bytes make a record of 20 bytes. Nulls stay in the
 * columns' bitmaps, which are small.
 */
public final class PackedRows {
    /** Two cache lines, past which a record is no better than two. */
    private static final int MOST_RECORD_BYTES = 128;

    private static final int MOST_TEXT_BYTES = 48;

    /** Records are written and read this many at a time, so that they stay in L1 from one field to the next. */
    private static final int STRIDE = 256;

    private record Field(Column column, int offset, int width) {}

    private final List<Field> fields = new ArrayList<>();
    private final int recordBytes;
    private final long records;

    /** The columns must be as {@link #packable} gave them. Each row is then to be {@linkplain #write written}. */
    public PackedRows(List<Column> columns, Scope scope) {
        int offset = 0;
        for (Column column : columns) {
            fields.add(new Field(column, offset, widthOf(column)));
            offset += widthOf(column);
        }
        recordBytes = offset;
        // Row -1 has a record too, of zeros.
        long first =
                scope.allocate((columns.getFirst().length() + 1L) * recordBytes).address();
        Memory.fill(first, recordBytes, 0);
        records = first + recordBytes;
    }

    /** Those of some columns, by key, that fit in a record together. */
    public static <K> SequencedMap<K, Column> packable(SequencedMap<K, Column> columns) {
        SequencedMap<K, Column> packable = new LinkedHashMap<>();
        columns.forEach((key, column) -> {
            if (widthOf(column) > 0 && recordBytes(packable.values()) + widthOf(column) <= MOST_RECORD_BYTES) {
                packable.put(key, column);
            }
        });
        return packable;
    }

    public static int recordBytes(Collection<Column> columns) {
        return columns.stream().mapToInt(PackedRows::widthOf).sum();
    }

    /** 0 if it cannot be a field. */
    private static int widthOf(Column column) {
        return switch (column) {
            case FixedColumn fixed
            when fixed.width() == 4 || fixed.width() == 8 || fixed.width() == 16 -> fixed.width();
            case ViewColumn viewed -> widthOf(viewed.views());
            case CodedColumn coded -> widthOf(coded.codes());
            case BytesColumn text
            when !text.offsets().wide() && text.longest() < MOST_TEXT_BYTES -> (text.longest() + 8) & -8;
            default -> 0;
        };
    }

    private static FixedColumn fixedPart(Column column) {
        return switch (column) {
            case ViewColumn viewed -> viewed.views();
            case CodedColumn coded -> coded.codes();
            default -> (FixedColumn) column;
        };
    }

    /** Copies some rows in. Several threads may do so at once. */
    public void write(int first, int count) {
        for (int from = first; from < first + count; from += STRIDE) {
            int size = Math.min(STRIDE, first + count - from);
            for (Field field : fields) {
                long to = records + (long) from * recordBytes + field.offset;
                if (field.column instanceof BytesColumn text) {
                    long offsets = text.offsets().buffer().address() + 4L * from;
                    Records.writeText(offsets, text.data().address(), field.width, size, to, recordBytes);
                } else {
                    long values = fixedPart(field.column).address() + (long) from * field.width;
                    Records.writeFixed(values, field.width, size, to, recordBytes);
                }
            }
        }
    }

    /** What each column's {@link Column#gather} gives. The rows' text must be under 2 GiB. */
    public List<Column> gather(Selection rows, Scope scope) {
        int count = rows.count();
        try (Scope scratch = scope.fork()) {
            // For text, its offsets. Its bytes wait in scratch memory until it is known how many they are.
            Buffer[] values = new Buffer[fields.size()];
            long[] texts = new long[fields.size()];
            for (int index = 0; index < values.length; index++) {
                if (fields.get(index).column instanceof BytesColumn text) {
                    values[index] = scope.ints(count + 1L);
                    setInt(values[index].address(), 0, 0);
                    texts[index] =
                            scratch.allocate((long) count * text.longest()).address();
                } else {
                    values[index] = scope.allocate((long) count * fields.get(index).width);
                }
            }
            long addresses = scratch.words(STRIDE).address();
            for (int from = 0; from < count; from += STRIDE) {
                int size = Math.min(STRIDE, count - from);
                Records.fetch(records, recordBytes, rows.address() + 4L * from, size, addresses);
                for (int index = 0; index < values.length; index++) {
                    read(fields.get(index), addresses, from, size, values[index].address(), texts[index]);
                }
            }
            return IntStream.range(0, values.length)
                    .mapToObj(index -> finish(fields.get(index).column, rows, values[index], texts[index], scope))
                    .toList();
        }
    }

    private static void read(Field field, long addresses, int from, int count, long values, long text) {
        if (field.column instanceof BytesColumn) {
            Records.readText(
                    addresses, field.offset, field.width, count, intAt(values, from), values + 4L * from + 4, text);
        } else {
            Records.readFixed(addresses, field.offset, field.width, count, values + (long) from * field.width);
        }
    }

    private static Column finish(Column column, Selection rows, Buffer values, long text, Scope scope) {
        Buffer validity = Bitmaps.gather(column.validity(), rows, scope);
        if (column instanceof BytesColumn bytes) {
            Buffer data = scope.allocate(intAt(values.address(), rows.count()));
            Memory.copy(text, data.address(), data.size());
            return new BytesColumn(rows.count(), validity, new Offsets(values, false), data, bytes.longest());
        }
        FixedColumn fixed = new FixedColumn(rows.count(), validity, widthOf(column), values);
        return switch (column) {
            case ViewColumn viewed -> new ViewColumn(fixed, viewed.data());
            case CodedColumn coded -> new CodedColumn(fixed, coded.values(), coded.encoding());
            default -> fixed;
        };
    }
}
