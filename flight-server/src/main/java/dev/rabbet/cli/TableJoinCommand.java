package dev.rabbet.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.rabbet.client.RabbetClient;
import dev.rabbet.files.TableFile;
import dev.rabbet.files.csv.CsvOutput;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

/** {@code rabbet table join}: a join that a running server answers. */
@Command(
        name = "join",
        description = "Join the server's tables with each other or with files; or, given one table, read it.",
        sortOptions = false,
        modelTransformer = SpecFlags.class,
        usageHelpWidth = 100)
@SuppressWarnings("NullAway.Init")
final class TableJoinCommand implements Callable<Integer> {
    @Parameters(arity = "0..2", paramLabel = "LEFT RIGHT", hideParamSyntax = true, description = "Names of tables.")
    private List<String> names = new ArrayList<>();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "OUT",
            description = "A file, as for rabbet join. By default, standard output.")
    private String output = "-";

    @Option(names = "--spec", paramLabel = "FILE", description = "A spec, as JSON. Flags replace its fields.")
    private @Nullable Path specFile;

    @Option(
            names = "--table",
            paramLabel = "NAME=PATH",
            description = "A file to send, as a table for this join alone.")
    private Map<String, String> locations = new LinkedHashMap<>();

    @Option(names = "--escape-formulas", description = "In CSV output, put ' before text that a spreadsheet would run.")
    private boolean escapeFormulas;

    @Mixin
    private CsvFlags csv = new CsvFlags();

    @ParentCommand
    private TableCommand server;

    @Spec
    private CommandSpec command;

    /** One of the server's tables, whose types the keys of CSV files follow. */
    private record Served(String name, long bytes, Schema schema, RabbetClient client) implements TableFile {
        @Override
        public ArrowReader read(BufferAllocator allocator) throws IOException {
            return client.read(name);
        }
    }

    @Override
    public Integer call() throws IOException {
        SpecTree spec = spec();
        UnaryOperator<String> escape = escapeFormulas ? CsvOutput::escapeFormula : UnaryOperator.identity();
        try (Destination destination = Destination.open(output, escape)) {
            server.connected((client, allocator) -> {
                try (Progress progress = new Progress()) {
                    Map<String, TableFile> files = files(spec, client, progress);
                    Map<String, ArrowReader> readers = new HashMap<>();
                    try {
                        for (Map.Entry<String, TableFile> file : files.entrySet()) {
                            readers.put(file.getKey(), file.getValue().read(allocator));
                        }
                        try (ArrowReader result = client.join(spec.node().toString(), readers)) {
                            destination.write(progress.watch("Joining", result, allocator), allocator);
                        }
                    } finally {
                        for (ArrowReader reader : readers.values()) {
                            reader.close();
                        }
                    }
                }
            });
            destination.commit();
        }
        return ExitCode.OK;
    }

    private Map<String, TableFile> files(SpecTree spec, RabbetClient client, Progress progress) throws IOException {
        Set<String> keys = spec.keysAndTimes().map(SpecTree.SideColumn::name).collect(Collectors.toSet());
        Map<String, TableFile> files = new InputFiles(csv, keys, progress).open(locations);
        Map<String, TableFile> all = new HashMap<>(files);
        client.tables()
                .forEach(table ->
                        all.putIfAbsent(table.name(), new Served(table.name(), table.bytes(), table.schema(), client)));
        CsvTyping typing = new CsvTyping(spec, all);
        typing.matchLetterCase();
        typing.requireUnambiguous();
        typing.reconcileKeys();
        return files;
    }

    private SpecTree spec() throws IOException {
        if (specFile == null && names.isEmpty()) {
            throw new ParameterException(command.commandLine(), "give one or two tables, or --spec");
        }
        ObjectNode spec = specFile == null ? SpecFlags.JSON.createObjectNode() : JoinCommand.readSpec(specFile);
        for (int index = 0; index < names.size(); index++) {
            spec.put(names.size() == 1 ? "table" : SpecTree.SIDES.get(index), names.get(index));
        }
        SpecFlags.apply(command.commandLine().getParseResult(), spec);
        return new SpecTree(spec);
    }
}
