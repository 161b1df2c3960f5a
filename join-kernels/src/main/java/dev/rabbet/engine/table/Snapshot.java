package dev.rabbet.engine.table;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Morsel;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;

/**
 * A stored table as it was at one moment. It may be larger than memory, and may be read any number of times, each time
 * for only some columns and keys.
 */
public non-sealed interface Snapshot extends Input {
    /** For the planner: at least the rows that a read shows. */
    long expectedRows();

    /** Equal for two snapshots only if they show the same rows. */
    Object version();

    /** The columns that it is sorted by. */
    List<Integer> key();

    /** Its prepared indexes, if it has any. */
    Optional<Prepared> prepared();

    /** Reads these columns of at least the rows that lie in all the ranges. */
    Reading read(List<Integer> columns, List<ColumnRange> ranges, Execution execution);

    /** Rows in consecutive pieces, which several threads may read at once. */
    interface Reading extends AutoCloseable {
        int pieces();

        /** How many blocks the table has on disk. */
        int blocks();

        /** How many of those the ranges rule out. */
        int skippedBlocks();

        /** The columns in the order asked for, held by {@code scope}. Each piece may be read once. */
        Batch piece(int index, Scope scope);

        @Override
        void close();

        /** Reads every piece on the execution's workers, each as one morsel. A piece is valid during the call. */
        default void forEach(Execution execution, BiConsumer<Batch, Morsel> action) {
            // A source runs on one worker at a time, so it only hands out tickets, and the receiver does the reading.
            Map<Frame, Integer> tickets = new ConcurrentHashMap<>();
            AtomicInteger next = new AtomicInteger();
            execution.drive(
                    pieces(),
                    scope -> {
                        if (next.get() == pieces()) {
                            return null;
                        }
                        Frame ticket = Frame.of(0, Map.of(), scope);
                        tickets.put(ticket, next.getAndIncrement());
                        return ticket;
                    },
                    (ticket, morsel) ->
                            action.accept(piece(requireNonNull(tickets.remove(ticket)), ticket.scope()), morsel));
        }
    }
}
