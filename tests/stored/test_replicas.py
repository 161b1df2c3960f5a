"""Servers that share their tables through MinIO."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import rabbet
import rabbet.shards
from rabbet._calls import Calls
from stored.changing import ChangingTable
from support import s3
from support.chaos import TOKEN, Chaos, start_replica
from support.server import RABBET, eventually

pytestmark = pytest.mark.skipif(s3.MINIO is None, reason="needs MinIO, which bin/test installs with micromamba")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with s3.Minio(tmp_path_factory.mktemp("minio")) as running:
        yield running


class Replica:
    """A server with a proxy of its own, so that it alone can be cut off."""

    def __init__(self, store, folder, prefix, *flags):
        self.folder = folder
        self.proxy = s3.Proxy(store)
        self.server = start_replica(folder, prefix, self.proxy.server_port, *flags)
        self.client = rabbet.connect(self.server.url, TOKEN, timeout=60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        self.server.stop()
        self.proxy.__exit__()

    def keys(self):
        return self.client.get("t")["k"].to_pylist()


@pytest.fixture(scope="module")
def shared_pair(store, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("replica") for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        one, two = pool.map(lambda folder: Replica(store, folder, "pair"), folders)
    with one, two:
        yield one, two


@pytest.fixture
def pair(shared_pair, store):
    """Two replicas. Once the test's tables are dropped, no memory and no file may be left."""
    yield shared_pair
    for replica in shared_pair:
        replica.proxy.heal()
    for replica in shared_pair:
        replica.server.assert_nothing_left()
        assert eventually(lambda: not list(replica.folder.rglob("*.arrow")))  # noqa: B023


def row(key, value=0):
    return pa.table({"k": [key], "value": [value]})


def test_nothing_is_lost_while_replicas_are_killed_paused_and_wiped_and_the_store_loses_messages(store, tmp_path):
    counts = Chaos(store, tmp_path, seed=1, loss=0.05).run(["kill", "pause", "wipe"])
    assert all(counts[name] for name in ("kill", "pause", "wipe", "reads", "lost: request", "lost: reply")), counts


@pytest.mark.parametrize("seed", [2, 9, 14])
def test_every_change_on_one_replica_shows_at_once_on_the_other(pair, seed, tmp_path):
    one, two = (replica.client for replica in pair)
    table = ChangingTable(seed, one)
    for _ in range(8):
        writer, reader = table.random.sample([one, two], 2)
        for _ in range(table.random.choice([1, 4])):
            table.step(writer)
        table.check(reader)
    one.backup(table.name, tmp_path / "backup")
    one.drop(table.name)
    two.restore(table.name, tmp_path / "backup")
    table.check(one)


def test_sql_finds_another_replicas_new_table_in_any_letter_case(pair, store, tmp_path):
    one, two = (replica.client for replica in pair)
    for key, name in enumerate(["Fresh", "fresh"]):
        one.create(name, key="k")
        one.insert(name, row(key))
        assert two.sql("SELECT k FROM fresh")["k"].to_pylist() == [key]

    (tmp_path / "keys.csv").write_text("k\n7\n")
    program = f"""
        import rabbet, pyarrow as pa
        own = rabbet.connect(data="data", replicate="s3://{s3.BUCKET}/pair")
        other = rabbet.connect("{pair[0].server.url}")
        for name, partner in [("First", "(SELECT 7 AS k)"), ("Second", "'keys.csv'")]:
            other.create(name, key="k")
            other.insert(name, pa.table(dict(k=[7])))
            print(own.sql(f"FROM {{name.upper()}} JOIN {{partner}} USING (k)").num_rows)
    """
    environment = {**os.environ, **s3.environment(store.port), "RABBET_TOKEN": TOKEN}
    command = [sys.executable, "-c", textwrap.dedent(program)]
    assert subprocess.check_output(command, env=environment, cwd=tmp_path, timeout=100).split() == [b"1", b"1"]


