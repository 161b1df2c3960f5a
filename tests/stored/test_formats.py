"""Folders that earlier releases wrote. They are never rewritten, and their blocks have 32 rows."""

import datetime as dt
import json
import os
import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fnmatch import fnmatch
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from stored.manifests import write_manifest
from support.server import REFUSED, TINY

NEW_YORK = pa.timestamp("s", "America/New_York")
# 21:00 on 1 March in New York.
EVENING = pa.array([dt.datetime(2024, 3, 2, 2, tzinfo=dt.UTC)], NEW_YORK)


@pytest.fixture
def serve(start_server, tmp_path):
    """Starts a server on a copy of some folders. A second start finds what the first left."""

    def start(*folders):
        for folder in folders:
            shutil.copytree(Path(__file__).with_name(folder), tmp_path, dirs_exist_ok=True)
        return start_server("--data", tmp_path, java_options=TINY)

    return start


def partitions(server, table):
    return {part["partition"] for part in server.act("parts", {"table": table})["parts"]}


def test_a_folder_of_format_1_opens(serve):
    """Written by release 0.1.

    `quotes` has keys (s0 to s2, 0 to 39), partitioned by n % 2: all were inserted with version 1 and merged; then each
    tenth was deleted, and n = 5 was given version 0 and n = 6 version 2. `words` and `numbers` have keys of one column.
    """
    server = serve("format-1")
    quotes = [
        {"symbol": f"s{s}", "n": n, "version": 1 + (n == 6), "gone": False}
        for s in range(3)
        for n in range(40)
        if n % 10
    ]
    assert server.get({"table": "quotes"}).to_pylist() == quotes
    assert server.get({"table": "quotes", "where": "symbol = 's2'"}).to_pylist() == quotes[72:]
    assert server.get({"table": "words", "where": "k >= 'w50'"})["k"].to_pylist() == [f"w{n}" for n in range(50, 70)]
    assert server.get({"table": "numbers", "where": "k < 0"})["k"].to_pylist() == [*range(-35, 0)]
    described = server.act("describe", {"table": "quotes"})
    assert described["prepared"] == [{"on": ["symbol"], "time": "n", "ready": True}]
    assert described["metadata"] == {"owner": "tests"}
    late = [{**quotes[0], "n": 10, "version": 0}, {**quotes[0], "symbol": "s3"}]
    server.insert("quotes", pa.Table.from_pylist(late))
    server.act("optimize", {"table": "quotes"})
    assert server.get({"table": "quotes"}).to_pylist() == [*quotes, late[1]]
    assert [part["name"] for part in server.act("parts", {"table": "quotes"})["parts"]] == ["0_1_3_2", "1_1_3_2"]


def test_tables_of_format_1_keep_their_partitions_and_keys_and_take_types(serve, tmp_path):
    """Written by release 0.1.

    Each `by_` table has the row (1, EVENING), and `unfilled` has had no insert. `people` has the ids 0 to 69, and an
    index on `email`; that, its version `seen` and the item of `tags` are of the null type. The rest have keys of rarer
    types.
    """
    in_utc = {
        "by_date": "2024-03-02",
        "by_day": "20240302",
        "by_time": "2024-03-02 02:00:00+00",
        "by_plain": "2024-03-02 02:00:00",
        "by_literal": "false",
        "by_month": "2024-04-02 02:00:00+00",
        "unfilled": "2024-03-02",
    }
    server = serve("format-1-types")
    assert all(file.read_text().startswith('{"format":1,') for file in tmp_path.rglob("manifest"))
    assert server.get({"table": "prices", "where": "k < 0"})["k"].to_pylist() == [Decimal(n) / 4 for n in range(-35, 0)]
    assert server.get({"table": "ratios", "where": "k > 3.05"})["k"].to_pylist() == pytest.approx([3.1, 3.2, 3.3, 3.4])
    assert server.get({"table": "sizes"})["k"].to_pylist() == ["large", "medium", "small"]
    extended = server.get({"table": "extended"})
    assert [one.bytes[0] for one in extended["id"].to_pylist()] == [*range(0, 210, 3)]
    server.insert("extended", extended.slice(30, 5))
    assert server.get({"table": "extended"}) == extended

    added = {"id": 3, "seen": 1, "email": "c@example.org", "tags": ["new"]}
    server.insert("people", pa.Table.from_pylist([added]))
    people = [added if n == 3 else {"id": n, "seen": None, "email": None, "tags": [None]} for n in range(70)]
    for key in (2, 3):
        for table, partition in in_utc.items():
            server.insert(table, pa.table({"k": [key], "t": EVENING}))
            assert partitions(server, table) == {partition}
        assert server.get({"table": "people"}).to_pylist() == people
        server.put("asked", pa.table({"email": [added["email"]]}))
        spec = {"left": "asked", "right": "people", "on": "email", "select": "id"}
        assert "prepared" in server.act("explain", {"spec": spec})["text"]
        assert server.get(spec)["id"].to_pylist() == [3]
        if key == 2:
            server.kill()
            server = serve()


