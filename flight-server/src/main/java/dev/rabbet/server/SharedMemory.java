package dev.rabbet.server;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.arrow.IpcMessages;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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

    private final MemorySegment uploads;
    private final MemorySegment results;
    private long latestTurn = -1;

    /** Without a file, it refuses every use. */
    SharedMemory(@Nullable Path file) throws IOException {
        MemorySegment whole = MemorySegment.NULL;
        if (file != null) {
            try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                whole = channel.map(FileChannel.MapMode.READ_WRITE, 0, channel.size(), Arena.ofAuto());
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
        for (long at = Long.parseLong(range.group(1)); at < end; ) {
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
        }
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

    /** One result on its way into the second half. */
    final class Result implements IpcMessages.Sink {
        private final long turn;
        private long written;

        private Result(long turn) {
            this.turn = turn;
        }

        @Override
        public void message(ByteBuffer header, List<Buffer> body) {
            synchronized (SharedMemory.this) {
                if (turn != latestTurn) {
                    throw RabbetException.invalid("a call with a later shared_turn has taken the shared memory");
                }
                MemorySegment prefix = next(PREFIX_BYTES);
                prefix.set(ValueLayout.JAVA_INT_UNALIGNED, 0, CONTINUATION);
                prefix.set(ValueLayout.JAVA_INT_UNALIGNED, 4, (header.remaining() + 7) & -8);
                next(header.remaining()).copyFrom(MemorySegment.ofBuffer(header));
                for (Buffer buffer : body) {
                    Memory.copy(buffer.address(), next(buffer.size()).address(), buffer.size());
                }
            }
        }

        /** Writes the mark that ends a stream, which is a message with no header. */
        void end() {
            message(ByteBuffer.allocate(0), List.of());
        }

        /** Room for some bytes, which are followed by zeros up to a multiple of eight. */
        private MemorySegment next(long bytes) {
            long padded = (bytes + 7) & -8;
            if (padded > results.byteSize() - written) {
                throw RabbetException.exhausted(
                        "the result is larger than the " + (results.byteSize() >> 20) + " MiB of shared memory");
            }
            MemorySegment room = results.asSlice(written, padded);
            written += padded;
            room.asSlice(bytes).fill((byte) 0);
            return room;
        }
    }
}
