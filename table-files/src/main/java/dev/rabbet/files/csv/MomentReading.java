package dev.rabbet.files.csv;

import java.util.Optional;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TimeMicroVector;
import org.apache.arrow.vector.TimeNanoVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** Dates, times of day or timestamps. Dates may stand among timestamps; those with an offset and without may not mix. */
final class MomentReading implements Reading {
    private enum Shape {
        TIME_OF_DAY,
        LOCAL,
        INSTANT
    }

    private static final long FARTHEST_SECOND_IN_NANOS = Long.MAX_VALUE / 1_000_000_000 - 1;

    private final Convention order;
    private final MomentText moment;
    private Optional<Shape> shape = Optional.empty();
    private boolean sawTime;
    private boolean sawNanos;
    private boolean restsOnOrder;
    private long farthestSecond;

    MomentReading(Convention order) {
        this.order = order;
        moment = new MomentText(order);
    }

    @Override
    public boolean accept(Cell cell) {
        if (!moment.parse(cell)) {
            return false;
        }
        Shape seen = !moment.hasDate ? Shape.TIME_OF_DAY : moment.hasOffset ? Shape.INSTANT : Shape.LOCAL;
        if (shape.isEmpty()) {
            shape = Optional.of(seen);
        }
        sawTime |= moment.hasTime;
        sawNanos |= moment.nanos % 1000 != 0;
        restsOnOrder |= moment.restsOnOrder;
        farthestSecond = Math.max(farthestSecond, Math.abs(moment.seconds));
        return shape.get() == seen && (!sawNanos || farthestSecond <= FARTHEST_SECOND_IN_NANOS);
    }

    @Override
    public Optional<ArrowType> type() {
        TimeUnit unit = sawNanos ? TimeUnit.NANOSECOND : TimeUnit.MICROSECOND;
        return shape.map(known -> switch (known) {
            case TIME_OF_DAY -> new ArrowType.Time(unit, Long.SIZE);
            case LOCAL -> sawTime ? new ArrowType.Timestamp(unit, null) : new ArrowType.Date(DateUnit.DAY);
            case INSTANT -> new ArrowType.Timestamp(unit, "UTC");
        });
    }

    @Override
    public Optional<Convention> convention() {
        return restsOnOrder ? Optional.of(order) : Optional.empty();
    }

    @Override
    public boolean isCanonical() {
        return false;
    }

    @Override
    public void write(Cell cell, FieldVector vector, int row) {
        moment.parse(cell);
        long ticks = sawNanos
                ? moment.seconds * 1_000_000_000 + moment.nanos
                : moment.seconds * 1_000_000 + moment.nanos / 1000;
        switch (vector) {
            case DateDayVector days -> days.set(row, (int) (moment.seconds / 86_400));
            case TimeMicroVector times -> times.set(row, ticks);
            case TimeNanoVector times -> times.set(row, ticks);
            default -> ((TimeStampVector) vector).set(row, ticks);
        }
    }
}
