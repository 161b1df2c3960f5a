package dev.rabbet.bench;

import dev.rabbet.engine.plan.PlannedQuery;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import org.apache.arrow.vector.types.pojo.Schema;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Whole joins in process, planning and the whole result included. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 3, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
@SuppressWarnings("NullAway.Init")
public class JoinBenchmark {
    private static long scrambled(long number) {
        return new SplittableRandom(number).nextLong();
    }

    /** Four million rows against one million, with keys in patterns that trouble a careless hash table. */
    @State(org.openjdk.jmh.annotations.Scope.Benchmark)
    public static class Keys {
        @Param({"random", "high-bits", "equal-columns", "hot"})
        public String pattern;

        final MemoryTables tables = new MemoryTables();

        private long key(int number) {
            return switch (pattern) {
                case "high-bits" -> (long) number << 43;
                case "hot" -> scrambled(number % 2 == 0 ? 0 : number);
                default -> scrambled(number);
            };
        }

        private long second(int number) {
            return pattern.equals("random") ? scrambled(~number) : key(number);
        }

        @Setup
        public void make() {
            IntUnaryOperator pick = row -> (int) Math.floorMod(scrambled(row), 1_000_000L);
            tables.add(
                    "a",
                    4_000_000,
                    Map.of("k", row -> key(pick.applyAsInt(row)), "m", row -> second(pick.applyAsInt(row))));
            tables.add("b", 1_000_000, Map.of("k", this::key, "m", this::second, "v", row -> row));
        }
    }

    @Benchmark
    public long semi(Keys keys) {
        return keys.tables.join("{\"left\": \"a\", \"right\": \"b\", \"how\": \"semi\", \"on\": \"k\"}");
    }

    @Benchmark
    public long anyOnTwoKeys(Keys keys) {
        return keys.tables.join(
                "{\"left\": \"a\", \"right\": \"b\", \"how\": \"left\", \"on\": [\"k\", \"m\"], \"match\": \"first\"}");
    }

    /** Points and short intervals in no order, at two sizes, to show how time grows. */
    @State(org.openjdk.jmh.annotations.Scope.Benchmark)
    public static class Times {
        @Param({"400000", "4000000"})
        public int rows;

        final MemoryTables tables = new MemoryTables();

        @Setup
        public void make() {
            IntToLongFunction time = row -> Math.floorMod(scrambled(row), 1000L * rows);
            tables.add("a", rows, Map.of("t", row -> time.applyAsLong(~row)));
            tables.add("b", rows, Map.of("t", time, "until", row -> time.applyAsLong(row) + row % 2000));
        }
    }

    @Benchmark
    public long asOf(Times times) {
        return times.tables.join("{\"left\": \"a\", \"right\": \"b\", \"asof\": {\"on\": \"t\"}}");
    }

    @Benchmark
    public long window(Times times) {
        return times.tables.join(
                "{\"left\": \"a\", \"right\": \"b\", \"window\": {\"on\": \"t\", \"size\": 100000}, \"aggregate\": \"avg(r.until) AS mean\"}");
    }

    @Benchmark
    public long range(Times times) {
        return times.tables.join("{\"left\": \"a\", \"right\": \"b\", \"condition\": \"l.t BETWEEN r.t AND r.until\"}");
    }

    /** Ten tables, each with a filter, all on one key, so that every subset is a join to be weighed. */
    @State(org.openjdk.jmh.annotations.Scope.Benchmark)
    public static class TenTables {
        final MemoryTables tables = new MemoryTables();
        String spec = "";

        @Setup
        public void make() {
            for (int table = 0; table < 10; table++) {
                tables.add(
                        "t" + table,
                        10_000 * (table + 1),
                        Map.of("k", row -> row, "v" + table, JoinBenchmark::scrambled));
                String side = "{\"table\": \"t" + table + "\", \"where\": \"v" + table + " > 0\"}";
                spec = table == 0 ? side : "{\"left\": " + spec + ", \"right\": " + side + ", \"on\": \"k\"}";
            }
        }
    }

    @Benchmark
    public Schema planTenTables(TenTables ten) {
        try (PlannedQuery query = ten.tables.plan(ten.spec)) {
            return query.schema();
        }
    }
}
