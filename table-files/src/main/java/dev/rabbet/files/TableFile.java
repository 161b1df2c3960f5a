package dev.rabbet.files;

import java.io.IOException;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;

/** A table on disk, which can be read any number of times and holds nothing open between reads. */
public interface TableFile {
    /** What messages call it. */
    String name();

    /** Roughly its size once decompressed, for telling the larger of two tables. */
    long bytes();

    /** Its columns; a dictionary column has the type of its values. */
    Schema schema();

    /** Starts a pass over the rows, which holds one batch at a time. The caller closes it. */
    ArrowReader read(BufferAllocator allocator) throws IOException;
}
