package dev.rabbet.files.arrow;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rabbet.files.ForwardingReader;
import dev.rabbet.files.TableFile;
import dev.rabbet.files.TableFileException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import org.apache.arrow.compression.CommonsCompressionFactory;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.arrow.vector.util.DictionaryUtility;

/** Arrow IPC on disk. Its first bytes tell the file format from the stream format, as both go by ".arrow". */
public record ArrowFile(String name, Path path, long bytes, Schema schema) implements TableFile {
    public static ArrowFile open(String name, Path path) throws IOException {
        try (BufferAllocator allocator = new RootAllocator();
                ArrowReader reader = reader(name, path, allocator)) {
            Schema schema = new Schema(reader.getVectorSchemaRoot().getSchema().getFields().stream()
                    .map(field -> DictionaryUtility.toMessageFormat(field, reader, new HashSet<>()))
                    .toList());
            return new ArrowFile(name, path, Files.size(path), schema);
        } catch (IOException | RuntimeException failure) {
            throw TableFileException.cannot("read " + name + " as Arrow", failure);
        }
    }

    @Override
    public ArrowReader read(BufferAllocator allocator) throws IOException {
        return new ForwardingReader(reader(name, path, allocator), allocator) {
            @Override
            public boolean loadNextBatch() throws IOException {
                try {
                    return source.loadNextBatch();
                } catch (IOException | RuntimeException failure) {
                    throw TableFileException.cannot("read " + name + " as Arrow", failure);
                }
            }
        };
    }

    private static ArrowReader reader(String name, Path path, BufferAllocator allocator) throws IOException {
        byte[] start;
        try (InputStream in = Files.newInputStream(path)) {
            start = in.readNBytes(4);
        }
        if (start.length == 4 && (start[0] & start[1] & start[2] & start[3]) == -1) {
            return new ArrowStreamReader(FileChannel.open(path), allocator, CommonsCompressionFactory.INSTANCE);
        }
        if (!new String(start, US_ASCII).equals("ARRO")) {
            throw new TableFileException(name + " does not start as an Arrow file or stream does");
        }
        return new ArrowFileReader(FileChannel.open(path), allocator, CommonsCompressionFactory.INSTANCE) {
            private boolean deltasLoaded;

            // The library stops after one block for each dictionary, and so misses the deltas.
            @Override
            public boolean loadNextBatch() throws IOException {
                if (!deltasLoaded && !getRecordBlocks().isEmpty()) {
                    for (int block = dictionaries.size();
                            block < getDictionaryBlocks().size();
                            block++) {
                        loadDictionary(readDictionary());
                    }
                }
                deltasLoaded = true;
                return super.loadNextBatch();
            }
        };
    }
}
