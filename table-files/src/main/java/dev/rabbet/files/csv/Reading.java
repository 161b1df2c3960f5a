package dev.rabbet.files.csv;

import java.util.Optional;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** One way to read a column as typed values. It sees every cell first, and later converts them. */
sealed interface Reading permits BooleanReading, NumberReading, MomentReading {
    /** Whether a cell can be read this way. A reading that has refused one is dropped. */
    boolean accept(Cell cell);

    /** A type that holds every accepted cell without loss, if there is one. */
    Optional<ArrowType> type();

    /** The convention that the meaning of some accepted cell rests on. */
    Optional<Convention> convention();

    /** Whether printing each value is known to give back its cell. */
    boolean isCanonical();

    /** Converts an accepted cell. The vector has room for the row. */
    void write(Cell cell, FieldVector vector, int row);
}
