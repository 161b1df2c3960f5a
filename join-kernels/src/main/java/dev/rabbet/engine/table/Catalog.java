package dev.rabbet.engine.table;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.refusal.Suggestions;
import dev.rabbet.engine.source.TableSource;
import dev.rabbet.engine.spec.Spec;
import dev.rabbet.engine.syntax.Sql;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the tables that a spec names. */
public interface Catalog {
    /** The table that is the batches a client writes. */
    String STREAM = "$stream";

    /** The input as it is now, which the caller closes. Throws {@link #unknown} if there is none. */
    TableSource open(Spec.Named table);

    /** The names that it is sure to have. SQL looks among them for one that is written in another case. */
    default Collection<String> names() {
        return List.of();
    }

    static Catalog of(Map<String, ? extends TableSource> sources) {
        return of(
                sources.keySet(),
                table -> Optional.<TableSource>ofNullable(sources.get(table.name()))
                        .orElseThrow(() -> unknown(table.name(), sources.keySet())));
    }

    /** A catalog that has these names. */
    static Catalog of(Collection<String> names, Catalog tables) {
        return new Catalog() {
            @Override
            public TableSource open(Spec.Named table) {
                return tables.open(table);
            }

            @Override
            public Collection<String> names() {
                return names;
            }
        };
    }

    /** A catalog of the same names, whose tables are opened in another way. */
    default Catalog openedBy(Catalog tables) {
        Catalog listing = this;
        return new Catalog() {
            @Override
            public TableSource open(Spec.Named table) {
                return tables.open(table);
            }

            @Override
            public Collection<String> names() {
                return listing.names();
            }

            @Override
            public String spelling(String written) {
                return listing.spelling(written);
            }
        };
    }

    /**
     * The table that a name in SQL means, which may be written in another case. It may be one that {@link #names} lacks
     * so far, so a catalog that wraps another passes this on.
     */
    default String spelling(String written) {
        return Sql.spelling(written, names());
    }

    /** The same, for a catalog that has tables of its own and leaves the rest to another. */
    default String spelling(String written, Collection<String> own, Catalog others) {
        return own.stream().anyMatch(written::equalsIgnoreCase)
                ? Sql.spelling(written, names())
                : others.spelling(written);
    }

    static RabbetException unknown(String name, Collection<String> known) {
        return new RabbetException(
                RabbetException.Code.NOT_FOUND,
                "there is no table \"" + name + "\"" + Suggestions.nearest(name, known));
    }
}
