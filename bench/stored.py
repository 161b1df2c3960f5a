"""Races prepared look-ups and deduplicated reads against DuckDB, Polars and ClickHouse.

    python bench/stored.py [lookup] [asof] [final] [insert] [--rows N]

Needs pyarrow, numpy, duckdb, polars and chdb. Rabbet is timed from Python through Flight, until the last row of the
answer has arrived; the others run in this process. Every call has new keys, and each engine's answer is checked.
"""

import argparse
import contextlib
import json
import os
import secrets
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, cast

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
from chdb.session import Session  # type: ignore[import-not-found, import-untyped, unused-ignore]
from pyarrow import flight

RABBET = Path(__file__).resolve().parents[1] / "bin" / "rabbet"
ASKED_ROWS = 1000
PARTS = 10
RANDOM = np.random.default_rng(1)

Join = Callable[[pa.Table], pa.Table]


class Server:
    def __init__(self, url: str, token: str) -> None:
        # The stubs of Flight's calls and headers are wrong.
        self.client: Any = flight.connect(url)
        headers: Any = [(b"authorization", f"Bearer {token}".encode())]
        self.options = flight.FlightCallOptions(headers=headers)

    def act(self, action: str, **body: object) -> None:
        list(self.client.do_action(flight.Action(action, json.dumps(body).encode()), self.options))

    def insert(self, name: str, rows: pa.Table) -> None:
        writer, replies = self.client.do_put(command({"insert": name}), rows.schema, self.options)
        with writer:
            writer.write_table(rows, max_chunksize=1 << 17)
            writer.write_metadata(pa.py_buffer(b"commit"))
            writer.done_writing()
            replies.read()

    def read(self, name: str) -> pa.Table:
        return cast(pa.Table, self.client.do_get(flight.Ticket(json.dumps({"table": name})), self.options).read_all())

    def join(self, spec: dict[str, Any], rows: pa.Table) -> pa.Table:
        writer, reader = self.client.do_exchange(command(spec), self.options)
        with writer:
            writer.begin(rows.schema)
            writer.write_table(rows)
            writer.done_writing()
            return cast(pa.Table, reader.read_all())

    @contextlib.contextmanager
    def open_join(self, spec: dict[str, Any], schema: pa.Schema) -> Iterator[Join]:
        """One call that answers batch after batch."""
        writer, reader = self.client.do_exchange(command(spec), self.options)

        def join(rows: pa.Table) -> pa.Table:
            writer.write_table(rows)
            return pa.Table.from_batches([reader.read_chunk().data])

        with writer:
            writer.begin(schema)
            yield join
            writer.done_writing()


def command(body: object) -> flight.FlightDescriptor:
    return flight.FlightDescriptor.for_command(json.dumps(body))


@contextlib.contextmanager
def serve(data: Path) -> Iterator[Server]:
    token = secrets.token_hex()
    arguments = [str(RABBET), "serve", "--port=0", "--quiet", "--exit-with-stdin", f"--data={data}"]
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | {"RABBET_TOKEN": token}
    ) as process:
        assert process.stdout is not None
        yield Server(process.stdout.readline().split()[-1], token)


