"""Measures what the race does not. Name any of: large_joins, command, written_orders; all by default."""

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl
import psutil
from race import repeat
from runners import polars_plan
from workloads import WORKLOADS, Draw, Tables

import rabbet

LARGE = ["wide-medium", "wide-big", "random-1m", "random-10m", "asof-keyed"]


def tables_of(name: str) -> Tables:
    return WORKLOADS[name].make(Draw(1, 1))


def load(client: rabbet.Client, name: str, tables: Tables) -> Callable[[], int]:
    for table, rows in tables.items():
        client.put(table, rows)
    return partial(client.materialize, "result", WORKLOADS[name].spec)


def in_rounds(runs: list[Callable[[], Any]], rounds: int) -> list[float]:
    """Each one's median seconds. They take turns, so that a noisy moment does not fall on one alone."""
    times = [[repeat(run, 1, 0)[0][0] for run in runs] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*times, strict=True)]


def peak(read: Callable[[], int], run: Callable[[], Any]) -> tuple[int, Any]:
    """The most that a gauge showed during a run, and the run's result."""
    with ThreadPoolExecutor(1) as pool:
        running, most = pool.submit(run), 0
        while not running.done():
            most = max(most, read())
            time.sleep(0.002)
        return max(most, read()), running.result()


def polars_peak(name: str) -> tuple[int, int]:
    """Resident bytes beyond the inputs, and the result's. It needs a process of its own, as freed pages stay."""
    frames = {table: pl.DataFrame(rows).rechunk().lazy() for table, rows in tables_of(name).items()}
    process = psutil.Process()
    before = process.memory_info().rss
    most, result = peak(lambda: process.memory_info().rss, polars_plan(WORKLOADS[name], frames).collect)
    return most - before, int(result.estimated_size())


def megabytes(most: int, result: int) -> str:
    return f"{most / 1e6:.0f} ({max(0, most - result) / 1e6:.0f})"


def large_joins() -> None:
    print("| workload | two threads / one | Rabbet, peak MB | Polars, peak MB |")
    print("|---|--:|--:|--:|")
    for name in LARGE:
        tables = tables_of(name)
        with rabbet.connect(threads=2) as two:
            join = load(two, name, tables)
            repeat(join, 1, 4)
            with rabbet.connect(threads=1) as one:
                alone, together = in_rounds([load(one, name, tables), join], 9)
            two.drop("result")
            before = two.stats()["allocated_bytes"]
            most, _ = peak(lambda: two.stats()["allocated_bytes"], join)
            ours = megabytes(most - before, two.stats()["allocated_bytes"] - before)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            theirs = megabytes(*pool.submit(polars_peak, name).result())
        print(f"| {name} | {alone / together:.2f} | {ours} | {theirs} |")


def command() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in "ab":
            Path(folder, f"{name}.csv").write_text(f"k,{name}\n" + "".join(f"{k},{k / 8}\n" for k in range(1000)))
        ours = [str(Path(__file__).parents[2] / "bin/rabbet"), "join", "a.csv", "b.csv", "--on", "k", "-o", "out.csv"]
        sql = "COPY (FROM 'a.csv' JOIN 'b.csv' USING (k)) TO 'out.csv'"
        theirs = [sys.executable, "-c", f"import duckdb; duckdb.sql({sql!r})"]
        one, other = in_rounds([partial(subprocess.check_output, line, cwd=folder) for line in (ours, theirs)], 11)
    print(f"two files of 1,000 rows: {1000 * one:.0f} ms, {one / other:.2f}x Python with DuckDB")


def spellings(tables: Tables, keys: set[str]) -> list[Any]:
    """Every order of joining the tables one by one in which each shares a key with those before it."""
    specs = []
    for first, *rest in itertools.permutations(tables):
        spec: Any = first
        known = keys & set(tables[first].column_names)
        for name in rest:
            own = keys & set(tables[name].column_names)
            spec = spec and own & known and {"left": spec, "right": name, "on": sorted(own & known)}
            known |= own
        specs += [spec] if spec else []
    return specs


def written_orders() -> None:
    tables = tables_of("five-tables")
    keys = {"sale", "customer", "part", "supplier"}
    with rabbet.connect() as client:
        load(client, "five-tables", tables)
        used_by = {"three-tables": "a b customers", "five-tables": "a b offers suppliers parts"}
        for (name, used), order in itertools.product(used_by.items(), ["any", "left"]):
            shared = {field: WORKLOADS[name].spec[field] for field in ("where", "select")} | {"order": order}
            specs = spellings({table: tables[table] for table in used.split()}, keys)
            joins = [partial(client.materialize, "result", spec | shared) for spec in specs]
            repeat(joins[0], 1, 2)
            # Among many times that are alike, noise decides the extremes, so those are timed again.
            ranked = [join for _, join in sorted(zip(in_rounds(list(joins), 3), joins, strict=True), key=itemgetter(0))]
            times = in_rounds([*ranked[:3], *ranked[3:][-5:]], 21)
            print(
                f"{name}, order {order}: {len(joins)} spellings, the slowest {max(times) / min(times):.2f}x the fastest"
            )


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (large_joins, command, written_orders)}
    for wanted in sys.argv[1:] or measures:
        measures[wanted]()
