package dev.rabbet.engine.key;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Tuning;
import dev.rabbet.vector.Bits;
import dev.rabbet.vector.Hashing;
import dev.rabbet.vector.Kernels;
import dev.rabbet.vector.Memory;
import dev.rabbet.vector.Sorting;
import java.util.SplittableRandom;

/** The buckets of {@link Hashing}, sized for a number of keys. */
final class HashTable {
    /** Keys are worked on this many at a time, so that the buckets pulled in are still in L1 when they are probed. */
    static final int STRIDE = 512;

    /** Keys come from users, so where they land must not be predictable. */
    private static final long SEED = new SplittableRandom().nextLong();

    final Buffer memory;
    final long start;
    final long end;
    final int capacity;
    private final Hashing.Spread spread;
    private final boolean cached;

    /** The memory is not cleared. */
    HashTable(int keys, Tuning tuning, Scope scope) {
        long wanted = Math.max(4, bucketsFor(keys, tuning));
        int exponent = Math.max(0, 61 - Long.numberOfLeadingZeros(wanted));
        int multiplier = (int) Math.ceilDiv(wanted, 1L << exponent);
        long bytes = (long) multiplier << exponent << Hashing.BUCKET_SHIFT;
        memory = scope.allocate(bytes);
        start = memory.address();
        end = start + bytes;
        capacity = (int) Math.clamp(5 * (bytes >> Hashing.BUCKET_SHIFT) / 2, keys, Integer.MAX_VALUE);
        spread = new Hashing.Spread(SEED, multiplier, Hashing.HASH_BITS - exponent, Hashing.BUCKET_SHIFT, start);
        cached = bytes <= tuning.cachedBytes();
    }

    /**
     * Three keys a bucket send 5% of probes to the next bucket. A small table can afford to send fewer, and one that is far
     * beyond the cache gains more from being smaller than it loses by sending 8%.
     */
    private static long bucketsFor(int keys, Tuning tuning) {
        long sparseBytes = (long) keys * Hashing.BUCKET_BYTES;
        if (sparseBytes <= tuning.cachedBytes() / 8) {
            return keys;
        }
        return sparseBytes <= tuning.cachedBytes() ? Math.ceilDiv(keys, 2) : Math.ceilDiv(2L * keys, 7);
    }

    static HashTable empty(int keys, Tuning tuning, Scope scope) {
        HashTable table = new HashTable(keys, tuning, scope);
        Memory.fill(table.start, table.end - table.start, 0);
        return table;
    }

    /** Adds all its keys, of which there are {@code count}, to an empty table. */
    void copyTo(HashTable larger, int count, Scope owner) {
        try (Scope scope = owner.fork()) {
            long words = scope.words(count).address();
            long rows = scope.ints(count).address();
            long buckets = scope.words(STRIDE).address();
            Hashing.entries(start, end, words, rows);
            for (int from = 0; from < count; from += STRIDE) {
                int size = Math.min(STRIDE, count - from);
                larger.locate(words + 8L * from, size, buckets);
                for (int i = 0; i < size; i++) {
                    larger.insert(longAt(buckets, i), longAt(words, from + i), intAt(rows, from + i));
                }
            }
        }
    }

    /** For at most {@link #STRIDE} keys: writes their buckets, and each one's row if it is in its bucket, or else less than 0. */
    void probe(long keys, int count, long buckets, long rows) {
        locate(keys, count, buckets);
        if (!cached) {
            Memory.prefetch(buckets, count);
        }
        Kernels.hashing().probe(buckets, keys, count, rows);
    }

    void locate(long keys, int count, long buckets) {
        Kernels.hashing().hash(keys, count, spread, buckets);
    }

    /** Writes exactly each key's row, or -1. */
    void find(long keys, int count, long rows, Scope scope) {
        long buckets = scope.words(STRIDE).address();
        for (int from = 0; from < count; from += STRIDE) {
            probe(keys + 8L * from, Math.min(STRIDE, count - from), buckets, rows + 4L * from);
        }
        long open = scope.bits(count).address();
        Kernels.selecting().above(rows, count, Hashing.OVERFLOWED, open);
        Bits.not(open, count, open);
        int left = Bits.count(open, count);
        if (left > 0) {
            long listed = scope.ints(left).address();
            Kernels.selecting().positions(open, count, 0, listed);
            followOverflows(keys, listed, left, rows, scope);
        }
    }

    /** Looks the listed keys up in the buckets after their own, all together, so that the cache misses overlap. */
    private void followOverflows(long allKeys, long listed, int count, long rows, Scope scope) {
        long keys = scope.words(count).address();
        long buckets = scope.words(count).address();
        long found = scope.ints(count).address();
        Kernels.gathering().gather(allKeys, 8, listed, count, keys);
        locate(keys, count, buckets);
        for (int open = count; open > 0; ) {
            advance(buckets, open);
            Memory.prefetch(buckets, open);
            Kernels.hashing().probe(buckets, keys, open, found);
            Sorting.scatterInts(found, listed, open, rows);
            open = keepOverflowed(found, open, listed, keys, buckets);
        }
    }

    private void advance(long buckets, int count) {
        for (int i = 0; i < count; i++) {
            long next = longAt(buckets, i) + Hashing.BUCKET_BYTES;
            setLong(buckets, i, next == end ? start : next);
        }
    }

    private static int keepOverflowed(long found, int count, long listed, long keys, long buckets) {
        int kept = 0;
        for (int i = 0; i < count; i++) {
            setInt(listed, kept, intAt(listed, i));
            setLong(keys, kept, longAt(keys, i));
            setLong(buckets, kept, longAt(buckets, i));
            kept += (intAt(found, i) + 1) >>> 31;
        }
        return kept;
    }

    /** Adds a key unless it is there, and returns its row. */
    int insert(long bucket, long key, int row) {
        int headRow = Hashing.insert(bucket, key, row, end);
        return headRow == Hashing.OVERFLOWED ? Hashing.insert(start, key, row, end) : headRow;
    }
}
