"""The ways of building and gathering that only large sides take, against plain Python and pyarrow."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

TINY = "tiny, 4 threads"


def payloads(rng, rows):
    """A column of each width that a packed row can hold, and two that it cannot. A tenth of the values are null."""

    def texts(longest):
        return [f"{row}-{'x' * longest}"[: rng.integers(longest + 1)] for row in range(rows)]

    columns = {
        "int32": (range(rows), pa.int32()),
        "double": (rng.random(rows), pa.float64()),
        "decimal": ([Decimal(10**25 + row) for row in range(rows)], pa.decimal128(30, 0)),
        "coded": (texts(3), pa.dictionary(pa.int32(), pa.string())),
        "viewed": (texts(20), pa.string_view()),
        "seven": (texts(7), pa.string()),
        "eight": (texts(8), pa.string()),
        "forty": (texts(40), pa.string()),
        "hundred": (texts(100), pa.string()),
        "int16": (range(rows), pa.int16()),
    }
    return {
        name: pa.array([None if rng.random() < 0.1 else value for value in values], kind)
        for name, (values, kind) in columns.items()
    }


@pytest.mark.parametrize("how", ["inner", "left"])
def test_many_columns_of_scattered_rows(engines, how):
    rng = np.random.default_rng(1)
    right = payloads(rng, 2000)
    keys = rng.integers(2200, size=6000).tolist()
    lent = {"a": ("BORROW", pa.table({"k": keys})), "b": ("BORROW", pa.table({"k": range(2000), **right}))}
    joined = engines[TINY].get({"left": "a", "right": "b", "on": "k", "how": how}, lent)
    kept = [key for key in keys if key < 2000 or how == "left"]
    for name, column in right.items():
        values = column.to_pylist()
        assert joined[name].to_pylist() == [values[key] if key < 2000 else None for key in kept], name


@pytest.mark.parametrize(("setup", "rows"), [(TINY, 3000), ("default", 300_000)])
def test_a_hot_key_and_nulls_among_many_others(engines, setup, rows):
    rng = np.random.default_rng(2)
    keys = rng.integers(-(2**62), 2**62, rows)
    keys[rows // 2 :: 3] = keys[0]
    absent = rng.random(rows) < 0.05
    right = pa.table({"k": pa.array(keys, mask=absent), "row": np.arange(rows)})
    wanted = np.unique(np.concatenate([keys, keys + 1]))
    lent = {"a": ("BORROW", pa.table({"k": wanted})), "b": ("BORROW", right)}
    joined = engines[setup].get({"left": "a", "right": "b", "on": "k", "algorithm": "hash"}, lent)
    order = np.argsort(keys, kind="stable")
    assert joined == right.take(order[~absent[order]])


def test_spans_of_many_partners_are_copied_whole(engines):
    rng = np.random.default_rng(3)
    right = pa.table({"k": rng.integers(30, size=300), "row": range(300), "text": [f"row {n}" for n in range(300)]})
    keys = rng.integers(35, size=200).tolist()
    lent = {"a": ("BORROW", pa.table({"k": keys})), "b": ("BORROW", right)}
    joined = engines[TINY].get({"left": "a", "right": "b", "on": "k"}, lent)
    assert joined == right.take([row for key in keys for row in np.flatnonzero(right["k"].to_numpy() == key)])


@pytest.mark.parametrize("keys", [["rare", "common"], ["common", "rare"]])
def test_one_of_two_keys_may_filter_a_scan_alone(engines, keys):
    rng = np.random.default_rng(4)
    left = {"rare": rng.integers(1000, size=5000).tolist(), "common": rng.integers(3, size=5000).tolist()}
    right = {"rare": list(range(0, 1000, 20)), "common": [number % 3 for number in range(50)]}
    lent = {"a": ("BORROW", pa.table(left)), "b": ("BORROW", pa.table(right))}
    joined = engines[TINY].get({"left": "a", "right": "b", "on": keys, "how": "semi"}, lent)
    pairs = set(zip(*right.values(), strict=True))
    expected = [pair for pair in zip(*left.values(), strict=True) if pair in pairs]
    assert list(zip(*joined.select(list(left)).to_pydict().values(), strict=True)) == expected