def contents(client):
    return {name: client.get(name) for name in client.tables()}


def test_every_table_of_format_1_can_be_backed_up_altered_and_purged(open_tiny, tmp_path):
    for folder in ("format-1", "format-1-types"):
        shutil.copytree(Path(__file__).with_name(folder), tmp_path, dirs_exist_ok=True)
    with open_tiny(tmp_path) as client:
        before = contents(client)
        for name, rows in before.items():
            client.backup(name, tmp_path / "backup")
            client.restore("copy", tmp_path / "backup")
            assert client.get("copy") == rows
            client.drop("copy")
            if rows.num_columns:
                client.alter(name, add={"extra": "TEXT"})
                client.optimize(name, purge=True)
                assert client.get(name).drop_columns("extra") == rows


@pytest.mark.parametrize("new_file", ["*.arrow", "manifest*", "manifest"])
def test_the_move_from_format_1_survives_a_kill(new_file, serve, open_tiny, tmp_path):
    """The server is killed as soon as it has written such a file, or any moment later."""

    def files():
        return {(entry.name, entry.inode()) for entry in os.scandir(folder) if fnmatch(entry.name, new_file)}

    server = serve("format-1")
    (folder,) = (name.parent for name in tmp_path.rglob("name") if name.read_text() == "quotes")
    before, old = server.get({"table": "quotes"}), files()
    with ThreadPoolExecutor() as pool:
        purge = pool.submit(server.act, "optimize", {"table": "quotes", "purge": True})
        while files() <= old and not purge.done():
            pass
        server.kill()
    assert not isinstance(purge.exception(), REFUSED)
    with open_tiny(tmp_path) as client:
        assert client.get("quotes") == before
        client.optimize("quotes", purge=True)
        assert client.get("quotes") == before


def test_the_move_from_format_1_can_stop_at_each_step(open_tiny, tmp_path):
    """These are the states that a kill can leave, however short their time.

    A change writes its files, then `manifest.next`, renames that, and deletes what it has replaced.
    """
    old, new = Path(__file__).with_name("format-1"), tmp_path / "new"
    shutil.copytree(old, new)
    with open_tiny(new) as client:
        before = contents(client)
        for name in before:
            client.optimize(name, purge=True)
    for step, (name, share) in enumerate(
        [("manifest.next", 0), ("manifest.next", 0.5), ("manifest.next", 1), ("manifest", 1)]
    ):
        killed = shutil.copytree(old, tmp_path / str(step))
        shutil.copytree(new, killed, dirs_exist_ok=True, ignore=shutil.ignore_patterns("manifest"))
        for manifest in new.rglob("manifest"):
            text = manifest.read_text()
            assert text.startswith('{"format":2,')
            (killed / manifest.relative_to(new)).with_name(name).write_text(text[: int(share * len(text))])
        with open_tiny(killed) as client:
            assert contents(client) == before
            client.optimize("quotes")
            assert contents(client) == before
        for folder in (killed / "tables").iterdir():
            assert len(list(folder.glob("*.arrow"))) <= 2


