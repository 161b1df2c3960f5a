package dev.rabbet.engine.key;

import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Bits;
import dev.rabbet.vector.Comparing;
import dev.rabbet.vector.Hashing;
import dev.rabbet.vector.Kernels;
import java.util.SplittableRandom;

/**
 * A bitmap that most absent keys fail, at a fraction of an index's size: a bit for each word in a narrow range, which is
 * exact, or else a Bloom filter with two bits of one word a key.
 */
final class KeyFilter {
    private static final int BITS_A_KEY = 16;
    private static final int EXACT_BITS_A_KEY = 256;

    private static final Hashing.Spread PLAIN = new Hashing.Spread(new SplittableRandom().nextLong(), 1, 0, 0, 0);

    private final boolean exact;
    private final long min;
    private final long size;
    private final int shift;
    private final long bitmap;

    KeyFilter(KeyBlocks keys, Comparing.Extent extent, int distinct, Scope scope) {
        min = extent.min();
        size = extent.min() > extent.max() ? 0 : extent.max() - min + 1;
        exact = Long.compareUnsigned(size - 1, Math.min(Integer.MAX_VALUE - 64, (long) EXACT_BITS_A_KEY * distinct))
                < 0;
        int wordBits = 64 - Long.numberOfLeadingZeros((long) distinct * BITS_A_KEY / 64);
        shift = Hashing.HASH_BITS - wordBits;
        bitmap = scope.filled(exact ? Bits.bytes((int) size + 1) : 8L << wordBits, 0)
                .address();
        for (Column block : keys.blocks()) {
            try (Scope scratch = scope.fork()) {
                add((FixedColumn) block, scratch);
            }
        }
    }

    private void add(FixedColumn block, Scope scratch) {
        long words = exact ? block.address() : hash(block, scratch);
        for (int i = 0; i < block.length(); i++) {
            long word = longAt(words, i);
            if (block.isNull(i)) {
                continue;
            }
            if (exact) {
                Bits.set(bitmap, (int) (word - min));
            } else {
                setLong(bitmap, word >>> shift, longAt(bitmap, word >>> shift) | Hashing.bloomBits(word));
            }
        }
    }

    private static long hash(FixedColumn keys, Scope scope) {
        long hashes = scope.words(keys.length()).address();
        Kernels.HASHING.hash(keys.address(), keys.length(), PLAIN, hashes);
        return hashes;
    }

    /** The keys that may be present. */
    Buffer test(FixedColumn keys, Scope scope) {
        int count = keys.length();
        Buffer passed = scope.bits(count);
        if (exact) {
            Bits.lookUp(bitmap, min, size, keys.address(), count, passed.address());
        } else {
            Kernels.HASHING.testBloom(bitmap, shift, hash(keys, scope), count, passed.address());
        }
        return Bitmaps.within(passed, keys.validity(), count, scope);
    }
}
