package dev.rabbet.engine.table;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.refusal.Suggestions;
import dev.rabbet.engine.spec.Spec;
import java.util.Collection;

/** Finds the tables that a spec names. */
public interface Catalog {
    /** The table that is the batches a client writes. */
    String STREAM = "$stream";

    /** The input as it is now, which the caller closes. Throws {@link #unknown} if there is none. */
    Input open(Spec.Named table);

    static RabbetException unknown(String name, Collection<String> known) {
        return new RabbetException(
                RabbetException.Code.NOT_FOUND,
                "there is no table \"" + name + "\"" + Suggestions.nearest(name, known));
    }
}
