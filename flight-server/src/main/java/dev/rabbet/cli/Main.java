package dev.rabbet.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ScopeType;

/** The {@code rabbet} command. Every failure is one sentence on standard error and a non-zero exit. */
@Command(
        name = "rabbet",
        description = "A join engine for Apache Arrow.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        scope = ScopeType.INHERIT,
        subcommands = {ServeCommand.class})
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        VectorModule.load();
        System.exit(new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((mistake, given) -> {
                    String command = mistake.getCommandLine().getCommandSpec().qualifiedName();
                    report(mistake.getMessage() + " (see " + command + " --help).");
                    return ExitCode.USAGE;
                })
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    report(describe(failure));
                    return ExitCode.SOFTWARE;
                })
                .execute(arguments));
    }

    private static String describe(Throwable failure) {
        return switch (failure) {
            case UncheckedIOException unchecked -> describe(unchecked.getCause());
            case IOException expected -> String.valueOf(expected.getMessage());
            default -> "Internal error: " + failure;
        };
    }

    private static void report(String sentence) {
        System.err.println("rabbet: " + sentence);
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"rabbet " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
