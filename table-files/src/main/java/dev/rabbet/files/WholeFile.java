package dev.rabbet.files;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.io.output.CloseShieldOutputStream;

/** A file that appears whole or not at all: it is written under a hidden name, and renamed by {@link #commit}. */
public final class WholeFile implements Closeable {
    private final Path target;
    private final Path draft;
    private final FileChannel channel;
    private final OutputStream out;

    public WholeFile(Path path) throws IOException {
        if (Files.isDirectory(path)) {
            throw new TableFileException("cannot write " + path + ": it is a folder");
        }
        if (Files.exists(path) && !Files.isRegularFile(path)) {
            // A device or a pipe, which renaming would replace rather than write to.
            target = path;
            draft = path;
            channel = FileChannel.open(path, StandardOpenOption.WRITE);
        } else {
            target = Files.exists(path) ? path.toRealPath() : path;
            draft = target.resolveSibling(
                    ".rabbet-" + Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".tmp");
            draft.toFile().deleteOnExit();
            channel = FileChannel.open(draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
            if (Files.exists(target)) {
                Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(target));
            }
        }
        out = new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16);
    }

    /** Closing this stream commits nothing. */
    public OutputStream out() {
        return CloseShieldOutputStream.wrap(out);
    }

    public void commit() throws IOException {
        out.flush();
        if (!draft.equals(target)) {
            channel.force(false);
            Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
        if (!draft.equals(target)) {
            Files.deleteIfExists(draft);
        }
    }
}
