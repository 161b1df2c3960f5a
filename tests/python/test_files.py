"""Files as sides and as results, for the engine in this process and for a client of a server."""

from datetime import UTC, date, datetime
from pathlib import Path

import pandas as pd
import polars as pl
import programs
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rabbet

PARTS = {"sku": ["007", "12"], "part": ["awl", "adze"]}


@pytest.fixture(autouse=True)
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sales.csv").write_text("SKU,price,day\n12,1.50,01/02/2024\n7,2.25,03/04/2024\n")
    return Path("sales.csv")


@pytest.mark.parametrize("frame", [pa.table, pl.DataFrame, pd.DataFrame])
def test_a_key_beside_a_frames_text_is_text(any_client, sales, frame):
    parts = frame(PARTS)
    found = any_client.join(sales, parts, on="sku", select=["sku", "price", "part"])
    assert type(found) is type(parts)
    assert pa.table(found).to_pylist() == [{"sku": "12", "price": 1.5, "part": "adze"}]


def test_a_key_beside_a_named_tables_text_is_text(any_client, sales):
    any_client.put("parts", pa.table(PARTS))
    query = any_client.table(sales).join("parts", on="sku", select=["part", "price"])
    assert query.collect().to_pylist() == [{"part": "adze", "price": 1.5}]
    assert [batch.num_rows for batch in query.batches()] == [1]
    assert any_client.materialize("sold", query) == 1
    assert "sales.csv" in str(query.explain())


def test_a_glob_with_options_into_a_file(any_client):
    Path("sales 2.csv").write_text("price,SKU,day\n9,007,05/06/2024\n")
    pq.write_table(pa.table(PARTS), "parts.parquet")
    sales = rabbet.file("sales*.csv", date_order="mdy", types={"price": "DECIMAL(4, 2)"})
    query = any_client.table(sales).join(Path("parts.parquet"), on="sku", where="day > DATE '2024-01-02'")
    assert query.write("out.jsonl") == 1
    assert Path("out.jsonl").read_text() == '{"price": 9.00, "sku": "007", "day": "2024-05-06", "part": "awl"}\n'


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame, lambda columns: pa.table(columns).to_reader()])
def test_frames_are_written(any_client, frame):
    query = any_client.table(frame(PARTS)).join(pa.table({"sku": ["12"], "n": [1]}), on="sku", how="left")
    assert query.write(Path("out.parquet")) == 2
    assert pq.read_table("out.parquet").to_pydict() == {**PARTS, "n": [None, 1]}


def test_cells_keep_their_text_from_csv_to_csv(own_client, sales):
    own_client.table(sales, where="price < 2").write(sales)
    assert sales.read_text() == "SKU,price,day\n12,1.50,01/02/2024\n"


def test_a_failed_query_leaves_no_file(any_client, sales):
    with pytest.raises(rabbet.InvalidRequestError, match="max_rows"):
        any_client.table(sales).join(sales, how="cross", max_rows=1).write("out.csv")
    assert list(Path().iterdir()) == [sales]


def test_advice_names_the_keywords(any_client, sales):
    with pytest.raises(rabbet.InvalidRequestError, match=r"sales\.csv, line 2 .* rabbet\.file's date_order"):
        any_client.join(sales, sales, on="day")
    sales.write_text("1.1,a\n1.10,b\n")
    with pytest.warns(UserWarning, match=r"header=True"), pytest.raises(ValueError, match=r"types={'column1': 'text'}"):
        any_client.join(sales, sales, on="column1")


def test_a_path_is_never_a_glob_and_text_is_never_a_path(any_client):
    with pytest.raises(rabbet.InvalidRequestError, match=r"sale\[s\]\.csv: there is no such file"):
        any_client.get(Path("sale[s].csv"))
    assert any_client.get(rabbet.file("sale[s].csv")).num_rows == 2
    with pytest.raises(rabbet.TableNotFoundError):
        any_client.get(str(Path("sales.csv").absolute()))


@pytest.mark.parametrize("keyword", [{"separator": ";;"}, {"date_order": "DMY"}, {"header": "yes"}, {"sheet": 0}])
def test_a_bad_keyword_is_refused_at_once(keyword):
    with pytest.raises(rabbet.InvalidRequestError, match=next(iter(keyword))):
        rabbet.file("sales.csv", **keyword)


def test_a_users_own_text_in_a_message_stays_as_it_is(own_client, sales):
    with pytest.raises(rabbet.InvalidRequestError, match='"--header"'):
        own_client.join(sales, sales, on="--header")


