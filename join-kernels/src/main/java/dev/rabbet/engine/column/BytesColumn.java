package dev.rabbet.engine.column;

import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Gathering;
import dev.rabbet.vector.Kernels;
import dev.rabbet.vector.Memory;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Text or binary values.
 *
 * @param longest at least the length of the longest value, which lets short values move as whole words
 */
public record BytesColumn(int length, @Nullable Buffer validity, Offsets offsets, Buffer data, int longest)
        implements Column {
    /** The most that a value costs beside its bytes, which is in the view layout. */
    private static final int OVERHEAD = 17;

    /** The rows of short text that stay in L2. */
    private static final int CACHED_ROWS = 1 << 15;

    public long addressOf(int row) {
        return data.address() + offsets.at(row);
    }

    public int lengthOf(int row) {
        return (int) offsets.size(row);
    }

    public byte[] get(int row) {
        byte[] value = new byte[lengthOf(row)];
        Memory.read(addressOf(row), value, 0, value.length);
        return value;
    }

    public String text(int row) {
        return new String(get(row), StandardCharsets.UTF_8);
    }

    public int compare(int row, BytesColumn other, int otherRow) {
        return Memory.compare(addressOf(row), lengthOf(row), other.addressOf(otherRow), other.lengthOf(otherRow));
    }

    public boolean isEqual(int row, BytesColumn other, int otherRow) {
        int size = lengthOf(row);
        return size == other.lengthOf(otherRow) && Memory.equal(addressOf(row), other.addressOf(otherRow), size);
    }

    /** The data, cut to this column's rows. */
    public Buffer used() {
        return data.slice(offsets.at(0), offsets.at(length) - offsets.at(0));
    }

    @Override
    public BytesColumn withValidity(@Nullable Buffer replacement) {
        return new BytesColumn(length, replacement, offsets, data, longest);
    }

    @Override
    public Column slice(int from, int count, Scope scope) {
        return new BytesColumn(
                count, Bitmaps.slice(validity, from, count, scope), offsets.slice(from, count), data, longest);
    }

    @Override
    public BytesColumn gather(Selection rows, Scope scope) {
        int count = rows.count();
        Buffer gathered = Bitmaps.gather(validity, rows, scope);
        if (!offsets.wide() && rows.runs() != null && (long) count * longest <= Integer.MAX_VALUE) {
            Buffer ends = scope.ints(count + 1L);
            Buffer out = rows.runs().copyText(offsets.buffer().address(), data.address(), ends.address(), scope);
            return new BytesColumn(count, gathered, new Offsets(ends, false), out, longest);
        }
        if (isShortAndCached() && count <= Integer.MAX_VALUE / Long.BYTES) {
            Buffer ends = scope.ints(count + 1L);
            Buffer out = scope.allocate((long) count * longest);
            int total = Gathering.gatherShortText(
                    offsets.buffer().address(), data.address(), rows.address(), count, ends.address(), out.address());
            return new BytesColumn(count, gathered, new Offsets(ends, false), out.slice(0, total), longest);
        }
        if (!offsets.wide()) {
            try (Scope scratch = scope.fork()) {
                long starts = scratch.ints(count).address();
                Buffer ends = scope.ints(count + 1L);
                long total = Gathering.measureText(
                        offsets.buffer().address(), rows.address(), count, starts, ends.address());
                if (total <= Integer.MAX_VALUE) {
                    Buffer out = scope.allocate(total);
                    Kernels.gathering().copyText(data.address(), starts, ends.address(), count, longest, out.address());
                    return new BytesColumn(count, gathered, new Offsets(ends, false), out, longest);
                }
            }
        }
        Offsets ends = offsets.gather(rows, 0, scope);
        Buffer out = scope.allocate(ends.at(count));
        for (int i = 0; i < count; i++) {
            if (rows.get(i) >= 0) {
                Memory.copyPadded(addressOf(rows.get(i)), out.address() + ends.at(i), ends.size(i));
            }
        }
        return new BytesColumn(count, gathered, ends, out, longest);
    }

    /** Such values are gathered unmeasured, into room for the longest, so most must be nearly as long. */
    private boolean isShortAndCached() {
        return !offsets.wide()
                && longest <= Long.BYTES
                && length <= CACHED_ROWS
                && 4 * used().size() >= 3L * longest * length;
    }

    @Override
    public Column concatenate(List<Column> columns, int total, @Nullable Buffer joined, Scope scope) {
        long bytes = 0;
        int most = 0;
        Buffer whole = offsets.slice(0, 0).buffer();
        for (Column column : columns) {
            BytesColumn part = (BytesColumn) column;
            bytes += part.used().size();
            most = Math.max(most, part.longest);
            whole = whole == null || part.data != data
                    ? null
                    : whole.joinedWith(part.offsets.slice(0, part.length).buffer(), offsets.width());
        }
        if (whole != null) {
            scope.hold(whole);
            scope.hold(data);
            return new BytesColumn(total, joined, new Offsets(whole, offsets.wide()), data, most);
        }
        Offsets ends = Offsets.allocate(total, bytes, scope);
        Buffer out = scope.allocate(bytes);
        int row = 0;
        for (Column column : columns) {
            BytesColumn part = (BytesColumn) column;
            Memory.copy(
                    part.used().address(),
                    out.address() + ends.at(row),
                    part.used().size());
            part.offsets.copyTo(part.length, ends, row, ends.at(row));
            row += part.length;
        }
        return new BytesColumn(total, joined, ends, out, most);
    }

    @Override
    public void holdIn(Scope scope) {
        scope.hold(validity);
        scope.hold(offsets.buffer());
        scope.hold(data);
    }

    @Override
    public long bytesAt(int row) {
        return OVERHEAD + offsets.size(row);
    }

    @Override
    public long widest() {
        return OVERHEAD + (long) longest;
    }

    @Override
    public void writeIdentity(int row, ByteArrayOutputStream out) {
        out.writeBytes(ByteBuffer.allocate(4).putInt(lengthOf(row)).array());
        out.writeBytes(get(row));
    }

    /** The rows that equal row {@code step * row} of another column. */
    public Buffer equalRows(BytesColumn other, int step, Scope scope) {
        Buffer bits = scope.bits(length);
        for (int first = 0; first < length; first += 64) {
            long word = 0;
            for (int row = Math.min(length, first + 64) - 1; row >= first; row--) {
                word = word << 1 | (isEqual(row, other, step * row) ? 1 : 0);
            }
            setLong(bits.address(), first >>> 6, word);
        }
        return bits;
    }
}
