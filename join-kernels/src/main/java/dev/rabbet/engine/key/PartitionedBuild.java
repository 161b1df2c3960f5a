package dev.rabbet.engine.key;

import static dev.rabbet.vector.Memory.intAt;
import static dev.rabbet.vector.Memory.longAt;
import static dev.rabbet.vector.Memory.setInt;
import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.vector.Bits;
import dev.rabbet.vector.Hashing;
import dev.rabbet.vector.Kernels;
import dev.rabbet.vector.Memory;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Builds a large hash index on every core. Each part of the table is small enough to stay in cache. Keys are first dealt to
 * the parts that they fall in, whose own memory holds them meanwhile, and then each part is cleared and filled by one
 * thread. The few keys that find no room either time are added last, by one thread.
 */
final class PartitionedBuild {
    /** More partitions than this, and dealing keys to them misses the cache itself. */
    private static final int MOST_PARTITIONS = 1024;

    /** How many streams of writes a core fetches ahead in by itself. */
    private static final int FOLLOWED_STREAMS = 16;

    private static final int LINE = 64;

    /** A key and its row. The table has half as many bytes again for each. */
    private static final int ENTRY_BYTES = 12;

    private final KeyBlocks keys;
    private final HashTable table;
    private final int shift;
    private final int partitions;

    /** The blocks are dealt in so many shares, and each has a pile of its own in every partition. */
    private final int shares;

    /** For each share and partition, two addresses: the end of its pile, and the end of the room for it. */
    private final long piles;

    /** The rows that are added last. */
    private final Buffer postponed;

    private final AtomicInteger distinct = new AtomicInteger();

    private PartitionedBuild(KeyBlocks keys, HashTable table, Scope scope) {
        this.keys = keys;
        this.table = table;
        long bytes = table.end - table.start;
        shift = Math.max(
                keys.execution().tuning().partitionShift() + Hashing.BUCKET_SHIFT,
                64 - Long.numberOfLeadingZeros(bytes / MOST_PARTITIONS));
        partitions = (int) Math.ceilDiv(bytes, 1L << shift);
        shares = Math.min(keys.blocks().size(), 2 * keys.execution().threads());
        piles = scope.allocate(16L * shares * partitions).address();
        postponed = scope.bits(keys.rows(), false);
    }

    static HashIndex run(KeyBlocks keys, Scope owner) {
        Execution execution = keys.execution();
        HashTable table = new HashTable(keys.known(), execution.tuning(), owner);
        try (Scope scope = owner.fork()) {
            PartitionedBuild build = new PartitionedBuild(keys, table, scope);
            execution.forEach(build.shares, build::deal);
            execution.forEach(build.partitions, build::fill);
            build.addPostponed(scope);
            return new HashIndex(table, build.distinct.get(), null);
        }
    }

    private long startOf(int partition) {
        return Math.min(table.end, table.start + ((long) partition << shift));
    }

    private long pileStart(int share, int partition) {
        long entries = (startOf(partition + 1) - startOf(partition)) / ENTRY_BYTES;
        return startOf(partition) + ENTRY_BYTES * (entries * share / shares);
    }

    private long pilesOf(int share) {
        return piles + 16L * partitions * share;
    }

    private void deal(int share, Scope scratch) {
        long own = pilesOf(share);
        for (int partition = 0; partition < partitions; partition++) {
            setLong(own, 2L * partition, pileStart(share, partition));
            setLong(own + 8, 2L * partition, pileStart(share + 1, partition));
        }
        long buckets = scratch.words(keys.execution().tuning().morselRows()).address();
        long blocks = keys.blocks().size();
        for (int block = (int) (blocks * share / shares); block < blocks * (share + 1) / shares; block++) {
            keys.execution().checkCancelled();
            FixedColumn words = (FixedColumn) keys.blocks().get(block);
            prefetchPiles(own, ENTRY_BYTES * words.length() / partitions, buckets);
            table.locate(words.address(), words.length(), buckets);
            deal(words, keys.firstRow(block), buckets, own);
        }
    }

