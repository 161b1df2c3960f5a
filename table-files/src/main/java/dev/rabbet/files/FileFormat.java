package dev.rabbet.files;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The formats, as a file's extension tells them. */
public enum FileFormat {
    CSV(".csv", ".txt", ".psv", ".csv.gz", ".txt.gz", ".psv.gz"),
    TSV(".tsv", ".tab", ".tsv.gz", ".tab.gz"),
    PARQUET(".parquet", ".parq", ".pq"),
    ARROW_FILE(".arrow", ".feather", ".ipc"),
    ARROW_STREAM(".arrows");

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable
    private final List<String> extensions;

    FileFormat(String... extensions) {
        this.extensions = List.of(extensions);
    }

    /** A name with no extension, such as {@code -} or {@code /dev/stdout}, is CSV. */
    public static FileFormat of(String path) throws TableFileException {
        String name = path.substring(path.lastIndexOf('/') + 1).toLowerCase(Locale.ROOT);
        Optional<FileFormat> known = Arrays.stream(values())
                .filter(format -> format.extensions.stream().anyMatch(name::endsWith))
                .findFirst();
        if (known.isEmpty() && name.lastIndexOf('.') > 0) {
            throw new TableFileException("cannot tell the format of " + path
                    + ": its name must end in .csv, .tsv, .csv.gz, .parquet, .arrow or .arrows");
        }
        return known.orElse(CSV);
    }

    public static boolean isGzip(String path) {
        return path.toLowerCase(Locale.ROOT).endsWith(".gz");
    }

    public boolean isText() {
        return this == CSV || this == TSV;
    }
}
