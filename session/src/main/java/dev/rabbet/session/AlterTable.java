package dev.rabbet.session;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.rabbet.engine.spec.JsonObject;
import dev.rabbet.engine.syntax.Sql;
import dev.rabbet.engine.syntax.Statement;
import dev.rabbet.engine.syntax.Statement.ColumnVerb;
import dev.rabbet.store.schema.Alteration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Turns {@code ALTER TABLE}, whose names are in any letter case, into an alteration of some columns. */
final class AlterTable {
    private AlterTable() {}

    /** Empty if {@code IF [NOT] EXISTS} leaves nothing to do. */
    static Optional<Alteration> resolve(Statement.Alter alter, List<String> before) {
        List<String> after = new ArrayList<>(before);
        List<Statement.ColumnChange> changes = alter.columns().stream()
                .sorted(Comparator.comparing(Statement.ColumnChange::verb))
                .toList();
        // Two columns may swap their names.
        changes.stream()
                .filter(change -> change.verb() == ColumnVerb.DROP || change.verb() == ColumnVerb.RENAME)
                .forEach(change -> after.remove(Sql.spelling(change.column(), before)));
        ObjectNode body = JsonNodeFactory.instance.objectNode();
        for (Statement.ColumnChange change : changes) {
            ColumnVerb verb = change.verb();
            List<String> names = verb == ColumnVerb.DROP || verb == ColumnVerb.RENAME ? before : after;
            // A new name is spelled as one that it clashes with, so that the alteration refuses it.
            String column = Sql.spelling(change.column(), names);
            String to = verb == ColumnVerb.RENAME ? Sql.spelling(change.to(), after) : change.to();
            if (change.isConditional() && names.contains(column) == (verb == ColumnVerb.ADD)) {
                continue;
            }
            String field = verb.name().toLowerCase(Locale.ROOT);
            if (verb == ColumnVerb.DROP) {
                body.withArrayProperty(field).add(column);
            } else if (body.withObjectProperty(field).replace(column, TextNode.valueOf(to)) != null) {
                throw change.at().error("the column \"" + column + "\" is named twice");
            }
            if (verb == ColumnVerb.RENAME || verb == ColumnVerb.ADD) {
                after.add(verb == ColumnVerb.ADD ? column : to);
            }
        }
        return body.isEmpty()
                ? Optional.empty()
                : Optional.of(Alteration.read(new JsonObject(body, "", Alteration.FIELDS.toArray(String[]::new))));
    }
}
