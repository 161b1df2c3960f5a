package dev.rabbet.engine.expression;

import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.StructColumn;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.type.Fields;
import dev.rabbet.engine.type.Type;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** A key in the type that a full join gives it. If {@code spelled}, it keeps the text it was read from, if it has any. */
record Recast(Expression key, Type type, boolean spelled) implements Expression {
    @Override
    public Column evaluate(Frame frame) {
        return Conversions.cast(key, type).evaluate(frame);
    }

    @Override
    public Field field() {
        return spelled
                ? new Field(
                        toString(),
                        new FieldType(true, ArrowType.Struct.INSTANCE, null, Map.of(Fields.SPELLED, "true")),
                        List.of(type.field("value"), Type.TEXT.field("text")))
                : type.field(toString());
    }

    @Override
    public Column column(Frame frame) {
        Column values = evaluate(frame);
        if (!spelled) {
            return values;
        }
        Column text = Fields.isSpelled(key.field()) && key.column(frame) instanceof StructColumn cell
                ? cell.children().getLast()
                : Fields.nulls(Type.TEXT.field("text"), frame.rows(), frame.scope());
        return new StructColumn(frame.rows(), null, List.of(values, text));
    }

    @Override
    public List<Expression> operands() {
        return List.of(key);
    }

    @Override
    public String toString() {
        return key.toString();
    }
}
