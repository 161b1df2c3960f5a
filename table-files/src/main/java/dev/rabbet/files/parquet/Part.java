package dev.rabbet.files.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rabbet.files.TableFileException;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One file of a Parquet table.
 *
 * @param partition the columns that its folders stand for, as in {@code year=2024/part-0.parquet}; empty is null
 */
record Part(String name, Path path, Map<String, Optional<String>> partition) {
    private static final String NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";
    private static final Pattern DIGITS = Pattern.compile("[0-9]+");

    /** A folder's files by name, part-2 before part-10, without markers and checksums such as _SUCCESS and .crc. */
    static List<Part> list(String name, Path path) throws IOException {
        if (!Files.isDirectory(path)) {
            return List.of(new Part(name, path, Map.of()));
        }
        List<Part> parts;
        try (Stream<Path> files = Files.walk(path, FileVisitOption.FOLLOW_LINKS)) {
            parts = files.filter(Files::isRegularFile)
                    .map(path::relativize)
                    .filter(file -> steps(file).stream().noneMatch(Part::isHidden))
                    .sorted(Comparator.comparing(
                            file -> DIGITS.matcher(file.toString()).replaceAll(Part::padded)))
                    .map(file -> new Part(path.resolve(file).toString(), path.resolve(file), partition(file)))
                    .toList();
        }
        if (parts.isEmpty()) {
            throw new TableFileException("the folder " + name + " holds no Parquet files");
        }
        return parts;
    }

    private static boolean isHidden(String step) {
        return step.startsWith(".") || (step.startsWith("_") && !step.contains("="));
    }

    private static String padded(MatchResult digits) {
        return "0".repeat(Math.max(0, 20 - digits.group().length())) + digits.group();
    }

    private static List<String> steps(Path file) {
        List<String> steps = new ArrayList<>();
        file.forEach(step -> steps.add(step.toString()));
        return steps;
    }

    private static Map<String, Optional<String>> partition(Path file) {
        Map<String, Optional<String>> values = new LinkedHashMap<>();
        for (String folder : steps(file).subList(0, file.getNameCount() - 1)) {
            int sign = folder.indexOf('=');
            if (sign > 0) {
                values.put(
                        decode(folder.substring(0, sign)),
                        Optional.of(decode(folder.substring(sign + 1))).filter(value -> !value.equals(NULL_PARTITION)));
            }
        }
        return values;
    }

    /** Writers escape with percent signs, and leave a plus as it is. */
    private static String decode(String text) {
        return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    }
}
