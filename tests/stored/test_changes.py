"""Altering, deleting, purging, and inserting from a query."""

import datetime as dt
import threading
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rabbet
from stored.changing import ChangingTable
from support.server import REFUSED, command, eventually


@pytest.mark.parametrize("seed", range(16))
def test_a_table_agrees_with_a_map_through_changes_backups_and_restarts(seed, open_tiny, tmp_path):
    table = None
    for _ in range(2):
        with open_tiny(tmp_path / "data") as client:
            table = table or ChangingTable(seed, client)
            for _ in range(15):
                table.check(client)
                table.step(client)
            client.backup(table.name, tmp_path / "backup")
            client.drop(table.name)
            assert eventually(lambda: client.stats()["allocated_bytes"] == 0)
            assert eventually(lambda: not any((tmp_path / "data" / "tables").iterdir()))
            table.name += " again"
            client.restore(table.name, tmp_path / "backup")
            table.check(client)


def test_an_alteration_rewrites_no_part(tiny_client, tiny_data):
    tiny_client.create("t", key="k", version="v")
    tiny_client.insert("t", pa.table({"k": [1], "v": [1], "n": pa.array([7], pa.int32()), "a": ["old"], "b": [[0.5]]}))
    tiny_client.prepare("t", on="a")
    tiny_client.prepare("t", on="n", time="v")
    files = {file: file.read_bytes() for file in tiny_data.rglob("*.arrow")}
    labels = pa.dictionary(pa.int32(), pa.string())
    tiny_client.alter(
        "t", drop="a", rename={"n": "v", "v": "n"}, widen={"v": "DECIMAL(12, 2)"}, add={"a": labels, "c": "float64"}
    )
    assert {file: file.read_bytes() for file in tiny_data.rglob("*.arrow")} == files
    read = tiny_client.get("t")
    assert read.to_pylist() == [{"k": 1, "n": 1, "v": Decimal(7), "b": [0.5], "a": None, "c": None}]
    assert read.schema.types[-2:] == [labels, pa.float64()]
    described = tiny_client._act("describe", table="t")
    assert (described["version"], described["prepared"]) == ("n", [{"on": ["v"], "time": "n", "ready": True}])
    with pytest.raises(rabbet.InvalidRequestError, match='"b" is missing'):
        tiny_client.insert("t", read.drop_columns("b"))


REFUSALS = [
    ({}, "needs a column"),
    ({"drop": "k"}, '"k" cannot be dropped: it is in the key'),
    ({"drop": "v"}, "decides which rows show"),
    ({"drop": "p"}, "partition_by names it"),
    ({"rename": {"p": "q"}}, "partition_by names it"),
    ({"drop": "dya"}, 'no column "dya"'),
    ({"widen": {"nothing": "BIGINT"}}, 'no column "nothing"'),
    ({"rename": {"day": "v"}}, 'two columns "v"'),
    ({"add": {"extra": "TEXT", "day": "DATE"}}, 'two columns "day"'),
    ({"add": {"x": "whole"}}, 'the type of "x": there is no type'),
    ({"add": {"x": "INT) + (1"}}, 'the type of "x": there is no type'),
    ({"add": {"x": {"arrow": "AAAA"}}}, 'the type of "x"'),
    ({"widen": {"v": "INTEGER"}}, "int64 does not always fit int32"),
    ({"widen": {"k": "DOUBLE"}}, "can only become a wider integer"),
    ({"widen": {"day": "TIMESTAMP_NS"}}, 'cannot be altered: the column "day"'),
]


def test_an_alteration_that_would_lose_or_misplace_a_value_is_refused_whole(tiny):
    rows = pa.table({"k": pa.array([1], pa.int32()), "v": [1], "p": [1], "day": [dt.date(9999, 1, 1)]})
    tiny.act("create", {"table": "t", "key": "k", "version": "v", "partition_by": "p"})
    with pytest.raises(REFUSED, match="no columns yet"):
        tiny.act("alter", {"table": "t", "add": {"x": "TEXT"}})
    tiny.insert("t", rows)
    for change, words in REFUSALS:
        with pytest.raises(REFUSED, match=words):
            tiny.act("alter", {"table": "t", **change})
    assert tiny.get({"table": "t"}) == rows
    tiny.act("alter", {"table": "t", "widen": {"day": "TIMESTAMP"}})
    assert tiny.get({"table": "t"})["day"].to_pylist() == [dt.datetime(9999, 1, 1)]