def median_time(prepare: Callable[[], Callable[[], object]], seconds: float) -> float:
    """Calls for this long, and at least four times. The first half warms up."""
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < 4 or time.perf_counter() < deadline:
        call = prepare()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[len(times) // 2 :])


def show(name: str, seconds: float) -> float:
    print(f"  {name:<48}{1000 * seconds:10.2f} ms", flush=True)
    return seconds


def table_of(**columns: Any) -> pa.Table:
    return pa.table(columns)


def with_payload(**columns: Any) -> pa.Table:
    rows = len(next(iter(columns.values())))
    return table_of(
        **columns,
        quantity=RANDOM.integers(0, 1 << 40, rows),
        price=RANDOM.random(rows),
        name=pa.array(RANDOM.integers(0, 10**9, rows)).cast(pa.string()),
    )


def race(server: Server, spec: dict[str, Any], ask: Callable[[], pa.Table], peers: dict[str, Join]) -> list[float]:
    """The times of Rabbet with a call for each batch, and on one open call, and then those of the peers."""
    sample = ask()
    expected = server.join(spec, sample)["quantity"].sort()
    assert len(expected) == ASKED_ROWS

    def timed(name: str, join: Join, seconds: float) -> float:
        assert join(sample)["quantity"].sort() == expected, name
        return show(name, median_time(lambda: partial(join, ask()), seconds))

    times = [timed("Rabbet, a call for each batch", partial(server.join, spec), 5)]
    with server.open_join(spec, sample.schema) as join:
        times.append(timed("Rabbet, batches on one open call", join, 1))
    server.act("drop", table=spec["right"])
    return times + [timed(name, join, 1) for name, join in peers.items()]


def compare(sizes: Callable[[int, bool], list[float]], rows: int) -> None:
    print("Warming up with ", end="")
    sizes(rows // 100, False)
    large = sizes(rows, True)
    small = sizes(rows // 100, False)
    for way, name in enumerate(["a call for each batch", "one open call"]):
        print(
            f"With {name}: {min(large[2:]) / large[way]:.1f}x as fast as the best peer,"
            f" and {large[way] / small[way]:.2f}x the time for {rows // 100:,} rows"
        )


def duck_join(database: duckdb.DuckDBPyConnection, sql: str, asked: pa.Table) -> pa.Table:
    database.register("asked", asked)
    return cast(pa.Table, database.sql(sql).to_arrow_table())


def lookup(server: Server, rows: int, with_peers: bool) -> list[float]:
    print(f"{ASKED_ROWS:,} keys in {rows:,} rows")
    keys = RANDOM.permutation(np.cumsum(RANDOM.integers(1, 1000, rows)))
    table = with_payload(k=keys)
    name = f"lookup{rows}"
    server.act("create", table=name, key="k")
    server.insert(name, table)
    server.act("prepare", table=name, on="k")
    peers: dict[str, Join] = {}
    if with_peers:
        database = duckdb.connect()
        database.from_arrow(table).order("k").create("t")
        database.sql("CREATE UNIQUE INDEX by_key ON t (k)")
        frame = pl.DataFrame(table).rechunk()
        peers = {
            "DuckDB with an index, JOIN": partial(duck_join, database, "FROM asked JOIN t USING (k)"),
            "DuckDB with an index, IN (list)": lambda asked: database.sql(
                f"FROM t WHERE k IN ({', '.join(map(str, asked['k'].to_pylist()))})"
            ).to_arrow_table(),
            "Polars, join": lambda asked: pl.DataFrame(asked).join(frame, on="k").to_arrow(),
            "Polars, is_in": lambda asked: frame.filter(pl.col("k").is_in(pl.Series(asked["k"]).implode())).to_arrow(),
        }

    def ask() -> pa.Table:
        return table_of(k=keys[RANDOM.choice(rows, ASKED_ROWS, replace=False)])

    return race(server, {"left": "$stream", "right": name, "on": "k", "how": "left"}, ask, peers)


def asof(server: Server, rows: int, with_peers: bool) -> list[float]:
    print(f"{ASKED_ROWS:,} times among {rows:,} quotes of 1,000 symbols")
    times = np.cumsum(RANDOM.integers(1, 1000, rows))
    table = with_payload(symbol=RANDOM.integers(0, 1000, rows), time=times)
    name = f"asof{rows}"
    server.act("create", table=name, key=["symbol", "time"])
    server.insert(name, table)
    server.act("prepare", table=name, on="symbol", time="time")
    peers: dict[str, Join] = {}
    if with_peers:
        database = duckdb.connect()
        database.from_arrow(table).order("symbol, time").create("t")
        database.sql("CREATE INDEX by_symbol ON t (symbol)")
        database.sql("SET asof_loop_join_threshold = 0")
        frame = pl.DataFrame(table).rechunk().set_sorted("time")
        peers = {
            "DuckDB with an index": partial(duck_join, database, "FROM asked ASOF JOIN t USING (symbol, time)"),
            "Polars": lambda asked: (
                pl.DataFrame(asked).join_asof(frame, on="time", by="symbol", check_sortedness=False).to_arrow()
            ),
        }

    def ask() -> pa.Table:
        moments = np.sort(RANDOM.integers(times[rows // 4], times[-1], ASKED_ROWS))
        return table_of(symbol=RANDOM.integers(0, 1000, ASKED_ROWS), time=moments)

    return race(server, {"left": "$stream", "right": name, "on": "symbol", "asof": {"on": "time"}}, ask, peers)


def final(server: Server, rows: int, folder: Path) -> None:
    print(f"A deduplicated read of {rows:,} rows in {PARTS} parts whose keys interleave")
    server.act("create", table="final", key="k", version="version", background_merges=False)
    with Session(str(folder / "clickhouse")) as clickhouse:
        clickhouse.query(
            "CREATE TABLE t (k Int64, version Int32, quantity Int64, price Float64, name String)"
            " ENGINE = ReplacingMergeTree(version) ORDER BY k SETTINGS default_compression_codec = 'NONE'"
        )
        clickhouse.query("SYSTEM STOP MERGES t")
        clickhouse.query(f"SET max_threads = {os.cpu_count()}, min_insert_block_size_rows = {rows}")
        for _ in range(PARTS):
            keys = RANDOM.choice(rows, rows // PARTS, replace=False)
            part = with_payload(k=keys, version=RANDOM.integers(0, 100, len(keys), np.int32))
            server.insert("final", part)
            with pa.ipc.new_file(str(folder / "part.arrow"), part.schema) as file:
                file.write_table(part)
            clickhouse.query(f"INSERT INTO t FROM INFILE '{folder / 'part.arrow'}' FORMAT Arrow")
        assert str(clickhouse.query("SELECT count() FROM system.parts WHERE table = 't' AND active")) == f"{PARTS}\n"
        clickhouse.query("SET output_format_arrow_compression_method = 'none'")

        def theirs() -> pa.Table:
            return cast(pa.Table, clickhouse.query("SELECT * FROM t FINAL", "ArrowTable"))

        ours = partial(server.read, "final")
        assert theirs().sort_by("k")["quantity"] == ours()["quantity"]
        rabbet = show("Rabbet, in key order", median_time(lambda: ours, 6))
        peer = show("ClickHouse FINAL, in any order", median_time(lambda: theirs, 3))
        discarding = partial(clickhouse.query, "SELECT * FROM t FINAL FORMAT Null")
        show("ClickHouse FINAL, discarding the rows", median_time(lambda: discarding, 2))
        analyzing = partial(server.act, "explain", spec={"table": "final"}, analyze=True)
        show("Rabbet, discarding the rows", median_time(lambda: analyzing, 2))
    print(f"{peer / rabbet:.2f}x as fast as ClickHouse")


def insert(server: Server, rows: int) -> None:
    print(f"A durable insert of {ASKED_ROWS:,} rows into a prepared table")

    def replacements(name: str, size: int) -> Callable[[], None]:
        keys = RANDOM.integers(0, size, ASKED_ROWS)
        return partial(server.insert, name, with_payload(k=keys))

    times = []
    for size in (rows, rows // 100):
        name = f"insert{size}"
        server.act("create", table=name, key="k")
        server.insert(name, with_payload(k=np.arange(size)))
        server.act("prepare", table=name, on="k")
        times.append(show(f"of {size:,} rows", median_time(partial(replacements, name, size), 8)))
    print(f"{times[0] / times[1]:.2f}x the time for a table 100 times as large")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("races", nargs="*")
    parser.add_argument("--rows", type=int, default=10_000_000)
    arguments = parser.parse_args()
    races: dict[str, Callable[[Server, Path], None]] = {
        "lookup": lambda server, _: compare(partial(lookup, server), arguments.rows),
        "asof": lambda server, _: compare(partial(asof, server), arguments.rows),
        "final": lambda server, folder: final(server, arguments.rows, folder),
        "insert": lambda server, _: insert(server, arguments.rows),
    }
    if unknown := set(arguments.races) - set(races):
        parser.error(f"there is no race {min(unknown)}")
    for name in arguments.races or races:
        with tempfile.TemporaryDirectory() as folder, serve(Path(folder, "rabbet")) as server:
            races[name](server, Path(folder))


if __name__ == "__main__":
    main()
