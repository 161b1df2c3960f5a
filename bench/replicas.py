"""Replicas on a MinIO of their own: what survives many faults, and what look-ups and inserts cost.

    python bench/replicas.py faults [--kills 1000] [--seed 1]
    python bench/replicas.py lookup | insert | replicated-insert [--turns 1500]

Needs what bin/test installs. `faults` is the long form of the test in tests/stored/test_replicas.py: it ends with an
error at the first insert that is lost or applied twice, or read that goes back in time.
"""

import argparse
import contextlib
import importlib
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
chaos = importlib.import_module("support.chaos")
s3 = importlib.import_module("support.s3")
Server = importlib.import_module("support.server").Server

ROWS = 1_000_000
ASKED_ROWS = 1000


def faults(kills: int, seed: int) -> Iterator[str]:
    """One kill in four wipes the folder too, and one in ten is followed by a pause."""
    draws = random.Random(seed)
    for _ in range(kills):
        yield "wipe" if draws.random() < 0.25 else "kill"
        if draws.random() < 0.1:
            yield "pause"


def compare(calls: Mapping[str, Callable[[int], object]], count: int) -> None:
    """By turns, so that both meet the same noise. The first third is the warm-up."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for turn in range(count):
        for name, call in calls.items():
            began = time.perf_counter()
            call(turn)
            times[name].append(1000 * (time.perf_counter() - began))
    for average in (statistics.median, statistics.mean):
        first, second = (average(taken[count // 3 :]) for taken in times.values())
        names = list(calls)
        print(f"{average.__name__}: {names[0]} {first:.2f} ms, {names[1]} {second:.2f} ms, {second / first:.2f}x")


def lookup(local: Any, replica: Any, count: int) -> None:
    draws = np.random.default_rng(1)
    batches = [pa.table({"k": pa.array(draws.integers(ROWS, size=ASKED_ROWS))}) for _ in range(100)]
    for server in (local, replica):
        server.act("create", {"table": "t", "key": "k"})
        server.insert("t", pa.table({"k": range(ROWS), "value": range(ROWS)}))
        server.act("prepare", {"table": "t", "on": "k"})

    def asker(server: Any) -> Callable[[int], None]:
        def ask(turn: int) -> None:
            found = server.exchange({"left": "$stream", "right": "t", "on": "k"}, batches[turn % len(batches)])
            assert found.num_rows == ASKED_ROWS

        return ask

    compare({"local table": asker(local), "replica": asker(replica)}, count)


def insert(server: Any, count: int) -> None:
    """Each insert goes to one of ten partitions, so both tables have the same merges to do."""

    def inserter(partitions: int) -> Callable[[int], object]:
        name = f"t{partitions}"
        server.act("create", {"table": name, "key": "k", "partition_by": "p"})
        for keys in np.array_split(np.arange(partitions), 5):
            server.insert(name, pa.table({"k": keys.tolist(), "p": keys.tolist()}))
        return lambda turn: server.insert(name, pa.table({"k": [partitions + turn], "p": [turn % 10]}))

    compare({"10 partitions": inserter(10), "10,000 partitions": inserter(10_000)}, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["faults", "lookup", "insert", "replicated-insert"])
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--turns", type=int, default=1500)
    given = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def store() -> Any:
            return stack.enter_context(s3.Minio(folder / "minio"))

        def local() -> Any:
            return stack.enter_context(Server("--quiet", "--data", folder / "local"))

        def replica(*flags: str) -> Any:
            started = chaos.start_replica(folder / "replica", "bench", store().port, *flags, java_options="")
            return stack.enter_context(started)

        if given.what == "faults":
            began = time.monotonic()
            run = chaos.Chaos(store(), folder, given.seed, loss=0.05)
            try:
                run.run(faults(given.kills, given.seed))
            finally:
                for name, count in sorted(run.counts.items()):
                    print(f"{name}: {count}")
            print(f"nothing was lost, applied twice or read back in time, in {time.monotonic() - began:.0f} s")
        elif given.what == "lookup":
            lookup(local(), replica("--staleness=1s"), given.turns)
        elif given.what == "insert":
            insert(local(), given.turns)
        else:
            insert(replica(), given.turns)


if __name__ == "__main__":
    main()
