package dev.rabbet.files.arrow;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.WriteChannel;

/** Writes Arrow IPC, uncompressed so that readers can map it. */
public final class ArrowOutput {
    private ArrowOutput() {}

    public static void writeStream(ArrowReader batches, OutputStream out) throws IOException {
        try (var writer = new ArrowStreamWriter(batches.getVectorSchemaRoot(), batches, out)) {
            writer.start();
            while (batches.loadNextBatch()) {
                writer.writeBatch();
            }
            writer.end();
        }
    }

    /** The file format has one dictionary a column, so those of the batches are merged and written last. */
    public static void writeFile(ArrowReader batches, OutputStream out, BufferAllocator allocator) throws IOException {
        VectorSchemaRoot batch = batches.getVectorSchemaRoot();
        try (var merged = new MergedDictionaries(batches, allocator)) {
            // Not closed: that would write a footer after a failure, and it holds nothing but the caller's stream.
            var writer = new ArrowFileWriter(batch, batches, Channels.newChannel(out)) {
                @Override
                protected void ensureDictionariesWritten(DictionaryProvider provider, Set<Long> used) {}

                @Override
                protected void endInternal(WriteChannel channel) throws IOException {
                    for (Dictionary dictionary : merged.dictionaries()) {
                        writeDictionaryBatch(dictionary);
                    }
                    super.endInternal(channel);
                }
            };
            writer.start();
            while (batches.loadNextBatch()) {
                merged.absorb(batch.getFieldVectors());
                writer.writeBatch();
            }
            writer.end();
        }
    }
}
