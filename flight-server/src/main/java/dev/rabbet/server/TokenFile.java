package dev.rabbet.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Objects;

/** The file {@code ~/.rabbet/token-PORT}, from which the same user's clients learn a local server's token. */
public final class TokenFile implements AutoCloseable {
    private final Path path;

    public TokenFile(int port, String token) throws IOException {
        Path folder =
                Path.of(Objects.requireNonNullElse(System.getenv("HOME"), System.getProperty("user.home")), ".rabbet");
        path = folder.resolve("token-" + port);
        try {
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            // Made anew, as a file left from before may have other permissions.
            Files.deleteIfExists(path);
            Files.createFile(path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            Files.writeString(path, token);
        } catch (IOException e) {
            throw new IOException("cannot write the token to " + path + "; set RABBET_TOKEN instead", e);
        }
    }

    public static String newToken() {
        byte[] bytes = new byte[32];
        new SecureRandom().nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    @Override
    public void close() {
        // If this fails, what is left is the token of a server that has gone.
        var _ = path.toFile().delete();
    }
}
