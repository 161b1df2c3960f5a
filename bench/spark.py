"""Times a join on Rabbet against the ways to write it in plain Spark, in one session.

    python bench/spark.py [--rows 10000000] [--scale 1] [--flight] [--data FOLDER] [WORKLOAD ...]

Rabbet runs Spark's own SQL with the plugin on, or else `rabbet.spark.join`; its rivals run with the plugin off. Every
way reads the same Parquet files and ends in one row of sums over all its columns, and those must agree. A time includes
declaring the join, and is the best of two runs, or of more if they are short.

`tpch` runs TPC-H's 22 queries with the plugin on and off, and compares their rows. It needs what tpch.py does.
"""

import argparse
import math
import os
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tpch
from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, Row, SparkSession

import rabbet
from rabbet.options import JoinOptions

SYMBOLS = 1000
# Times are microseconds in one day.
DAY = 86_400 * 10**6
MINUTE = 60 * 10**6
FILES = 4
# A way that takes this many times as long as the best before it is stopped.
PATIENCE = 1.1
# A first run also compiles, and is given this many times as long.
COLD = 1.3
# After its first run a way is repeated for this long, as its early runs share the cores with the JVM's compilers.
SECONDS = 6
OVERLAP = "time <= stop AND time + 1000 * size >= start"


@dataclass(frozen=True)
class Workload:
    left: str
    right: str
    spec: JoinOptions
    rivals: dict[str, str]
    sql: str | None = None
    """The plainest way to say it, if Spark has one."""

    def sides(self, session: SparkSession) -> tuple[DataFrame, DataFrame]:
        return session.table(self.left), session.table(self.right)


def carried_forward(partition: str) -> str:
    return f"""
        SELECT symbol, time, size, bid FROM (
            SELECT symbol, time, size,
                last(bid, true) OVER ({partition} ORDER BY time, size ROWS UNBOUNDED PRECEDING) bid
            FROM (SELECT symbol, time, size, NULL bid FROM trades UNION ALL SELECT symbol, time, NULL, bid FROM quotes))
        WHERE size IS NOT NULL"""


def overlaps_binned(width: int) -> str:
    """A pair counts in the one bin where its overlap begins."""
    return f"""
        SELECT symbol, time, size, label
        FROM (SELECT *, explode(sequence(time DIV {width}, (time + 1000 * size) DIV {width})) bin FROM trades)
        JOIN (SELECT *, explode(sequence(start DIV {width}, stop DIV {width})) bin FROM spans) USING (bin)
        WHERE {OVERLAP} AND greatest(time, start) DIV {width} = bin"""


def binned(width: int) -> str:
    return f"""
        SELECT symbol, time, size, label FROM trades
        JOIN (SELECT *, explode(sequence(start DIV {width}, stop DIV {width})) bin FROM spans)
        ON time DIV {width} = bin AND time BETWEEN start AND stop"""


NATIVE_ASOF = """
    SELECT t.symbol, t.time, size, bid FROM trades t LEFT ASOF JOIN quotes q MATCH_CONDITION (t.time >= q.time)"""
FILLED = "SELECT {} symbol, time, size, fee, venue FROM trades JOIN fills USING (time)"
WITH_LOTS = "SELECT symbol, time, size, lot FROM trades JOIN symbols USING (symbol)"
ASOF: JoinOptions = {"asof": {"on": "time"}, "select": ["symbol", "time", "size", "bid"]}

