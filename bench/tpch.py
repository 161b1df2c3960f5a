"""Runs TPC-H's 22 queries as SQL on tables in memory, beside DuckDB, and compares the answers.

    python bench/tpch.py [--scale 1] [NUMBER ...]

Needs duckdb, pyarrow, tpchgen-cli and rabbet, and Maven to fetch the texts of the queries, which are those of Trino's
generator. This is not the official benchmark.
"""

import argparse
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

import rabbet

WARM_UP_SECONDS = 1
RUNS = 5
TRINO_SPELLINGS = [
    (r"(?m)--.*$", ""),
    (r"(?s)CREATE OR REPLACE VIEW (\w+) AS([^;]*);", r"WITH \1 AS (\2)"),
    (r"decimal '([\d.]+)'", r"\1"),
    (r"date\(('[\d-]+')\)", r"DATE \1"),
]


def fetch(folder: Path, scale: str) -> zipfile.Path:
    """Writes the tables as Parquet, and returns the folder of the queries."""
    generate = [str(Path(sys.executable).with_name("tpchgen-cli")), "parquet", "-s", scale, "-o", "."]
    copy = ["mvn", "-q", "dependency:copy", "-Dartifact=io.trino.tpch:tpch:1.2", "-DoutputDirectory=."]
    for command in (generate, copy):
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return zipfile.Path(next(folder.glob("*.jar")), "io/trino/tpch/queries/")


def text_of(queries: zipfile.Path, number: int) -> str:
    text = (queries / f"q{number}.sql").read_text()
    for pattern, replacement in TRINO_SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text


def measure(query: Callable[[], Any]) -> tuple[float, pa.Table]:
    warm = time.perf_counter() + WARM_UP_SECONDS
    seconds: list[float] = []
    while True:
        start = time.perf_counter()
        answer = query()
        if start > warm:
            seconds.append(time.perf_counter() - start)
        if len(seconds) == RUNS:
            return statistics.median(seconds), answer


def agree(ours: pa.Table, theirs: pa.Table) -> bool:
    """Cell by cell, as every query that has several rows orders them."""
    cells = [[cell for column in table.columns for cell in column.to_pylist()] for table in (ours, theirs)]
    return ours.shape == theirs.shape and all(
        math.isclose(one, other) if {type(one), type(other)} <= {float, Decimal} else one == other
        for one, other in zip(*cells, strict=True)
    )


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("--scale", default="1")
    flags.add_argument("numbers", type=int, nargs="*")
    asked = flags.parse_args()
    leads = []
    with tempfile.TemporaryDirectory() as folder, rabbet.connect() as client, duckdb.connect() as peer:
        queries = fetch(Path(folder), asked.scale)
        for file in Path(folder).glob("*.parquet"):
            client.put(file.stem, pq.read_table(file))
            peer.read_parquet(str(file)).create(file.stem)
        print("| query | DuckDB | Rabbet | lead |\n|---|--:|--:|--:|")
        for number in asked.numbers or range(1, 23):
            text = text_of(queries, number)
            peers_time, wanted = measure(partial(lambda sql: peer.sql(sql).to_arrow_table(), text))
            our_time, answer = measure(partial(client.sql, text, output="pyarrow"))
            if not agree(answer, wanted):
                sys.exit(f"The answers to query {number} differ.")
            leads.append(peers_time / our_time)
            print(f"| {number} | {1000 * peers_time:.0f} | {1000 * our_time:.0f} | {leads[-1]:.2f} |", flush=True)
    print(f"\nThe lead is {statistics.geometric_mean(leads):.2f}x (geometric mean), and {min(leads):.2f}x at worst.")


if __name__ == "__main__":
    main()
