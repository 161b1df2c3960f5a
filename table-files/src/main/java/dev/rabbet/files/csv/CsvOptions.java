package dev.rabbet.files.csv;

import java.nio.charset.Charset;
import java.util.List;
import java.util.Set;

/**
 * What is known of a CSV file before it is read.
 *
 * @param encoding for a file with no byte-order mark
 * @param separators the ones to choose among, the likeliest first
 * @param conventions settle the columns that can be read two ways
 * @param keys names that the header is expected to hold; they tell it from a title
 */
public record CsvOptions(Charset encoding, List<Character> separators, Set<Convention> conventions, Set<String> keys) {
    public static final List<Character> USUAL_SEPARATORS = List.of(',', ';', '\t', '|');
}
