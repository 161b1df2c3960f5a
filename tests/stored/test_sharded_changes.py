"""Deleting from, altering and purging a table that is spread over two servers."""

import datetime as dt
import uuid

import pyarrow as pa
import pytest

import rabbet
from rabbet import shards
from support.server import TINY, Server


@pytest.fixture(scope="module")
def shared_second(tmp_path_factory):
    with Server("--data", tmp_path_factory.mktemp("second"), "--quiet", java_options=TINY) as running:
        yield running


@pytest.fixture
def servers(tiny, shared_second):
    yield tiny, shared_second
    shared_second.assert_nothing_left()


def create(servers, **definition):
    urls, tokens = [one.url for one in servers], [one.token for one in servers]
    return shards.create(urls, "t", key="k", version="v", token=tokens, **definition)


def stored(servers):
    return [row for server in servers for row in server.get({"table": "t"}).to_pylist()]


def versions(servers):
    """Each key's highest, as a read of all the shards shows it."""
    return {row["k"]: row["v"] for row in sorted(stored(servers), key=lambda row: row["v"])}


def events(version, regions):
    return pa.table({"k": range(20), "v": [version] * 20, "region": regions})


@pytest.mark.parametrize("shard_by", ["k", "region"])
def test_a_delete_judges_each_keys_winning_row_and_hides_it_from_replays(servers, shard_by):
    table = create(servers, shard_by=shard_by)
    assert table.delete(where="true") == 0
    old, new = events(1, range(20)), events(2, range(100, 120))
    table.insert(old)
    table.insert(new)
    assert table.delete(where="region < 5 OR region >= 115 -- moved") == 5
    assert table.delete(pa.table({"k": [0, 1, 19, 99]})) == 2
    assert table.delete(pa.table({"k": [2, 3], "v": [1, 2]})) == 2
    assert table.delete(pa.table({"k": [4]}), version=3) == 1
    assert table.delete(where="k = 5", version="v + 1") == 1
    for replayed in (old, new, events(1, range(200, 220))):
        table.insert(replayed)
    assert versions(servers) == dict.fromkeys([2, *range(6, 15)], 2)
    table.insert(events(3, range(20)))
    assert versions(servers) == dict.fromkeys({*range(20)} - {4, 5}, 3)
    with pytest.raises(rabbet.InvalidRequestError, match="either where or the keys"):
        table.delete()


def test_a_delete_at_a_time_reaches_every_shard(servers):
    table = create(servers, shard_by="region")
    noon = dt.datetime(2024, 3, 1, 12, tzinfo=dt.UTC)
    table.insert(pa.table({"k": range(20), "v": pa.array([noon] * 20, pa.timestamp("s", "UTC")), "region": range(20)}))
    table.delete(where="k < 10", version="now()")
    table.delete(where="k < 15", version=noon)
    table.delete(where="true", version=noon - dt.timedelta(microseconds=1))
    assert sorted(versions(servers)) == [*range(15, 20)]


@pytest.mark.parametrize("shard_by", ["k", "region"])
def test_a_purge_leaves_no_row_of_a_deleted_key_on_any_shard(servers, shard_by):
    table = create(servers, shard_by=shard_by, deleted="gone")
    table.insert(events(1, range(20)).append_column("gone", [[k < 5 for k in range(20)]]))
    table.insert(events(2, range(100, 120)).append_column("gone", [[k >= 10 for k in range(20)]]))
    table.optimize(purge=True)
    left = {key for server in servers for key in server.get({"table": "t", "final": False})["k"].to_pylist()}
    assert left == {*range(10)}


def test_an_alteration_that_one_shard_refuses_can_be_finished(servers):
    table = create(servers)
    table.insert(events(1, range(20)).append_column("day", [[dt.date(2024, 1, 1)] * 20]))
    far = servers[1].get({"table": "t"}).slice(0, 1)
    table.insert(far.set_column(3, "day", [[dt.date(9999, 1, 1)]]))
    with pytest.raises(rabbet.InvalidRequestError, match='"v" cannot be renamed'):
        table.alter(rename={"v": "w"})
    change = {"rename": {"region": "area"}, "widen": {"day": "TIMESTAMP_NS"}, "add": {"note": pa.string()}}
    with pytest.raises(rabbet.InvalidRequestError, match="alter again with id='once'"):
        table.alter(**change, id="once")
    table.delete(far)
    table.optimize(purge=True)
    table.alter(**change, id="once")
    assert [(row["area"] - row["k"], row["day"], row["note"]) for row in stored(servers)] == [
        (0, dt.datetime(2024, 1, 1), None)
    ] * 19


def test_a_uuid_and_its_text_never_put_one_key_on_two_shards(servers):
    ids = [uuid.UUID(int=number) for number in range(20)]
    as_uuids = pa.table({"k": pa.array([one.bytes for one in ids], pa.uuid()), "v": [1] * 20})
    as_text = as_uuids.set_column(0, "k", pa.array(map(str, ids)).dictionary_encode())
    for own, other in [(as_text, as_uuids), (as_uuids, as_text)]:
        table = create(servers)
        table.insert(own)
        for change in (table.insert, table.delete):
            with pytest.raises(rabbet.InvalidRequestError, match="A UUID and its text are on different shards"):
                change(other)
        assert table.delete(own[:5]) == 5
        assert len(stored(servers)) == 15
        table.drop()
    table = create(servers, shard_by="region")
    table.insert(as_uuids.append_column("region", as_uuids["k"]))
    with pytest.raises(rabbet.InvalidRequestError, match='"region" cannot be widened'):
        table.alter(widen={"region": "VARCHAR"})


def test_a_deletion_goes_to_the_shard_of_the_float_that_it_is_stored_as(servers):
    table = create(servers)
    wide = pa.table({"k": [number / 10 for number in range(20)], "v": [1] * 20})
    table.insert(wide.cast(pa.schema({"k": pa.float32(), "v": pa.int64()})))
    assert table.delete(wide) == 20
    assert stored(servers) == []
