package dev.rabbet.files.csv;

import de.siegmar.fastcsv.reader.CsvParseException;
import dev.rabbet.files.TableFileException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A file's header, and the dialect under which it was found. The two are chosen together: a title such as "Sales, 2024"
 * or a column of decimal commas misleads any guess that only counts separators.
 *
 * @param titleRows how many rows that hold something stand above it
 */
record Header(Dialect dialect, long line, int titleRows, List<String> names) {
    private static final int SAMPLED_ROWS = 100;

    private record Row(long line, List<String> cells, boolean padded) {
        /** An empty first cell counts, since that is how pandas and R head the index. */
        long filled() {
            return 1 + cells.stream().skip(1).filter(cell -> !cell.isEmpty()).count();
        }

        boolean namesAny(Set<String> keys) {
            return cells.stream().anyMatch(cell -> keys.stream().anyMatch(cell::equalsIgnoreCase));
        }
    }

    private record Candidate(Header header, boolean namesKey, long agreeingRows) {
        static final Comparator<Candidate> BY_MERIT = Comparator.comparing(Candidate::namesKey)
                .thenComparing(candidate -> candidate.header.names.size() > 1)
                .thenComparingLong(Candidate::agreeingRows)
                .thenComparingInt(candidate -> candidate.header.names.size());
    }

    static Header find(String name, Path path, CsvOptions options) throws IOException {
        List<Candidate> candidates = new ArrayList<>();
        for (char separator : options.separators()) {
            candidate(new Dialect(name, path, options.encoding(), separator, false), options.keys())
                    .ifPresent(candidates::add);
        }
        return candidates.stream()
                .max(Candidate.BY_MERIT)
                .orElseThrow(() -> new TableFileException(
                        name + " has no header row: it is empty, or its first row has a stray quote"))
                .header();
    }

    /** The header is the first row that is more than half as full as a usual one, or the first such to name a key. */
    private static Optional<Candidate> candidate(Dialect dialect, Set<String> keys) throws IOException {
        List<Row> sample = sample(dialect);
        if (sample.isEmpty()) {
            return Optional.empty();
        }
        long usual = sample.stream().mapToLong(Row::filled).sorted().toArray()[sample.size() / 2];
        List<Row> full = sample.stream().filter(row -> 2 * row.filled() > usual).toList();
        Row header = full.stream().filter(row -> row.namesAny(keys)).findFirst().orElse(full.getFirst());
        if (header.padded() && !dialect.padded()) {
            return candidate(dialect.withPadding(), keys);
        }
        int titleRows = sample.indexOf(header);
        long agreeing = sample.stream()
                .skip(titleRows)
                .filter(row -> row.cells().size() == header.cells().size())
                .count();
        return Optional.of(new Candidate(
                new Header(dialect, header.line(), titleRows, header.cells()), header.namesAny(keys), agreeing));
    }

    private static List<Row> sample(Dialect dialect) throws IOException {
        List<Row> sample = new ArrayList<>();
        try (var rows = new Rows(dialect)) {
            while (sample.size() < SAMPLED_ROWS && rows.next()) {
                List<Cell> cells =
                        IntStream.range(0, rows.width()).mapToObj(rows::cell).toList();
                boolean padded = cells.size() > 1 && cells.stream().skip(1).allMatch(cell -> cell.start > 0);
                sample.add(
                        new Row(rows.line(), cells.stream().map(Cell::trimmed).toList(), padded));
            }
        } catch (CsvParseException brokenQuoting) {
            // Judged by the rows before it. If this dialect wins even so, the full pass reports the line.
        }
        return sample;
    }

    /** Starts a pass whose first {@link #nextRow} is the first row of data. */
    Rows openRows() throws IOException {
        var rows = new Rows(dialect);
        for (int skipped = 0; skipped <= titleRows; skipped++) {
            rows.next();
        }
        return rows;
    }

    /** Moves to the next row, which then has a cell for every name. */
    boolean nextRow(Rows rows) throws TableFileException {
        try {
            if (!rows.next()) {
                return false;
            }
        } catch (CsvParseException broken) {
            throw TableFileException.cannot("read line " + rows.line() + " of " + dialect.name(), broken);
        }
        boolean fits = rows.width() >= names.size();
        for (int extra = names.size(); extra < rows.width(); extra++) {
            fits &= rows.cell(extra).isBlank();
        }
        if (!fits) {
            throw new TableFileException("line " + rows.line() + " of " + dialect.name() + " has " + rows.width()
                    + (rows.width() == 1 ? " cell" : " cells") + ", but the header on line " + line + " has "
                    + names.size());
        }
        return true;
    }
}
