package dev.rabbet.engine.expression;

import static dev.rabbet.vector.Memory.setLong;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.type.Casts;
import dev.rabbet.engine.type.Integers;
import dev.rabbet.engine.type.Kind;
import dev.rabbet.engine.type.Scale;
import dev.rabbet.engine.type.Type;
import dev.rabbet.engine.type.ValueText;
import dev.rabbet.vector.Kernels;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.List;

/** Arithmetic on dates, times and durations. The calendar is UTC's, and a day has 24 hours. */
final class TimeArithmetic {
    private static final Constant A_DAY = new Constant(Type.duration(1_000_000_000), Type.DATE.unit());

    private TimeArithmetic() {}

    static Expression of(char operator, Expression left, Expression right) {
        Type first = left.type();
        Type second = right.type();
        boolean additive = operator == '+' || operator == '-';
        boolean commutes = operator == '+' || operator == '*';
        if (commutes && rank(first) < rank(second)) {
            return of(operator, right, left);
        }
        long tick = Math.min(first.tick(), second.tick());
        if (additive && second.kind() == Kind.DURATION) {
            return switch (first.kind()) {
                case DURATION -> Arithmetic.exact(operator, left, right, Type.duration(tick));
                case DATE, TIMESTAMP -> {
                    Type result = Type.timestamp(tick, first.zone());
                    yield Arithmetic.exact(operator, left, right, first.anyZone() ? result.inAnyZone() : result);
                }
                case TIME ->
                    Conversions.cast(
                            Arithmetic.exact(operator, left, right, Type.timestamp(tick, null)), Type.time(tick));
                default -> throw Arithmetic.undefined(operator, first, second);
            };
        }
        if (additive && first.kind() == Kind.DATE && second.kind() == Kind.INTEGER) {
            return Conversions.cast(of(operator, left, of('*', A_DAY, right)), Type.DATE);
        }
        if (operator == '-' && first.kind() == Kind.DATE && second.kind() == Kind.DATE) {
            return new Call("-", Type.INT64, List.of(left, right), Call.Risk.NONE, (values, rows, scope) -> {
                Buffer out = scope.words(rows);
                Kernels.COMPUTING.subtract(
                        days(first, values.getFirst(), scope),
                        days(second, values.getLast(), scope),
                        rows,
                        out.address());
                return FixedColumn.ofWords(rows, Call.known(values, rows, scope), out);
            });
        }
        if (operator == '-' && Scale.comparable(first, second)) {
            return Arithmetic.exact(operator, left, right, Type.duration(tick));
        }
        if (operator == '*' && first.kind() == Kind.DURATION && second.kind() == Kind.INTEGER) {
            return Arithmetic.exact(operator, left, right, first);
        }
        throw Arithmetic.undefined(operator, first, second);
    }

    /** Which operand comes first in the rules above. */
    private static int rank(Type type) {
        return type.kind() == Kind.DURATION ? 1 : type.kind().isTemporal() ? 2 : 0;
    }

    private static long days(Type type, Column values, Scope scope) {
        return Integers.of(Type.DATE, Casts.cast(type, Type.DATE, values, scope), scope)
                .words()
                .address();
    }

    static Expression plusMonths(Expression operand, int months) {
        Expression moment = operand.type().kind() == Kind.DATE
                ? Conversions.cast(operand, Type.timestamp(1_000_000_000, null))
                : operand;
        Type type = moment.type();
        return byDay(
                "add_" + months + "_months",
                moment,
                type,
                (day, ticks) -> Math.addExact(
                        Math.multiplyExact(day.plusMonths(months).toEpochDay(), Type.NANOS_A_DAY / type.tick()),
                        ticks));
    }

    static Expression yyyymmdd(Expression operand) {
        return byDay(
                "yyyymmdd",
                operand,
                Type.INT64,
                (day, _) -> day.getYear() * 10_000L + day.getMonthValue() * 100L + day.getDayOfMonth());
    }

    private interface OfDay {
        long apply(LocalDate day, long ticksIntoDay);
    }

    private static Expression byDay(String name, Expression operand, Type result, OfDay function) {
        Type type = operand.type();
        if (type.kind() == Kind.NULL) {
            return operand;
        }
        if (!type.kind().isPointInTime()) {
            throw RabbetException.invalid(operand + " is " + type + ", where a date or timestamp is needed");
        }
        long ticksADay = Type.NANOS_A_DAY / type.tick();
        return new Call(name, result, List.of(operand), Call.Risk.CAN_FAIL, (values, rows, scope) -> {
            Integers ticks = Integers.of(type, values.getFirst(), scope);
            Buffer out = scope.words(rows);
            for (int row = 0; row < rows; row++) {
                long word = ticks.column().isNull(row) ? 0 : ticks.word(row);
                try {
                    setLong(
                            out.address(),
                            row,
                            function.apply(
                                    LocalDate.ofEpochDay(Math.floorDiv(word, ticksADay)),
                                    Math.floorMod(word, ticksADay)));
                } catch (DateTimeException | ArithmeticException e) {
                    throw RabbetException.invalid("overflow: " + ValueText.show(type, ticks.column(), row, scope)
                            + " is beyond the calendar");
                }
            }
            return FixedColumn.ofWords(rows, ticks.column().validity(), out);
        });
    }
}
