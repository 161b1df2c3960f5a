package dev.rabbet.engine.key;

import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setByte;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.Offsets;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Memory;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keys as one byte string: first each column's fixed part (a null flag if nulls are equal; a word, or the length of a
 * text that is not the last), then the texts. One text column is its own string, and is not copied.
 */
record ConcatenatedKeys(List<KeyDomain> domains) implements KeyShape {
    @Override
    public Column combine(List<Column> parts, @Nullable Buffer matchable, int rows, Scope scope) {
        if (parts.size() == 1
                && parts.getFirst() instanceof BytesColumn text
                && !domains.getFirst().nullsEqual()) {
            return text.withValidity(matchable);
        }
        List<BytesColumn> texts = new ArrayList<>();
        int prefix = 0;
        long total = 0;
        long longest = 0;
        for (int i = 0; i < parts.size(); i++) {
            prefix += fixedBytes(i);
            if (parts.get(i) instanceof BytesColumn text) {
                texts.add(text);
                total += text.used().size();
                longest += text.longest();
            }
        }
        total += (long) prefix * rows;
        Offsets offsets = Offsets.allocate(rows, total, scope);
        Buffer data = scope.allocate(total);
        // The texts go first, as copying one overruns into the next row's fixed part.
        writeTexts(texts.toArray(BytesColumn[]::new), prefix, rows, offsets, data.address());
        long at = data.address();
        for (int i = 0; i < parts.size(); i++) {
            writeFixed(i, parts.get(i), offsets, at);
            at += fixedBytes(i);
        }
        return new BytesColumn(rows, matchable, offsets, data, (int) Math.min(Integer.MAX_VALUE, prefix + longest));
    }

    private int fixedBytes(int part) {
        return (domains.get(part).nullsEqual() ? 1 : 0) + valueBytes(part);
    }

    private int valueBytes(int part) {
        if (!(domains.get(part) instanceof TextDomain)) {
            return 8;
        }
        return domains.subList(part + 1, domains.size()).stream().anyMatch(TextDomain.class::isInstance) ? 4 : 0;
    }

    private static void writeTexts(BytesColumn[] texts, int prefix, int rows, Offsets offsets, long data) {
        long end = 0;
        for (int row = 0; row < rows; row++) {
            end += prefix;
            for (BytesColumn text : texts) {
                int length = text.isNull(row) ? 0 : text.lengthOf(row);
                Memory.copyPadded(text.addressOf(row), data + end, length);
                end += length;
            }
            offsets.set(row + 1, end);
        }
    }

    private void writeFixed(int index, Column part, Offsets offsets, long out) {
        int rows = part.length();
        int bytes = valueBytes(index);
        if (part instanceof FixedColumn words) {
            for (int row = 0; row < rows; row++) {
                // Big-endian, so that keys that arrive sorted stay so.
                setLong(
                        out + offsets.at(row),
                        0,
                        words.isNull(row) ? 0 : Long.reverseBytes(longAt(words.address(), row) ^ Long.MIN_VALUE));
            }
        } else if (bytes > 0) {
            for (int row = 0; row < rows; row++) {
                setInt(out + offsets.at(row), 0, part.isNull(row) ? 0 : ((BytesColumn) part).lengthOf(row));
            }
        }
        for (int row = 0; domains.get(index).nullsEqual() && row < rows; row++) {
            setByte(out + offsets.at(row), bytes, part.isNull(row) ? 0 : 1);
        }
    }
}
