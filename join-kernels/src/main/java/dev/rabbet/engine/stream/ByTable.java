package dev.rabbet.engine.stream;

import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.join.JoinKind;
import dev.rabbet.engine.join.JoinMethod;
import dev.rabbet.engine.run.Collector;
import dev.rabbet.engine.run.Frame;
import java.util.EnumMap;
import java.util.Map;

/** A table is the same at every step, so driving rows go through the ordinary join, with its index and algorithm. */
final class ByTable implements Partnering {
    private final TableSide table;
    private final Pairing pairing;
    private final Map<JoinKind, JoinMethod> methods = new EnumMap<>(JoinKind.class);

    ByTable(TableSide table, Pairing pairing) {
        this.table = table;
        this.pairing = pairing;
    }

    @Override
    public void join(JoinKind kind, Rows rows, Selection places, Demand demand, Collector collector) {
        Pass pass = demand.pass();
        Frame driving = pairing.drivingIntoTable(rows, places);
        table.searchable(methods.computeIfAbsent(kind, pairing::withTable), driving, pass)
                .run(driving, pass.execution(), (frame, _) -> pass.keep(frame, collector));
    }
}
