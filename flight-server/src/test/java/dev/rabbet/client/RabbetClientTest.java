package dev.rabbet.client;

import static dev.rabbet.client.Tables.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rabbet.engine.Engine;
import dev.rabbet.engine.EngineSettings;
import dev.rabbet.server.RabbetServer;
import dev.rabbet.server.ServerSettings;
import dev.rabbet.server.TokenFile;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.arrow.flight.FlightStatusCode;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.TimeStampSecVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The Java client against a real server. The tests are in this module because the server's depends on the client's. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
final class RabbetClientTest {
    private static final String TOKEN = TokenFile.newToken();
    private static final String STREAMED = """
            {"left": "$stream", "right": "b", "on": "k"}""";

    private final BufferAllocator allocator = new RootAllocator();
    private final List<ArrowReader> inputs = new ArrayList<>();

    @TempDir
    Path folder;

    private RabbetServer server;
    private RabbetClient client;

    private RabbetServer serve(ServerSettings.Tls tls, int port) throws IOException {
        return new RabbetServer(new ServerSettings(
                InetAddress.ofLiteral("127.0.0.1"),
                port,
                TOKEN,
                tls,
                EngineSettings.defaults().withMemoryLimit(64 << 20),
                tls == null ? folder.resolve("data") : null));
    }

    @BeforeEach
    void start() throws IOException {
        server = serve(null, 0);
        client = RabbetClient.connect(ClientSettings.of(server.url()).withToken(TOKEN), allocator);
    }

    @AfterEach
    void nothingIsLeftOnEitherSide() throws IOException, InterruptedException {
        client.tables().forEach(table -> client.drop(table.name()));
        for (int tries = 0; tries < 500 && client.stats().get("allocated_bytes").longValue() > 0; tries++) {
            Thread.sleep(10);
        }
        assertThat(client.stats().get("allocated_bytes").longValue()).isZero();
        client.close();
        server.close();
        for (ArrowReader input : inputs) {
            input.close();
        }
        assertThat(allocator.getAllocatedMemory()).isZero();
        allocator.close();
    }

    private ArrowReader input(ArrowReader reader) {
        inputs.add(reader);
        return reader;
    }

    private ArrowReader numbers(String name, long factor, int batches, int rows) {
        return input(Tables.numbers(allocator, name, factor, batches, rows));
    }

    private ArrowReader failing() {
        return input(Tables.numbers(allocator, "x", 1, 3, 2, () -> {
            throw new IOException("the disk is gone");
        }));
    }

    private static void assertFails(ThrowingCallable call, FlightStatusCode code, String words) {
        assertThatThrownBy(call)
                .hasMessageContaining(words)
                .isInstanceOfSatisfying(
                        RabbetClientException.class,
                        failure -> assertThat(failure.code()).isEqualTo(code));
    }

    @Test
    void joinsTablesByName() throws IOException {
        assertThat(client.put("a", numbers("x", 10, 2, 2))).isEqualTo(4);
        client.put("b", numbers("y", 100, 1, 2));
        String spec = """
                {"left": "a", "right": "b", "on": "k", "how": "left"}""";
        List<String> expected = List.of("0 0 0", "1 10 100", "2 20 null", "3 30 null");
        assertThat(rows(client.join(spec))).isEqualTo(expected);
        assertThat(client.materialize("kept", spec)).isEqualTo(4);
        assertThat(rows(client.read("kept"))).isEqualTo(expected);
        assertThat(client.tables()).extracting(RabbetClient.TableInfo::rows).containsExactly(4L, 2L, 4L);
        assertThat(client.explain(spec, true).plan().get("rows").longValue()).isEqualTo(4);
        assertThat(client.explain(spec, false).text()).contains("left join", "scan a");
    }

