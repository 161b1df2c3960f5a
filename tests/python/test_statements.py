"""SQL that explains a query or changes a table, in this process and on a server."""

import datetime as dt
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import flight

import rabbet


def count(client, text, *arguments, **options):
    (row,) = client.sql(text, *arguments, output="pyarrow", **options).to_pylist()
    return row["count"]


def rows(client, table):
    return [tuple(row.values()) for row in client.sql(f"FROM {table}").to_pylist()]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_explain_names_the_given_tables(any_client, make):
    plan = any_client.sql("EXPLAIN ANALYZE FROM a JOIN b USING (k)", {"a": make({"k": [1, 2]}), "b": make({"k": [2]})})
    text = "\n".join(pa.table(plan)["plan"].to_pylist())
    assert all(words in text for words in ("inner join", "scan a", "scan b", "1 rows in"))


def test_create_and_drop(any_client):
    assert count(any_client, "CREATE TABLE Squares AS SELECT range AS n FROM range(?)", parameters=[3]) == 3
    with pytest.raises(rabbet.InvalidRequestError, match='already is a table "Squares"'):
        any_client.sql("CREATE TABLE squares AS SELECT 1")
    assert count(any_client, "CREATE TABLE IF NOT EXISTS squares AS SELECT 1") == 0
    assert count(any_client, "CREATE OR REPLACE TABLE squares AS SELECT n * n FROM SQUARES") == 3
    assert rows(any_client, "squares") == [(0,), (1,), (4,)]
    assert list(any_client.tables()) == ["Squares"]
    any_client.sql("DROP TABLE squares")
    any_client.sql("DROP TABLE IF EXISTS squares")
    with pytest.raises(rabbet.TableNotFoundError):
        any_client.sql("DROP TABLE squares")


def test_a_created_table_keeps_a_copy_of_just_the_columns_that_it_needs(any_client):
    numbers = np.arange(100_000)
    frames = pd.DataFrame({"n": numbers, "thing": object()}, copy=False), pa.table({"n": numbers})
    for name, frame in zip("ab", frames, strict=True):
        assert any_client.sql(f"CREATE TABLE {name} AS SELECT n FROM f", {"f": frame}, output="pandas")["count"][
            0
        ] == len(numbers)
    numbers[:] = 0
    assert rows(any_client, "(SELECT max(a.n), max(b.n) FROM a JOIN b USING (n))") == [(99_999, 99_999)]


@pytest.fixture(params=["memory", "stored"])
def parts(any_client, request):
    first = pa.table(
        {"id": pa.array([1], pa.int32()), "name": pa.array(["awl"]).dictionary_encode(), "day": [dt.date(2024, 3, 1)]}
    )
    if request.param == "stored":
        any_client.create("parts", key="id")
        assert count(any_client, "INSERT INTO parts FROM f", {"f": first}) == 1
    else:
        any_client.put("parts", first)
    return any_client


def test_insert(parts):
    assert count(parts, "INSERT INTO PARTS VALUES (2, 'adze', '2024-03-02'), (3, NULL, NULL)") == 2
    assert count(parts, "INSERT INTO parts (NAME, id) VALUES (?, ?)", parameters=["saw", 4]) == 1
    assert count(parts, "INSERT INTO parts BY NAME SELECT day, id + 4 AS Id FROM parts WHERE id = 1") == 1
    first, second = dt.date(2024, 3, 1), dt.date(2024, 3, 2)
    assert rows(parts, "parts") == [
        (1, "awl", first),
        (2, "adze", second),
        (3, None, None),
        (4, "saw", None),
        (5, None, first),
    ]


def test_a_refused_insert_adds_nothing(parts):
    for text, message in {
        "VALUES (2)": "1 columns for 3",
        "(id, nam) VALUES (2, 'a')": 'no column "nam"',
        "(id, ID) VALUES (2, 3)": "twice",
        "(id) VALUES (2), (2.5)": '"id".*2.5 does not fit',
        "(id, day) VALUES (2, true)": '"day".*does not fit',
        "(id) SELECT range * 30000 FROM range(100000)": '"id"',
    }.items():
        with pytest.raises(rabbet.InvalidRequestError, match=f'insert into "parts" is refused.*{message}'):
            parts.sql(f"INSERT INTO parts {text}")
    with pytest.raises(rabbet.InvalidRequestError, match="passed with the statement"):
        parts.sql("INSERT INTO parts (id) VALUES (2)", {"parts": pa.table({"id": [1]})})
    assert len(rows(parts, "parts")) == 1


def test_no_insert_into_a_memory_table_is_lost_or_repeated(any_client):
    any_client.sql("CREATE TABLE t AS FROM range(20000)")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: any_client.sql("INSERT INTO t VALUES (?)", parameters=[n]), range(20000, 20020)))
    # Too slow for the attempt on the caller's thread, which starts again on a worker.
    any_client.sql("INSERT INTO t SELECT max(a.range + b.range) * 0 + 20020 FROM range(2000) a, range(2000) b")
    assert sorted(rows(any_client, "t")) == [(n,) for n in range(20021)]


