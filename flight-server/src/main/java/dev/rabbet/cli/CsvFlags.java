package dev.rabbet.cli;

import dev.rabbet.files.FileFormat;
import dev.rabbet.files.csv.Convention;
import dev.rabbet.files.csv.CsvOptions;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a user can say about CSV inputs that the files cannot. */
final class CsvFlags {
    enum DecimalMark {
        POINT,
        COMMA
    }

    enum DateOrder {
        DMY,
        MDY
    }

    @Option(names = "--encoding", paramLabel = "NAME", description = "Of CSV inputs; UTF-8 by default.")
    private Charset encoding = StandardCharsets.UTF_8;

    @Option(names = "--separator", paramLabel = "CHARACTER", description = "Of CSV inputs, if not , ; | or a tab.")
    private @Nullable Character separator;

    @Option(names = "--decimal-mark", paramLabel = "point|comma", description = "Settles what 1,234 means.")
    private @Nullable DecimalMark decimalMark;

    @Option(names = "--date-order", paramLabel = "dmy|mdy", description = "Settles what 01/02/2024 means.")
    private @Nullable DateOrder dateOrder;

    CsvOptions options(FileFormat format, Set<String> keys) {
        Set<Convention> conventions = EnumSet.noneOf(Convention.class);
        if (decimalMark != null) {
            conventions.add(decimalMark == DecimalMark.POINT ? Convention.DECIMAL_POINT : Convention.DECIMAL_COMMA);
        }
        if (dateOrder != null) {
            conventions.add(dateOrder == DateOrder.DMY ? Convention.DAY_FIRST : Convention.MONTH_FIRST);
        }
        if (separator != null && "\"#\r\n".indexOf(separator) >= 0) {
            throw new CommandException("--separator cannot be a quote, a # or a line end");
        }
        List<Character> usual = format == FileFormat.TSV ? List.of('\t') : CsvOptions.USUAL_SEPARATORS;
        return new CsvOptions(encoding, separator == null ? usual : List.of(separator), conventions, keys);
    }
}
