package dev.rabbet.files.csv;

import java.util.Optional;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** The words true and false, in any letter case. */
final class BooleanReading implements Reading {
    @Override
    public boolean accept(Cell cell) {
        return cell.isWord("true") || cell.isWord("false");
    }

    @Override
    public Optional<ArrowType> type() {
        return Optional.of(ArrowType.Bool.INSTANCE);
    }

    @Override
    public Optional<Convention> convention() {
        return Optional.empty();
    }

    @Override
    public boolean isCanonical() {
        return false;
    }

    @Override
    public void write(Cell cell, FieldVector vector, int row) {
        ((BitVector) vector).set(row, cell.isWord("true") ? 1 : 0);
    }
}