def test_optimize(any_client):
    any_client.create("t", key="k", background_merges=False)
    for value in "ab":
        any_client.sql("INSERT INTO t (k, v) VALUES (1, ?)", parameters=[value])
    any_client.sql("OPTIMIZE TABLE T FINAL")
    assert [part.rows for part in any_client.parts("t")] == [1]
    assert rows(any_client, "t FINAL") == [(1, "b")]


def test_delete_and_alter(any_client):
    any_client.create("t", key="k", version="v")
    any_client.sql("INSERT INTO t SELECT range AS k, 5 AS v, CAST(range AS INTEGER) AS n, 'x' AS type FROM range(4)")
    gone = {"gone": pa.table({"k": [1, 2, 9]})}
    assert count(any_client, "DELETE FROM T x WHERE x.K IN (FROM gone) AND n > ?", gone, parameters=[1]) == 1
    any_client.sql("ALTER TABLE t DROP type, ALTER COLUMN N SET DATA TYPE DOUBLE, ADD COLUMN add DECIMAL(4, 1)")
    any_client.sql("alter table t rename column v to version")
    any_client.sql("INSERT INTO t (k, version, n) VALUES (2, 4, 0.5), (3, 6, 0.5)")
    assert rows(any_client, "t") == [(0, 5, 0.0, None), (1, 5, 1.0, None), (3, 6, 0.5, None)]
    for text, words in [
        ("ALTER TABLE t RENAME TO u", "renaming a table"),
        ("ALTER TABLE t ADD N INTEGER", 'two columns "n"'),
        ("ALTER TABLE t RENAME n TO K", 'two columns "k"'),
        ("ALTER TABLE t ADD x INTEGER, ADD X DATE", "named twice"),
        ("ALTER TABLE t ADD IF EXISTS x INTEGER", "ADD takes IF NOT EXISTS"),
        ("ALTER TABLE t ADD x INTEGER DEFAULT 1", "a default"),
        ("ALTER TABLE t ALTER n SET NOT NULL", "ALTER TABLE takes"),
        ("ALTER TABLE t MODIFY COLUMN n INTEGER", "does not always fit"),
        ("DELETE FROM t USING u", "line 1"),
    ]:
        with pytest.raises(rabbet.InvalidRequestError, match=words):
            any_client.sql(text)
    assert count(any_client, "DELETE FROM t") == 3
    any_client.sql("OPTIMIZE TABLE t FINAL PURGE")
    assert any_client.parts("t") == []


def test_asking_about_a_statement_does_not_run_it(server, client):
    spec = {"sql": "CREATE TABLE t AS SELECT 1 AS n"}
    descriptor = flight.FlightDescriptor.for_command(json.dumps(spec))
    info = server.client.get_flight_info(descriptor, server.options)
    assert server.client.get_schema(descriptor, server.options).schema.names == ["count"]
    for ask in (
        client.explain,
        lambda side: client.materialize("u", side),
        lambda side: client.join(side, side, on="n"),
    ):
        with pytest.raises(rabbet.InvalidRequestError, match="only a query can stand here"):
            ask(spec)
    assert not client.tables()
    assert server.client.do_get(info.endpoints[0].ticket, server.options).read_all().to_pydict() == {"count": [1]}
    assert rows(client, "t") == [(1,)]


def test_a_server_opens_no_path(server, tmp_path):
    (tmp_path / "a.csv").write_text("n\n1\n")
    ticket = flight.Ticket(json.dumps({"sql": f"FROM '{tmp_path}/a.csv'"}))
    with pytest.raises(pa.ArrowKeyError, match="no path is opened here"):
        server.client.do_get(ticket, server.options).read_all()


def test_a_conditional_alteration_can_be_run_again(any_client):
    any_client.create("t", key="k")
    any_client.sql("INSERT INTO t SELECT 1 AS k, CAST(2 AS INTEGER) AS a, 3 AS b")
    for _ in range(2):
        any_client.sql(
            "ALTER TABLE t ADD COLUMN IF NOT EXISTS c TEXT, DROP IF EXISTS B, ALTER IF EXISTS N TYPE DOUBLE,"
            " RENAME COLUMN IF EXISTS A TO n"
        )
        any_client.sql("ALTER TABLE t ADD IF NOT EXISTS K TEXT")
    assert any_client.get("t").to_pylist() == [{"k": 1, "n": 2.0, "c": None}]
    assert any_client.get("t").schema.field("n").type == pa.float64()
    any_client.sql("ALTER TABLE t RENAME n TO C, RENAME c TO N, RENAME k TO K")
    assert any_client.get("t").to_pylist() == [{"K": 1, "C": 2.0, "N": None}]
