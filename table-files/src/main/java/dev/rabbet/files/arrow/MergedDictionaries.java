package dev.rabbet.files.arrow;

import dev.rabbet.files.CellText;
import dev.rabbet.files.TableFileException;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.util.DictionaryUtility;
import org.jspecify.annotations.Nullable;

/**
 * The union of the dictionaries that a reader's batches use. If the first batch has {@code [a, b]} and the second
 * {@code [c, a]}, the union is {@code [a, b, c]}, and the second batch's indices 0 and 1 become 2 and 0. The first
 * dictionary is kept whole and in order, since an ordered one's order is its meaning.
 */
final class MergedDictionaries implements AutoCloseable {
    private record Union(Dictionary dictionary, Map<@Nullable String, Integer> positions) {}

    private final ArrowReader batches;
    private final BufferAllocator allocator;
    private final Map<Long, Union> unions = new HashMap<>();

    MergedDictionaries(ArrowReader batches, BufferAllocator allocator) throws IOException {
        this.batches = batches;
        this.allocator = allocator;
        Set<Long> used = new HashSet<>();
        batches.getVectorSchemaRoot()
                .getSchema()
                .getFields()
                .forEach(field -> DictionaryUtility.toMessageFormat(field, batches, used));
        for (long id : used) {
            Dictionary first = batches.lookup(id);
            FieldVector values = first.getVector().getField().createVector(allocator);
            unions.put(id, new Union(new Dictionary(values, first.getEncoding()), new HashMap<>()));
        }
    }

    List<Dictionary> dictionaries() {
        return unions.values().stream().map(Union::dictionary).toList();
    }

    /** Makes the current batch's indices point into the unions. */
    void absorb(List<FieldVector> vectors) throws TableFileException {
        for (FieldVector vector : vectors) {
            DictionaryEncoding encoding = vector.getField().getDictionary();
            Union union = encoding == null ? null : unions.get(encoding.getId());
            if (union == null) {
                absorb(vector.getChildrenFromFields());
            } else {
                renumber(vector, union);
            }
        }
    }

    private void renumber(FieldVector vector, Union union) throws TableFileException {
        DictionaryEncoding encoding = union.dictionary().getEncoding();
        FieldVector values = batches.lookup(encoding.getId()).getVector();
        CellText texts = CellText.of(values, batches);
        int[] positions = new int[values.getValueCount()];
        Arrays.fill(positions, -1);
        if (union.positions().isEmpty()) {
            Arrays.setAll(positions, index -> add(union, values, index, texts.at(index)));
        }
        // Into new buffers, as the batch's own may be shared with a table.
        try (FieldVector renumbered = vector.getField().createVector(allocator)) {
            for (int row = 0; row < vector.getValueCount(); row++) {
                if (!vector.isNull(row)) {
                    int index = Math.toIntExact(((BaseIntVector) vector).getValueAsLong(row));
                    if (positions[index] < 0) {
                        positions[index] = add(union, values, index, texts.at(index));
                    }
                    ((BaseIntVector) renumbered).setWithPossibleTruncate(row, positions[index]);
                }
            }
            renumbered.setValueCount(vector.getValueCount());
            renumbered.makeTransferPair(vector).transfer();
        }
        ArrowType.Int indexType = encoding.getIndexType();
        if (union.positions().size() > Math.pow(2, indexType.getBitWidth() - (indexType.getIsSigned() ? 1 : 0))) {
            throw new TableFileException("column \"" + vector.getName() + "\" has more values than its "
                    + indexType.getBitWidth() + "-bit dictionary indices can number: write .arrows or .parquet");
        }
    }

    private static int add(Union union, FieldVector values, int index, @Nullable String text) {
        return union.positions().computeIfAbsent(text, _ -> {
            FieldVector merged = union.dictionary().getVector();
            int position = merged.getValueCount();
            // Copying into a view vector does not make room.
            while (merged.getValueCapacity() <= position) {
                merged.reAlloc();
            }
            merged.copyFromSafe(index, position, values);
            merged.setValueCount(position + 1);
            return position;
        });
    }

    @Override
    public void close() {
        unions.values().forEach(union -> union.dictionary().getVector().close());
    }
}
