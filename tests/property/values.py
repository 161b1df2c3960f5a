"""Arrow values as exact Python values, and back.

A decimal is a Fraction, a temporal value is a count of nanoseconds, text is its bytes, and a list or struct is a tuple.
"""

import math
import random
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, groupby, pairwise

import numpy as np
import pyarrow as pa
from pyarrow import types

NANOS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9, "h": 3600 * 10**9, "d": 86400 * 10**9}
TEXTS = [pa.string(), pa.large_string(), pa.string_view()]
BINARIES = [pa.binary(), pa.large_binary(), pa.binary_view()]


def decoded(type_):
    """The type of the values under a dictionary, run-end encoding or extension."""
    if types.is_dictionary(type_) or types.is_run_end_encoded(type_):
        return decoded(type_.value_type)
    return decoded(type_.storage_type) if isinstance(type_, pa.BaseExtensionType) else type_


def is_list(type_):
    return types.is_nested(type_) and hasattr(type_, "value_field")


def is_bytes(type_):
    return type_ in TEXTS + BINARIES or types.is_fixed_size_binary(type_)


def tick(type_):
    """The nanoseconds in one unit of a temporal type."""
    if types.is_date(type_):
        return NANOS["d"] if type_ == pa.date32() else NANOS["ms"]
    return NANOS[type_.unit]


def _ticks_type(type_):
    return pa.int32() if type_.bit_width == 32 else pa.int64()


def plain(column):
    """An Arrow column as a list of exact values."""
    type_ = column.type
    if isinstance(column, pa.ChunkedArray):
        return [value for chunk in column.chunks for value in plain(chunk)]
    if isinstance(type_, pa.BaseExtensionType):
        return plain(column.storage)
    if types.is_dictionary(type_):
        entries = plain(column.dictionary)
        return [None if index is None else entries[index] for index in column.indices.to_pylist()]
    if types.is_run_end_encoded(type_):
        runs = np.searchsorted(column.run_ends.to_numpy(), column.offset + np.arange(len(column)), "right")
        entries = plain(column.values)
        return [entries[run] for run in runs]
    if types.is_temporal(type_):
        nanos = tick(type_)
        return [None if ticks is None else ticks * nanos for ticks in column.view(_ticks_type(type_)).to_pylist()]
    if types.is_struct(type_):
        rows = zip(*(plain(column.field(i)) for i in range(type_.num_fields)), strict=True)
        return [row if valid else None for row, valid in zip(rows, column.is_valid().to_pylist(), strict=True)]
    if is_list(type_) or types.is_map(type_):
        return [tuple(plain(item.values)) if item.is_valid else None for item in column]
    convert = Fraction if types.is_decimal(type_) else str.encode if type_ in TEXTS else None
    values = column.to_pylist()
    return [None if value is None else convert(value) for value in values] if convert else values


def rows_of(table):
    return list(zip(*map(plain, table.columns), strict=True))


def default(type_):
    """What `"fill": "default"` shows."""
    type_ = decoded(type_)
    if types.is_struct(type_):
        return tuple(default(field.type) for field in type_)
    if types.is_fixed_size_list(type_):
        return (default(type_.value_type),) * type_.list_size
    if types.is_nested(type_):
        return ()
    if is_bytes(type_):
        return bytes(type_.byte_width if types.is_fixed_size_binary(type_) else 0)
    return None if types.is_null(type_) else 0.0 if types.is_floating(type_) else 0


def build(values, type_, rng):
    """An Arrow array of exact values. Its layout is drawn: a slice, unused entries, and real values under nulls."""
    before = rng.choices(values, k=rng.choice([0, 0, 1, 3, 8, 13])) if values else []
    return _build([*before, *values, *before[:2]], type_, rng).slice(len(before), len(values))


