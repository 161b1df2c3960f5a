"""Stream joins from Python: rows in by stream name, frames out."""

from datetime import UTC, datetime, timedelta

import pandas as pd
import pyarrow as pa
import pytest

import rabbet

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
ORDERS = pd.DataFrame({"id": [1, 2], "shop": ["a", "b"], "time": [NOON, NOON + MINUTE]})
PAYMENTS = pd.DataFrame({"id": [2, 1], "paid": [NOON + 2 * MINUTE, NOON + 30 * MINUTE]})
STREAMS = {"orders": ORDERS, "payments": PAYMENTS}
TIME = {"orders": "time", "payments": "paid"}
PAID = rabbet.stream("orders", keep={"time": 10 * MINUTE}).join(rabbet.stream("payments", keep="none"), on="id")


def test_history_is_replayed_in_order_of_time_and_joined_to_a_frame(client):
    query = PAID.join(pd.DataFrame({"shop": ["a", "b"], "city": ["Oslo", "Rome"]}), on="shop", select=["id", "city"])
    with client.open_stream(query, STREAMS, time=TIME) as running:
        running.send_merged({"payments": PAYMENTS, "orders": ORDERS})
        pd.testing.assert_frame_equal(running.receive(), pd.DataFrame({"_event": [2], "id": [2], "city": ["Rome"]}))
        assert running.receive().shape == (0, 3)


def test_rows_come_as_soon_as_their_events_are_sent(client):
    with client.open_stream(PAID, STREAMS, time=TIME) as running:
        running.send("orders", {"id": 7, "time": NOON})
        running.send("orders", [])
        assert running.receive().empty
        running.send("payments", [{"id": 7, "paid": NOON}, {"id": 8, "paid": NOON}])
        assert running.receive()[["_event", "id"]].to_numpy().tolist() == [[1, 7]]
    with pytest.raises(rabbet.RabbetError, match="closed"):
        running.receive()


def test_a_tick_takes_back_what_has_expired(client):
    query = rabbet.stream("orders", keep={"time": "10m"}).join(pa.table({"id": [1]}), on="id", select="id")
    with client.open_stream(query, {"orders": ORDERS}, time="time", emit="changes") as running:
        running.send("orders", ORDERS)
        running.tick(NOON + 10 * MINUTE)
        assert running.receive().to_dict("list") == {"_event": [0, 2], "_op": [1, -1], "id": [1, 1]}


def test_without_a_time_column_the_servers_clock_counts(client):
    query = rabbet.stream("a", keep={"length": 1}).join(rabbet.stream("a", keep="all"), how="cross")
    with client.open_stream(query, {"a": pa.schema({"n": pa.uint8()})}) as running:
        running.send("a", [{"n": 1}, {"n": 2}])
        running.tick()
        assert running.receive()["n_right"].to_pylist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("stream", "rows", "message"),
    [
        ("refunds", {}, 'no stream "refunds"'),
        ("payments", {"id": 1, "paid": NOON, "tip": 1}, 'no column "tip"'),
        ("payments", PAYMENTS[["id"]], 'needs the column "paid"'),
        ("payments", {"id": 1.5, "paid": NOON}, 'column "id" .* is int64'),
        ("payments", {"id": 1}, 'row 0 .* no time in "paid"'),
    ],
)
def test_rows_that_do_not_fit_are_refused_and_the_join_goes_on(client, stream, rows, message):
    with client.open_stream(PAID, STREAMS, time=TIME) as running:
        with pytest.raises(rabbet.InvalidRequestError, match=message):
            running.send(stream, rows)
        running.send_merged(STREAMS)
        assert list(running.receive()["_event"]) == [2]


def test_the_servers_refusals_are_raised(client):
    with pytest.raises(rabbet.InvalidRequestError, match="payments"):
        client.open_stream(PAID, {"orders": ORDERS}, time="time")
    with client.open_stream(PAID, STREAMS, time=TIME) as running:
        running.send("payments", PAYMENTS)
        running.send("orders", ORDERS)
        with pytest.raises(rabbet.InvalidRequestError, match="_time"):
            running.receive()