    @Test
    void runsSql() throws IOException {
        Map<String, ArrowReader> lent = Map.of("a", numbers("x", 10, 2, 2));
        client.sql("CREATE TABLE t AS FROM A WHERE k > ?", lent, List.of(1)).close();
        assertThat(rows(client.sql(
                        "SELECT x, y FROM t JOIN b USING (k)", Map.of("b", numbers("y", 7, 1, 3)), List.of())))
                .containsExactly("20 14");
    }

    @Test
    void parametersArriveExactly() throws IOException {
        Map<Object, String> values = new LinkedHashMap<>();
        values.put("it's", "'it''s'");
        values.put(0.1f, "0.10000000149011612e0");
        values.put(Double.NEGATIVE_INFINITY, "'-inf'::DOUBLE");
        values.put(new BigDecimal("-0.050"), "-0.05");
        values.put(BigInteger.TWO.pow(64), "18446744073709551616");
        values.put(new byte[] {0, -1}, "'\\x00\\xFF'::BLOB");
        values.put(new UUID(0, 7), "'00000000-0000-0000-0000-000000000007'::UUID");
        values.put(LocalDate.of(2024, 3, 1), "DATE '2024-03-01'");
        values.put(LocalTime.NOON, "TIME '12:00:00'");
        values.put(LocalDateTime.of(2024, 3, 1, 9, 30), "TIMESTAMP '2024-03-01 09:30:00'");
        values.put(
                Instant.ofEpochSecond(0, 1).atZone(ZoneOffset.ofHours(9)),
                "TIMESTAMPTZ '1970-01-01 00:00:00.000000001Z'");
        values.put(Duration.ofMillis(-1500), "-INTERVAL '1500' MILLISECOND");
        String text = values.values().stream().map("? = "::concat).collect(Collectors.joining(", ", "SELECT ", ""));
        List<Object> parameters = List.copyOf(values.keySet());
        assertThat(rows(client.sql(text, Map.of(), parameters)))
                .containsExactly("true ".repeat(values.size()).strip());
        assertThat(Engine.sqlSpec(text, parameters)).isEqualTo(RabbetClient.sqlSpec(text, parameters));
        assertFails(
                () -> client.sql("SELECT ?", Map.of(), List.of(List.of())),
                FlightStatusCode.INVALID_ARGUMENT,
                "parameter 1");
    }

    @Test
    void anEmptyTableKeepsItsColumns() throws IOException {
        assertThat(client.put("a", numbers("x", 1, 0, 0))).isZero();
        try (ArrowReader result = client.read("a")) {
            assertThat(result.getVectorSchemaRoot().getFieldVectors()).hasSize(2);
            assertThat(rows(result)).isEmpty();
        }
    }

    @Test
    void streamsASideLargerThanTheServersMemoryPastALentTable() throws IOException {
        Map<String, ArrowReader> tables =
                Map.of("$stream", numbers("x", 10, 100, 65_536), "b", numbers("y", 100, 1, 2));
        assertThat(rows(client.join(STREAMED, tables))).containsExactly("0 0 0", "1 10 100");
        assertThat(client.tables()).isEmpty();
    }

    @Test
    void closingAResultEarlyStopsTheJoin() throws IOException {
        Map<String, ArrowReader> tables = Map.of("$stream", numbers("x", 1, 1 << 30, 4096), "b", numbers("y", 1, 1, 2));
        try (ArrowReader result = client.join("""
                {"left": "$stream", "right": "b", "how": "cross"}""", tables)) {
            assertThat(result.loadNextBatch()).isTrue();
        }
    }

    @Test
    void dictionariesThatChangeBetweenBatchesKeepTheirValues() throws IOException {
        client.put("words", input(Tables.words(allocator, "oak", "oak", "ash", "elm")));
        assertThat(rows(client.read("words"))).containsExactly("oak", "oak", "ash", "elm");
    }

    @Test
    void aReaderThatFailsLeavesNoTableAndGivesNoShortResult() {
        assertThatThrownBy(() -> client.put("a", failing())).hasMessage("the disk is gone");
        assertThat(client.tables()).isEmpty();
        assertThatThrownBy(() -> rows(client.join(STREAMED, Map.of("$stream", failing(), "b", numbers("y", 1, 1, 2)))))
                .hasMessage("the disk is gone");
    }

