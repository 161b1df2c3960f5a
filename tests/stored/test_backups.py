"""Backups from a running server. `test_changes.py` shows that a restored table behaves as the first did."""

import json
import random
import threading

import pyarrow as pa
import pytest

import rabbet
from stored.manifests import checked
from support.server import TINY, command, eventually


def test_a_backup_is_of_one_moment_whatever_is_inserted_and_merged_meanwhile(tiny_client, tmp_path):
    def insert():
        for number in range(1, 10_000):
            if done.is_set():
                return
            tiny_client.insert("t", pa.table({"k": range(200), "n": [number] * 200}))

    tiny_client.create("t", key="k", partition_by="k % 70")
    tiny_client.insert("t", pa.table({"k": range(200), "n": [0] * 200}), id="first")
    done = threading.Event()
    inserter = threading.Thread(target=insert)
    inserter.start()
    try:
        for _ in range(2):
            tiny_client.backup("t", tmp_path / "backup")
            tiny_client.restore("copy", tmp_path / "backup")
            copy = tiny_client.get("copy")
            assert (copy.num_rows, len(copy["n"].unique())) == (200, 1)
            tiny_client.insert("copy", pa.table({"k": [-1], "n": [0]}), id="first")
            assert tiny_client.get("copy") == copy
            tiny_client.drop("copy")
    finally:
        done.set()
        inserter.join()
    assert [(file.name, file.stat().st_mode & 0o777) for file in tmp_path.iterdir()] == [("backup", 0o600)]


def test_a_damaged_backup_is_refused_or_gives_the_right_rows(tiny_client, tmp_path):
    rng = random.Random(1)
    rows = pa.table({"k": range(100), "text": [str(n) * 9 for n in range(100)]})
    file = tmp_path / "backup"
    tiny_client.create("t", key="k", partition_by="k % 2")
    tiny_client.insert("t", rows)
    tiny_client.backup("t", file)
    sound = file.read_bytes()
    magic, manifest, _, parts = sound.split(b"\n", 3)

    def forged(change):
        fields = json.loads(manifest)
        change(fields)
        return magic + b"\n" + checked(fields).encode() + parts

    for content, words in [
        (b"", "ends too soon"),
        (b"k,text\n1,a\n", "not a backup"),
        (sound[:-1], "ends too soon"),
        (sound + b"x", "after its last part"),
        (forged(lambda fields: fields.update(format=99)), "format 99"),
        (forged(lambda fields: fields["shape"]["definition"].update(key=["text"])), "out of order"),
        (forged(lambda fields: fields["shape"].update(columns=None)), "does not describe its parts"),
        (forged(lambda fields: fields["parts"].update(added=None)), "lacks the fields"),
    ]:
        file.write_bytes(content)
        with pytest.raises(rabbet.InvalidRequestError, match=f"cannot be restored.*{words}"):
            tiny_client.restore("copy", file)
    refused = 0
    for _ in range(40):
        content = bytearray(sound)
        content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        file.write_bytes(content)
        try:
            tiny_client.restore("copy", file)
        except rabbet.InvalidRequestError:
            refused += 1
        else:
            assert tiny_client.get("copy") == rows
            tiny_client.drop("copy")
    assert refused > 15
    assert list(tiny_client.tables()) == ["t"]


def test_neither_a_table_nor_an_earlier_backup_is_overwritten_by_a_failure(tiny_client, tiny_data, tmp_path):
    file = tmp_path / "backup"
    tiny_client.create("t", key="k")
    tiny_client.backup("t", file)
    empty = file.read_bytes()
    tiny_client.insert("t", pa.table({"k": ["sound"], "text": ["wanted"]}))
    tiny_client.put("held", pa.table({"k": [1]}))
    for name in ("t", "held"):
        with pytest.raises(rabbet.InvalidRequestError, match="already"):
            tiny_client.restore(name, file)
    (part,) = tiny_data.rglob("*.arrow")
    part.write_bytes(part.read_bytes().replace(b"wanted", b"wonted"))
    with pytest.raises(FileNotFoundError, match="absent/backup"):
        tiny_client.backup("t", tmp_path / "absent" / "backup")
    with pytest.raises(rabbet.InvalidRequestError, match="damaged"):
        tiny_client.backup("t", file)
    assert [one.read_bytes() for one in tmp_path.iterdir()] == [empty]
    tiny_client.restore("copy", file)
    assert tiny_client.insert("copy", pa.table({"k": [1]})) == 1


def test_a_restore_that_is_killed_leaves_nothing(start_server, open_tiny, tmp_path):
    server = start_server("--data", tmp_path, java_options=TINY)
    server.act("create", {"table": "t", "key": "k"})
    server.insert("t", pa.table({"k": [1]}))
    pieces = server.get({"backup": "t"})
    writer, _ = server.client.do_put(command({"restore": "copy"}), pieces.schema, server.options)
    writer.write_table(pieces)
    assert eventually(lambda: len(list(tmp_path.rglob("*.arrow"))) == 2)
    server.kill()
    with pytest.raises(pa.ArrowException):
        writer.close()
    with open_tiny(tmp_path) as client:
        assert list(client.tables()) == ["t"]
    assert len(list((tmp_path / "tables").iterdir())) == 1
