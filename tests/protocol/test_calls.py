"""Each Flight call, as a bare pyarrow client makes it."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyarrow import flight

from support.server import command, eventually

TABLE = pa.table({"k": [1, 2, None], "v": ["a", "b", "c"]})
SELF_JOIN = {"left": "t", "right": "t", "on": "k"}
MIB = 1 << 20


def test_a_put_by_path_is_visible_once_its_stream_ends(server):
    writer, _ = server.client.do_put(flight.FlightDescriptor.for_path("t"), TABLE.schema, server.options)
    with writer:
        writer.write_table(TABLE)
        assert eventually(server.allocated_bytes)
        assert server.tables() == []
    assert server.get({"table": "t"}) == TABLE


def test_an_upload_that_ends_without_a_commit_leaves_nothing(server):
    assert server.put("t", TABLE) == {"table": "t", "rows": 3}
    held = server.allocated_bytes()
    for request in ({"put": "t"}, {"put": "new"}, {"temp": True}):
        writer, replies = server.client.do_put(command(request), TABLE.schema, server.options)
        with writer:
            writer.write_table(TABLE.slice(2))
            writer.done_writing()
            assert replies.read() is None
    assert server.tables() == ["t"]
    assert server.get({"table": "t"}) == TABLE
    assert eventually(lambda: server.allocated_bytes() == held)


def test_a_temporary_table_is_unlisted_and_ends_with_its_call(server):
    writer, replies = server.client.do_put(command({"temp": True}), TABLE.schema, server.options)
    with writer:
        writer.write_table(TABLE)
        writer.write_metadata(b"commit")
        name = json.loads(replies.read().to_pybytes())["table"]
        assert server.get({"table": name}) == TABLE
        assert server.tables() == []
    with pytest.raises(pa.ArrowKeyError):
        server.get({"table": name})


def test_tables_schemas_tickets_and_actions_are_listed(server):
    server.put("t", TABLE)
    (listed,) = server.client.list_flights(options=server.options)
    assert (listed.descriptor.path, listed.schema, listed.total_records) == ([b"t"], TABLE.schema, 3)
    assert listed.total_bytes > 0
    assert server.client.do_get(listed.endpoints[0].ticket, server.options).read_all() == TABLE

    result = server.get(SELF_JOIN)
    info = server.client.get_flight_info(command(SELF_JOIN), server.options)
    assert info.schema == server.client.get_schema(command(SELF_JOIN), server.options).schema == result.schema
    assert server.client.do_get(info.endpoints[0].ticket, server.options).read_all() == result
    actions = {action.type for action in server.client.list_actions(server.options)}
    assert {"drop", "materialize", "explain", "stats"} <= actions


def test_joins_run_on_simd(server):
    assert server.act("stats")["vector_bits"] >= 128


def test_a_join_sees_a_table_as_it_was_when_it_began(server):
    server.put("t", TABLE)
    writer, results = server.client.do_exchange(command(SELF_JOIN | {"left": "$stream"}), server.options)
    with writer:
        writer.begin(TABLE.schema)
        assert results.schema.names == ["k", "v", "v_right"]
        server.act("drop", {"table": "t"})
        writer.write_table(TABLE)
        writer.done_writing()
        assert results.read_all()["v_right"].to_pylist() == ["a", "b"]


def test_a_client_may_write_200_mb_before_it_reads(server):
    keys = np.arange(25_000_000)
    server.put("t", pa.table({"k": [7], "found": [True]}))
    result = server.exchange(
        {"left": "$stream", "right": "t", "on": "k", "how": "left"}, pa.table({"k": keys}), 1 << 18
    )
    assert result["k"] == pa.chunked_array([keys])
    assert result.drop_null().to_pylist() == [{"k": 7, "found": True}]


def test_32_clients_at_once_each_get_their_own_answer(server):
    keys = np.random.default_rng(1).integers(0, 1000, 50_000)
    server.put("shared", pa.table({"k": keys}))

    def work(number):
        own = pa.table({"k": np.arange(1000), "v": np.arange(1000) * number})
        with flight.FlightClient(server.url) as connection:
            spec = {"left": "shared", "right": "$stream", "on": "k"}
            writer, results = connection.do_exchange(command(spec), server.options)
            with writer:
                writer.begin(own.schema)
                writer.write_table(own, 100)
                writer.done_writing()
                return np.array_equal(results.read_all()["v"], keys * number)

    with ThreadPoolExecutor(32) as clients:
        assert list(clients.map(work, range(32))) == [True] * 32


def test_more_than_2_gib_of_text_comes_in_small_batches_and_little_memory(start_server):
    server = start_server("--memory=128M")
    rows, width = 22_000, 100_000
    server.put("many", pa.table({"n": np.arange(rows)}))
    server.put("one", pa.table({"text": ["x" * (width - 1) + "y"]}))
    seen = 0
    for batch, _ in server.reader({"left": "many", "right": "one", "how": "cross"}):
        assert batch.nbytes < 4 * MIB
        assert batch["n"].to_pylist() == list(range(seen, seen + len(batch)))
        assert set(pc.binary_length(batch["text"]).to_pylist()) == {width}
        assert pc.all(pc.ends_with(batch["text"], "xy")).as_py()
        seen += len(batch)
    assert seen == rows > 2**31 / width


@pytest.mark.parametrize("kind", ["numbers", "text", "lists", "views"])
def test_result_batches_are_under_4_mib_unless_one_row_is_larger(server, kind):
    uneven = ["a"] * 5000 + ["b" * MIB] * 9 + ["c" * 5 * MIB, "d"]
    values = {
        "numbers": lambda: pa.array(np.arange(2_000_000)),
        "text": lambda: pa.array(uneven),
        "lists": lambda: pa.array([[text] for text in uneven]),
        "views": lambda: pa.array(uneven, pa.string_view()),
    }[kind]()
    server.put("t", pa.table({"v": values}))
    batches = [batch for batch, _ in server.reader({"table": "t"})]
    assert [len(batch) for batch in batches if batch.serialize().size >= 4 * MIB] == ([] if kind == "numbers" else [1])
    assert pa.Table.from_batches(batches)["v"] == pa.chunked_array([values])