def test_an_index_follows_inserts_that_were_merged_with_rows_that_it_has(pair):
    one, two = (replica.client for replica in pair)
    one.create("t", key="k", partition_by="value")
    one.prepare("t", on="k")
    one.insert("t", row(1, 10))
    one.insert("t", row(1, 20))
    spec = {"left": pa.table({"k": [1, 2]}), "right": "t", "on": "k"}
    assert two.get(spec)["value"].to_pylist() == [20]
    for key in (2, 3):
        one.insert("t", row(key, 10))
    assert eventually(lambda: len(one.parts("t")) == 2, 30)
    assert two.get(spec)["value"].to_pylist() == [20, 10]


def test_a_commit_whose_reply_is_lost_is_settled_though_another_has_followed_it(pair):
    one, two = pair
    one.client.create("t", key="k")

    def lose_the_reply(request):
        if request.is_swap:
            one.proxy.fault = overtake
            return "reply"
        return None

    def overtake(_):
        one.proxy.heal()
        two.client.insert("t", row(1, 2))

    one.proxy.fault = lose_the_reply
    one.client.insert("t", row(1, 1))
    assert one.client.get("t") == row(1, 2)


def test_a_writer_whose_files_are_collected_while_it_waits_sends_them_again(pair, store):
    one, two = pair
    one.client.create("t", key="k")

    def collect_first(request):
        if request.is_swap:
            one.proxy.heal()
            two.client.insert("t", row(2))
            two.client.optimize("t", purge=True)
            left.append(len(store.files("pair")))

    left, before = [], len(store.files("pair"))
    one.proxy.fault = collect_first
    one.client.insert("t", row(1))
    assert left[0] <= before + 1
    assert two.keys() == [1, 2]


def test_a_replica_passes_over_parts_that_are_collected_before_it_has_fetched_them(pair):
    one, two = pair
    one.client.create("t", key="k")
    one.client.insert("t", row(1))

    def insert_first(request):
        if request.is_swap:
            one.proxy.fault = purge_first
            two.client.insert("t", row(2))

    def purge_first(request):
        if request.command == "GET" and request.path.endswith(".arrow"):
            one.proxy.heal()
            two.client.optimize("t", purge=True)

    one.proxy.fault = insert_first
    one.client.optimize("t")
    assert one.keys() == [1, 2]


def test_a_read_keeps_its_rows_though_another_replica_drops_the_table(pair):
    one, two = pair
    rows = pa.table({"k": range(40), "text": [np.random.default_rng(n).bytes(500_000) for n in range(40)]})
    one.client.create("t", key="k")
    one.client.insert("t", rows)
    reader = two.server.reader({"table": "t"})
    first = reader.read_chunk().data
    one.client.drop("t")
    assert two.client.tables() == {}
    assert pa.Table.from_batches([first, *(chunk.data for chunk in reader)]) == rows


def test_with_the_store_down_calls_fail_clearly_and_clients_go_on_to_another_replica(pair):
    one, two = pair
    one.client.create("t", key="k")
    one.client.insert("t", row(1))
    one.proxy.fault = lambda request: "request" if request.command == "PUT" else None
    with pytest.raises(rabbet.ServerUnavailableError, match=r"^the object store could not be written.*unchanged"):
        one.client.insert("t", row(9))
    one.proxy.fault = lambda _: "request"
    with pytest.raises(rabbet.ServerUnavailableError, match=r"^the object store cannot be read"):
        one.keys()
    one.client.put("held", row(1))
    assert one.client.join(row(1), "held", on="k").num_rows == 1

    def cut_off_after_the_commit(request):
        if request.is_swap:
            one.proxy.fault = lambda _: "request"
            return "reply"
        return None

    urls = [one.server.url, two.server.url]
    one.proxy.fault = cut_off_after_the_commit
    with rabbet.connect(urls, TOKEN) as client:
        client.insert("t", row(2).to_reader())
    one.proxy.fault = cut_off_after_the_commit
    with rabbet.connect(urls, TOKEN) as client:
        client.sql("INSERT INTO t VALUES (4, 0)")
    one.proxy.fault = cut_off_after_the_commit
    subprocess.run(
        [RABBET, "table", "insert", "t", "-", "--url", ",".join(urls)],
        input=b"k,value\n3,0\n",
        env={**os.environ, "RABBET_TOKEN": TOKEN},
        check=True,
        timeout=100,
    )
    two.client.optimize("t")
    assert [part.name.rpartition("_")[0] for part in two.client.parts("t")] == ["all_1_4"]
    assert two.keys() == [1, 2, 3, 4]