@pytest.mark.parametrize("kind", [pa.uint8(), pa.int16(), pa.uint32()])
def test_a_widened_key_still_skips_to_the_right_blocks(tiny, kind):
    tiny.act("create", {"table": "t", "key": "k"})
    tiny.insert("t", pa.table({"k": pa.array(range(250), kind), "n": [0] * 250}))
    tiny.act("alter", {"table": "t", "widen": {"k": "BIGINT"}})
    tiny.insert("t", pa.table({"k": [-1, 201, 2**40], "n": [1] * 3}))
    assert tiny.get({"table": "t", "where": "k >= 200 AND k < 203"})["n"].to_pylist() == [0, 1, 0]


def test_an_insert_that_an_alteration_overtakes_is_kept_if_it_surely_fits(tiny):
    def insert_around(rows, change):
        writer, replies = tiny.client.do_put(command({"insert": "t"}), rows.schema, tiny.options)
        with writer:
            writer.write_table(rows)
            assert eventually(lambda: tiny.allocated_bytes() > 0)
            tiny.act("alter", {"table": "t", **change})
            writer.write_metadata(b"commit")
            replies.read()

    rows = pa.table({"k": [1], "a": pa.array([1], pa.int8()), "b": ["x"], "t": pa.array([0], pa.timestamp("s"))})
    tiny.act("create", {"table": "t", "key": "k", "background_merges": False})
    tiny.insert("t", rows)
    change = {"drop": "b", "rename": {"a": "c"}, "widen": {"c": "INTEGER"}, "add": {"b": "TEXT"}}
    insert_around(rows.set_column(0, "k", [[2]]), change)
    read = tiny.get({"table": "t"})
    assert read.select(["k", "c", "b"]).to_pylist() == [{"k": k, "c": 1, "b": None} for k in (1, 2)]
    assert eventually(lambda: tiny.allocated_bytes() == 0)
    with pytest.raises(REFUSED, match="send it again"):
        insert_around(
            read.set_column(2, "t", [pa.array([2**37] * 2, "timestamp[s]")]), {"widen": {"t": "TIMESTAMP_NS"}}
        )


def test_a_deletion_outlasts_replayed_and_older_events_until_a_purge(tiny_client, tiny_data):
    def on_disk():
        return b"".join(file.read_bytes() for file in tiny_data.rglob("*") if file.is_file())

    older = pa.table({"k": ["forget-me"], "v": [4], "day": ["monday"], "note": ["private"]})
    tiny_client.create("t", key="k", version="v", partition_by="day")
    tiny_client.insert(
        "t", pa.table({"k": ["forget-me", "b"], "v": [5, 5], "day": ["sunday", "friday"], "note": ["private", ""]})
    )
    assert tiny_client.delete("t", pa.table({"k": ["forget-me", "absent"]})) == 1
    tiny_client.insert("t", older)
    tiny_client.insert("t", older.set_column(1, "v", [[5]]).set_column(2, "day", [["sunday"]]))
    tiny_client.optimize("t")
    assert tiny_client.get("t")["k"].to_pylist() == ["b"]
    assert sorted(tiny_client.table("t", final=False).collect()["v"].to_pylist()) == [4, 5, 5]
    assert b"forget-me" in on_disk()

    tiny_client.optimize("t", purge=True)
    assert eventually(lambda: len(list(tiny_data.rglob("*.arrow"))) == 1)
    assert not any(word in on_disk() for word in (b"forget-me", b"private", b"sunday"))
    tiny_client.insert("t", older)
    assert tiny_client.get("t")["k"].to_pylist() == ["b", "forget-me"]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_deletion_may_be_at_a_finer_time_than_the_column_holds(tiny_client, unit):
    def insert(keys, ticks):
        tiny_client.insert("t", pa.table({"k": keys, "v": pa.array(ticks, pa.timestamp(unit, "Asia/Kolkata"))}))

    tiny_client.create("t", key="k", version="v")
    insert([1, 2, 3], [-1, 0, 0])
    just_before = pd.Timestamp(-1, tz="UTC").tz_convert("Europe/Paris")
    assert tiny_client.delete("t", where="k <= 2", version=just_before) == 2
    assert tiny_client.delete("t", pa.table({"k": [3]}), version="now()") == 1
    insert([1, 3], [-1, 10**9])
    assert tiny_client.get("t")["k"].to_pylist() == [2]
    insert([1], [0])
    assert tiny_client.get("t")["k"].to_pylist() == [1, 2]
    with pytest.raises(rabbet.InvalidRequestError, match='the column "v"'):
        tiny_client.delete("t", where="true", version=dt.datetime(2024, 1, 1))


