package dev.rabbet.engine.expression;

import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.type.Type;
import dev.rabbet.vector.Bits;
import java.util.List;
import java.util.stream.Collectors;

/** AND or OR of any number of operands, in three-valued logic. */
public record Junction(Connective connective, List<Expression> operands) implements Expression {
    /** Which of the two. */
    public enum Connective {
        AND,
        OR
    }

    @Override
    public Type type() {
        return Type.BOOLEAN;
    }

    @Override
    public Column evaluate(Frame frame) {
        int rows = frame.rows();
        Scope scope = frame.scope();
        // One false decides an AND, and one true an OR.
        Buffer decided = scope.bits(rows, false);
        Buffer known = scope.bits(rows, true);
        for (Expression operand : operands) {
            try (Scope scratch = scope.fork()) {
                Selection open =
                        Selection.where(operand.canFail() ? Bitmaps.not(decided, rows, scratch) : null, rows, scratch);
                BitColumn value = (BitColumn)
                        operand.evaluate(frame.take(open, scratch)).take(open.inverse(rows, scratch), scratch);
                Buffer deciding = connective == Connective.AND ? value.falses(scratch) : value.trues(scratch);
                Bits.or(decided.address(), deciding.address(), rows, decided.address());
                Bits.and(
                        known.address(),
                        Bitmaps.orFull(value.validity(), rows, scratch).address(),
                        rows,
                        known.address());
            }
        }
        return new BitColumn(
                rows,
                Bitmaps.unlessFull(Bitmaps.or(known, decided, rows, scope), rows),
                connective == Connective.AND ? Bitmaps.not(decided, rows, scope) : decided);
    }

    @Override
    public String toString() {
        return operands.stream().map(Object::toString).collect(Collectors.joining(" " + connective + " ", "(", ")"));
    }
}
