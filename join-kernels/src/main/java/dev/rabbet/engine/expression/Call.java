package dev.rabbet.engine.expression;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.type.Type;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An operator or function whose operands are all evaluated first. Two are equal if their names and operands are. */
public final class Call implements Expression {
    /** Computes the result from the operands' values. */
    interface Kernel {
        Column apply(List<Column> operands, int rows, Scope scope);
    }

    /** Whether a kernel may throw. */
    enum Risk {
        NONE,
        CAN_FAIL
    }

    private final String name;
    private final Type type;
    private final List<Expression> operands;
    private final Risk risk;
    private final Kernel kernel;

    Call(String name, Type type, List<Expression> operands, Risk risk, Kernel kernel) {
        this.name = name;
        this.type = type;
        this.operands = operands;
        this.risk = risk;
        this.kernel = kernel;
    }

    /** The rows in which no operand is null. */
    static @Nullable Buffer known(List<Column> operands, int rows, Scope scope) {
        Buffer validity = null;
        for (Column operand : operands) {
            validity = Bitmaps.and(validity, operand.validity(), rows, scope);
        }
        return validity;
    }

    public String name() {
        return name;
    }

    @Override
    public Type type() {
        return type;
    }

    @Override
    public List<Expression> operands() {
        return operands;
    }

    @Override
    public boolean canFail() {
        return risk == Risk.CAN_FAIL || Expression.super.canFail();
    }

    @Override
    public Column evaluate(Frame frame) {
        List<Column> values =
                operands.stream().map(operand -> operand.evaluate(frame)).toList();
        try {
            return kernel.apply(values, frame.rows(), frame.scope());
        } catch (RabbetException e) {
            throw e.within(toString());
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Call call
                && name.equals(call.name)
                && type.equals(call.type)
                && operands.equals(call.operands);
    }

    @Override
    public int hashCode() {
        return 31 * name.hashCode() + operands.hashCode();
    }

    @Override
    public String toString() {
        if (name.equals("CAST")) {
            return "CAST(" + operands.getFirst() + " AS " + type + ")";
        }
        Stream<String> parts = operands.stream().map(Object::toString);
        return Character.isLetter(name.charAt(0))
                ? parts.collect(Collectors.joining(", ", name + "(", ")"))
                : parts.collect(Collectors.joining(" " + name + " ", "(", ")"));
    }
}
