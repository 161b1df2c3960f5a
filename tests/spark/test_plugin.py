"""Spark's own joins with the plugin on, against the same with it off."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from math import inf, nan

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from py4j.protocol import Py4JJavaError
from pyspark import TaskContext
from pyspark.errors import ArithmeticException
from pyspark.sql import DataFrame, SparkSession

import rabbet
from support.server import eventually
from support.spark import rows_of

MOMENT = datetime(2024, 3, 10, 6, 59, 59)
VALUES = {
    "flag": pa.array([True, False]),
    "tiny": pa.array([-128, -1, 0, 127], pa.int8()),
    "small": pa.array([-32768, -1, 0, 300], pa.int16()),
    "k": pa.array(range(-4, 5), pa.int32()),
    "big": pa.array([-(2**63), -1, 2**53, 2**53 + 1, 2**63 - 1]),
    "single": pa.array([-inf, -1.5, -0.0, 0.0, 0.1, inf, nan], pa.float32()),
    "real": pa.array([-inf, -2.5, -1.5, -0.0, 0.0, 0.1, 2.0**53, inf, nan, -nan]),
    "price": pa.array(map(Decimal, ["-1.50", "0.00", "0.10", "3.00"]), pa.decimal128(9, 2)),
    "wide": pa.array(map(Decimal, ["-1e30", "-1.5", "0", "1e30"]), pa.decimal128(38, 4)),
    "text": pa.array(["", "a", "A", "a ", "a\0", "é", "long " * 40]),
    "blob": pa.array([b"", b"\0", b"\xff", b"12345678"]),
    "day": pa.array([date(1969, 12, 31), date(2024, 3, 10), date(2024, 3, 11)]),
    "instant": pa.array([(MOMENT + timedelta(seconds=i)).replace(tzinfo=UTC) for i in range(-3, 4)]),
    "clock": pa.array([MOMENT, datetime(1960, 1, 1), datetime(2024, 3, 10)]),
    "nested": pa.array([{"x": [1, None], "y": "z"}, {"x": [], "y": None}]),
    "pairs": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int32())),
}
FLAT = "(SELECT * EXCEPT (nested, pairs) FROM a)"
SHUFFLED, AS_OF, BROADCAST, CARTESIAN = (
    f"Rabbet{name}Join" for name in ("Shuffled", "AsOf", "BroadcastRange", "CartesianRange")
)


@pytest.fixture(scope="module")
def session(spark, tmp_path_factory):
    session = spark.newSession()
    settings = {
        "spark.rabbet.enabled": "true",
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        "spark.sql.join.asofJoin.enabled": "true",
        "spark.sql.shuffle.partitions": "2",
    }
    for name, value in settings.items():
        session.conf.set(name, value)
    for seed, (name, rows) in enumerate({"a": 80, "b": 70}.items()):
        draw = random.Random(seed)
        columns = {
            column: values.take([draw.choice([None, *range(len(values))]) for _ in range(rows)])
            for column, values in VALUES.items()
        }
        # No two rows of a table share a time, so an ASOF join has one answer.
        times = [None if i % 9 == 0 else t for i, t in enumerate(draw.sample(range(-50, 50), rows))]
        path = tmp_path_factory.mktemp("plugin") / "rows.parquet"
        pq.write_table(pa.table({"id": range(rows), "t": times, **columns}), path)
        session.read.parquet(str(path)).createOrReplaceTempView(name)
    return session


@contextmanager
def setting(session, settings):
    before = {name: session.conf.get(name) for name in settings}
    try:
        for name, value in settings.items():
            session.conf.set(name, value)
        yield
    finally:
        for name, value in before.items():
            session.conf.set(name, value)


def plan_of(frame):
    return frame._jdf.queryExecution().executedPlan().toString()


def operator_of(frame, name):
    """The first down the left of the plan, once the frame has been collected."""
    node = frame._jdf.queryExecution().executedPlan().executedPlan()
    while node.nodeName() != name:
        node = node.plan() if node.nodeName().endswith("QueryStage") else node.children().head()
    return node


def final_plan_of(frame):
    return plan_of(frame).split("== Initial Plan ==")[0]


def running_joins(session):
    """The engines' threads. One that was not ended would wait for its turn for ever."""
    driver = session.sparkContext._jsc.sc()
    executors = driver.getExecutorIds()
    assert executors.size() == 2
    dumps = (driver.getExecutorThreadDump(executors.apply(number)).get() for number in range(2))
    return sum("EngineRun" in thread.toString() for threads in dumps for thread in threads)


