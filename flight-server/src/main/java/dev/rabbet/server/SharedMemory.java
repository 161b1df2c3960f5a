package dev.rabbet.server;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.arrow.BatchEncoder;
import dev.rabbet.engine.arrow.IpcMessages;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.vector.Memory;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A file that the server and the program that started it both map, through which batches travel as Arrow IPC streams
 * instead of through gRPC. The client writes only its first half, and the server only its second. What is read is copied
 * before it is checked, so a client that changes it meanwhile harms only its own call.
 */
final class SharedMemory {
    private static final Pattern RANGE = Pattern.compile("shared (\\d{1,18}) (\\d{1,18})");
    private static final int PREFIX_BYTES = 8;
    private static final int CONTINUATION = -1;
    private static final long LEAST_BYTES = 2L << 20;

    /** So that any column of a result fits in one Arrow array. */
    private static final long MOST_BYTES = (4L << 30) - LEAST_BYTES;

    private final MemorySegment uploads;
    private final MemorySegment results;
    private long latestTurn = -1;

    /** Without a file, it refuses every use. An empty file is sized to suit the memory limit. */
    SharedMemory(@Nullable Path file, long memoryLimit) throws IOException {
        MemorySegment whole = MemorySegment.NULL;
        if (file != null) {
            try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                long size = channel.size() > 0
                        ? channel.size()
                        : Math.clamp(memoryLimit / 4, LEAST_BYTES, MOST_BYTES) & -LEAST_BYTES;
                whole = channel.map(FileChannel.MapMode.READ_WRITE, 0, size, Arena.ofAuto());
            }
        }
        uploads = whole.asSlice(0, whole.byteSize() / 2);
        results = whole.asSlice(whole.byteSize() / 2);
    }

    private void requireFile() {
        if (uploads.byteSize() == 0) {
            throw RabbetException.invalid("this server was started without --shared-memory");
        }
    }

    /** Hands over a message, or if it names a range of the first half, each message in that range. */
    void unpack(FlightMessage message, Consumer<FlightMessage> action) {
        Matcher range = RANGE.matcher(message.metadata());
        if (!range.matches()) {
            action.accept(message);
            return;
        }
        requireFile();
        long end = Long.parseLong(range.group(2));
        long at = Long.parseLong(range.group(1));
        do {
            int headerBytes = uploaded(at, PREFIX_BYTES, end).get(ValueLayout.JAVA_INT_UNALIGNED, 4);
            FlightWire.checkSmall(headerBytes);
            ByteBuffer header = ByteBuffer.wrap(
                    uploaded(at + PREFIX_BYTES, headerBytes, end).toArray(ValueLayout.JAVA_BYTE));
            at += PREFIX_BYTES + (long) headerBytes;
            MemorySegment body = uploaded(at, IpcMessages.bodyBytes(header), end);
            at += body.byteSize();
            try (Scope scope = message.scope().fork()) {
                Buffer copy = scope.allocate(body.byteSize());
                Memory.copy(body.address(), copy.address(), body.byteSize());
                action.accept(new FlightMessage(null, header, "", copy, scope, null));
            }
        } while (at < end);
    }

    private MemorySegment uploaded(long start, long bytes, long end) {
        if (bytes < 0 || bytes > end - start || end > uploads.byteSize()) {
            throw RabbetException.invalid("a message in shared memory passes the end of its range, or of the uploads");
        }
        return uploads.asSlice(start, bytes);
    }

    /**
     * Starts a stream at the start of the second half. A call that its client has given up on may still be running, or
     * may not have begun, so only the highest turn may write.
     */
    synchronized Result result(long turn) {
        requireFile();
        if (turn <= latestTurn) {
            throw RabbetException.invalid("shared_turn must be above " + latestTurn + ", which was used");
        }
        latestTurn = turn;
        return new Result(turn);
    }

    /** The first batches of one result, as many as fit in the second half. */
    final class Result {
        private final long turn;
        private long written;
        private boolean full;

        private Result(long turn) {
            this.turn = turn;
        }

        /** Writes the schema, and returns what takes batches, telling of each whether it fitted. */
        Predicate<Batch> start(Schema schema) {
            BatchEncoder encoder = IpcMessages.writer(schema, this::append);
            if (full) {
                throw RabbetException.exhausted("the result's schema is larger than the shared memory");
            }
            return batch -> {
                long before = written;
                if (!full) {
                    encoder.encode(batch);
                }
                // Its dictionaries may have fitted, and are taken back with it.
                written = full ? before : written;
                return !full;
            };
        }

        /** Writes the mark that ends a stream, which is a message with no header. */
        void end() {
            write(ByteBuffer.allocate(0), List.of());
        }

        private void append(ByteBuffer header, List<Buffer> body) {
            long bytes = padded(header.remaining())
                    + body.stream().mapToLong(buffer -> padded(buffer.size())).sum();
            full |= written + bytes + 2 * PREFIX_BYTES > results.byteSize();
            if (!full) {
                write(header, body);
            }
        }

        private void write(ByteBuffer header, List<Buffer> body) {
            synchronized (SharedMemory.this) {
                if (turn != latestTurn) {
                    throw RabbetException.invalid("a call with a later shared_turn has taken the shared memory");
                }
                MemorySegment prefix = next(PREFIX_BYTES);
                prefix.set(ValueLayout.JAVA_INT_UNALIGNED, 0, CONTINUATION);
                prefix.set(ValueLayout.JAVA_INT_UNALIGNED, 4, (int) padded(header.remaining()));
                next(header.remaining()).copyFrom(MemorySegment.ofBuffer(header));
                for (Buffer buffer : body) {
                    Memory.copy(buffer.address(), next(buffer.size()).address(), buffer.size());
                }
            }
        }

        /** Room for some bytes, which are followed by zeros up to a multiple of eight. */
        private MemorySegment next(long bytes) {
            MemorySegment room = results.asSlice(written, padded(bytes));
            written += room.byteSize();
            room.asSlice(bytes).fill((byte) 0);
            return room;
        }

        private static long padded(long bytes) {
            return (bytes + 7) & -8;
        }
    }
}
