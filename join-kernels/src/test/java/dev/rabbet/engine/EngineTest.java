package dev.rabbet.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The engine as a library: Arrow Java's readers in, and a reader out. */
class EngineTest {
    private static final String LEFT_JOIN =
            "{\"left\": \"%s\", \"right\": \"woods\", \"on\": \"id\", \"how\": \"left\"}";

    private final BufferAllocator allocator = new RootAllocator();
    private final Engine engine =
            new Engine(EngineSettings.defaults().withThreads(3).withMemoryLimit(64 << 20));

    @AfterEach
    void nothingIsLeft() {
        assertThat(engine.allocatedBytes()).isZero();
        engine.close();
        allocator.close();
    }

    /** Ids 0, 1, 2, 3, 0, 1... in batches of 1,000. */
    private ArrowReader orders(int batches) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (BigIntVector ids = new BigIntVector("id", allocator);
                VectorSchemaRoot root = VectorSchemaRoot.of(ids);
                ArrowStreamWriter writer = new ArrowStreamWriter(root, null, bytes)) {
            IntStream.range(0, 1000).forEach(row -> ids.setSafe(row, row % 4));
            root.setRowCount(1000);
            for (int batch = 0; batch < batches; batch++) {
                writer.writeBatch();
            }
        }
        return new ArrowStreamReader(new ByteArrayInputStream(bytes.toByteArray()), allocator);
    }

    /** Ids 0, 1 and 2 as ash, elm and oak: one row a batch, each with a dictionary of its own. */
    private ArrowReader woods() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DictionaryEncoding encoding = new DictionaryEncoding(7, false, new ArrowType.Int(32, true));
        try (VarCharVector names = new VarCharVector("names", allocator);
                IntVector ids = new IntVector("id", allocator);
                IntVector codes =
                        new IntVector("wood", new FieldType(true, encoding.getIndexType(), encoding), allocator);
                VectorSchemaRoot root = VectorSchemaRoot.of(ids, codes);
                ArrowStreamWriter writer = new ArrowStreamWriter(
                        root, new DictionaryProvider.MapDictionaryProvider(new Dictionary(names, encoding)), bytes)) {
            List<String> woods = List.of("ash", "elm", "oak");
            for (int id = 0; id < woods.size(); id++) {
                names.setSafe(0, woods.get(id).getBytes(StandardCharsets.UTF_8));
                names.setValueCount(1);
                ids.setSafe(0, id);
                codes.setSafe(0, 0);
                root.setRowCount(1);
                writer.writeBatch();
            }
        }
        return new ArrowStreamReader(new ByteArrayInputStream(bytes.toByteArray()), allocator);
    }

    @ParameterizedTest
    @ValueSource(strings = {"orders", "$stream"})
    void joinsInOrder(String name) throws IOException {
        List<String> rows = new ArrayList<>();
        try (ArrowReader orders = orders(70);
                ArrowReader woods = woods();
                ArrowReader result =
                        engine.join(String.format(LEFT_JOIN, name), Map.of(name, orders, "woods", woods), allocator)) {
            while (result.loadNextBatch()) {
                VectorSchemaRoot batch = result.getVectorSchemaRoot();
                IntVector codes = (IntVector) batch.getVector("wood");
                FieldVector names =
                        result.lookup(codes.getField().getDictionary().getId()).getVector();
                for (int row = 0; row < batch.getRowCount(); row++) {
                    rows.add(batch.getVector("id").getObject(row) + " "
                            + (codes.isNull(row) ? null : names.getObject(codes.get(row))));
                }
            }
        }
        assertThat(rows)
                .isEqualTo(Collections.nCopies(17_500, List.of("0 ash", "1 elm", "2 oak", "3 null")).stream()
                        .flatMap(List::stream)
                        .toList());
    }

    @Test
    void closingAResultEarlyStopsTheJoin() throws IOException {
        try (ArrowReader orders = orders(300);
                ArrowReader result = engine.join(
                        "{\"left\": \"a\", \"right\": \"a\", \"how\": \"cross\"}", Map.of("a", orders), allocator)) {
            assertThat(result.loadNextBatch()).isTrue();
            assertThat(engine.allocatedBytes()).isPositive();
        }
    }

    @Test
    void aReaderIsReadOnceWhateverItsSidesSayOfFinal() throws IOException {
        String spec = """
                {"left": "%1$s", "right": {"table": "%1$s", "final": false}, "on": "id", "how": "semi"}""";
        try (ArrowReader orders = orders(1)) {
            Explanation explanation = engine.explain(spec.formatted("a"), Map.of("a", orders), true);
            assertThat(explanation.plan().get("rows").asLong()).isEqualTo(1000);
        }
        try (ArrowReader orders = orders(1)) {
            assertThatThrownBy(() -> engine.join(spec.formatted("$stream"), Map.of("$stream", orders), allocator))
                    .hasMessageContaining("only once");
        }
    }

    @Test
    void aBadSpecFailsAtOnce() throws IOException {
        try (ArrowReader orders = orders(1);
                ArrowReader woods = woods()) {
            assertThatThrownBy(() -> engine.join(
                            "{\"left\": \"a\", \"right\": \"b\", \"on\": \"idd\"}",
                            Map.of("a", orders, "b", woods),
                            allocator))
                    .isInstanceOf(RabbetException.class)
                    .hasMessageContainingAll("idd", "nearest is \"id\"");
        }
    }

    @Test
    void aJoinPastTheMemoryLimitFailsAsItIsRead() throws IOException {
        String spec =
                "{\"left\": \"a\", \"right\": {\"left\": \"a\", \"right\": \"a\", \"how\": \"cross\"}, \"on\": \"id\", \"how\": \"left\"}";
        try (ArrowReader orders = orders(100);
                ArrowReader result = engine.join(spec, Map.of("a", orders), allocator)) {
            assertThatThrownBy(result::loadNextBatch)
                    .isInstanceOfSatisfying(
                            RabbetException.class,
                            failure -> assertThat(failure.code()).isEqualTo(RabbetException.Code.RESOURCE_EXHAUSTED));
        }
    }

    @Test
    void explainsWhatItRan() throws IOException {
        try (ArrowReader orders = orders(2);
                ArrowReader woods = woods()) {
            Explanation explanation =
                    engine.explain(String.format(LEFT_JOIN, "orders"), Map.of("orders", orders, "woods", woods), true);
            assertThat(explanation.plan().get("rows").asLong()).isEqualTo(2000);
            assertThat(explanation.text()).contains("hash left join", "build: woods", "scan orders");
        }
    }
}
