"""Races Rabbet against other engines, checks that all give the same answers, and writes a table and a chart."""

import argparse
import itertools
import math
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import report
from runners import PEERS, Way, run_rabbet
from workloads import WORKLOADS, Draw

import rabbet

WARM_SECONDS, TIMED_SECONDS = 0.8, 0.5

SIMD_SECONDS = 2
"""How long the other SIMD kernels may take to follow the first."""

SLOW_SECONDS = 2
"""A join that takes longer both times runs only twice: warming up would change it by little."""


def repeat(run: Callable[[], Any], least_runs: int, least_seconds: float) -> tuple[list[float], Any]:
    times: list[float] = []
    result = None
    while len(times) < least_runs or sum(times) < least_seconds:
        del result
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    return times, result


def median_seconds(run: Callable[[], Any], warm_seconds: float = WARM_SECONDS) -> tuple[float, Any]:
    # A virtual machine can take seconds to supply new memory, and a second run may need some beside the first's result.
    times, result = repeat(run, 2, warm_seconds)
    if min(times) >= SLOW_SECONDS:
        return min(times), result
    del result
    times, result = repeat(run, 3, TIMED_SECONDS)
    return statistics.median(times), result


def signature(table: pa.Table) -> list[float]:
    """The rows, the payloads' sums, and the sum of their products, which any wrong pairing changes."""
    payloads = [np.nan_to_num(table[name].to_numpy()) for name in ("x", "y") if name in table.column_names]
    return [len(table), *(float(column.sum()) for column in (*payloads, payloads[0] * payloads[-1]))]


def copy_seconds_a_byte(threads: int) -> float:
    """For a byte read or written, with every core copying memory that is far larger than the caches."""
    source, target = np.ones((threads, 1 << 28), np.uint8), np.ones((threads, 1 << 28), np.uint8)
    with ThreadPoolExecutor(threads) as pool:
        seconds, _ = median_seconds(lambda: list(pool.map(np.copyto, target, source)))
    return seconds / (source.nbytes + target.nbytes)


class Heat:
    """One workload, run by one engine after another."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.expected: list[float] | None = None
        self.result_bytes = 0

    def time(self, engines: dict[str, Iterator[Way]]) -> dict[str, float]:
        best: dict[str, float] = {}
        for engine, ways in engines.items():
            for way in ways:
                seconds, result = median_seconds(way.run)
                table = way.to_arrow(result)
                found = signature(table)
                self.expected, self.result_bytes = self.expected or found, table.nbytes
                if found[0] != self.expected[0] or not np.allclose(found, self.expected, rtol=1e-9):
                    raise SystemExit(f"{self.name}: {engine} answers {found}, where others answer {self.expected}")
                best[engine] = min(seconds, best.get(engine, math.inf))
        return best


def await_simd(client: rabbet.Client) -> None:
    """An engine in this process starts with scalar kernels, and changes them once it has joined much."""
    keys = pa.table({"k": pa.array(np.arange(1_000_000))})
    while client.stats()["vector_bits"] and not client.stats()["simd"]:
        client.join(keys, keys, on="k")
    time.sleep(SIMD_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(WORKLOADS)}; all by default")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--scale", type=float, nargs="+", default=[1.0], help="each multiplies the rows of every table")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("target"), help="the folder for race.md and race.png")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(WORKLOADS):
        parser.error(f"there is no workload {unknown.pop()}")

    results, lines = [], [report.heading(arguments.peers)]
    print(lines[0])
    with rabbet.connect() as client:
        await_simd(client)
        seconds_a_byte = 0.0
        for key, scale in itertools.product(arguments.workloads or WORKLOADS, arguments.scale):
            name = key if len(arguments.scale) == 1 else f"{key} x{scale:g}"
            workload, heat = WORKLOADS[key], Heat(name)
            tables = workload.make(Draw(arguments.seed, scale))
            orders = {report.ANY_ORDER: "any", report.IN_ORDER: "left"}
            peers = heat.time({peer: PEERS[peer](workload, tables) for peer in arguments.peers})
            times = heat.time({mode: run_rabbet(client, order, workload, tables) for mode, order in orders.items()})
            seconds_a_byte = seconds_a_byte or copy_seconds_a_byte(client.stats()["threads"])
            moved = heat.result_bytes + sum(table.nbytes for table in tables.values())
            if peers:
                results.append(report.Result(name, workload.description, peers, times, moved * seconds_a_byte))
                lines.append(report.row(results[-1], arguments.peers))
                print(lines[-1], flush=True)
    print(f"\n{report.summary(results)}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "race.md").write_text("\n".join([*lines, "", report.summary(results), ""]))
    report.draw(results, arguments.out / "race.png")


if __name__ == "__main__":
    main()
