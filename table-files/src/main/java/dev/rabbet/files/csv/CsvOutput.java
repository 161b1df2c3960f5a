package dev.rabbet.files.csv;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategies;
import dev.rabbet.files.CellText;
import java.io.IOException;
import java.io.OutputStream;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;

/** Writes UTF-8 CSV in which null is an empty cell and empty text is a pair of quotes. */
public final class CsvOutput {
    private static final Pattern FORMULA = Pattern.compile("(?![-+][0-9.,]+([eE][-+]?[0-9]+)?$)[-+=@\t\r]");

    private CsvOutput() {}

    /** Puts an apostrophe before text that a spreadsheet would run. */
    public static String escapeFormula(String cell) {
        return FORMULA.matcher(cell).lookingAt() ? "'" + cell : cell;
    }

    /** Passes every heading, and every cell that is not null, through {@code escape}. */
    public static void write(ArrowReader batches, OutputStream out, char separator, UnaryOperator<String> escape)
            throws IOException {
        CsvWriter writer = CsvWriter.builder()
                .fieldSeparator(separator)
                .lineDelimiter(LineDelimiter.LF)
                .quoteStrategy(QuoteStrategies.EMPTY)
                .bufferSize(1 << 16)
                .build(out);
        VectorSchemaRoot batch = batches.getVectorSchemaRoot();
        writer.writeRecord(batch.getSchema().getFields().stream()
                .map(field -> escape.apply(field.getName()))
                .toList());
        String[] record = new String[batch.getFieldVectors().size()];
        while (batches.loadNextBatch()) {
            CellText[] columns = batch.getFieldVectors().stream()
                    .map(vector -> CellText.of(vector, batches))
                    .toArray(CellText[]::new);
            for (int row = 0; row < batch.getRowCount(); row++) {
                for (int column = 0; column < columns.length; column++) {
                    String text = columns[column].at(row);
                    record[column] = text == null ? null : escape.apply(text);
                }
                writer.writeRecord(record);
            }
        }
        writer.flush();
    }
}
