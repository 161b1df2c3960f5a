package dev.rabbet.store.state;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.store.file.Manifest;
import dev.rabbet.store.file.PartFile;
import dev.rabbet.store.journal.Journal;
import java.io.Serial;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Orders inserts with the changes that depend on all of a table's rows, such as a delete by a condition, on any number of
 * replicas. Such a change commits only if no insert has come since it read the table. If one has, it sets a {@link
 * Manifest.Pause} and reads again. An insert waits for a pause to end, but no longer than it says, as its owner may have died.
 */
public final class Turns {
    private static final long LEAST_PAUSE_MILLIS = 1000;
    private static final long LONGEST_NAP_MILLIS = 100;

    /**
     * What a change has seen.
     *
     * @param inserts how many the table had had; -1 if it does not matter
     * @param pause its own, if it has set one
     */
    public record Turn(long inserts, Manifest.@Nullable Pause pause) {
        public static final Turn ANY = new Turn(-1, null);
    }

    private static final class Overtaken extends RuntimeException {
        @Serial
        private static final long serialVersionUID = 1L;
    }

    private final Journal journal;
    private final CurrentState current;

    public Turns(Journal journal, CurrentState current) {
        this.journal = journal;
        this.current = current;
    }

    /** Runs work that reads the table and then {@linkplain #commit commits}, as often as it is overtaken. */
    public <T> T undisturbed(Execution execution, Function<Turn, T> work) {
        Manifest.Pause pause = null;
        try {
            while (true) {
                long began = System.nanoTime();
                current.follow();
                try (TableState state = current.hold()) {
                    return work.apply(new Turn(state.manifest().inserts(), pause));
                } catch (Overtaken e) {
                    long took = Duration.ofNanos(System.nanoTime() - began).toMillis();
                    long millis = LEAST_PAUSE_MILLIS + 2 * Math.max(took, pause == null ? 0 : pause.millis());
                    pause = commit(
                                    List.of(),
                                    new Turn(-1, pause),
                                    null,
                                    before -> before.withPause(new Manifest.Pause(before.sequence(), millis)),
                                    execution)
                            .pause();
                }
            }
        } finally {
            resume(pause, execution);
        }
    }

    private void resume(Manifest.@Nullable Pause own, Execution execution) {
        try {
            if (own != null) {
                current.change(
                        List.of(), before -> own.equals(before.pause()) ? before.withPause(null) : before, execution);
            }
        } catch (RabbetException e) {
            // It ends by itself.
        }
    }

    /** Commits in its turn, unless a commit with this id has been made. */
    public Manifest commit(
            Collection<PartFile> written,
            Turn turn,
            @Nullable String id,
            UnaryOperator<Manifest> edit,
            Execution execution) {
        long began = System.nanoTime();
        Predicate<Manifest> holdsUp = manifest -> {
            Manifest.Pause pause = manifest.pause();
            return pause != null
                    && !pause.equals(turn.pause())
                    && Duration.ofNanos(System.nanoTime() - began).toMillis() < pause.millis();
        };
        AtomicBoolean waits = new AtomicBoolean();
        while (true) {
            Manifest after = current.change(
                    written,
                    before -> {
                        boolean isRepeated = before.parts().remembers(id);
                        waits.set(!isRepeated && holdsUp.test(before));
                        if (isRepeated || waits.get()) {
                            return before;
                        }
                        if (turn.inserts() >= 0 && turn.inserts() != before.inserts()) {
                            throw new Overtaken();
                        }
                        Manifest edited = edit.apply(before.withPause(null));
                        return edited.with(edited.parts().remembering(id));
                    },
                    execution);
            if (!waits.get()) {
                return after;
            }
            // Not by trying again, as each try sends the files to an object store.
            for (long nap = 1; holdsUp.test(journal.latest()); nap = Math.min(2 * nap, LONGEST_NAP_MILLIS)) {
                execution.checkCancelled();
                LockSupport.parkNanos(Duration.ofMillis(nap).toNanos());
            }
        }
    }
}