WORKLOADS = {
    "asof": Workload(
        "trades",
        "quotes",
        {**ASOF, "on": "symbol"},
        {
            "union and window": carried_forward("PARTITION BY symbol"),
            "ASOF JOIN": f"{NATIVE_ASOF} ON t.symbol = q.symbol",
        },
        f"{NATIVE_ASOF} ON t.symbol = q.symbol",
    ),
    "asof-keyless": Workload(
        "trades", "quotes", ASOF, {"union and window": carried_forward(""), "ASOF JOIN": NATIVE_ASOF}, NATIVE_ASOF
    ),
    "window": Workload(
        "trades",
        "quotes",
        {"on": "symbol", "window": {"on": "time", "from": -10 * MINUTE, "to": 0}, "aggregate": "max(bid) AS bid"},
        {
            "union and window": f"""
                SELECT symbol, time, size, bid FROM (
                    SELECT symbol, time, size,
                        max(bid) OVER (PARTITION BY symbol ORDER BY time RANGE {10 * MINUTE} PRECEDING) bid
                    FROM (SELECT symbol, time, size, NULL bid FROM trades
                        UNION ALL SELECT symbol, time, NULL, bid FROM quotes))
                WHERE size IS NOT NULL"""
        },
    ),
    "range": Workload(
        "trades",
        "spans",
        {"condition": "time BETWEEN start AND stop", "select": ["symbol", "time", "size", "label"]},
        {
            "bins of 1 s": binned(10**6),
            "bins of 10 s": binned(10**7),
        },
        "SELECT symbol, time, size, label FROM trades JOIN spans ON time BETWEEN start AND stop",
    ),
    "overlap": Workload(
        "trades",
        "spans",
        {"condition": OVERLAP, "select": ["symbol", "time", "size", "label"]},
        {"bins of 10 s": overlaps_binned(10**7), "bins of 1 s": overlaps_binned(10**6)},
        f"SELECT symbol, time, size, label FROM trades JOIN spans ON {OVERLAP}",
    ),
    "equal-shuffle": Workload(
        "trades",
        "fills",
        {"on": "time"},
        {"JOIN": FILLED.format(""), "SHUFFLE_HASH hint": FILLED.format("/*+ SHUFFLE_HASH(fills) */")},
        FILLED.format(""),
    ),
    "equal-broadcast": Workload(
        "trades",
        "symbols",
        {"on": "symbol"},
        {"JOIN": WITH_LOTS},
        WITH_LOTS,
    ),
}