@pytest.mark.parametrize(
    ("version", "next_one"),
    [
        (dt.date(2024, 2, 29), dt.date(2024, 3, 1)),
        (dt.datetime(2024, 2, 29), dt.datetime(2024, 2, 29, microsecond=1)),
        (np.datetime64(10**18 + 1, "ns"), np.datetime64(10**18 + 2, "ns")),
        (Decimal("12345678901234567890.5"), Decimal("12345678901234567890.6")),
        (0.0, 5e-324),
    ],
)
def test_a_deletions_version_may_be_any_value_of_python(tiny_client, version, next_one):
    rows = pa.table({"k": [1, 2], "v": [version, next_one]})
    tiny_client.create("t", key="k", version="v")
    tiny_client.insert("t", rows)
    tiny_client.delete("t", where="true", version=version)
    assert tiny_client.get("t") == rows[1:]


def test_deletes_that_cannot_be_done_say_why(tiny_client):
    tiny_client.create("t", key="k")
    assert tiny_client.delete("t", where="true") == tiny_client.delete("t", pa.table({"k": [1]})) == 0
    tiny_client.insert("t", pa.table({"k": [1]}))
    for arguments, words in [
        ({}, "either where or the keys"),
        ({"keys": pa.table({"j": [1]})}, 'no column "k"'),
        ({"where": "j = 1"}, '"j"'),
        ({"where": "k = 1", "version": 3}, "no version column"),
        ({"where": "k = 1", "version": [3]}, "the version cannot be sent"),
    ]:
        with pytest.raises(rabbet.InvalidRequestError, match=words):
            tiny_client.delete("t", **arguments)
    assert tiny_client.get("t").num_rows == 1


def test_a_delete_by_a_condition_never_hides_a_row_that_does_not_pass_it(tiny_client):
    """Each key is inserted as old, and then as new. Whenever the deletes run, it must end as new."""
    tiny_client.create("t", key="k")
    tiny_client.insert("t", pa.table({"k": range(2000), "old": [False] * 2000}))
    done = threading.Event()

    def delete():
        while not done.is_set():
            tiny_client.delete("t", where="old")

    deleter = threading.Thread(target=delete)
    deleter.start()
    try:
        for key in range(40):
            for old in (True, False):
                tiny_client.insert("t", pa.table({"k": [key], "old": [old]}))
    finally:
        done.set()
        deleter.join()
    assert tiny_client.get("t")["k"].to_pylist() == [*range(2000)]


def test_a_query_is_inserted_on_the_server_and_an_id_only_once(tiny_client):
    tiny_client.create("t", key="k")
    tiny_client.put("source", pa.table({"k": range(100), "n": range(100)}))
    assert tiny_client.insert("t", "source", id="first") == 100
    assert tiny_client.insert("t", tiny_client.table("t", where="k < 2", select=["k", "n + 10 AS n"])) == 2
    for number in range(70):
        tiny_client.insert("t", pa.table({"k": [2], "n": [number]}), id=str(number))
    tiny_client.insert("t", "source", id="first")
    tiny_client.insert("t", pa.table({"k": [2], "n": [0]}), id="0")
    assert tiny_client.get("t")["n"].to_pylist()[:4] == [10, 11, 69, 3]


def test_floats_fit_an_integer_column_if_they_are_exact(tiny_client):
    tiny_client.create("t", key="k")
    tiny_client.insert("t", pd.DataFrame({"k": [1], "n": [1]}))
    tiny_client.insert("t", pd.DataFrame({"k": [2, 3], "n": [2**53 - 1, np.nan]}))
    for value, words in [(0.5, "0.5 does not fit"), (2.0**53, "may have been rounded"), (np.inf, '"n"')]:
        with pytest.raises(rabbet.InvalidRequestError, match=words):
            tiny_client.insert("t", pd.DataFrame({"k": [4, 5], "n": [value, np.nan]}))
    assert tiny_client.get("t")["n"].to_pylist() == [1, 2**53 - 1, None]


def test_a_pandas_column_of_nothing_but_nan_fits_any_type(tiny_client):
    first = pa.table({"k": [1], "note": ["a"], "day": [dt.date(2024, 1, 1)], "tags": [["x"]], "done": [True]})
    tiny_client.create("t", key="k")
    tiny_client.insert("t", first)
    empty = pd.DataFrame({"k": [2, 3]}).reindex(columns=first.column_names)
    tiny_client.insert("t", empty)
    with pytest.raises(rabbet.InvalidRequestError, match='"note": it is float64, which does not always fit'):
        tiny_client.insert("t", empty.assign(k=[4, 5], note=[np.nan, 1.5]))
    assert tiny_client.get("t").to_pylist()[1:] == [dict.fromkeys(first.column_names) | {"k": k} for k in (2, 3)]