def _build(values, type_, rng):
    if types.is_null(type_):
        return pa.nulls(len(values))
    if isinstance(type_, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(type_, _build(values, type_.storage_type, rng))
    if types.is_dictionary(type_):
        return _dictionary(values, type_, rng)
    if types.is_run_end_encoded(type_):
        runs = [list(run) for _, run in groupby(values, repr)]
        ends = pa.array(accumulate(map(len, runs)), type_.run_end_type)
        return pa.RunEndEncodedArray.from_arrays(ends, _build([run[0] for run in runs], type_.value_type, rng))
    known = [value for value in values if value is not None] or [default(type_)]
    filled = [rng.choice(known) if value is None else value for value in values]
    validity = pa.array([value is not None for value in values]).buffers()[1] if None in values else None
    if types.is_struct(type_):
        children = [build([row[i] for row in filled], field.type, rng) for i, field in enumerate(type_)]
        return pa.Array.from_buffers(type_, len(values), [validity], children=children)
    if types.is_nested(type_):
        return _list(filled, validity, type_, rng)
    if types.is_temporal(type_):
        nanos = tick(type_)
        array = pa.array([value // nanos for value in filled], _ticks_type(type_)).view(type_)
    elif types.is_decimal(type_):
        array = pa.array(
            [Decimal(f"{int(value * Fraction(10) ** type_.scale)}e{-type_.scale}") for value in filled], type_
        )
    else:
        array = pa.array([bool(value) for value in filled] if types.is_boolean(type_) else filled, type_)
    return pa.Array.from_buffers(type_, len(values), [validity, *array.buffers()[1:]])


def _dictionary(values, type_, rng):
    entries = list({repr(value): value for value in values}.values())
    entries += entries[: rng.choice([0, 2])]
    rng.shuffle(entries)
    places = {}
    for place, entry in enumerate(entries):
        places.setdefault(repr(entry), []).append(place)
    indices = [None if value is None and rng.random() < 0.5 else rng.choice(places[repr(value)]) for value in values]
    return pa.DictionaryArray.from_arrays(pa.array(indices, type_.index_type), build(entries, type_.value_type, rng))


def _list(values, validity, type_, rng):
    items = [item for value in values for item in value]
    child = _build(items, type_.field(0).type, rng)
    lengths = [len(value) for value in values]
    width = pa.int64() if types.is_large_list(type_) or types.is_large_list_view(type_) else pa.int32()
    buffers = [pa.array(numbers, width).buffers()[1] for numbers in ([0, *accumulate(lengths)], lengths)]
    return pa.Array.from_buffers(type_, len(values), [validity, *buffers[: type_.num_buffers - 1]], children=[child])


@dataclass(frozen=True)
class Data:
    """A table as exact values. `layout` seeds how it is cut into batches and laid out."""

    types: dict
    rows: list
    layout: int = 0

    @classmethod
    def of(cls, columns, layout=0):
        """From {name: (type, values)}."""
        rows = zip(*(values for _, values in columns.values()), strict=True)
        return cls({name: type_ for name, (type_, _) in columns.items()}, list(rows), layout)

    def with_rows(self, rows):
        return replace(self, rows=rows)

    def arrow(self):
        rng = random.Random(self.layout)
        count = len(self.rows)
        cuts = sorted(rng.randint(0, count) for _ in range(rng.choice([0, 0, 1, 3, 12])))
        schema = pa.schema(self.types)
        batches = [
            pa.record_batch(
                [build([row[i] for row in self.rows[start:end]], field.type, rng) for i, field in enumerate(schema)],
                schema,
            )
            for start, end in pairwise([0, *cuts, count])
        ]
        return pa.Table.from_batches(batches, schema)

    def __str__(self):
        names = ", ".join(f"{name}: {type_}" for name, type_ in self.types.items())
        return f"({names}) layout {self.layout}, {len(self.rows)} rows: {self.rows[:12]}"


def is_nan(value):
    return isinstance(value, float) and math.isnan(value)


def rank(value):
    """Equal for equal values, and ordered as they are: NaN above all numbers; null first, but last within a list."""
    if value is None:
        return (0,)
    if isinstance(value, tuple):
        return (1, tuple((3,) if item is None else rank(item) for item in value))
    return (2,) if value != value else (1, value)


def beside(value, other):
    """A value as it is compared with one of the type `other`: a decimal beside a float is rounded."""
    other = decoded(other)
    if isinstance(value, tuple) and types.is_struct(other):
        return tuple(beside(item, field.type) for item, field in zip(value, other, strict=True))
    if isinstance(value, tuple) and is_list(other):
        return tuple(beside(item, other.value_type) for item in value)
    return float(value) if isinstance(value, Fraction) and types.is_floating(other) else value