def test_a_join_goes_on_to_another_replica_if_its_frame_has_ended_with_a_connection(pair, monkeypatch):
    def get_without_the_frame(calls, spec):
        monkeypatch.undo()
        calls.act("drop", {"table": re.search(r"\$temp-[\w-]+", str(spec))[0]})
        return calls.get(spec)

    pair[0].client.create("t", key="k")
    pair[0].client.insert("t", row(1))
    monkeypatch.setattr(Calls, "get", get_without_the_frame)
    with rabbet.connect([replica.server.url for replica in pair], TOKEN) as client:
        assert client.join(pa.table({"k": [1]}), "t", on="k") == row(1)


def test_a_shard_may_be_a_list_of_replicas(pair, tiny):
    one, two = pair
    urls, tokens = [[one.server.url, two.server.url], tiny.url], [TOKEN, tiny.token]
    table = rabbet.shards.create(urls, "t", key="k", token=tokens)
    one.proxy.fault = lambda _: "request"
    table.insert(pa.table({"k": range(20)}))
    assert sorted(two.keys() + tiny.get({"table": "t"})["k"].to_pylist()) == [*range(20)]
    assert two.keys()


def test_a_damaged_copy_is_fetched_again(pair):
    one, _ = pair
    one.client.create("t", key="k")
    one.client.insert("t", pa.table({"k": ["wanted"]}))
    (part,) = one.folder.rglob("*.arrow")
    part.write_bytes(part.read_bytes().replace(b"wanted", b"wonted"))
    assert one.keys() == ["wanted"]


def test_a_folder_of_format_1_is_moved_in_and_stale_reads_need_no_store(pair, store, open_tiny, tmp_path):
    def copy(name):
        return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / name)

    with open_tiny(copy("local")) as client:
        tables = {name: client.get(name) for name in client.tables()}
    with Replica(store, copy("first"), "pair", "--staleness=1h") as stale:
        assert {name: pair[0].client.get(name) for name in tables} == tables
        pair[0].client.insert("numbers", pa.table({"k": [98]}).cast(tables["numbers"].schema))
        assert stale.client.get("numbers") == tables["numbers"]
        stale.client.insert("numbers", pa.table({"k": [99]}).cast(tables["numbers"].schema))
        stale.proxy.fault = lambda _: "request"
        assert stale.client.get("numbers")["k"].to_pylist()[-2:] == [98, 99]
    with pytest.raises(rabbet.RabbetError, match="give --replicate"):
        open_tiny(tmp_path / "first")

    # As after a kill between the store's taking the tables and the folder's letting go; and in a Python process.
    program = (
        "import rabbet, sys; print(rabbet.connect(data=sys.argv[1], replicate=sys.argv[2]).get('numbers').num_rows)"
    )

    def run(folder):
        command = [sys.executable, "-c", program, folder, f"s3://{s3.BUCKET}/pair"]
        environment = {**os.environ, **s3.environment(store.port)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=100)

    assert run(copy("again")).stdout == f"{tables['numbers'].num_rows + 2}\n"
    with open_tiny(tmp_path / "local") as client:
        client.delete("numbers", where="k = 0")
    assert '"numbers" cannot be moved in' in run(tmp_path / "local").stderr
    assert any((tmp_path / "local" / "tables").iterdir())

    # A copy of the folder brings back a table that has been dropped.
    pair[0].client.drop("numbers")
    with Replica(store, copy("after a drop"), "pair"):
        assert pair[1].client.get("numbers") == tables["numbers"]


def test_a_store_that_ignores_conditions_is_refused(store, tmp_path):
    class Careless(s3.Proxy):
        """Makes each conditional put pass, by deleting the object first."""

        def heal(self):
            self.fault = self.clear_the_way

        def clear_the_way(self, request):
            if "If-None-Match" in request.headers:
                shutil.rmtree(store.bucket.parent / request.path.lstrip("/"), ignore_errors=True)

    with Careless(store) as proxy, pytest.raises(AssertionError, match="does not enforce If-Match"):
        start_replica(tmp_path, "careless", proxy.server_port)
