package dev.rabbet.files.csv;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** The text of one cell, overwritten row after row so that a pass over a file allocates nothing. */
final class Cell {
    /** How R, spreadsheets and database dumps write a missing number or date. */
    private static final List<String> MISSING_WORDS = List.of("na", "n/a", "#n/a", "null", "none", "\\n");

    private static final int LONGEST_MISSING_WORD = 4;

    char[] chars = new char[32];
    int length;
    boolean quoted;

    /** The bounds of the text without the spaces around it. */
    int start;

    int end;

    void set(char[] source, int offset, int count, boolean wasQuoted) {
        if (count > chars.length) {
            chars = Arrays.copyOf(chars, Math.max(count, 2 * chars.length));
        }
        System.arraycopy(source, offset, chars, 0, count);
        length = count;
        quoted = wasQuoted;
        start = 0;
        end = count;
        while (start < end && isSpace(chars[start])) {
            start++;
        }
        while (start < end && isSpace(chars[end - 1])) {
            end--;
        }
    }

    boolean isNull() {
        return length == 0 && !quoted;
    }

    boolean isBlank() {
        return start == end;
    }

    /** Whether the cell is null in a column that is not text. */
    boolean isMissing() {
        return isBlank()
                || (end - start <= LONGEST_MISSING_WORD
                        && !isDigit(chars[end - 1])
                        && MISSING_WORDS.contains(trimmed().toLowerCase(Locale.ROOT)));
    }

    /** Compares with a lower-case word, whatever the cell's letter case and surrounding spaces. */
    boolean isWord(String word) {
        return end - start == word.length() && holds(start, word);
    }

    boolean holds(int from, String word) {
        for (int index = 0; index < word.length(); index++) {
            if (Character.toLowerCase(at(from + index)) != word.charAt(index)) {
                return false;
            }
        }
        return true;
    }

    /** Zero past the end of the trimmed text, which spares parsers a bounds check at every step. */
    char at(int index) {
        return index < end ? chars[index] : 0;
    }

    String trimmed() {
        return new String(chars, start, end - start);
    }

    static boolean isDigit(char character) {
        return character >= '0' && character <= '9';
    }

    private static boolean isSpace(char character) {
        return character == ' ' || character == '\t' || character == '\u00a0';
    }
}