    /** The piles are too many for the CPU to see streams in them, and stores would wait for their lines a few at a time. */
    private void prefetchPiles(long own, int bytes, long spare) {
        int most = keys.execution().tuning().morselRows();
        int count = 0;
        for (int partition = 0; partition < partitions && partitions > FOLLOWED_STREAMS; partition++) {
            long end = Math.min(longAt(own, 2L * partition) + bytes + 2 * LINE, longAt(own + 8, 2L * partition));
            for (long line = longAt(own, 2L * partition) + LINE; line < end && count < most; line += LINE) {
                setLong(spare, count++, line);
            }
        }
        Memory.prefetch(spare, count);
    }

    private void deal(FixedColumn block, int first, long buckets, long own) {
        long words = block.address();
        long start = table.start;
        int bits = shift;
        boolean hasNulls = block.validity() != null;
        for (int i = 0, count = block.length(); i < count; i++) {
            if (hasNulls && block.isNull(i)) {
                continue;
            }
            long pile = own + 16 * ((longAt(buckets, i) - start) >>> bits);
            long entry = longAt(pile, 0);
            if (entry == longAt(pile, 1)) {
                // Blocks begin at whole words of the bitmap, so no other thread writes to this one.
                Bits.set(postponed.address(), first + i);
            } else {
                setLong(entry, 0, longAt(words, i));
                setInt(entry, 2, first + i);
                setLong(pile, 0, entry + ENTRY_BYTES);
            }
        }
    }

    private void fill(int partition, Scope scratch) {
        long start = startOf(partition);
        long end = startOf(partition + 1);
        long words = scratch.words((end - start) / ENTRY_BYTES).address();
        long rows = scratch.ints((end - start) / ENTRY_BYTES).address();
        int count = 0;
        for (int share = 0; share < shares; share++) {
            long pile = pileStart(share, partition);
            int size = (int) ((longAt(pilesOf(share), 2L * partition) - pile) / ENTRY_BYTES);
            pickUp(pile, size, words + 8L * count, rows + 4L * count);
            count += size;
        }
        Memory.fill(start, end - start, 0);
        long buckets = scratch.words(HashTable.STRIDE).address();
        int added = 0;
        for (int from = 0; from < count; from += HashTable.STRIDE) {
            int size = Math.min(HashTable.STRIDE, count - from);
            table.locate(words + 8L * from, size, buckets);
            added += insert(buckets, words + 8L * from, rows + 4L * from, size, end);
        }
        distinct.addAndGet(added);
    }

    private static void pickUp(long pile, int count, long words, long rows) {
        for (int i = 0; i < count; i++) {
            setLong(words, i, longAt(pile + (long) ENTRY_BYTES * i, 0));
            setInt(rows, i, intAt(pile + (long) ENTRY_BYTES * i, 2));
        }
    }

    /** Returns how many keys were new. Those that would pass {@code end} are postponed. */
    private int insert(long buckets, long words, long rows, int count, long end) {
        int added = 0;
        for (int i = 0; i < count; i++) {
            int row = intAt(rows, i);
            int headRow = Hashing.insert(longAt(buckets, i), longAt(words, i), row, end);
            added += headRow == row ? 1 : 0;
            if (headRow == Hashing.OVERFLOWED) {
                postpone(row);
            }
        }
        return added;
    }

    private synchronized void postpone(int row) {
        Bits.set(postponed.address(), row);
    }

    private void addPostponed(Scope scope) {
        int most = keys.execution().tuning().morselRows();
        long listed = scope.ints(most).address();
        long words = scope.words(most).address();
        long buckets = scope.words(most).address();
        int added = 0;
        for (int index = 0; index < keys.blocks().size(); index++) {
            FixedColumn block = (FixedColumn) keys.blocks().get(index);
            int first = keys.firstRow(index);
            int count = Kernels.selecting().positions(postponed.address() + first / 8, block.length(), 0, listed);
            Kernels.gathering().gather(block.address(), 8, listed, count, words);
            table.locate(words, count, buckets);
            for (int i = 0; i < count; i++) {
                int row = first + intAt(listed, i);
                added += table.insert(longAt(buckets, i), longAt(words, i), row) == row ? 1 : 0;
            }
        }
        distinct.addAndGet(added);
    }
}
