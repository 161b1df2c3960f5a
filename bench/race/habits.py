"""Measures what the race does not: a server's first join, a second thread, peak memory, and how a spec is written."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import polars as pl
import psutil
from race import median_seconds, repeat
from runners import polars_plan
from workloads import WORKLOADS, Draw, Tables

import rabbet

LARGE = ["wide-medium", "random-1m", "random-10m", "asof-keyed"]

SETTLING_SECONDS = 5
"""How long a new server is left alone, as one that serves anything is."""


def tables_of(name: str) -> Tables:
    return WORKLOADS[name].make(Draw(1, 1))


def load(client: rabbet.Client, name: str, tables: Tables) -> Callable[[], int]:
    for table, rows in tables.items():
        client.put(table, rows)
    return partial(client.materialize, "result", WORKLOADS[name].spec)


def peak(read: Callable[[], int], run: Callable[[], Any]) -> tuple[int, Any]:
    """The most that a gauge showed during a run, and the run's result."""
    with ThreadPoolExecutor(1) as pool:
        running, most = pool.submit(run), 0
        while not running.done():
            most = max(most, read())
            time.sleep(0.002)
        return max(most, read()), running.result()


def polars_extra_bytes(name: str) -> int:
    """Resident memory beyond inputs and output. It needs a process of its own, as freed pages stay resident."""
    frames = {table: pl.DataFrame(rows).rechunk().lazy() for table, rows in tables_of(name).items()}
    process = psutil.Process()
    before = process.memory_info().rss
    most, result = peak(lambda: process.memory_info().rss, polars_plan(WORKLOADS[name], frames).collect)
    return max(0, most - before - int(result.estimated_size()))


def large_joins() -> None:
    print("| workload | first join / tenth | two threads / one | Rabbet, MB beyond inputs and output | Polars, MB |")
    print("|---|--:|--:|--:|--:|")
    for name in LARGE:
        tables = tables_of(name)
        with rabbet.connect(threads=2) as two, rabbet.connect(threads=1) as one:
            time.sleep(SETTLING_SECONDS)
            join = load(two, name, tables)
            times, _ = repeat(join, 10, 0)
            speed_up = median_seconds(load(one, name, tables))[0] / median_seconds(join)[0]
            two.drop("result")
            most, _ = peak(lambda: two.stats()["allocated_bytes"], join)
            extra = most - two.stats()["allocated_bytes"]
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            theirs = pool.submit(polars_extra_bytes, name).result()
        print(f"| {name} | {times[0] / times[9]:.1f} | {speed_up:.2f} | {extra / 1e6:.0f} | {theirs / 1e6:.0f} |")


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
        for name, used in {"three-tables": "a b customers", "five-tables": "a b offers suppliers parts"}.items():
            shared = {field: WORKLOADS[name].spec[field] for field in ("where", "select")} | {"order": "any"}
            specs = spellings({table: tables[table] for table in used.split()}, keys)
            joins = [partial(client.materialize, "result", spec | shared) for spec in specs]
            repeat(joins[0], 1, SETTLING_SECONDS)
            # In rounds, so that a noisy moment does not fall on one spelling alone.
            rounds = [[repeat(join, 1, 0)[0][0] for join in joins] for _ in range(5)]
            best = [min(times) for times in zip(*rounds, strict=True)]
            print(f"{name}: the slowest of {len(best)} spellings takes {max(best) / min(best):.2f}x the fastest")


if __name__ == "__main__":
    large_joins()
    written_orders()
