package dev.rabbet.engine.key;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.Offsets;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Tuning;
import dev.rabbet.vector.Hashing;
import dev.rabbet.vector.Memory;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A hash index of byte strings: their 64-bit hashes in a word index, and a look at the bytes of each head row found. No
 * two indexed strings share a hash, as a build that meets such a pair starts again with another seed.
 */
final class BytesIndex implements KeyIndex {
    private final BytesColumn values;
    private final long seed;
    private final long mask;
    private final KeyBlocks hashes;
    private final HashIndex index;
    private @Nullable Buffer headRows;

    private BytesIndex(KeyBlocks keys, BytesColumn values, long mask, Scope scope) {
        this.values = values;
        this.mask = mask;
        seed = ThreadLocalRandom.current().nextLong();
        Column[] hashed = new Column[keys.blocks().size()];
        keys.execution().forEach(hashed.length, (block, scratch) -> {
            hashed[block] = hash(keys.blocks().get(block), scratch);
            hashed[block].holdIn(scope);
        });
        hashes = new KeyBlocks(List.of(hashed), keys.rows(), keys.execution());
        index = HashIndex.of(hashes, scope);
    }

    static BytesIndex of(KeyBlocks keys, Scope scope) {
        BytesColumn values = (BytesColumn) Column.concatenate(keys.blocks(), scope);
        BytesIndex built =
                new BytesIndex(keys, values, keys.execution().tuning().weakHashMask(), scope);
        while (built.hasCollision(keys, scope)) {
            built = new BytesIndex(keys, values, -1L, scope);
        }
        return built;
    }

    private boolean hasCollision(KeyBlocks keys, Scope scope) {
        if (index.distinct() == keys.known()) {
            return false;
        }
        Buffer all = hashes.headRows(index, scope);
        headRows = all;
        AtomicBoolean collision = new AtomicBoolean();
        keys.forEach((block, first, scratch) -> {
            if (confirm((BytesColumn) block, all.address() + 4L * first, scratch) > 0) {
                collision.set(true);
            }
        });
        return collision.get();
    }

    KeyBlocks hashes() {
        return hashes;
    }

    FixedColumn hash(Column keys, Scope scope) {
        return hash((BytesColumn) keys, seed, mask, scope);
    }

    static FixedColumn hash(BytesColumn bytes, long seed, long mask, Scope scope) {
        Buffer words = scope.words(bytes.length());
        long offsets = bytes.offsets().buffer().address();
        boolean wide = bytes.offsets().wide();
        long data = bytes.data().address();
        long out = words.address();
        for (int row = 0, rows = bytes.length(); row < rows; row++) {
            long start = Offsets.at(offsets, wide, row);
            setLong(out, row, Hashing.hashBytes(data + start, Offsets.at(offsets, wide, row + 1) - start, seed) & mask);
        }
        return FixedColumn.ofWords(bytes.length(), bytes.validity(), words);
    }

    @Override
    public void find(Column keys, long out, Scope scratch) {
        index.find(hash(keys, scratch), out, scratch);
        confirm((BytesColumn) keys, out, scratch);
    }

    private int confirm(BytesColumn keys, long found, Scope scratch) {
        return confirm(keys, found, values, hashes.execution().tuning(), scratch);
    }

    /** Strikes out each row that was found among the values and differs from its key, and returns how many did. */
    static int confirm(BytesColumn keys, long found, BytesColumn values, Tuning tuning, Scope scratch) {
        if (values.length() == 0) {
            return 0;
        }
        try (Scope scope = scratch.fork()) {
            long starts = scope.words(HashTable.STRIDE).address();
            long ends = scope.words(HashTable.STRIDE).address();
            boolean isCached = values.used().size() <= tuning.cachedBytes() / 4;
            int struck = 0;
            for (int from = 0; from < keys.length(); from += HashTable.STRIDE) {
                int count = Math.min(HashTable.STRIDE, keys.length() - from);
                locate(values, found + 4L * from, count, starts, ends);
                if (!isCached) {
                    // A value often lies across two cache lines.
                    Memory.prefetch(starts, count);
                    Memory.prefetch(ends, count);
                }
                struck += strike(
                        keys.offsets().slice(from, count),
                        keys.data().address(),
                        count,
                        starts,
                        ends,
                        found + 4L * from);
            }
            return struck;
        }
    }

    /** Writes where each row's value starts and ends; for row -1, as for row 0. */
    private static void locate(BytesColumn values, long rows, int count, long starts, long ends) {
        long offsets = values.offsets().buffer().address();
        boolean wide = values.offsets().wide();
        long data = values.data().address();
        long first = values.addressOf(0);
        long width = values.longest();
        // Where all are of one length, as UUIDs and digests are, a row's number saves the cache miss on its offset.
        boolean isUniform = values.used().size() == width * values.length();
        for (int i = 0; i < count; i++) {
            int row = Math.max(0, intAt(rows, i));
            setLong(starts, i, isUniform ? first + width * row : data + Offsets.at(offsets, wide, row));
            setLong(ends, i, isUniform ? first + width * (row + 1) : data + Offsets.at(offsets, wide, row + 1));
        }
    }

    private static int strike(Offsets keyOffsets, long keyData, int count, long starts, long ends, long found) {
        long offsets = keyOffsets.buffer().address();
        boolean wide = keyOffsets.wide();
        int struck = 0;
        for (int i = 0; i < count; i++) {
            long key = Offsets.at(offsets, wide, i);
            long size = Offsets.at(offsets, wide, i + 1) - key;
            long value = longAt(starts, i);
            if (intAt(found, i) >= 0
                    && (size != longAt(ends, i) - value || !Memory.equal(keyData + key, value, size))) {
                setInt(found, i, -1);
                struck++;
            }
        }
        return struck;
    }

    @Override
    public int distinct() {
        return index.distinct();
    }

    @Override
    public @Nullable Buffer headRows() {
        return headRows;
    }
}
