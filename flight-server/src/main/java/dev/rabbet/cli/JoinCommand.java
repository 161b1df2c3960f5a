package dev.rabbet.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rabbet.engine.Engine;
import dev.rabbet.engine.EngineSettings;
import dev.rabbet.engine.RabbetException;
import dev.rabbet.files.TableFile;
import dev.rabbet.files.TableFileException;
import dev.rabbet.files.TerminalText;
import dev.rabbet.files.csv.CsvOutput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code rabbet join}: files in, the engine in this process, a file or standard output out. */
@Command(
        name = "join",
        description = "Join CSV, Parquet and Arrow files.",
        customSynopsis = {
            "rabbet join LEFT RIGHT --on KEY [OPTION]... [-o OUT]",
            "   or: rabbet join --spec FILE --table NAME=PATH... [OPTION]... [-o OUT]"
        },
        sortOptions = false,
        modelTransformer = SpecFlags.class,
        usageHelpWidth = 100)
final class JoinCommand implements Callable<Integer> {
    /** Vector API code is slower than scalar code until it is compiled, which a smaller join does not repay. */
    private static final long SIMD_BYTES = 32L << 20;

    @Parameters(
            arity = "0..2",
            paramLabel = "LEFT RIGHT",
            hideParamSyntax = true,
            description = "Files; a folder of Parquet parts; or - for CSV on standard input.")
    private List<String> files = new ArrayList<>();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "OUT",
            description = "A .csv, .tsv, .csv.gz, .parquet, .arrow or .arrows file. By default, standard output.")
    private String output = "-";

    @Option(names = "--spec", paramLabel = "FILE", description = "A spec, as JSON. Flags replace its fields.")
    private @Nullable Path specFile;

    @Option(names = "--table", paramLabel = "NAME=PATH", description = "The file for a table that the spec names.")
    private Map<String, String> locations = new LinkedHashMap<>();

    @Option(names = "--explain", description = "Print the plan instead of the result.")
    private boolean explain;

    @Option(names = "--analyze", description = "Run the join, and print the plan with its rows and times.")
    private boolean analyze;

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            converter = ByteSize.class,
            description = "The most that the join may hold, such as 8G.")
    private @Nullable Long memory;

    @Option(names = "--threads", paramLabel = "N", description = "By default, one a core.")
    private @Nullable Integer threads;

    @Option(names = "--escape-formulas", description = "In CSV output, put ' before text that a spreadsheet would run.")
    private boolean escapeFormulas;

    @Mixin
    private CsvFlags csv = new CsvFlags();

    private CommandSpec command = CommandSpec.create();

    @Spec
    void setCommand(CommandSpec command) {
        this.command = command;
    }

    @Override
    public Integer call() throws IOException {
        SpecTree spec = spec();
        UnaryOperator<String> escape = escapeFormulas ? CsvOutput::escapeFormula : UnaryOperator.identity();
        try (Destination destination = Destination.open(output, escape);
                Progress progress = new Progress()) {
            Map<String, TableFile> tables = new InputFiles(
                            csv,
                            spec.keysAndTimes().map(SpecTree.SideColumn::name).collect(Collectors.toSet()),
                            progress)
                    .open(locations);
            var typing = new CsvTyping(spec, tables);
            typing.matchLetterCase();
            typing.requireUnambiguous();
            typing.reconcileKeys();
            if (destination.isText()) {
                typing.keepCellsAsWritten();
            }
            if (tables.values().stream().mapToLong(TableFile::bytes).sum() >= SIMD_BYTES) {
                VectorModule.load();
            }
            EngineSettings settings = settings();
            try (BufferAllocator allocator = new RootAllocator();
                    Engine engine = new Engine(settings)) {

                run(spec, new FileJoin(engine, tables, settings.memoryLimit(), allocator, progress), destination);
            } catch (RabbetException refusal) {
                throw new CommandException(typing.explain(String.valueOf(refusal.getMessage())));
            }
        }
        return ExitCode.OK;
    }

    private void run(SpecTree spec, FileJoin join, Destination destination) throws IOException {
        if (explain || analyze) {
            String plan = join.explain(spec, analyze)
                    .lines()
                    .map(line -> TerminalText.escape(line) + "\n")
                    .collect(Collectors.joining());
            join.progress.close();
            Destination.standardOutput().write(plan.getBytes(UTF_8));
            return;
        }
        var matches = new MatchCheck(spec, join);
        try (ArrowReader result = SpilledJoin.suits(spec, join) ? new SpilledJoin(spec, join) : join.open(spec)) {
            destination.write(join.progress.watch("Joining", matches.watch(result), join.allocator), join.allocator);
        }
        Optional<String> notice = matches.notice();
        join.progress.close();
        // Last, since the check reads the inputs again and the output may replace one.
        destination.commit();
        notice.ifPresent(Main::report);
    }

    private SpecTree spec() throws IOException {
        ObjectNode spec = specFile == null ? SpecFlags.JSON.createObjectNode() : readSpec(specFile);
        if (files.size() == 2) {
            for (int index = 0; index < 2; index++) {
                // A table goes by its file's name, which is then what the engine's messages say.
                String file = files.get(index);
                String name = file.equals("-") ? "standard input" : file;
                name += locations.containsKey(name) ? " (right)" : "";
                locations.put(name, file);
                spec.put(SpecTree.SIDES.get(index), name);
            }
        } else if (specFile == null || !files.isEmpty()) {
            throw new ParameterException(command.commandLine(), "give two files, or --spec and --table");
        }
        SpecFlags.apply(command.commandLine().getParseResult(), spec);
        var tree = new SpecTree(spec);
        for (String table : tree.tables()) {
            if (!locations.containsKey(table)) {
                throw new CommandException(
                        "the spec names the table \"" + table + "\": give it as --table " + table + "=PATH"
                                + (locations.isEmpty()
                                        ? ""
                                        : " (there are only " + String.join(", ", locations.keySet()) + ")"));
            }
        }
        locations.keySet().retainAll(tree.tables());
        return tree;
    }

    static ObjectNode readSpec(Path file) throws IOException {
        byte[] json;
        try {
            json = Files.readAllBytes(file);
        } catch (IOException failure) {
            throw TableFileException.cannot("read " + file, failure);
        }
        if (SpecFlags.parse(file.toString(), json) instanceof ObjectNode spec) {
            return spec;
        }
        throw new CommandException(file + " must hold a JSON object");
    }

    private EngineSettings settings() {

        EngineSettings settings = EngineSettings.defaults();
        settings = threads == null ? settings : settings.withThreads(threads);
        return memory == null ? settings : settings.withMemoryLimit(memory);
    }
}