def compare(session, queries):
    """Each query maps to the operator that must run it, or to None if it must be left to Spark."""
    frames = {query: session.sql(query) for query in queries}
    for query, operator in queries.items():
        plan = plan_of(frames[query])
        assert operator in plan if operator else "Rabbet" not in plan, plan
    found = rows_of(frames)
    with setting(session, {"spark.rabbet.enabled": "false"}):
        wanted = rows_of({query: session.sql(query) for query in queries})
    assert all(wanted.values())
    assert found == wanted


def ids(join, hint=""):
    return f"SELECT {hint} a.id, b.id other FROM {join}"


def test_keys_of_each_type_and_each_kind_of_join(session):
    kinds = ["INNER", "LEFT", "RIGHT", "FULL"]
    keys = [("flag", "tiny"), ("small", "blob"), ("big", "day"), ("single", "clock"), ("real",), ("price", "wide")]
    conditions = [" AND ".join(f"a.{key} = b.{key}" for key in both) for both in keys]
    conditions += ["a.text <=> b.text AND a.instant = b.instant", "a.big = b.real"]
    queries = [ids(f"a {kind} JOIN b ON {on}") for kind, on in zip(kinds * 2, conditions, strict=True)]
    queries += [
        "SELECT * FROM a FULL JOIN b USING (k)",
        ids("b LEFT JOIN a ON a.k = b.k AND a.t < b.t AND b.flag"),
        "SELECT * FROM a SEMI JOIN b ON a.text = b.text AND a.real <> b.real",
        "SELECT id FROM a ANTI JOIN b ON a.k = b.k AND a.single >= b.single",
        "SELECT id FROM a WHERE flag OR EXISTS (SELECT 1 FROM b WHERE a.t = b.t)",
        ids("a JOIN b ON a.k = b.k AND a.text < b.text AND a.t + b.t > 0"),
        # Every type that blocks hold, and blocks that meet Spark's own rows.
        f"SELECT * FROM {FLAT} l JOIN a ON l.text = a.text AND l.t = a.t WHERE l.blob IS NOT NULL",
        f"SELECT * FROM {FLAT} l FULL JOIN {FLAT} r ON l.wide = r.wide AND l.t = r.k AND l.id < r.id + 9",
    ]
    compare(session, dict.fromkeys(queries, SHUFFLED))


def test_asof_and_ranges(session):
    right, left = "/*+ BROADCAST(b) */", "/*+ BROADCAST(a) */"
    queries = {
        "SELECT a.id, b.* EXCEPT (id) FROM a LEFT ASOF JOIN b MATCH_CONDITION (a.t >= b.t) ON a.k = b.k": AS_OF,
        ids("a ASOF JOIN b MATCH_CONDITION (a.t < b.t)"): AS_OF,
        ids("a LEFT ASOF JOIN b MATCH_CONDITION (a.t <= b.t) ON a.flag = b.flag AND a.k < b.k"): AS_OF,
        "SELECT a.id, b.real + 0 FROM a LEFT ASOF JOIN b MATCH_CONDITION (a.real > b.real)": AS_OF,
        ids("a JOIN b ON a.t BETWEEN b.t - 2 AND b.t + 3"): CARTESIAN,
        ids("a LEFT JOIN b ON a.real <= b.single AND b.real < a.single", right): BROADCAST,
        ids("a RIGHT JOIN b ON a.instant > b.instant + INTERVAL 2 SECONDS AND a.day <= b.clock", left): BROADCAST,
        "SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE a.price > b.price AND a.t < b.t)": BROADCAST,
        "SELECT count(*) FROM a JOIN b ON a.big < b.big": CARTESIAN,
    }
    compare(session, queries)


