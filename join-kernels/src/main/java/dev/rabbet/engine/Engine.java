package dev.rabbet.engine;

import dev.rabbet.engine.plan.PlannedQuery;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Tuning;
import dev.rabbet.engine.run.Workshop;
import dev.rabbet.engine.spec.JsonObject;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.engine.table.Feed;
import dev.rabbet.engine.table.ReaderFeed;
import dev.rabbet.engine.table.Table;
import java.util.Map;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;

/**
 * Joins Arrow record batches in this process. One engine serves any number of threads.
 *
 * {@snippet :
 * try (Engine engine = new Engine(EngineSettings.defaults());
 *         ArrowReader result = engine.join("{\"left\": \"a\", \"right\": \"b\", \"on\": \"k\"}", Map.of("a", a, "b", b), allocator)) {
 *     while (result.loadNextBatch()) {
 *         System.out.print(result.getVectorSchemaRoot().contentToTSVString());
 *     }
 * }
 * }
 *
 * <p>A request that cannot be answered throws {@link RabbetException}, from {@link #join} or from the result's reader.
 */
public final class Engine implements AutoCloseable {
    private final Workshop workshop;

    public Engine(EngineSettings settings) {
        workshop = new Workshop(settings.threads(), settings.memoryLimit(), Tuning.configured());
    }

    /**
     * Starts a join. The tables that the spec names are read to their end now, except one called {@code $stream}, which
     * is read as the result is. The caller closes the tables' readers, after the result's.
     *
     * @param allocator accounts for the result's batches, whose memory stays the engine's
     */
    public ArrowReader join(String spec, Map<String, ArrowReader> tables, BufferAllocator allocator) {
        return new ResultReader(plan(spec, tables), workshop.executor(), allocator);
    }

    /** Tells how a join would be run, or with {@code analyze}, runs it and tells how it went. */
    public Explanation explain(String spec, Map<String, ArrowReader> tables, boolean analyze) {
        try (PlannedQuery query = plan(spec, tables)) {
            return query.explain(analyze);
        }
    }

    /** The native memory that running joins and their unclosed results hold. */
    public long allocatedBytes() {
        return workshop.pool().allocatedBytes();
    }

    private PlannedQuery plan(String spec, Map<String, ArrowReader> tables) {
        return new PlannedQuery(
                JsonObject.parse(spec),
                table -> {
                    ArrowReader reader = tables.get(table.name());
                    if (reader == null) {
                        throw Catalog.unknown(table.name(), tables.keySet());
                    }
                    Feed feed = new ReaderFeed(reader, workshop.pool());
                    if (table.name().equals(Catalog.STREAM)) {
                        return feed;
                    }
                    try (feed;
                            Execution execution = workshop.begin()) {
                        return Table.read(feed, execution);
                    }
                },
                workshop.begin());
    }

    @Override
    public void close() {
        workshop.close();
    }
}
