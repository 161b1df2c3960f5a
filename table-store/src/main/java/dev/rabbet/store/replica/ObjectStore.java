package dev.rabbet.store.replica;

import dev.rabbet.store.file.Disk;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * Objects by key, under one prefix. A read must see every write that has been answered. A call that throws may have taken
 * effect, or may yet. Any number of threads may share one.
 */
public interface ObjectStore extends AutoCloseable {
    /** An object's bytes, and the tag by which a {@link #swap} names them. */
    @SuppressWarnings("ArrayRecordComponent")
    record Tagged(byte[] bytes, String tag) {}

    /** A service that opens a store. */
    interface Provider {
        ObjectStore open(String bucket, String prefix) throws IOException;

        /** One that runs the same code, but keeps its objects in memory and opens no connection. */
        ObjectStore rehearsal();
    }

    @Nullable
    Tagged get(String key) throws IOException;

    /**
     * Puts an object if it has this tag, or with no tag if there is none. Returns its new tag, or nothing if the store has
     * refused. A request may be sent twice, so even a refused one may have taken effect.
     */
    @Nullable
    String swap(String key, byte[] bytes, @Nullable String tag) throws IOException;

    void put(String key, byte[] bytes) throws IOException;

    void upload(String key, Path file) throws IOException;

    /** Writes an object over a file that is there. Returns false if there is no such object. */
    boolean download(String key, Path file) throws IOException;

    /** The keys that begin so. */
    List<String> list(String start) throws IOException;

    void delete(String key) throws IOException;

    @Override
    void close();

    static ObjectStore open(Replication replication) throws IOException {
        Optional<Provider> onClassPath = ServiceLoader.load(Provider.class, ObjectStore.class.getClassLoader())
                .findFirst();
        Provider provider = onClassPath.isPresent() ? onClassPath.get() : loadProvider();
        return replication.equals(Replication.REHEARSAL)
                ? provider.rehearsal()
                : provider.open(replication.bucket(), replication.prefix());
    }

    /** The SDK's jars are in the folder {@code s3} beside this one. Only a server that replicates starts with them. */
    private static Provider loadProvider() throws IOException {
        List<URL> jars = new ArrayList<>();
        URL own = ObjectStore.class.getProtectionDomain().getCodeSource().getLocation();
        Path folder = Path.of(URI.create(own.toString())).resolveSibling("s3");
        for (Path jar : Files.isDirectory(folder) ? Disk.list(folder) : List.<Path>of()) {
            jars.add(jar.toUri().toURL());
        }
        ClassLoader loader = new URLClassLoader(jars.toArray(URL[]::new), ObjectStore.class.getClassLoader());
        return ServiceLoader.load(Provider.class, loader)
                .findFirst()
                .orElseThrow(() -> new IOException("the jars for S3 are not in " + folder));
    }
}