def test_what_could_differ_is_left_to_spark(session):
    queries = [
        ids("a JOIN b ON a.nested = b.nested"),
        ids("a LEFT JOIN b ON a.k = b.k AND a.text LIKE b.text"),
        ids("a FULL JOIN b ON a.t < b.t"),
        ids("a JOIN b ON a.text COLLATE UTF8_LCASE < b.text"),
        ids("a JOIN b ON a.k = b.k", "/*+ BROADCAST(b) */"),
        ids("a JOIN b ON a.t < b.t", "/*+ BROADCAST(b) */"),
        ids("a JOIN range(9) b ON a.t BETWEEN b.id AND b.id + 1", "/*+ BROADCAST(b) */"),
        ids("a ASOF JOIN b MATCH_CONDITION (a.real <= b.real)"),
        ids("a ASOF JOIN b MATCH_CONDITION (a.t >= b.t) ON a.text COLLATE UTF8_LCASE = b.text"),
    ]
    assert [query for query in queries if "Rabbet" in plan_of(session.sql(query))] == []


def test_plans_that_are_not_adaptive_keep_their_order_and_collation(session):
    with setting(session, {"spark.sql.adaptive.enabled": "false", "spark.sql.codegen.wholeStage": "true"}):
        ranked = "SELECT a.id, rank() OVER (PARTITION BY a.k ORDER BY a.k) rank FROM a JOIN b ON a.k = b.k"
        compare(session, {ranked: SHUFFLED, ids("a JOIN b ON a.text COLLATE UTF8_LCASE = b.text"): "Join"})
        ordered = session.sql("SELECT a.k FROM a JOIN b ON a.k = b.k SORT BY a.k").selectExpr(
            "spark_partition_id()", "k"
        )
        rows = ordered.collect()
        assert rows == sorted(rows)


def test_a_bound_fails_only_for_a_pair_that_spark_would_test(session):
    guarded = "a LEFT JOIN b ON a.big = b.big AND a.big < 9223372036854775807 AND a.t < b.big + 1"
    compare(session, {ids(guarded): SHUFFLED})
    failing = session.sql(ids("a LEFT JOIN b ON a.big = b.big AND a.t < b.big + 1"))
    assert SHUFFLED in plan_of(failing)
    with pytest.raises(ArithmeticException, match="ARITHMETIC_OVERFLOW"):
        failing.collect()


def test_a_task_that_fails_or_stops_early_leaves_nothing(session):
    """Spark fails a task that ends well but has kept memory, and the plugin keeps whatever the engine has."""

    def fails_at_first(batches):
        for _ in batches:
            yield pa.record_batch({"id": range(140_000)})
        if TaskContext.get().attemptNumber() == 0:
            raise OSError("after some rows were joined")

    session.range(1, numPartitions=1).mapInArrow(fails_at_first, "id long").createOrReplaceTempView("unsteady")
    join = "SELECT /*+ BROADCAST(r) */ l.id FROM {} l JOIN range(0, 140000, 10) r ON l.id BETWEEN r.id AND r.id + 9"
    retried = session.sql(join.format("unsteady")).selectExpr("count(*)", "sum(id)")
    assert retried.collect() == [(140_000, sum(range(140_000)))]
    early = session.sql(join.format("range(0, 140000, 1, 1)")).limit(3)
    assert [row.id for row in early.collect()] == [0, 1, 2]
    assert all(BROADCAST in plan_of(frame) for frame in (retried, early))
    assert running_joins(session) == 0


