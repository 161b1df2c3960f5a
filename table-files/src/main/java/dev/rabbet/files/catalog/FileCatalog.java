package dev.rabbet.files.catalog;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.rabbet.engine.Analysis;
import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.plan.analysis.Mentions;
import dev.rabbet.engine.plan.analysis.Mentions.Mention;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.RuntimeEnv;
import dev.rabbet.engine.source.TableSource;
import dev.rabbet.engine.spec.Spec;
import dev.rabbet.engine.spec.SpecReader;
import dev.rabbet.engine.spec.SqlSpec;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.files.FileInput;
import dev.rabbet.files.csv.CsvTable;
import dev.rabbet.files.io.TableFileException;
import dev.rabbet.files.table.DataFile;
import dev.rabbet.files.table.FileTable;
import dev.rabbet.files.table.Partitions;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** The files that one spec names, in front of some other tables. The command, Python and Java all open files through this. */
public final class FileCatalog implements Catalog, AutoCloseable {
    private final RuntimeEnv runtime;
    private final Catalog others;
    private final FileListener listener;
    private final Map<String, CsvTable> csv = new LinkedHashMap<>();
    private final Map<String, Schema> fixed = new HashMap<>();
    private final Map<String, FileTable> tables = new LinkedHashMap<>();
    private final Map<String, OpenedInput> opened = new LinkedHashMap<>();
    private final CsvTyping typing = new CsvTyping(csv, fixed);
    private @Nullable Analysis analysis;
    private boolean isReleased;

    public FileCatalog(RuntimeEnv runtime, Catalog others, FileListener listener) {
        this.runtime = runtime;
        this.others = others;
        this.listener = listener;
    }

    /**
     * Opens the files, and gives the columns of delimited text the types that the spec needs.
     *
     * @param schemas of the spec's other tables
     */
    public void open(JsonNode spec, Map<String, FileInput> inputs, Map<String, Schema> schemas, ResultForm form)
            throws IOException {
        try (Execution execution = runtime.begin()) {
            open(spec, inputs, schemas, form, execution);
        }
    }

    /** The same, as part of a request that may be cancelled. */
    public void open(
            JsonNode spec,
            Map<String, FileInput> inputs,
            Map<String, Schema> schemas,
            ResultForm form,
            Execution execution)
            throws IOException {
        // What such a statement reads goes into a table, whatever becomes of its count.
        if (spec.has("sql")
                && SpecReader.read(spec).spec() instanceof SqlSpec sql
                && sql.sql().statement().changes()) {
            form = ResultForm.ARROW;
        }
        openHeaders(spec, inputs, schemas, form, execution);
        typing.fit(analysis(), form);
        for (var input : opened.entrySet()) {
            String name = input.getKey();
            if (!input.getValue().jsonMoments().isEmpty()) {
                tables.put(
                        name,
                        input.getValue()
                                .withJsonText(column -> typing.isJsonText(new Analysis.Origin(name, column)))
                                .table(runtime.pool()));
            }
        }
        addCsvTables();
    }

    /** Opens the files only as far as the names of their columns. Delimited text has no types or rows yet. */
    public void openHeaders(
            JsonNode spec,
            Map<String, FileInput> inputs,
            Map<String, Schema> schemas,
            ResultForm form,
            Execution execution)
            throws IOException {
        List<Mention> mentions = Mentions.of(SpecReader.read(spec).spec(), inputs.keySet());
        // First, so that a mistyped second name is not reported only after a long first file.
        Map<String, List<DataFile>> files = new HashMap<>();
        for (var input : inputs.entrySet()) {
            files.put(input.getKey(), OpenedInput.list(input.getValue()));
        }
        fixed.putAll(schemas);

        for (var input : inputs.entrySet()) {
            String name = input.getKey();
            var expected = new OpenedInput.ExpectedNames(
                    names(name, mentions, Mention::isKey), names(name, mentions, _ -> true));
            opened.put(
                    name,
                    add(
                            name,
                            OpenedInput.open(
                                    input.getValue(),
                                    requireNonNull(files.get(name)),
                                    expected,
                                    form.hidesDictionaries(),
                                    execution,
                                    listener)));
        }
        OpenedInput.requireDeclaredColumns(opened.values());
        analysis = typing.analyze(spec, mentions, execution);
        addCsvTables();
    }

    private void addCsvTables() throws TableFileException {
        for (String name : csv.keySet()) {
            tables.put(name, requireNonNull(opened.get(name)).table(runtime.pool()));
        }
    }

    private OpenedInput add(String name, OpenedInput input) throws TableFileException {
        if (input.csv() == null) {
            FileTable table = input.table(runtime.pool());
            tables.put(name, table);
            fixed.put(name, table.schema());
            input.jsonMoments().forEach(column -> typing.addJsonMoment(new Analysis.Origin(name, column)));
        } else {
            csv.put(name, input.csv());
            fixed.put(name, new Schema(Partitions.fields(input.files())));
        }
        return input;
    }

    private static Set<String> names(String table, List<Mention> mentions, Predicate<Mention> wanted) {
        return mentions.stream()
                .filter(mention -> mention.tables().contains(table) && wanted.test(mention))
                .map(Mention::name)
                .collect(Collectors.toSet());
    }

    /** What the spec does with its tables. */
    public Analysis analysis() {
        return requireNonNull(analysis);
    }

    public FileTable table(String name) {
        return requireNonNull(tables.get(name));
    }

    /** What a server needs of a table. The columns that the spec neither reads nor shows keep their names, and are nulls. */
    public FileTable needed(String name) {
        Set<String> columns = analysis().columns().stream()
                .flatMap(column -> column.from().stream())
                .filter(origin -> origin.table().equals(name))
                .map(Analysis.Origin::column)
                .collect(Collectors.toCollection(HashSet::new));
        Stream.ofNullable(analysis().tables().get(name)).forEach(use -> columns.addAll(use.read()));
        return table(name).withOnly(columns);
    }

    /** Roughly a table's size once decompressed. */
    public long bytes(String name) {
        return table(name).bytes();
    }

    @Override
    public TableSource open(Spec.Named table) {
        FileTable file = tables.get(table.name());
        return file == null ? others.open(table) : file;
    }

    @Override
    public Collection<String> names() {
        return Stream.concat(tables.keySet().stream(), others.names().stream()).toList();
    }

    @Override
    public String spelling(String written) {
        return spelling(written, tables.keySet(), others);
    }

    /** Hands the tables over to a query that outlives this, and closes those that it names. */
    public Map<String, FileTable> release() {
        isReleased = true;
        csv.forEach((name, table) -> {
            if (!analysis().tables().containsKey(name)) {
                table.close();
            }
        });
        return tables;
    }

    /** Adds, to the engine's complaint, how the files came to be read so. */
    public String explain(String complaint) {
        return typing.explain(complaint);
    }

    public RabbetException explained(RabbetException refusal) {
        return new RabbetException(refusal.code(), explain(String.valueOf(refusal.getMessage())));
    }

    @Override
    public void close() {
        if (!isReleased) {
            csv.values().forEach(CsvTable::close);
        }
    }
}