    @Test
    void aFailureIsOneSentenceWithACode() {
        assertFails(() -> client.read("absent"), FlightStatusCode.NOT_FOUND, "there is no table \"absent\"");
        assertFails(() -> client.drop("absent"), FlightStatusCode.NOT_FOUND, "absent");
        assertFails(() -> client.join("{"), FlightStatusCode.INVALID_ARGUMENT, "not JSON");
        assertFails(
                () -> client.join(STREAMED, Map.of("$stream", numbers("x", 1, 1 << 30, 4096))),
                FlightStatusCode.NOT_FOUND,
                "\"b\"");
        assertFails(
                () -> client.put("a", numbers("x", 1, 1 << 30, 65_536)),
                FlightStatusCode.RESOURCE_EXHAUSTED,
                "--memory");
        assertFails(() -> ClientSettings.of("grpc://server.invalid"), FlightStatusCode.INVALID_ARGUMENT, "unencrypted");
        assertFails(() -> ClientSettings.of("localhost:1"), FlightStatusCode.INVALID_ARGUMENT, "grpc://HOST:PORT");
    }

    @Test
    void aTimeoutEndsALongJoin() throws IOException {
        client.put("a", numbers("x", 1, 8, 65_536));
        ClientSettings settings =
                ClientSettings.of(server.url()).withToken(TOKEN).withTimeout(Duration.ofMillis(300));
        try (RabbetClient hasty = RabbetClient.connect(settings, allocator)) {
            assertFails(() -> hasty.materialize("never", """
                    {"left": "a", "right": "a", "condition": "l.x + r.x = -1"}"""), FlightStatusCode.TIMED_OUT, "");
        }
    }

    @Test
    void findsTheTokenThatALocalServerLeftAndIsRefusedAWrongOne() throws IOException {
        try (var _ = new TokenFile(server.port(), TOKEN);
                RabbetClient finder = RabbetClient.connect(ClientSettings.of(server.url()), allocator);
                RabbetClient guesser =
                        RabbetClient.connect(ClientSettings.of(server.url()).withToken("wrong"), allocator)) {
            assertThat(finder.tables()).isEmpty();
            assertFails(guesser::stats, FlightStatusCode.UNAUTHENTICATED, "token");
        }
        assertThat(ClientSettings.of(server.url()).withToken(TOKEN).toString()).doesNotContain(TOKEN);
    }

    @Test
    void shakesHandsOnlyWithAServerThatItTrusts() throws Exception {
        ServerSettings.Tls tls = selfSigned();
        try (RabbetServer secure = serve(tls, 0)) {
            ClientSettings settings = ClientSettings.of(secure.url()).withToken(TOKEN);
            try (RabbetClient trusting = RabbetClient.connect(settings.withTlsRoots(tls.certificate()), allocator);
                    RabbetClient wary = RabbetClient.connect(settings, allocator)) {
                assertThat(rows(trusting.join("\"a\"", Map.of("a", numbers("x", 2, 1, 2)))))
                        .containsExactly("0 0", "1 2");
                assertFails(wary::stats, FlightStatusCode.UNAVAILABLE, "cannot be reached");
            }
        }
    }

    private ServerSettings.Tls selfSigned() throws Exception {
        Path file = folder.resolve("keys.p12");
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/keytool"));
        command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext", "san=ip:127.0.0.1"));
        command.addAll(List.of("-storepass", "password", "-keystore", file.toString()));
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
        char[] password = "password".toCharArray();
        KeyStore keys = KeyStore.getInstance(file.toFile(), password);
        return new ServerSettings.Tls(
                pem("CERTIFICATE", keys.getCertificate("mykey").getEncoded()),
                pem("PRIVATE KEY", keys.getKey("mykey", password).getEncoded()));
    }