def test_a_killed_task_leaves_nothing(session, tmp_path):
    midway = tmp_path / "midway"

    def endless(_):
        for number in range(10**6):
            yield pa.record_batch({"id": range(1000)})
            if number == 200:
                midway.touch()
            time.sleep(0.01 if number > 200 else 0)

    session.range(1, numPartitions=1).mapInArrow(endless, "id long").createOrReplaceTempView("endless")
    join = session.sql(
        "SELECT /*+ BROADCAST(r) */ count(*) FROM endless l JOIN range(99) r ON l.id BETWEEN r.id AND r.id + 1"
    )
    with ThreadPoolExecutor(1) as pool:
        count = pool.submit(join.collect)
        try:
            assert eventually(lambda: midway.exists() and running_joins(session) > 0, seconds=60)
        finally:
            session.sparkContext.cancelAllJobs()
        assert "cancel" in str(count.exception(timeout=60))
    assert eventually(lambda: running_joins(session) == 0, seconds=60)


def test_spark_adapts_to_what_was_shuffled_as_blocks(session):
    """Its estimates are too large to broadcast, but the rows that pass the filter are few, or none."""
    join = """SELECT count(*), sum(l.id), max(text) FROM range(0, 70000, 1, 2) l
        JOIN (SELECT id, string(id) text FROM range(0, 70000, 1, 2) WHERE id % 1000 = {}) r USING (id)"""
    with setting(session, {"spark.sql.autoBroadcastJoinThreshold": "10k"}):
        few, none = session.sql(join.format(9)), session.sql(join.format(1000))
        assert few.collect() == [(70, sum(range(9, 70000, 1000)), "9009")]
        assert none.collect() == [(0, None, None)]
    assert all(name in final_plan_of(few) for name in ("BroadcastHashJoin", "RabbetExchange"))
    assert "EmptyRelation" in final_plan_of(none)


def test_the_checksum_of_a_shuffle_depends_on_its_rows_and_not_on_their_order(session):
    """By it, Spark learns whether the stages after a task that it ran again must be run again too."""

    def checksum(rows, text):
        frame = session.sql(f"SELECT count(text) FROM (SELECT id, {text} text FROM {rows}) JOIN range(9) USING (id)")
        assert frame.collect() == [(9,)]
        exchange = operator_of(frame, "RabbetExchange")
        assert exchange.runtimeStatistics().rowCount().get() == 70000
        shuffles = session.sparkContext._jsc.sc().taskScheduler().mapOutputTracker().shuffleStatuses()
        return shuffles.apply(exchange.shuffleId()).mapStatuses()[0].checksumValue()

    rising, falling = "range(0, 70000, 1, 1)", "range(69999, -1, -1, 1)"
    assert checksum(rising, "string(id)") == checksum(falling, "string(id)") != checksum(rising, "string(id % 69999)")


def test_parquets_batches_reach_the_engine_and_leave_it_as_batches(session):
    query = f"SELECT * FROM {FLAT} l JOIN (SELECT text, id other FROM b) USING (text) WHERE l.blob IS NOT NULL"
    # Without this, Spark reads Parquet as rows.
    with setting(session, {"spark.sql.codegen.wholeStage": "true"}):
        compare(session, {query: SHUFFLED})
        frame = session.sql(query)
        assert frame.collect()
    plan = final_plan_of(frame)
    assert [plan.count(name) for name in ("RabbetSelect", "ColumnarToRow", "RowToColumnar")] == [2, 1, 0]


def test_spark_splits_a_hot_key(session):
    settings = {
        "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "10k",
        "spark.sql.adaptive.advisoryPartitionSizeInBytes": "10k",
        "spark.sql.shuffle.partitions": "4",
    }
    with setting(session, settings):
        frame = session.sql(
            """SELECT count(*), sum(l.id), sum(r.id)
            FROM range(0, 40000, 1, 4) l JOIN range(100) r ON if(l.id < 100, l.id, 7) = r.id"""
        )
        assert frame.collect() == [(40000, sum(range(40000)), sum(range(100)) + 7 * 39900)]
    assert f"{SHUFFLED}(skew=true)" in plan_of(frame)


