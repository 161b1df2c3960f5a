package dev.rabbet.vector;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

/**
 * Hashing, and a hash table from words to rows.
 *
 * <p>A bucket is one cache line: five keys, their five rows, and a sixth row that answers for every other key. Rows are
 * stored plus one, so zeroed memory is an empty table. Until it is needed, the fifth key's place counts the keys.
 *
 * <pre>
 * keys  17  42   0   0   2      Probing 42 finds lane 1, so row 7. Probing 5 finds no lane, so lane 5: row -1, or
 * rows   4   8   0   0   0   0  OVERFLOWED if the bucket has spilled into the next. Probing 0 or 2 finds an empty lane.
 * </pre>
 *
 * Two compares and one load answer a key with no branch, which lets the CPU overlap the cache misses of many keys.
 */
public class Hashing {
    public static final int BUCKET_SHIFT = 6;
    public static final int BUCKET_BYTES = 1 << BUCKET_SHIFT;
    public static final int BUCKET_KEYS = 5;

    /** How many bits {@link #hash} has to share out. */
    public static final int HASH_BITS = 29;

    /** In place of a row: the key may be in a later bucket. */
    public static final int OVERFLOWED = -2;

    static final int ROWS_OFFSET = 8 * BUCKET_KEYS;
    static final long FIRST_FACTORS = 0x9E3779B1_85EBCA77L;
    static final long SECOND_FACTORS = 0xC2B2AE3D_27D4EB2FL;
    private static final int LAST_LANE = BUCKET_KEYS - 1;

    /**
     * Where hashes lead: to {@code multiplier << (HASH_BITS - shift)} places of {@code 1 << scale} bytes from {@code
     * base}. A multiplier of 4 to 7 gives sizes between the powers of two without a 64-bit multiply, which NEON lacks.
     */
    public record Spread(long seed, int multiplier, int shift, int scale, long base) {}

    /** {@code out[i]} is the address of {@code keys[i]}'s place. */
    public void hash(long keys, int count, Spread spread, long out) {
        long seed = spread.seed();
        int multiplier = spread.multiplier();
        int shift = spread.shift();
        int scale = spread.scale();
        long base = spread.base();
        for (int i = 0; i < count; i++) {
            long key = longAt(keys, i) ^ seed;
            int low = (int) key * (int) FIRST_FACTORS;
            int high = (int) (key >>> 32) * (int) (FIRST_FACTORS >>> 32);
            int mixed =
                    (low ^ low >>> 15) * (int) SECOND_FACTORS ^ (high ^ high >>> 15) * (int) (SECOND_FACTORS >>> 32);
            setLong(out, i, base + (Integer.toUnsignedLong(((mixed >>> 3) * multiplier) >>> shift) << scale));
        }
    }

    /** Writes exactly each key's row in its own bucket, or -1, or {@link #OVERFLOWED}. */
    public void probe(long buckets, long keys, int count, long out) {
        for (int i = 0; i < count; i++) {
            long bucket = longAt(buckets, i);
            setInt(out, i, intAt(bucket + ROWS_OFFSET, lane(bucket, longAt(keys, i))) - 1);
        }
    }

    private static int lane(long bucket, long key) {
        int different = differs(longAt(bucket, 0), key)
                | differs(longAt(bucket, 1), key) << 1
                | differs(longAt(bucket, 2), key) << 2
                | differs(longAt(bucket, 3), key) << 3
                | differs(longAt(bucket, 4), key) << 4;
        return Integer.numberOfTrailingZeros(~different);
    }

    private static int differs(long first, long second) {
        long difference = first ^ second;
        return (int) ((difference | -difference) >>> 63);
    }

