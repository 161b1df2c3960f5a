package dev.rabbet.engine.arrow;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.column.Batch;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.memory.MemoryPool;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.refusal.Limits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** Turns the batches of one Arrow stream into columns, keeping its dictionaries in between. Not thread-safe. */
public final class BatchDecoder implements AutoCloseable {
    private final Schema schema;
    private final MemoryPool pool;
    private final Map<Long, Field> dictionaryFields;
    private final Map<Long, Batch> dictionaries = new HashMap<>();

    public BatchDecoder(Schema schema, MemoryPool pool) {
        Schemas.check(schema);
        this.schema = schema;
        this.pool = pool;
        dictionaryFields = Schemas.dictionaries(schema.getFields());
    }

    public Schema schema() {
        return schema;
    }

    /** The batch's columns, which share its buffers where the layout allows. */
    public Batch decode(RawBatch raw) {
        return decode(schema.getFields(), raw);
    }

    /** Replaces a dictionary, or adds to it if {@code delta}. */
    public void decodeDictionary(long id, boolean delta, RawBatch raw) {
        Field field = dictionaryFields.get(id);
        if (field == null) {
            throw RabbetException.invalid("a dictionary arrived with the id " + id + ", which no column has");
        }
        try (Batch arrived = decode(List.of(field), raw);
                Scope scope = pool.scope()) {
            Batch earlier = dictionaries.get(id);
            Column values = delta && earlier != null
                    ? Column.concatenate(
                            List.of(
                                    earlier.columns().getFirst(),
                                    arrived.columns().getFirst()),
                            scope)
                    : arrived.columns().getFirst();
            dictionaries.put(id, Batch.holding(values.length(), List.of(values), scope.fork()));
            if (earlier != null) {
                earlier.close();
            }
        }
    }

    private Batch decode(List<Field> fields, RawBatch raw) {
        try (Scope scope = pool.scope()) {
            ArrayDecoder arrays = new ArrayDecoder(raw, dictionaries, scope);
            List<Column> columns = new ArrayList<>();
            for (Field field : fields) {
                try {
                    columns.add(arrays.next(field, raw.rows()));
                } catch (RabbetException e) {
                    throw e.within("column \"" + field.getName() + "\" is malformed");
                }
            }
            return Batch.holding(Limits.rows(raw.rows()), columns, scope.fork());
        }
    }

    @Override
    public void close() {
        dictionaries.values().forEach(Batch::close);
        dictionaries.clear();
    }
}
