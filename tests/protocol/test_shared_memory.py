"""Batches through a file that client and server both map."""

import json
import mmap

import pyarrow as pa
import pytest

from support.server import Server, command

HALF = 1 << 20
TABLE = pa.table({"k": [1, 2, None], "word": pa.array(["oak", "ash", "oak"]).dictionary_encode()})


@pytest.fixture(scope="module")
def sharing(tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / "shared"
    path.write_bytes(bytes(2 * HALF))
    with Server("--shared-memory", path) as running, path.open("r+b") as file:
        running.memory = mmap.mmap(file.fileno(), 0)
        running.turns = iter(range(1, 1000))
        yield running


@pytest.fixture
def server(sharing):
    yield sharing
    sharing.assert_nothing_left()


def stream_of(table):
    """Without the mark that ends a stream."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return sink.getvalue().to_pybytes()[:-8]


def put_range(server, start, end):
    writer, replies = server.client.do_put(command({"put": "t"}), TABLE.schema, server.options)
    with writer:
        writer.write_metadata(b"shared %d %d" % (start, end))
        writer.write_metadata(b"commit")
        writer.done_writing()
        reply = replies.read()
    return json.loads(reply.to_pybytes())


def result(server):
    return pa.ipc.open_stream(server.memory[HALF:]).read_all()


def test_a_table_goes_in_and_a_result_comes_out(server):
    data = stream_of(TABLE)
    server.memory[64 : 64 + len(data)] = data
    assert put_range(server, 64, 64 + len(data))["rows"] == 3
    server.memory[:HALF] = bytes(HALF)
    assert server.get({"spec": {"table": "t"}, "shared_turn": next(server.turns)}) == TABLE.slice(0, 0)
    assert result(server) == TABLE


def test_a_call_whose_turn_has_passed_writes_nothing(server):
    server.put("t", TABLE)
    early, abandoned, current = (next(server.turns) for _ in range(3))
    request = {"spec": {"table": "$stream"}, "shared_turn": abandoned}
    writer, reader = server.client.do_exchange(command(request), server.options)
    writer.begin(pa.schema({"other": pa.int64()}))
    assert reader.schema.names == ["other"]
    server.get({"spec": {"table": "t"}, "shared_turn": current})

    writer.write_table(pa.table({"other": range(1000)}))
    with pytest.raises(pa.ArrowInvalid, match="later shared_turn"):
        reader.read_all()
    with pytest.raises(pa.ArrowInvalid, match="shared_turn must be above"):
        server.get({"spec": {"table": "t", "select": "k"}, "shared_turn": early})
    assert result(server) == TABLE


def test_a_range_that_is_not_whole_messages_of_the_first_half_is_refused(server):
    data = stream_of(TABLE)
    server.memory[: len(data)] = data
    for start, end in [(8, 8), (9, 8), (0, len(data) - 1), (0, 4), (8, len(data)), (HALF, HALF + 64), (0, 10**17)]:
        with pytest.raises(pa.ArrowInvalid, match=r"shared memory|malformed|header"):
            put_range(server, start, end)
    assert server.tables() == []


def test_what_does_not_fit_comes_in_the_reply(server):
    table = pa.table({"k": range(HALF // 8), "word": pa.repeat("oak", HALF // 8).dictionary_encode()})
    server.put("t", table)
    rest = server.get({"spec": {"table": "t"}, "shared_turn": next(server.turns)})
    assert 0 < len(rest) < len(table)
    assert pa.concat_tables([result(server), rest]) == table


def test_a_server_that_was_given_no_file_shares_nothing(shared_server):
    with pytest.raises(pa.ArrowInvalid, match="without --shared-memory"):
        put_range(shared_server, 0, 64)
    with pytest.raises(pa.ArrowInvalid, match="without --shared-memory"):
        shared_server.get({"spec": {"table": "t"}, "shared_turn": 1})
    shared_server.assert_nothing_left()
