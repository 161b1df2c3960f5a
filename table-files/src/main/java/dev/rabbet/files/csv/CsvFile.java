package dev.rabbet.files.csv;

import dev.rabbet.files.TableFile;
import dev.rabbet.files.TableFileException;
import dev.rabbet.files.csv.ColumnSurvey.Verdict;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;

/** Delimited text. Opening it takes one pass over the whole file, which checks every row and types the columns. */
public final class CsvFile implements TableFile {
    private static final int ROWS_BETWEEN_REPORTS = 1 << 14;

    private final Header header;
    private final List<CsvColumn> columns;
    private final long characters;

    private CsvFile(Header header, List<CsvColumn> columns, long characters) {
        this.header = header;
        this.columns = columns;
        this.characters = characters;
    }

    /** Tells {@code progress} now and then how many rows it has seen. */
    public static CsvFile open(String name, Path path, CsvOptions options, LongConsumer progress) throws IOException {
        try {
            Header header = Header.find(name, path, options);
            ColumnSurvey[] surveys = Stream.generate(ColumnSurvey::new)
                    .limit(header.names().size())
                    .toArray(ColumnSurvey[]::new);
            try (Rows rows = header.openRows()) {
                for (long count = 1; header.nextRow(rows); count++) {
                    for (int column = 0; column < surveys.length; column++) {
                        surveys[column].add(rows.cell(column), rows.line());
                    }
                    if (count % ROWS_BETWEEN_REPORTS == 0) {
                        progress.accept(count);
                    }
                }
                return new CsvFile(header, columns(header, surveys, options), rows.characters());
            }
        } catch (IOException failure) {
            throw TableFileException.cannot("read " + name, failure);
        }
    }

    private static List<CsvColumn> columns(Header header, ColumnSurvey[] surveys, CsvOptions options)
            throws TableFileException {
        Set<Convention> evident =
                Stream.of(surveys).flatMap(survey -> survey.evidence().stream()).collect(Collectors.toSet());
        List<CsvColumn> columns = new ArrayList<>();
        Set<String> taken = new HashSet<>();
        for (int position = 0; position < surveys.length; position++) {
            Verdict verdict = surveys[position].verdict(
                    options.conventions(), evident, header.dialect().separator());
            String heading = header.names().get(position);
            if (heading.isEmpty() && verdict instanceof ColumnSurvey.Empty) {
                continue;
            }
            String name = heading.isEmpty() ? "column" + (position + 1) : heading;
            if (!taken.add(name)) {
                throw new TableFileException("the header of " + header.dialect().name() + ", on line " + header.line()
                        + ", names two columns \"" + name + "\"");
            }
            columns.add(new CsvColumn(name, position, verdict));
        }
        return List.copyOf(columns);
    }

    public List<CsvColumn> columns() {
        return columns;
    }

    /** The column that has this name in some letter case, if just one has. */
    public Optional<CsvColumn> columnLike(String name) {
        List<CsvColumn> alike = columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(name))
                .toList();
        return alike.size() == 1 ? Optional.of(alike.getFirst()) : Optional.empty();
    }

    /** Refuses to guess about a column whose cells have two meanings, if its name is one that matters. */
    public void requireUnambiguous(Predicate<String> matters) throws TableFileException {
        for (CsvColumn column : columns) {
            Optional<String> doubt = column.doubt();
            if (doubt.isPresent() && matters.test(column.name())) {
                throw new TableFileException("in column \"" + column.name() + "\" of " + name() + ", " + doubt.get());
            }
        }
    }

    /** A sentence for the user, if rows above the header were passed over. */
    public Optional<String> titleNotice() {
        return header.titleRows() == 0
                ? Optional.empty()
                : Optional.of("took line " + header.line() + " of " + name()
                        + " as its header, and skipped the lines above it");
    }

    @Override
    public String name() {
        return header.dialect().name();
    }

    @Override
    public long bytes() {
        return characters;
    }

    @Override
    public Schema schema() {
        return new Schema(columns.stream().map(CsvColumn::field).toList());
    }

    @Override
    public ArrowReader read(BufferAllocator allocator) throws IOException {
        return new CsvBatches(header, columns, schema(), allocator);
    }
}