    /**
     * Adds a key unless it is there.
     *
     * @return the row that the key now has, or {@link #OVERFLOWED} if the buckets up to {@code end} are full
     */
    public static int insert(long bucket, long key, int row, long end) {
        for (long next = bucket; next < end; next += BUCKET_BYTES) {
            int known = mayHold(next, key) ? intAt(next + ROWS_OFFSET, lane(next, key)) - 1 : -1;
            if (known >= 0) {
                return known;
            }
            if (!isFull(next)) {
                long used = longAt(next, LAST_LANE);
                setLong(next, LAST_LANE, used + 1);
                setLong(next, used, key);
                setInt(next + ROWS_OFFSET, used, row + 1);
                return row;
            }
            setInt(next + ROWS_OFFSET, BUCKET_KEYS, OVERFLOWED + 1);
        }
        return OVERFLOWED;
    }

    private static boolean isFull(long bucket) {
        return intAt(bucket + ROWS_OFFSET, LAST_LANE) != 0;
    }

    /** Most keys that are added are new, and branches that are never taken cost a quarter of finding the lane. */
    private static boolean mayHold(long bucket, long key) {
        return longAt(bucket, 0) == key
                || longAt(bucket, 1) == key
                || longAt(bucket, 2) == key
                || longAt(bucket, 3) == key
                || longAt(bucket, 4) == key;
    }

    /** Lists the keys and rows of the table {@code [start, end)}, and returns how many there are. */
    public static int entries(long start, long end, long keys, long rows) {
        int count = 0;
        for (long bucket = start; bucket < end; bucket += BUCKET_BYTES) {
            for (int lane = 0; lane < BUCKET_KEYS && intAt(bucket + ROWS_OFFSET, lane) != 0; lane++) {
                setLong(keys, count, longAt(bucket, lane));
                setInt(rows, count++, intAt(bucket + ROWS_OFFSET, lane) - 1);
            }
        }
        return count;
    }

    /** A 64-bit hash of a byte string. */
    public static long hashBytes(long address, long length, long seed) {
        long state = seed ^ length * FIRST_FACTORS;
        if (length >= 16) {
            return hashLong(address, length, seed, state);
        }
        long lowMask = ~(-1L << (8 * length)) | (7 - length) >> 63;
        long highMask = ~(-1L << (8 * length)) & (7 - length) >> 63;
        return fold((longAt(address, 0) & lowMask) ^ seed, (longAt(address, 1) & highMask) ^ state ^ SECOND_FACTORS);
    }

    /** The last 16 bytes overlap those before them, and only what is over 48 bytes long needs the loop. */
    private static long hashLong(long address, long length, long seed, long first) {
        long state = absorb(address, seed, first);
        if (length > 32) {
            state = absorb(address + 16, seed, state);
        }
        for (long at = 32; at < length - 16; at += 16) {
            state = absorb(address + at, seed, state);
        }
        return absorb(address + length - 16, seed, state);
    }

    private static long absorb(long address, long seed, long state) {
        return fold(longAt(address, 0) ^ seed, longAt(address, 1) ^ state ^ SECOND_FACTORS);
    }

    private static long fold(long first, long second) {
        return first * second ^ Math.multiplyHigh(first, second);
    }

    /**
     * The bits of a filter's word that a code sets: one named by its low six bits, and one by the six at {@code second}.
     * With {@code second} 0 they are one bit, and the filter is a plain bitmap; with 6 it is a Bloom filter.
     */
    public static long filterBits(long code, int second) {
        return (1L << code) | (1L << (code >>> second));
    }

    /** Sets the bit of each code whose bits are in word {@code code >>> shift}; {@code spare} has a word for each code. */
    public void testFilter(long filter, int shift, int second, long codes, int count, long spare, long out) {
        for (int first = 0; first < count; first += 64) {
            long bits = 0;
            for (int i = Math.min(64, count - first) - 1; i >= 0; i--) {
                long code = longAt(codes, first + i);
                long word = longAt(filter, code >>> shift);
                bits = (bits << 1) | ((word >>> code) & (word >>> (code >>> second)) & 1);
            }
            setLong(out, first >>> 6, bits);
        }
    }
}
