package dev.rabbet.files.csv;

import dev.rabbet.files.TerminalText;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Finds a column's type from all its cells, by dropping each reading that some cell does not fit. After 1,234 both
 * decimal marks are left; a later 7,5 leaves the comma; a later 007 leaves none, and the column is text.
 */
final class ColumnSurvey {
    /** What the cells allow. */
    sealed interface Verdict {}

    /** No cell holds anything, so the column can stand beside any type. */
    record Empty() implements Verdict {}

    /** @param reason ends the sentence "It is text, since ..." */
    record Text(String reason) implements Verdict {}

    /** @param canonical whether printing the values gives back the cells */
    record Typed(Reading reading, boolean canonical) implements Verdict {}

    /** @param doubt shows a cell with two meanings, and how to choose */
    record Ambiguous(String doubt) implements Verdict {}

    private static final int SHOWN_CELL = 40;

    private final List<Reading> readings = new ArrayList<>(List.of(
            new NumberReading(Convention.DECIMAL_POINT),
            new NumberReading(Convention.DECIMAL_COMMA),
            new MomentReading(Convention.DAY_FIRST),
            new MomentReading(Convention.MONTH_FIRST),
            new BooleanReading()));
    private boolean sawValue;
    private boolean sawMissingText;
    private String misfit = "";
    private String firstDoubtful = "";

    void add(Cell cell, long line) {
        if (readings.isEmpty() || cell.isNull()) {
            return;
        }
        if (cell.isMissing()) {
            sawMissingText = true;
            return;
        }
        sawValue = true;
        for (int index = readings.size() - 1; index >= 0; index--) {
            if (!readings.get(index).accept(cell)) {
                readings.remove(index);
            }
        }
        if (readings.isEmpty()) {
            misfit = describe(cell, line);
        } else if (firstDoubtful.isEmpty() && readings.getFirst().convention().isPresent()) {
            firstDoubtful = describe(cell, line);
        }
    }

    private static String describe(Cell cell, long line) {
        return "line " + line + " holds \"" + TerminalText.cut(cell.trimmed(), SHOWN_CELL) + '"';
    }

    /** The convention that this column shows its file to follow. */
    Optional<Convention> evidence() {
        return sawValue && readings.size() == 1 && !isDottedCode(readings.getFirst())
                ? readings.getFirst().convention()
                : Optional.empty();
    }

    /** 10.200.100.250 is an address or a version, unless the file has decimal commas elsewhere. */
    private static boolean isDottedCode(Reading reading) {
        return reading instanceof NumberReading number
                && number.convention().equals(Optional.of(Convention.DECIMAL_COMMA))
                && !number.sawDecimalMark();
    }

    /**
     * @param given the user's word, which comes first
     * @param evident what the file's other columns show
     */
    Verdict verdict(Set<Convention> given, Set<Convention> evident, char separator) {
        if (!sawValue) {
            return sawMissingText ? new Text("it holds no values") : new Empty();
        }
        if (readings.isEmpty()) {
            return new Text(misfit);
        }
        Reading first = readings.getFirst();
        if (isDottedCode(first)
                && !given.contains(Convention.DECIMAL_COMMA)
                && !evident.contains(Convention.DECIMAL_COMMA)) {
            return new Text(firstDoubtful);
        }
        if (readings.size() == 1 || first.convention().isEmpty()) {
            return typed(first);
        }
        // Semicolons are how a spreadsheet writes where the point groups thousands; elsewhere 1.234 is what it seems.
        boolean plainPoint = first instanceof NumberReading number && !number.sawGroupMark() && separator != ';';
        Optional<Reading> chosen = onlyOneOf(given);
        if (chosen.isEmpty() && plainPoint) {
            chosen = evident.contains(Convention.DECIMAL_COMMA) ? Optional.empty() : Optional.of(first);
        } else if (chosen.isEmpty()) {
            chosen = onlyOneOf(evident);
        }
        return chosen.map(this::typed)
                .orElseGet(() -> new Ambiguous(firstDoubtful
                        + (first instanceof NumberReading
                                ? ", which may be thousands or a fraction: give --decimal-mark point or comma"
                                : ", where the day or the month may come first: give --date-order dmy or mdy")));
    }

    private Optional<Reading> onlyOneOf(Set<Convention> conventions) {
        List<Reading> fitting = readings.stream()
                .filter(reading ->
                        reading.convention().filter(conventions::contains).isPresent())
                .toList();
        return fitting.size() == 1 ? Optional.of(fitting.getFirst()) : Optional.empty();
    }

    private Verdict typed(Reading reading) {
        return reading.type().isPresent()
                ? new Typed(reading, reading.isCanonical() && !sawMissingText)
                : new Text("no numeric type holds all its digits");
    }
}
