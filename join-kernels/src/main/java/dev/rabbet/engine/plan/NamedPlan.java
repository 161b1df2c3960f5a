package dev.rabbet.engine.plan;

import dev.rabbet.engine.arrow.Schemas;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.type.Fields;
import dev.rabbet.engine.type.Type;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * A plan, and the names of the columns that it shows.
 *
 * @param row the slot of {@code _row}, which the plan lacks if it is a nested join's: see {@link #numbered}
 * @param counted the part of the plan whose rows {@code _row} counts, which is beneath a side's own steps
 * @param metadata that of the table's schema, if this is the table unchanged
 */
record NamedPlan(Plan plan, List<Shown> columns, Slot row, Plan counted, Map<String, String> metadata) {
    /** One column by name. */
    record Shown(String name, Slot slot, boolean nullable) {}

    static NamedPlan of(Plan plan, List<Shown> columns) {
        return new NamedPlan(plan, columns, new Slot(Type.INT64, Namespace.ROW), plan, Map.of());
    }

    /** The plan with {@code _row}, if these slots need it. Numbering a join holds all its rows, so it is not done idly. */
    Plan numbered(Set<Slot> needed) {
        return needed.contains(row) && !plan.slots().contains(row) ? withNumbers(plan) : plan;
    }

    @SuppressWarnings("ReferenceEquality")
    private Plan withNumbers(Plan part) {
        return part != counted && part instanceof Plan.Step step
                ? step.over(withNumbers(step.input()))
                : new Plan.Numbered(part, row, true);
    }

    Schema schema() {
        return Schemas.withDistinctDictionaries(new Schema(
                columns.stream()
                        .map(column -> Fields.named(column.slot().field(), column.name(), column.nullable()))
                        .toList(),
                metadata));
    }
}