def test_a_partition_larger_than_the_executor_spills(session):
    """The executors have 1 GiB, and the built side has 1.2."""
    rows = 120_000
    frame = session.sql(
        f"""SELECT count(*), sum(octet_length(text)), count_if(startswith(text, l.id || ' '))
        FROM range(0, {rows}, 10, 1) l
        ASOF JOIN (SELECT id, id || repeat(' ', 10000) text FROM range(0, {rows}, 1, 1)) r
        MATCH_CONDITION (l.id >= r.id) ON l.id % 1000 = r.id % 1000"""
    )
    lengths = Counter(len(str(number)) + 10000 for number in range(0, rows, 10))
    assert frame.collect() == [(lengths.total(), sum(lengths.elements()), lengths.total())]
    assert operator_of(frame, AS_OF).longMetric("spillSize").value() > 0


def test_a_spec_runs_on_the_plugin_as_it_does_over_flight(session):
    a, b = session.table("a"), session.table("b")
    window = {"on": "t", "from": -9, "to": 3}
    specs = {
        "folded": {
            "on": "k",
            "window": window,
            "aggregate": ["max(r.instant) AS m", "sum(r.price) AS s", "count(*) AS n"],
        },
        "whole": {"on": "text", "how": "right", "asof": "t", "strategy": "broadcast_hash"},
        "widths": {"left_on": "k", "right_on": "t", "select": ["l.id", "r.text"]},
        "keyless": {"asof": "t", "select": ["l.id", "r.text"]},
        "grid": {"condition": "l.t BETWEEN r.t AND r.t + 1", "select": ["l.id", "r.text"]},
        "zone": {"on": "k", "how": "full", "select": ["CAST(l.instant - INTERVAL '2' HOUR AS DATE) AS d", "r.id"]},
    }
    sides = dict.fromkeys(specs, (a, b)) | {"flat": (a.drop("nested", "pairs", "wide"), b.select("t", "price"))}
    specs["flat"] = {"on": "t", "how": "left", "where": "l.flag OR l.tiny < l.small OR l.price < r.price"}
    frames = {name: rabbet.spark.join(*sides[name], **spec) for name, spec in specs.items()}
    java = session._jvm.dev.rabbet.spark.RabbetSpark
    frames["java"] = DataFrame(java.join(a._jdf, b._jdf, json.dumps(specs["folded"])), session)
    assert all("RabbetSpecJoin" in plan_of(frame) for frame in frames.values())
    with setting(session, {"spark.rabbet.enabled": "false"}):
        wanted = rows_of({name: rabbet.spark.join(*sides[name], **spec) for name, spec in specs.items()})
    assert rows_of(frames) == {**wanted, "java": wanted["folded"]}

    keyless = DataFrame(java.join(a._jdf, b._jdf, '{"asof": "t", "select": ["id", "t_right"]}'), session)
    twice = keyless.alias("x").join(keyless.where("id < 5").alias("y"), "id")
    assert [row[1] == row[2] for row in twice.limit(9).collect()] == [True] * 5
    with pytest.raises(Py4JJavaError, match='no column "di"'):
        java.join(a._jdf, b._jdf, '{"on": "di"}')


def test_configure_keeps_the_builders_own_settings(spark):
    builder = SparkSession.builder.config(map={"spark.jars": "own.jar", "spark.sql.extensions": "own.Extension"})
    options = rabbet.spark.configure(rabbet.spark.configure(builder))._options
    assert options["spark.sql.extensions"] == "own.Extension,dev.rabbet.spark.RabbetExtensions"
    assert options["spark.jars"] == f"own.jar,{spark.conf.get('spark.jars')}"
