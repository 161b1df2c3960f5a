package dev.rabbet.spark.task;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.memory.MemoryPool;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.spark.column.Encoding;
import dev.rabbet.spark.column.HeapBatch;
import dev.rabbet.spark.column.HeapColumn;
import dev.rabbet.spark.column.HeapWords;
import dev.rabbet.spark.column.Seqs;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.jspecify.annotations.Nullable;

/** Rows as the columns of a {@link Side}. */
final class OperandBatches implements Batches {
    private final Side side;
    private final Iterator<HeapBatch> input;
    private final List<UnsafeProjection> projections = new ArrayList<>();
    private final List<HeapColumn> operands = new ArrayList<>();
    private @Nullable HeapBatch batch;
    private boolean hasFailedBound;

    OperandBatches(Side side, Iterator<HeapBatch> input) {
        this.side = side;
        this.input = input;
        for (Operand operand : side.operands()) {
            projections.add(UnsafeProjection.create(Seqs.seq(List.of(operand.value())), Seqs.seq(side.output())));
            operands.add(HeapColumn.of(operand.value().dataType()));
        }
    }

    @Override
    public String name() {
        return side.name();
    }

    @Override
    public Schema schema() {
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
    public int read() {
        if (!input.hasNext()) {
            batch = null;
            return 0;
        }
        batch = input.next();
        for (int i = 0; i < operands.size(); i++) {
            compute(side.operands().get(i), projections.get(i), batch, operands.get(i));
        }
        return batch.numRows();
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
                    ((HeapWords) column).words()[row] = ordered(value);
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

    /** To Spark the two zeros are equal, as are all NaNs, which lie above infinity. */
    private static long ordered(double value) {
        long bits = Double.doubleToLongBits(value + 0.0);
        return bits ^ ((bits >> 63) >>> 1);
    }

    @Override
    public @Nullable Batch finish(MemoryPool pool) {
        if (batch == null) {
            return null;
        }
        int rows = batch.numRows();
        try (Scope scope = pool.scope()) {
            List<Column> columns = Stream.concat(
                            IntStream.range(0, batch.numCols()).mapToObj(batch::column), operands.stream())
                    .map(column -> column.exported(rows, scope))
                    .toList();
            return Batch.holding(rows, columns, scope.fork());
        }
    }
}