def generate(folder: Path, rows: int) -> None:
    """No table repeats a time, so every join has one answer."""
    random = np.random.default_rng(1)

    def times() -> np.ndarray:
        return np.arange(rows) * (DAY // rows) + random.integers(0, DAY // rows, rows)

    def numbers(below: int, count: int = rows) -> np.ndarray:
        return random.integers(0, below, count)

    traded, starts = times(), numbers(DAY, 50_000)
    venues = pa.array([None if i % 10 == 0 else f"venue number {i}" for i in range(10**5)])
    tables: dict[str, dict[str, Any]] = {
        "trades": {"symbol": numbers(SYMBOLS), "time": traded, "size": numbers(1000)},
        "quotes": {"symbol": numbers(SYMBOLS), "time": times(), "bid": numbers(10**5)},
        "fills": {
            "time": random.permutation(traded),
            "fee": pa.array(numbers(100), mask=numbers(10) == 0),
            "venue": venues.take(numbers(len(venues))),
        },
        "symbols": {"symbol": np.arange(SYMBOLS), "lot": numbers(100, SYMBOLS)},
        "spans": {"start": starts, "stop": starts + numbers(4 * 10**6, len(starts)), "label": np.arange(len(starts))},
    }
    for name, columns in tables.items():
        table = pa.table(columns)
        path = folder / name
        pq.write_to_dataset(table, path, max_rows_per_file=(size := max(rows // FILES, 1)), row_group_size=size)


def ways(session: SparkSession, workload: Workload, flight: bool) -> dict[str, Callable[[], DataFrame]]:
    own = partial(rabbet.spark.join, *workload.sides(session), **workload.spec)
    rivals = {name: partial(session.sql, query) for name, query in workload.rivals.items()}
    return {"Rabbet": own if flight or workload.sql is None else partial(session.sql, workload.sql), **rivals}


def timed(session: SparkSession, way: Callable[[], DataFrame], limit: float) -> tuple[float, tuple[int, ...] | None]:
    """The seconds and the sums, or the limit and None."""
    ended = threading.Event()

    def stop_at_limit() -> None:
        ended.wait(limit)
        # A query is several jobs, and may be between two.
        while not ended.wait(0.2):
            session.sparkContext.cancelAllJobs()

    start = time.perf_counter()
    threading.Thread(target=stop_at_limit).start()
    try:
        frame = way()
        numbers = (f"octet_length({name})" if kind == "string" else name for name, kind in sorted(frame.dtypes))
        sums = frame.selectExpr("count(*)", *(f"sum({number} % 1000003)" for number in numbers)).collect()
        return time.perf_counter() - start, tuple(sums[0])
    except (Py4JJavaError, PySparkException):
        if time.perf_counter() - start < limit:
            raise
        return limit, None
    finally:
        ended.set()


def race(session: SparkSession, workload: Workload, flight: bool) -> dict[str, tuple[float, bool]]:
    """Each way's best time, and whether it finished. The first rival, like Rabbet, is always left to finish."""
    results: dict[str, tuple[float, bool]] = {}
    answers = set()
    for name, way in ways(session, workload, flight).items():
        session.conf.set("spark.rabbet.enabled", name == "Rabbet" and not flight)
        rivals = [seconds for other, (seconds, _) in results.items() if other != "Rabbet"]
        limit = PATIENCE * min(rivals) if rivals else 3600
        attempts = [timed(session, way, limit * COLD + 1)]
        while attempts[-1][1] and sum(seconds for seconds, _ in attempts[1:]) < SECONDS:
            attempts.append(timed(session, way, limit))
        answers |= {sums for _, sums in attempts if sums}
        results[name] = min([(seconds, True) for seconds, sums in attempts if sums], default=(attempts[0][0], False))
    if len(answers) != 1:
        sys.exit(f"the ways disagree: {answers}")
    return results


def report(name: str, results: dict[str, tuple[float, bool]]) -> None:
    own = results.pop("Rabbet")[0]
    print(f"{name}: Rabbet {own:.2f} s", flush=True)
    for rival, (seconds, finished) in results.items():
        over = "" if finished else "over "
        print(f"    {rival}: {over}{seconds:.2f} s, {over}{seconds / own:.2f}x Rabbet's time", flush=True)


def race_query(session: SparkSession, text: str) -> tuple[float, float, bool]:
    """The best seconds with the plugin on and off, and whether it took any part. The two take turns at being first."""
    best = {True: math.inf, False: math.inf}
    answers: list[list[Row]] = []
    plans = {}
    end = time.perf_counter() + SECONDS / 2
    while len(answers) < 4 or time.perf_counter() < end:
        for enabled in (False, True) if len(answers) % 4 else (True, False):
            session.conf.set("spark.rabbet.enabled", enabled)
            start = time.perf_counter()
            frame = session.sql(text)
            answers.append(frame.collect())
            best[enabled] = min(best[enabled], time.perf_counter() - start)
            plans[enabled] = frame._jdf.queryExecution().executedPlan().toString()
    if any(answer != answers[0] for answer in answers):
        sys.exit(f"the answers differ for {text}")
    return best[True], best[False], "Rabbet" in plans[True]


def race_tpch(session: SparkSession, folder: Path, scale: str) -> None:
    queries = tpch.fetch(folder, scale)
    for file in folder.glob("*.parquet"):
        session.read.parquet(str(file)).createOrReplaceTempView(file.stem)
    speeds = []
    for number in range(1, 23):
        own, plain, is_taken = race_query(session, tpch.text_of(queries, number))
        speeds.append(plain / own)
        note = "" if is_taken else ", all left to Spark"
        print(f"tpch {number}: on {own:.2f} s, off {plain:.2f} s, {speeds[-1]:.2f}x{note}", flush=True)
    print(
        f"tpch: from {min(speeds):.2f}x to {max(speeds):.2f}x, geometric mean {statistics.geometric_mean(speeds):.2f}x"
    )


def main() -> None:
    names = [*WORKLOADS, "tpch"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"of {names}; by default all")
    parser.add_argument("--rows", type=int, default=10_000_000, help="in each large table")
    parser.add_argument("--scale", default="1", help="of TPC-H, whose tables have 8.7 million rows at 1")
    parser.add_argument("--flight", action="store_true", help="time rabbet.spark.join without the plugin")
    parser.add_argument("--data", type=Path, help="keep the tables here, and use those that are here already")
    parser.add_argument("--master", default="local[*]", help="the files are local, so this must be too")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(names):
        parser.error(f"there is no workload {min(unknown)}")
    chosen = arguments.workloads or (list(WORKLOADS) if arguments.flight else names)
    # Spark would run its workers on the PATH's Python, which may lack Rabbet.
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    settings = {
        "spark.master": arguments.master,
        "spark.driver.memory": "4g",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.rabbet.serverFlags": "--cold",
        "spark.sql.join.asofJoin.enabled": "true",
    }
    builder = rabbet.spark.configure(SparkSession.builder.config(map=settings))
    with tempfile.TemporaryDirectory() as temporary, builder.getOrCreate() as session:
        session.conf.set("spark.sql.shuffle.partitions", 4 * session.sparkContext.defaultParallelism)
        folder = (arguments.data or Path(temporary)) / str(arguments.rows)
        if not folder.exists():
            generate(folder, arguments.rows)
        for table in folder.iterdir():
            session.read.parquet(str(table)).createOrReplaceTempView(table.name)
        for name in chosen:
            if name == "tpch":
                race_tpch(session, Path(tempfile.mkdtemp(dir=temporary)), arguments.scale)
            else:
                report(name, race(session, WORKLOADS[name], arguments.flight))


if __name__ == "__main__":
    main()
