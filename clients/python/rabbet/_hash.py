"""A hash under which keys that a join finds equal are equal, whatever their types.

Shards on disk depend on it, so it never changes: another function would need another VERSION. It uses 64-bit
arithmetic alone, and nothing of the machine, the process or a library's own hashing.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rabbet.errors import InvalidRequestError

VERSION = 1

Words: TypeAlias = NDArray[np.uint64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_NULL = np.uint64(0x6E756C6C6E756C6C)
_NAN = np.uint64(0x7FF8000000000000)
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
# Each byte of text becomes a word for a moment; this many stay in the cache.
_BYTES_AT_ONCE = 1 << 16


def buckets(keys: Sequence[Any], rows: int, count: int) -> NDArray[np.unsignedinteger[Any]]:
    """For each row of these arrays, a number below `count`."""
    combined = np.zeros(rows, np.uint64)
    for key in keys:
        combined = _mixed(combined + _words(key))
    return (combined % np.uint64(count)).astype(np.min_scalar_type(count))


def split(batch: pa.RecordBatch, keys: Sequence[str], count: int) -> Iterator[tuple[int, pa.RecordBatch]]:
    """The rows of each bucket that has any, in their order."""
    return grouped(batch, buckets([batch.column(key) for key in keys], batch.num_rows, count))


def grouped(batch: pa.RecordBatch, numbers: NDArray[Any]) -> Iterator[tuple[int, pa.RecordBatch]]:
    """The rows that have each number, in their order."""
    ordered = batch.take(np.argsort(numbers, kind="stable"))
    start = 0
    for number, rows in enumerate(np.bincount(numbers).tolist()):
        if rows:
            yield number, ordered.slice(start, rows)
            start += rows


def as_doubles(values: Any) -> NDArray[np.float64]:
    """Each number's nearest double; NaN for null."""
    if pa.types.is_decimal(values.type):
        # Arrow's own cast from a decimal is not always the nearest.
        values = values.cast(pa.string())
    return np.asarray(values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def ticks(values: Any) -> tuple[NDArray[np.int64], int]:
    """A temporal array's counts, 0 for null, and the nanoseconds in one."""
    kind = values.type
    length = 86_400 * 10**9 if pa.types.is_date32(kind) else _NANOSECONDS[getattr(kind, "unit", "ms")]
    counts = values.view(pa.int32() if kind.bit_width == 32 else pa.int64())
    return counts.fill_null(0).to_numpy().astype(np.int64, copy=False), length


def _mixed(words: Words) -> Words:
    """SplitMix64's step, a bijection."""
    words = words + _GOLDEN
    words ^= words >> np.uint64(30)
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(27)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> np.uint64(31)
    return words


def _words(values: Any) -> Words:
    if isinstance(values, pa.ExtensionArray):
        return _words(values.storage)
    if isinstance(values, pa.RunEndEncodedArray):
        return _words(pc.call_function("run_end_decode", [values]))
    if isinstance(values, pa.DictionaryArray):
        codes = values.indices.cast(pa.int64()).fill_null(len(values.dictionary))
        return np.append(_words(values.dictionary), _NULL).take(np.asarray(codes))
    if values.null_count == len(values):
        return np.full(len(values), _NULL)
    words = _words_where_valid(values)
    return np.where(values.is_null().to_numpy(zero_copy_only=False), _NULL, words) if values.null_count else words


def _words_where_valid(values: Any) -> Words:
    kind, types = values.type, pa.types
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind) or types.is_boolean(kind):
        # A decimal equals both an integer and the double that it rounds to, so all three go by that double.
        with np.errstate(invalid="ignore"):
            doubles = as_doubles(values) + 0.0
        return np.where(np.isnan(doubles), _NAN, doubles.view(np.uint64))
    if types.is_temporal(kind) and not types.is_interval(kind):
        counts, length = ticks(values)
        return counts.view(np.uint64) * np.uint64(length)
    if types.is_struct(kind):
        # Fields may pair up by name, so their order cannot count.
        return sum((_mixed(_words(field)) for field in values.flatten()), np.zeros(len(values), np.uint64))
    if types.is_map(kind):
        return _words_where_valid(values.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    if hasattr(kind, "value_type"):
        lengths = values.value_lengths().fill_null(0).to_numpy()
        return _of_sequences(_words(values.flatten()), np.append(0, np.cumsum(lengths, dtype=np.int64)))
    if "string" in str(kind) or "binary" in str(kind):
        distinct = values.cast(pa.large_binary()).fill_null(b"").dictionary_encode()
        return _of_bytes(distinct.dictionary).take(np.asarray(distinct.indices))
    raise InvalidRequestError(f"rows cannot be spread by a key of type {kind}")


def _of_bytes(values: Any) -> Words:
    _, ends, data = values.buffers()
    offsets = np.frombuffer(ends, np.int64, len(values) + 1)
    letters = np.frombuffer(data or b"", np.uint8)
    words = np.empty(len(values), np.uint64)
    start = 0
    while start < len(values):
        stop = min(int(np.searchsorted(offsets, offsets[start] + _BYTES_AT_ONCE)), len(values))
        elements = letters[offsets[start] : offsets[stop]].astype(np.uint64)
        words[start:stop] = _of_sequences(elements, offsets[start : stop + 1] - offsets[start])
        start = stop
    return words


def _of_sequences(elements: Words, offsets: NDArray[np.int64]) -> Words:
    """For each sequence, the sum of its elements, each mixed with its position."""
    positions = np.arange(len(elements), dtype=np.int64) - np.repeat(offsets[:-1], np.diff(offsets))
    totals = np.zeros(len(elements) + 1, np.uint64)
    np.cumsum(_mixed(elements + positions.view(np.uint64) * _GOLDEN), out=totals[1:])
    return np.diff(totals[offsets])
