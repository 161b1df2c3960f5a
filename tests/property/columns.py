"""Draws types that can be compared, and values that lie where comparing them is hard."""

import math
from fractions import Fraction

import numpy as np
import pyarrow as pa
from pyarrow import types

from property.values import BINARIES, NANOS, TEXTS, decoded, is_bytes, is_list, rank, tick

UNITS = ["s", "ms", "us", "ns"]
INTEGERS = [pa.type_for_alias(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = [pa.float16(), pa.float32(), pa.float64()]
DECIMALS = [pa.decimal128(*shape) for shape in [(5, 2), (18, 0), (18, 6), (19, 0), (20, 1), (38, 0), (38, 20)]]
DECIMALS += [pa.decimal256(10, 3), pa.decimal256(76, 10)]
FAMILIES = {
    "integer": INTEGERS + [pa.int64(), pa.int32()] * 3,
    "exact": INTEGERS + DECIMALS,
    "float": FLOATS,
    "number": INTEGERS + FLOATS * 4 + DECIMALS,
    "moment": [pa.date32(), pa.date64(), *map(pa.timestamp, UNITS)],
    "instant": [pa.timestamp(unit, zone) for unit in UNITS for zone in ("UTC", "Asia/Tokyo")],
    "time": [pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")],
    "duration": list(map(pa.duration, UNITS)),
    "boolean": [pa.bool_()],
    "text": TEXTS,
    "binary": [*BINARIES, pa.binary(3), pa.binary(8), pa.binary(16)],
}
ORDERED = [*FAMILIES, "integer", "integer", "number", "text", "text"]
LISTS = [pa.list_, pa.large_list, pa.list_view, pa.large_list_view, lambda item: pa.list_(item, 2)]


def encoded(rng, type_):
    """The type, now and then under a dictionary or run-end encoding."""
    roll = rng.random()
    if roll < 0.12:
        return pa.dictionary(rng.choice([pa.int16(), pa.int32(), pa.uint32(), pa.int64()]), type_)
    return pa.run_end_encoded(rng.choice([pa.int16(), pa.int32(), pa.int64()]), type_) if roll < 0.2 else type_


def flat_pair(rng, families=ORDERED):
    family = FAMILIES[rng.choice(families)]
    first = rng.choice(family)
    return encoded(rng, first), encoded(rng, first if rng.random() < 0.35 else rng.choice(family))


def key_pair(rng, depth=0):
    """Two types that can be compared for equality."""
    roll = rng.random() if depth < 2 else 1
    if roll < 0.07:
        fields = [key_pair(rng, depth + 1) for _ in range(rng.randint(1, 3))]
        return tuple(pa.struct({f"f{i}": pair[side] for i, pair in enumerate(fields)}) for side in (0, 1))
    if roll < 0.14:
        return tuple(rng.choice(LISTS)(item) for item in key_pair(rng, depth + 1))
    pair = flat_pair(rng)
    return tuple(rng.sample([pair[0], pa.null()], 2)) if roll < 0.16 else pair


def payload_type(rng, depth=0):
    roll = rng.random() if depth < 2 else 1
    if roll < 0.1:
        return pa.map_(pa.string(), payload_type(rng, depth + 1))
    if roll < 0.15:
        return pa.uuid()
    return key_pair(rng, 0)[0] if roll < 0.7 else rng.choice(LISTS)(flat_pair(rng)[0])


def steps(type_):
    """(step, least, greatest): an exact type holds step times each whole number in the range."""
    if types.is_integer(type_):
        limits = np.iinfo(type_.to_pandas_dtype())
        return 1, int(limits.min), int(limits.max)
    if types.is_decimal(type_):
        return Fraction(1, 10**type_.scale), 1 - 10**type_.precision, 10**type_.precision - 1
    if types.is_time(type_):
        return tick(type_), 0, NANOS["d"] // tick(type_) - 1
    if type_ == pa.date64():
        return NANOS["d"], -(2**63 // 86_400_000), 2**63 // 86_400_000
    return tick(type_), -(2 ** (type_.bit_width - 1)), 2 ** (type_.bit_width - 1) - 1


def fit(value, type_):
    """A value of the type: the given one if it holds that, else one that a careless conversion would give."""
    type_ = decoded(type_)
    if value is None or types.is_null(type_):
        return None
    if types.is_struct(type_):
        return tuple(fit(item, field.type) for item, field in zip(value, type_, strict=True))
    if types.is_fixed_size_list(type_):
        value = (*value, None, None)[:2]
    if types.is_nested(type_):
        return tuple(fit(item, type_.field(0).type) for item in value)
    if types.is_fixed_size_binary(type_):
        return value.ljust(type_.byte_width, b"\0")[: type_.byte_width]
    if is_bytes(type_) or types.is_boolean(type_):
        return value
    if types.is_floating(type_):
        with np.errstate(over="ignore"):
            return float(type_.to_pandas_dtype()(float(value)))
    if not math.isfinite(value):
        return None
    step, least, greatest = steps(type_)
    count = value // step if type(value) is int else Fraction(value) // step
    return ((count - least) % (greatest - least + 1) + least) * step


def _edges(type_):
    if types.is_floating(type_):
        return [math.nan, -math.nan, math.inf, -math.inf, 0.0, -0.0, 0.1, 0.5, 5e-324, 1e300, 2.0**63, 2.0**64, 2**24]
    step, least, greatest = steps(type_)
    counts = [least, greatest, 0, 2**31, 2**32, 2**53, 2**63, -(2**63), 2**64]
    return [(count + near) * step for count in counts if least <= count <= greatest for near in (-1, 0, 1)]


def _scalars(rng, pair, count):
    shape = rng.choice(["dense", "dense", "sparse", "high bits", "edges", "near an edge"])
    type_ = rng.choice(pair)
    step, least, greatest = (Fraction(1, 4), -(2**12), 2**12) if types.is_floating(type_) else steps(type_)
    edges = [edge for each in pair for edge in _edges(each)]
    if shape == "edges":
        return rng.choices(edges, k=count)
    if shape == "sparse":
        return [rng.randint(least, greatest) * step for _ in range(count)]
    if shape == "high bits":
        return [number * step * 2 ** max(0, greatest.bit_length() - 12) for number in range(count)]
    if shape == "dense":
        start = rng.choice([0, 1, -count // 2])
        return [(start + number) * step for number in range(count)]
    origin = Fraction(rng.choice([edge for edge in edges if math.isfinite(edge)]))
    return [origin + (number - count // 2) * step for number in range(count)]


def _strings(rng, count, alphabet):
    longest = rng.choice([1, 3, 7, 8, 9, 12, 13, 16, 17, 33, 100])
    stem = b"".join(rng.choices(alphabet, k=rng.choice([0, 0, longest // 2, longest - 1])))
    shortest = rng.choice([0, 0, longest])
    tails = [rng.choices(alphabet, k=max(0, rng.randint(shortest, longest) - len(stem))) for _ in range(count)]
    ends_alike = rng.random() < 0.3
    return [b"".join([*tail, stem] if ends_alike else [stem, *tail]) for tail in tails]


def pool(rng, pair, count):
    """Values for `fit` to turn into either type of a pair."""
    pair = [decoded(type_) for type_ in pair if not types.is_null(type_)]
    if not pair:
        return [None] * count
    first = pair[0]
    if types.is_struct(first):
        fields = [pool(rng, [type_.field(i).type for type_ in pair], count) for i in range(first.num_fields)]
        return [tuple(None if rng.random() < 0.1 else rng.choice(field) for field in fields) for _ in range(count)]
    if types.is_map(first):
        entries = list(zip([b"a", b"b", b""], pool(rng, [first.item_type], 3), strict=True))
        return [tuple(rng.sample(entries, rng.randint(0, 3))) for _ in range(count)]
    if is_list(first):
        items = [None, *pool(rng, [type_.value_type for type_ in pair], 6)]
        return [tuple(rng.choices(items, k=rng.choice([0, 1, 2, 2, 2, 5]))) for _ in range(count)]
    if types.is_boolean(first):
        return rng.choices([False, True], k=count)
    if is_bytes(first):
        unusual = ["é".encode(), "😀".encode(), "\uffff".encode()] if first in TEXTS else [b"\xff", b"\x80", b"\1"]
        return _strings(rng, count, rng.choice([[b"a", b"b", b"c", b"d"], [b"\0", b"a"], [b"\0", b"a", *unusual]]))
    return _scalars(rng, pair, count)


def arrange(rng, rows):
    """Rows in a drawn order: as they are, sorted, reversed, sorted but for one, or in runs of equals."""
    shape = rng.choice(["as drawn", "as drawn", "sorted", "sorted", "reversed", "nearly sorted", "clustered"])
    if shape == "clustered":
        places = {}
        return sorted(rows, key=lambda row: places.setdefault(rank(row), len(places)))
    if shape != "as drawn":
        rows = sorted(rows, key=rank, reverse=shape == "reversed")
    if shape == "nearly sorted" and rows:
        rows.insert(rng.randrange(len(rows)), rows.pop(rng.randrange(len(rows))))
    return rows


def pick(rng, values, count):
    """Some of the values: each once if there are enough, evenly, or with one that is hot."""
    shape = rng.choice(["unique", "unique", "even", "even", "hot"])
    if shape == "unique" and count <= len(values):
        return rng.sample(values, count)
    return [values[0] if shape == "hot" and rng.random() < 0.3 else rng.choice(values) for _ in range(count)]


def with_nulls(rng, values):
    share = rng.choice([0] * 6 + [0.02, 0.02, 0.1, 0.1, 0.1, 0.5, 0.5, 0.98])
    return [None if rng.random() < share else value for value in values] if share else list(values)


def draw(rng, type_, values, count):
    """A column of the type, from a pool."""
    return with_nulls(rng, rng.choices([fit(value, type_) for value in values], k=count))
