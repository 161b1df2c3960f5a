package dev.rabbet.engine.arrow;

import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.type.Fields;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** Turns columns into the batches of one Arrow stream, sending a dictionary only when it changes. Not thread-safe. */
public final class BatchEncoder {
    /** Takes the stream's messages. Their buffers are valid during the call. */
    public interface Sink {
        void dictionary(long id, RawBatch values, Scope scope);

        void batch(RawBatch batch, Scope scope);
    }

    private final Schema schema;
    private final Sink sink;

    /** Only compared by identity: their memory may be gone. */
    private final Map<Long, Column> sent = new HashMap<>();

    /** The schema's dictionaries must have {@linkplain Schemas#withDistinctDictionaries distinct ids}. */
    public BatchEncoder(Schema schema, Sink sink) {
        this.schema = schema;
        this.sink = sink;
    }

    public void encode(Batch batch) {
        try (Scope scope = batch.scope().fork()) {
            sink.batch(encode(schema.getFields(), batch.rows(), batch.columns(), scope), scope);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private RawBatch encode(List<Field> fields, int rows, List<Column> columns, Scope scope) {
        ArrayEncoder arrays = new ArrayEncoder(rows, scope, (field, values) -> {
            long id = field.getDictionary().getId();
            if (sent.put(id, values) != values) {
                sink.dictionary(
                        id,
                        encode(List.of(Fields.dictionaryValues(field)), values.length(), List.of(values), scope),
                        scope);
            }
        });
        for (int i = 0; i < fields.size(); i++) {
            arrays.add(fields.get(i), columns.get(i));
        }
        return arrays.batch();
    }
}