def test_a_folder_and_a_backup_of_format_2_open(open_tiny, tmp_path):
    """`stock` has the keys 0 to 39 at version 1, partitioned by k % 2, with n = k, and an index on k.

    Then 70 inserts of no rows with the ids "0" to "69" made a checkpoint. `old` was dropped and added again, `m` was
    renamed to `n` and widened from int8, and the keys under 10 were deleted. `stock.backup` is of that moment.
    """
    shutil.copytree(Path(__file__).with_name("format-2"), tmp_path, dirs_exist_ok=True)
    with open_tiny(tmp_path) as client:
        client.restore("copy", tmp_path / "stock.backup")
        for name in ("stock", "copy"):
            client.insert(name, pa.table({"k": [3, 4], "v": [0, 2], "n": [300, 400]}))
            client.insert(name, pa.table({"k": [99], "v": [1], "n": [0]}), id="7")
            assert client.get(name).to_pylist() == [
                {"k": k, "v": v, "n": n, "old": None} for k, v, n in [(4, 2, 400), *((k, 1, k) for k in range(10, 40))]
            ]
            assert "prepared" in client.explain({"left": pa.table({"k": [4]}), "right": name, "on": "k"}).text


ROW = pa.table(
    {
        "k": [1],
        "plain": pa.array([1709344800_600_000_600], pa.timestamp("ns")),
        "day": [dt.date(9999, 12, 31)],
        "wait": pa.array([1500], pa.duration("ms")),
        "single": pa.array([0.1], pa.float32()),
        "double": [1.005],
        "share": pa.array([Decimal("0.5")], pa.decimal128(1, 1)),
        "written": ["2024-03-01 21:00:00.6-05:00"],
        "blob": ["é\\x41".encode()],
        "id": pa.array([b"0123456789abcdef"], pa.uuid()),
        "month": pa.array(pd.period_range("2024-01", periods=1, freq="M").array),
    }
)
# What release 0.1 named the partition of that row. Each of these would now give another value, or be refused.
RELEASED = {
    "CAST(plain AS TIMESTAMPTZ)": "2024-03-02 02:00:00.6+00",
    "CAST(plain AS TIMESTAMP_S)": "2024-03-02 02:00:00",
    "CAST(plain AS TIMESTAMP(0))": "2024-03-02 02:00:00.6",
    "CAST(plain AS TIME)": "02:00:00.6",
    "plain > TIMESTAMPTZ '2024-03-02'": "true",
    "CAST(plain - INTERVAL '2.5' HOUR AS DATE)": "2024-03-01",
    "plain - plain + INTERVAL '-1h 30m'": "-5400s",
    "day + 1": "+10000-01-01",
    "day < '9999-12-31 12:00:00'": "true",
    "wait || '!'": "1.5s!",
    "wait > '-1s 3s'": "true",
    "CAST('-1s 3s' AS INTERVAL)": "-4s",
    "single <= 0.1": "false",
    "single IN (0.1, 1) OR single BETWEEN 0 AND 0.1 OR single IS NOT DISTINCT FROM 0.1": "false",
    "CASE single WHEN 0.1 THEN 0 ELSE single END": "0.10000000149011612",
    "nullif(single, 0.1)": "0.1",
    "CAST(double AS DECIMAL(3, 2))": "1.01",
    "CAST(double * 1e39 AS FLOAT)": "inf",
    "share": "0.5",
    "CAST(written AS DATE)": "2024-03-02",
    "CAST(written AS TIMESTAMP_S)": "2024-03-02 02:00:00",
    "'A%' ILIKE 'AX%' ESCAPE 'X'": "false",
    "CAST(blob AS VARCHAR)": "é\\x41",
    "blob = 'é\\x41'": "true",
    "substring(CAST(id AS VARCHAR), 9, 2)": "89",
    "month % 12": "0",
}


def test_a_partition_by_of_format_1_keeps_its_meaning(serve, tmp_path):
    """The tables are the fixture's `unfilled`, each with another expression."""
    manifests = Path(__file__).with_name("format-1-types").rglob("manifest")
    unfilled = json.loads(
        next(text for file in manifests if '"unfilled"' in (text := file.read_text())).splitlines()[0]
    )
    for number, expression in enumerate(RELEASED):
        folder = tmp_path / "tables" / str(uuid.UUID(int=number))
        folder.mkdir(parents=True)
        definition = unfilled["definition"] | {"table": f"t{number}", "partition_by": expression}
        write_manifest(folder, unfilled | {"definition": definition})
    server = serve()
    named = {}
    for number, expression in enumerate(RELEASED):
        server.insert(f"t{number}", ROW)
        (named[expression],) = partitions(server, f"t{number}")
    assert named == RELEASED
