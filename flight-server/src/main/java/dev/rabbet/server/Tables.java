package dev.rabbet.server;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.Limits;
import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.spec.Spec;
import dev.rabbet.engine.table.Catalog;
import dev.rabbet.engine.table.Table;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** The server's tables by name. Whoever opens one keeps it as it was, whatever happens to the name. */
final class Tables implements Catalog, AutoCloseable {
    private static final String TEMPORARY_PREFIX = "$temp-";

    private final Map<String, Table> tables = new TreeMap<>();

    /** Returns the name if a client may give it to a table. */
    static String checked(String name) {
        if (name.isEmpty() || name.length() > Limits.NAME_LENGTH || name.startsWith("$")) {
            throw RabbetException.invalid("\"" + name + "\" cannot name a table: a name has 1 to " + Limits.NAME_LENGTH
                    + " characters, and does not start with $");
        }
        return name;
    }

    /** A name that is not listed, and cannot be guessed. */
    static String temporaryName() {
        return TEMPORARY_PREFIX + UUID.randomUUID();
    }

    /** Takes over the table. */
    void put(String name, Table table) {
        Table replaced;
        synchronized (this) {
            replaced = tables.put(name, table);
        }
        if (replaced != null) {
            replaced.close();
        }
    }

    /** Returns whether there was such a table. */
    synchronized boolean drop(String name) {
        Table dropped = tables.remove(name);
        if (dropped != null) {
            dropped.close();
        }
        return dropped != null;
    }

    @Override
    public synchronized Table open(Spec.Named table) {
        Table found = tables.get(table.name());
        if (found == null) {
            throw table.name().equals(STREAM)
                    ? RabbetException.invalid(
                            STREAM + " is the batches that a client writes, so it can be named only in DoExchange")
                    : Catalog.unknown(table.name(), names());
        }
        return found.retain();
    }

    synchronized List<String> names() {
        return tables.keySet().stream()
                .filter(name -> !name.startsWith(TEMPORARY_PREFIX))
                .toList();
    }

    /** The listed tables, each of which the caller closes. */
    synchronized Map<String, Table> openAll() {
        Map<String, Table> open = new LinkedHashMap<>();
        names().forEach(name -> open.put(name, requireNonNull(tables.get(name)).retain()));
        return open;
    }

    @Override
    public synchronized void close() {
        tables.values().forEach(Table::close);
        tables.clear();
    }
}
