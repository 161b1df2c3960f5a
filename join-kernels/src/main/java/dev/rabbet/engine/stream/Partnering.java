package dev.rabbet.engine.stream;

import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.join.JoinKind;
import dev.rabbet.engine.run.Collector;

/** A way to join driving rows with all their candidates. */
interface Partnering {
    /**
     * Adds the rows of the join, as one of this kind, to a collector.
     *
     * @param places each row's position among all the driving rows of the demand
     */
    void join(JoinKind kind, Rows rows, Selection places, Demand demand, Collector collector);
}
