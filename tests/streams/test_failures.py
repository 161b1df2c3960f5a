"""What a stream join has delivered when it fails, and what does not make it fail."""

import contextlib

import pyarrow as pa
import pytest

from streams.calling import LOOKUP, A, B, Call, events, rows_of
from support.server import REFUSED

BIG = 2**62
GOOD = [(10 + n, "ab"[n % 2], n // 2, n) for n in range(150)]


@pytest.mark.parametrize(
    ("changes", "bad", "message"),
    [
        ({}, (9, "b", 0, 0), "event 150 is late"),
        ({}, (None, "b", 0, 0), "null at event 150"),
        ({"how": "left", "match": "single"}, (200, "b", 0, 0), "single"),
        ({"max_rows": 75}, (200, "b", 0, 0), "max_rows"),
        ({"right": B | {"where": "v * 4 >= 0"}}, (200, "b", 0, BIG), "overflow"),
        ({"select": "r.v * 4 AS more"}, (200, "b", 0, BIG), "overflow"),
        ({"on": None, "condition": "l.k * 4 = r.k * 4"}, (200, "b", BIG, 0), "overflow"),
        ({"on": None, "condition": "l.k * 4 = r.k * 4", "emit": "changes"}, (200, "a", BIG, 0), "overflow"),
    ],
)
def test_the_results_of_earlier_events_come_before_a_refusal(tiny_server, changes, bad, message):
    spec = {name: value for name, value in ({"left": A, "right": B, "on": "k"} | changes).items() if value}
    expected = rows_of(tiny_server.exchange(spec, events(*GOOD)))
    assert len(expected) >= 75
    delivered = []
    with Call(tiny_server, spec) as call, pytest.raises(REFUSED, match=message):
        delivered.extend(row for batch in call.batches(events(*GOOD, bad, (300, "b", 1, 1))) for row in rows_of(batch))
    assert delivered == expected


def test_a_client_that_writes_on_past_a_refusal_still_gets_the_earlier_results(server):
    with Call(server, {"left": A, "right": B, "on": "k"}) as call:
        call.writer.write_table(events((1, "a", 7, 10), (2, "b", 7, 20), (0, "a", 7, 30)))
        for _ in range(200):
            call.writer.write_table(events((3, "a", 7, 40)))
        call.writer.done_writing()
        assert rows_of(call.reader.read_chunk().data) == [(1, 7, 10, 20)]
        with pytest.raises(REFUSED, match="event 2 is late"):
            call.reader.read_chunk()


@pytest.mark.parametrize("prepared", [False, True])
def test_a_column_that_takes_its_type_ends_only_the_joins_that_read_it(server, prepared):
    server.act("create", {"table": "labels", "key": "k"})
    server.insert("labels", pa.table({"k": [1], "label": ["old"], "rank": [None]}))
    if prepared:
        server.act("prepare", {"table": "labels", "on": "k"})
    event = events((0, "a", 1, 0))
    with (
        Call(server, LOOKUP) as unaware,
        Call(server, LOOKUP | {"select": "rank"}) as showing,
        Call(server, LOOKUP | {"right": {"table": "labels", "where": "rank + 1 IS NULL"}}) as filtering,
    ):
        assert [call.send(event) for call in (unaware, showing, filtering)] == [[(0, "old")], [(0, None)], [(0, "old")]]
        server.insert("labels", pa.table({"k": [1], "label": ["new"], "rank": [3]}))
        assert unaware.send(event) == [(1, "new")]
        for call in (showing, filtering):
            with pytest.raises(REFUSED, match='"rank" of table "labels" has changed from null to int64'):
                call.send(event)


@pytest.mark.parametrize("prepared", [False, True])
def test_an_alteration_ends_only_the_joins_that_read_its_columns(server, prepared):
    def labels(label, **others):
        return pa.table({**others, "k": [1], "label": [label]})

    small = pa.array([7], pa.int8())
    server.act("create", {"table": "labels", "key": "k"})
    server.insert("labels", labels("old", gone=[5], moved=[6], grown=small, empty=[None]))
    if prepared:
        server.act("prepare", {"table": "labels", "on": "k"})
    computing = {"table": "labels", "select": ["k", "label", "grown + 1 AS unused"]}
    nested = {"left": computing, "right": {"table": "labels", "select": "k"}, "on": "k"}
    ended = {
        '"gone" of table "labels" has been dropped': {"select": "gone"},
        '"moved" of table "labels" has been dropped or renamed': {"condition": "r.moved > 0"},
        '"grown" of table "labels" has changed from int8 to int64': {"select": "grown"},
        '"labels" have changed.*"empty"': {"right": {"table": "labels", "where": "empty + 1 IS NULL"}},
    }
    event = events((0, "a", 1, 0))
    with contextlib.ExitStack() as stack:
        whole, *unaware = (
            stack.enter_context(Call(server, LOOKUP | changes))
            for changes in ({"select": "r.*"}, {}, {"right": computing}, {"right": nested})
        )
        reading = {words: stack.enter_context(Call(server, LOOKUP | changes)) for words, changes in ended.items()}
        assert all(call.send(event) for call in (whole, *unaware, *reading.values()))

        server.act("alter", {"table": "labels", "add": {"extra": "TEXT"}})
        server.insert("labels", labels("new", gone=[5], moved=[6], grown=small, empty=[None], extra=["x"]))
        assert whole.send(event) == [(1, 5, 6, 7, None, 1, "new")]
        assert [call.send(event) for call in unaware] == [[(1, "new")]] * 3

        change = {"drop": ["gone", "empty"], "rename": {"moved": "kept"}, "widen": {"grown": "BIGINT"}}
        server.act("alter", {"table": "labels", **change})
        server.insert("labels", labels("newer", kept=[8], grown=[2**40]))
        assert [call.send(event) for call in unaware] == [[(2, "newer")]] * 3
        for words, call in reading.items():
            with pytest.raises(REFUSED, match=words):
                call.send(event)
