package dev.rabbet.engine.arrow;

import dev.rabbet.engine.memory.Buffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;

/**
 * A record batch as Arrow IPC lays it out: a node for each array and its buffers, depth first.
 *
 * @param variadicCounts how many data buffers each view array has
 */
public record RawBatch(int rows, List<ArrowFieldNode> nodes, List<Buffer> buffers, List<Long> variadicCounts) {
    /** The same buffers as Arrow Java's batch, which must be closed. */
    public ArrowRecordBatch toArrow(Function<Buffer, ArrowBuf> wrap) {
        List<ArrowBuf> wrapped = new ArrayList<>();
        try {
            for (Buffer buffer : buffers) {
                wrapped.add(wrap.apply(buffer).writerIndex(buffer.size()));
            }
            return new ArrowRecordBatch(
                    rows,
                    nodes,
                    wrapped,
                    org.apache.arrow.vector.compression.NoCompressionCodec.DEFAULT_BODY_COMPRESSION,
                    variadicCounts,
                    true);
        } finally {
            wrapped.forEach(ArrowBuf::close);
        }
    }
}