    private Path pem(String kind, byte[] bytes) throws IOException {
        String text = Base64.getMimeEncoder().encodeToString(bytes);
        return Files.writeString(
                folder.resolve(kind), "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(kind, text, kind));
    }

    @Test
    void storesTables() throws IOException {
        client.create("a", StoredTable.keyedBy("k").withVersion("x").withoutBackgroundMerges());
        assertThat(client.insert("a", numbers("x", 10, 1, 2))).isEqualTo(2);
        client.insert("a", numbers("x", 1, 1, 3));
        client.prepare("a", List.of("k"), null);
        assertThat(client.parts("a")).hasSize(2);
        client.optimize("a");
        assertThat(client.parts("a")).containsExactly(new RabbetClient.Part("all_1_2_1", "all", 3));
        assertThat(rows(client.read("a"))).containsExactly("0 0", "1 10", "2 2");
    }

    @Test
    void changesBacksUpAndRestoresTables() throws IOException {
        client.create("a", StoredTable.keyedBy("k"));
        client.insert("a", numbers("x", 10, 1, 4), "once");
        client.insert("a", numbers("x", 1, 1, 4), "once");
        assertThat(client.deleteKeys("a", numbers("x", 1, 1, 1), null)).isEqualTo(1);
        client.alter("a", Alteration.NONE.rename("x", "y").add(Field.nullable("z", ArrowType.Bool.INSTANCE)));
        client.backup("a", folder.resolve("a.backup"));
        client.restore("b", folder.resolve("a.backup"));
        assertThat(client.delete("a", "y > 10", null)).isEqualTo(2);
        client.purge("a");
        assertThat(client.parts("a")).containsExactly(new RabbetClient.Part("all_1_3_1", "all", 1));
        assertThat(client.insertFrom("a", "{\"table\": \"b\", \"where\": \"k = 3\"}", null))
                .isEqualTo(1);
        assertThat(rows(client.read("a"))).containsExactly("1 10 null", "3 30 null");
    }

    @Test
    void goesOnToTheNextReplica() throws IOException {
        ClientSettings down;
        try (RabbetServer stopped = new RabbetServer(new ServerSettings(
                InetAddress.ofLiteral("127.0.0.1"), 0, TOKEN, null, EngineSettings.defaults(), null))) {
            down = ClientSettings.of(stopped.url()).withToken(TOKEN);
        }
        client.create("a", StoredTable.keyedBy("word"));
        try (RabbetClient either = RabbetClient.connect(
                        List.of(down, ClientSettings.of(server.url()).withToken(TOKEN)), allocator);
                ArrowReader words = Tables.words(allocator, "oak", "ash")) {
            assertThat(either.insert("a", words)).isEqualTo(2);
            assertThat(rows(either.read("a"))).containsExactly("ash", "oak");
        }
    }

    @Test
    void aTableThatHasEndedWithItsConnectionIsNotCalledMissing() throws IOException {
        try (Servers servers =
                        new Servers(List.of(ClientSettings.of(server.url()).withToken(TOKEN)), allocator);
                Call call = new Call(servers.live().flight(), servers.live().options(), allocator)) {
            call.lend("a", numbers("x", 1, 1, 1));
            int port = URI.create(server.url()).getPort();
            server.close();
            server = serve(null, port);
            call.get(Json.object().put("table", "a"));
            assertFails(() -> call.read(FlightStream::getRoot), FlightStatusCode.UNAVAILABLE, "after a table was sent");
        }
    }

    @Test
    void joinsStreams() throws IOException {
        String spec = """
                {"left": {"stream": "orders", "keep": {"time": "10s"}}, "right": {"stream": "payments", "keep": "none"},
                 "on": "k", "select": "k"}""";
        try (BigIntVector keys = new BigIntVector("k", allocator);
                TimeStampSecVector times = new TimeStampSecVector("time", allocator);
                VectorSchemaRoot event = VectorSchemaRoot.of(keys, times);
                StreamJoin join = client.openStream(
                        spec, Map.of("orders", event.getSchema(), "payments", event.getSchema()), "time")) {
            keys.setSafe(0, 7);
            times.setSafe(0, 100);
            event.setRowCount(1);
            join.send("orders", event);
            assertThat(rows(join.receive())).isEmpty();
            join.send("payments", event);
            assertThat(rows(join.receive())).containsExactly("1 7");
            join.tick(Instant.ofEpochSecond(110));
            times.setSafe(0, 110);
            join.send("payments", event);
            assertThat(rows(join.receive())).isEmpty();
            assertFails(() -> join.send("refunds", event), FlightStatusCode.INVALID_ARGUMENT, "[orders, payments]");
        }
    }

    @Test
    void narrowDecimalsAreNotSent() {
        Field price = Field.nullable("price", new ArrowType.Decimal(9, 2, 32));
        Field prices = new Field("price", FieldType.nullable(ArrowType.List.INSTANCE), List.of(price));
        for (Schema schema : List.of(new Schema(List.of(price)), new Schema(List.of(prices)))) {
            for (ThrowingCallable call : List.<ThrowingCallable>of(
                    () -> client.put("t", input(Tables.empty(allocator, schema))),
                    () -> client.join(
                            "{\"table\": \"$stream\"}", Map.of("$stream", input(Tables.empty(allocator, schema)))),
                    () -> client.openStream("{\"stream\": \"a\", \"keep\": \"all\"}", Map.of("a", schema), null))) {
                assertFails(call, FlightStatusCode.INVALID_ARGUMENT, "\"price\" holds decimal32");
            }
        }
    }

    @Test
    void aLateEventIsRefusedAlone() throws IOException {
        String spec = """
                {"left": {"stream": "a", "keep": {"length": 1}}, "right": {"stream": "b", "keep": "all"},
                 "how": "cross", "select": ["l.k", "r.k AS first"]}""";
        try (BigIntVector keys = new BigIntVector("k", allocator);
                TimeStampSecVector times = new TimeStampSecVector("time", allocator);
                VectorSchemaRoot events = VectorSchemaRoot.of(keys, times);
                StreamJoin join =
                        client.openStream(spec, Map.of("a", events.getSchema(), "b", events.getSchema()), "time")) {
            long[] seconds = {10, 9, 0, 12, 11, Long.MAX_VALUE, 12};
            for (int row = 0; row < seconds.length; row++) {
                keys.setSafe(row, row);
                times.setSafe(row, seconds[row]);
            }
            times.setNull(2);
            events.setRowCount(seconds.length);
            try (VectorSchemaRoot first = events.slice(0, 1)) {
                join.send("b", first);
            }
            assertThatThrownBy(() -> join.send("a", events))
                    .hasMessage(
                            "row 1 for the stream \"a\" is late: its time is 1970-01-01T00:00:09Z, and the watermark is at"
                                    + " 1970-01-01T00:00:10Z; it and 3 more were not sent, but the other 3 went")
                    .isInstanceOfSatisfying(
                            RefusedEventsException.class,
                            refusal -> assertThat(refusal.rows()).containsExactly(1, 2, 4, 5));
            assertFails(() -> join.tick(Instant.EPOCH), FlightStatusCode.INVALID_ARGUMENT, "the tick is late");
            assertFails(() -> join.tick(Instant.MAX), FlightStatusCode.INVALID_ARGUMENT, "outside the years");
            assertThat(rows(join.receive())).containsExactly("1 0 0", "2 3 0", "3 6 0");
        }
    }

    private static VectorSchemaRoot at(VectorSchemaRoot events, long... seconds) {
        for (int row = 0; row < seconds.length; row++) {
            ((BigIntVector) events.getVector("k")).setSafe(row, seconds[row]);
            ((TimeStampSecVector) events.getVector("time")).setSafe(row, seconds[row]);
        }
        events.setRowCount(seconds.length);
        return events;
    }

    @Test
    void aJoinOfSourcesHandsBackLateEventsAndIsResumed() throws IOException {
        String spec = """
                {"stream": "a", "keep": {"time": "10s"}, "select": "k", "emit": "final", "lateness": "2s",
                 "late": "return", "sources": ["east", "west"], "resume": %s}""";
        try (VectorSchemaRoot events =
                VectorSchemaRoot.of(new BigIntVector("k", allocator), new TimeStampSecVector("time", allocator))) {
            Map<String, Schema> streams = Map.of("a", events.getSchema());
            StreamStatus status;
            try (StreamJoin join = client.openStream(spec.formatted("null"), streams, "time")) {
                join.send("a", at(events, 9, 30), "east");
                assertFails(() -> join.send("a", events), FlightStatusCode.INVALID_ARGUMENT, "need a source");
                join.send("a", at(events, 1, 14, 10), "west");
                status = join.sync();
                assertThat(rows(join.receive())).containsExactly("2 1");
                try (VectorSchemaRoot late = join.late("a")) {
                    assertThat(late.getVector("k")).hasToString("[10]");
                }
            }
            assertThat(status)
                    .isEqualTo(new StreamStatus(
                            2, 2, 1, Instant.ofEpochSecond(12), Instant.ofEpochSecond(9), status.resume()));
            try (StreamJoin join = client.openStream(spec.formatted('"' + status.resume() + '"'), streams, "time")) {
                join.send("a", at(events, 10, 14), "west");
                join.send("a", at(events, 9, 30), "east");
                join.tick(Instant.ofEpochSecond(21), "west");
                assertThat(rows(join.receive())).containsExactly("3 9");
                join.finish();
                assertThat(rows(join.receive())).containsExactly("4 14", "5 30");
                assertFails(() -> join.tick(Instant.EPOCH), FlightStatusCode.INVALID_ARGUMENT, "has finished");
            }
        }
    }

    @Test
    void aRefusalLeavesTheResultsInHandAsTheyAre() throws IOException {
        String spec = """
                {"stream": "a", "keep": "none", "select": "k", "lateness": "1s"}""";
        try (VectorSchemaRoot events = VectorSchemaRoot.of(
                        new BigIntVector("k", allocator), new TimeStampSecVector("time", allocator));
                StreamJoin join = client.openStream(spec, Map.of("a", events.getSchema()), "time")) {
            join.send("a", at(events, 5, 4, 7));
            ArrowReader first = join.receive();
            assertThat(first.loadNextBatch()).isTrue();
            assertThatThrownBy(() -> join.send("a", at(events, 9, 7, 8))).hasMessageContaining("row 1 for the stream");
            assertThat(first.getVectorSchemaRoot().getVector("k")).hasToString("[4, 5]");
            assertThat(first.loadNextBatch()).isFalse();
            assertThat(rows(join.receive())).containsExactly("2 7", "3 8");
        }
    }

    @Test
    void rowsFromBeforeAFailureAreReceivedEvenAfterMoreIsSent() throws IOException, InterruptedException {
        String spec = """
                {"left": {"stream": "a", "keep": "all"}, "right": {"stream": "a", "keep": "all"},
                 "on": "k", "max_rows": 400}""";
        try (BigIntVector keys = new BigIntVector("k", allocator);
                VectorSchemaRoot event = VectorSchemaRoot.of(keys);
                StreamJoin join = client.openStream(spec, Map.of("a", event.getSchema()), null)) {
            keys.setSafe(0, 7);
            event.setRowCount(1);
            for (int sent = 0; sent < 21; sent++) {
                join.send("a", event);
            }
            while (!client.stats().get("errors").has("INVALID_ARGUMENT")) {
                Thread.sleep(50);
            }
            for (int sent = 0; sent < 1000; sent++) {
                join.send("a", event);
            }
            ArrowReader received = join.receive();
            for (int batch = 0; batch < 20; batch++) {
                assertThat(received.loadNextBatch()).isTrue();
            }
            assertFails(received::loadNextBatch, FlightStatusCode.INVALID_ARGUMENT, "max_rows");
        }
    }
}
