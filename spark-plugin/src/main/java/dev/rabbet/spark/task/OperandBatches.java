package dev.rabbet.spark.task;

import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.memory.MemoryPool;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.spark.column.Encoding;
import dev.rabbet.spark.column.HeapBatch;
import dev.rabbet.spark.column.HeapColumn;
import dev.rabbet.spark.column.HeapWords;
import dev.rabbet.spark.column.Seqs;
import dev.rabbet.vector.Computing;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;

/** Rows as the columns of a {@link Side}. */
final class OperandBatches extends Batches {
    private final Side side;
    private final List<UnsafeProjection> projections = new ArrayList<>();
    private final List<HeapColumn> operands = new ArrayList<>();
    private boolean hasFailedBound;

    OperandBatches(Side side, Iterator<HeapBatch> input) {
        super(side.name(), input);
        this.side = side;
        for (Operand operand : side.operands()) {
            projections.add(UnsafeProjection.create(Seqs.seq(List.of(operand.value())), Seqs.seq(side.output())));
            operands.add(HeapColumn.of(operand.value().dataType()));
        }
    }

    @Override
    Schema schema() {
        List<Field> fields = new ArrayList<>();
        Stream.concat(side.output().stream(), side.operands().stream().map(Operand::value))
                .map(value -> Encoding.of(value.dataType()).isWord()
                        ? new ArrowType.Int(64, true)
                        : ArrowType.LargeBinary.INSTANCE)
                .forEachOrdered(type -> fields.add(Field.nullable(Side.column(side.name(), fields.size()), type)));
        return new Schema(fields);
    }

    /** Whether some row has had an operand's {@link Operand#onFailure}. */
    boolean hasFailedBound() {
        return hasFailedBound;
    }

    @Override
    void prepare(HeapBatch rows) {
        for (int i = 0; i < operands.size(); i++) {
            compute(side.operands().get(i), projections.get(i), rows, operands.get(i));
        }
    }

    private void compute(Operand operand, UnsafeProjection projection, HeapBatch rows, HeapColumn column) {
        Encoding encoding = Encoding.of(column.dataType());
        column.truncate(0);
        column.reserve(rows.numRows());
        for (int row = 0; row < rows.numRows(); row++) {
            try {
                column.set(row, projection.apply(rows.getRow(row)), 0);
                if (encoding.isFloat()) {
                    double value = encoding == Encoding.FLOAT ? column.getFloat(row) : column.getDouble(row);
                    // As in Spark, the two zeros are then equal, as are all NaNs, which lie above infinity.
                    ((HeapWords) column).words()[row] = Computing.orderedWord(value);
                }
            } catch (RuntimeException failure) {
                if (operand.onFailure() == null) {
                    throw failure;
                }
                ((HeapWords) column).words()[row] = operand.onFailure();
                hasFailedBound = true;
            }
        }
    }

    @Override
    List<Column> columns(HeapBatch rows, MemoryPool pool, Scope scope) {
        return Stream.concat(IntStream.range(0, rows.numCols()).mapToObj(rows::column), operands.stream())
                .map(column -> column.exported(rows.numRows(), scope))
                .toList();
    }
}