def test_a_server_is_sent_only_the_columns_that_the_spec_needs(client):
    columns = {"id": range(50_000), "note": [f"note {n}" for n in range(50_000)], "size": range(50_000)}
    pq.write_table(pa.table(columns), "t.parquet", compression="none", use_dictionary=False)
    start = pq.read_metadata("t.parquet").row_group(0).column(1).data_page_offset
    with Path("t.parquet").open("r+b") as damaged:
        damaged.seek(start)
        damaged.write(b"\xff" * 100)
    query = client.table(Path("t.parquet")).join(pa.table({"id": [49_999], "note": ["ours"]}), on="id")
    assert client.table(query, select=["size", "note_right"]).collect().to_pylist() == [
        {"size": 49_999, "note_right": "ours"}
    ]
    with pytest.raises(rabbet.InvalidRequestError, match=r"t\.parquet"):
        query.collect()
    assert client.tables() == {}


def test_a_file_is_put_and_inserted_in_the_tables_types(any_client, sales):
    assert any_client.put("sales", rabbet.file(sales, date_order="dmy")) == 2
    assert any_client.get("sales")["day"].to_pylist() == [date(2024, 2, 1), date(2024, 4, 3)]
    any_client.create("parts", key="sku")
    any_client.insert("parts", pa.table({"sku": ["007"], "since": ["long ago"], "weight": pa.array([1], pa.float32())}))
    Path("parts.csv").write_text("SKU,since,weight\n12,2024,0.1\n")
    Path("parts.jsonl").write_text('{"sku": "13", "since": "2024-03-31T09:00Z", "weight": 2}')
    assert [any_client.insert("parts", Path(name)) for name in ("parts.csv", "parts.jsonl")] == [1, 1]
    assert any_client.get("parts").to_pydict() == {
        "sku": ["007", "12", "13"],
        "since": ["long ago", "2024", "2024-03-31T09:00Z"],
        "weight": pytest.approx([1, 0.1, 2]),
    }
    with pytest.raises(rabbet.InvalidRequestError, match=r"missing\.csv"):
        any_client.insert("parts", Path("missing.csv"))


def test_a_file_of_keys_to_delete_is_read_in_the_tables_types(any_client, sales):
    any_client.create("parts", key="sku", version="v")
    any_client.insert("parts", pa.table({"sku": ["007", "7", "1.1", "1.10"], "v": pa.array([1] * 4, pa.int8())}))
    Path("keys.csv").write_text("SKU,reason\n7,sold\n1.10,lost\n")
    Path("versions.csv").write_text("V;Sku\n0;1.1\n1;007\n")
    assert [any_client.delete("parts", keys) for keys in (Path("keys.csv"), rabbet.file("versions.csv"))] == [2, 2]
    assert any_client.get("parts")["sku"].to_pylist() == ["1.1"]


def test_a_stream_join_looks_up_a_file(any_client, sales):
    query = rabbet.stream("orders", keep="none").join(rabbet.file(sales, date_order="dmy"), on="SKU", select="price")
    with any_client.open_stream(query, {"orders": pa.schema({"SKU": pa.int64()})}) as running:
        running.send("orders", {"SKU": 7})
        assert running.receive()["price"].to_pylist() == [2.25]


def test_dates_in_json_are_dates_unless_they_meet_text_or_pass_to_text(any_client, sales):
    Path("rates.jsonl").write_text('{"day": "2024-02-01", "at": "2024-02-01T09:00:00+02:00"}\n{"day": ""}\n{}')
    rates = any_client.table(Path("rates.jsonl"))
    found = rates.join(rabbet.file(sales, date_order="dmy"), on="day", select=["day", "at", "price"]).collect()
    assert found.to_pylist() == [{"day": date(2024, 2, 1), "at": datetime(2024, 2, 1, 7, tzinfo=UTC), "price": 1.5}]
    assert rates.join(pa.table({"day": ["2024-02-01", "soon", ""]}), on="day").collect()["day"].to_pylist() == [
        "2024-02-01",
        "",
    ]


def test_a_date_that_json_only_carries_keeps_its_spelling(own_client):
    row = '{"id": 1, "at": "2024-02-01T09:00+02:00"}\n'
    Path("t.jsonl").write_text(row)
    own_client.table(Path("t.jsonl"), where="id > 0").write("out.jsonl")
    assert Path("out.jsonl").read_text() == row


def test_a_forked_child_reads_and_writes_files():
    script = """
        import warnings
        from pathlib import Path
        warnings.simplefilter("ignore", DeprecationWarning)
        rabbet.join(table, table, on="k")
        Path("t.csv").write_text("2,5\\n3,6\\n")
        if not os.fork():
            with warnings.catch_warnings(record=True) as notices:
                query = rabbet.table(Path("t.csv"), where="column1 = 2", select="column2")
                print(query.write("out.csv"), Path("out.csv").read_text(), len(notices))
            try:
                rabbet.table(Path("missing.csv")).collect()
            except rabbet.InvalidRequestError as error:
                print("missing.csv" in str(error), flush=True)
            os._exit(0)
        os.wait()
    """
    assert programs.run(script) == ["1", "column2", "5", "1", "True"]
