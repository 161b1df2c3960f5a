package dev.rabbet.engine.plan.sql;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.syntax.Node;
import dev.rabbet.engine.syntax.Position;
import dev.rabbet.engine.syntax.Select;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The names that a select list makes: its aliases, which other clauses may use, and the columns that its stars stand for. */
final class Aliases {
    private static final int MOST_NESTED = 32;

    private record Alias(String name, Node value, int position) {}

    private final Map<String, List<Alias>> aliases = new HashMap<>();
    private final IdentityHashMap<Node, Slot> pinned = new IdentityHashMap<>();

    /** An item sees only the aliases before it. */
    private int end = Integer.MAX_VALUE;

    private int nesting;

    void add(Select.Item item, int position) {
        if (item.alias() != null) {
            aliases.computeIfAbsent(Relation.folded(item.alias()), _ -> new ArrayList<>())
                    .add(new Alias(item.alias(), item.value(), position));
        }
    }

    /** A name that means this very column, even if another has its name too. */
    Node pin(Position at, Relation.Attribute column) {
        Node name = new Node.ColumnName(at, column.table(), column.name());
        pinned.put(name, column.slot());
        return name;
    }

    @Nullable
    Slot pinned(Node name) {
        return pinned.get(name);
    }

    private Optional<Alias> find(Node.ColumnName name) {
        List<Alias> alike =
                name.qualifier() == null ? aliases.getOrDefault(Relation.folded(name.name()), List.of()) : List.of();
        return Relation.spelled(
                        name.name(),
                        alike.stream().filter(alias -> alias.position() < end).toList(),
                        Alias::name)
                .reversed()
                .stream()
                .findFirst();
    }

    /** The position of the item that has this alias; -1 if none has. */
    int position(Node.ColumnName name) {
        return find(name).map(Alias::position).orElse(-1);
    }

    @Nullable
    Expression expand(Node.ColumnName name, Function<Node, Expression> translate) {
        return find(name)
                .map(alias -> inItem(alias.position(), () -> translate.apply(alias.value())))
                .orElse(null);
    }

    void runInItem(int position, Runnable work) {
        var _ = inItem(position, () -> {
            work.run();
            return position;
        });
    }

    /** Works on the expression of one item of the select list. */
    <T> T inItem(int position, Supplier<T> work) {
        if (nesting == MOST_NESTED) {
            throw RabbetException.invalid("aliases may stand for each other at most " + MOST_NESTED + " deep");
        }
        int outside = end;
        end = position;
        nesting++;
        try {
            return work.get();
        } finally {
            end = outside;
            nesting--;
        }
    }
}
