package dev.rabbet.engine.stream;

import dev.rabbet.engine.RabbetException;

/** A {@code max_rows}, which limits the answer at each step. The answer's rows are counted from its changes. */
public final class RowLimit {
    private final Relation relation;
    private final long most;
    private long rows;
    private long rowsAfterPass;

    public RowLimit(Relation relation, long most) {
        this.relation = relation;
        this.most = most;
    }

    void check(Pass pass, long firstEvent) {
        Rows changed = pass.changed(relation);
        long count = rows;
        for (int row = 0; row < changed.count(); row++) {
            count += changed.group(row) % 2 == 0 ? -1 : 1;
            // A step's removals come first, so the count is at its highest when the step is done.
            if (count > most) {
                throw RabbetException.invalid("at event " + (firstEvent + changed.group(row) / 2)
                        + " the join of the windows has more than the " + most + " rows that max_rows allows");
            }
        }
        rowsAfterPass = count;
    }

    /** The pass last checked will not be tried again. */
    void commit() {
        rows = rowsAfterPass;
    }
}
