"""Spreads rows by the engine's `shard_of`, under which keys that a join finds equal meet, but for `are_apart`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rabbet._connection import Connection
from rabbet._flight_streams import Exchange
from rabbet._json import STREAM

# Each shard notes it. Another function would need another.
VERSION = 1


def are_apart(one: pa.DataType, other: pa.DataType) -> bool:
    """Whether equal values of these types may be in different buckets, as a UUID and its text are."""
    pairs = zip(_leaves(one), _leaves(other), strict=False)
    return any(str(pa.uuid()) in pair and any("string" in name for name in pair) for pair in pairs)


def _leaves(kind: pa.DataType) -> list[str]:
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return _leaves(kind.value_type)
    return [leaf for child in range(kind.num_fields) for leaf in _leaves(kind.field(child).type)] or [str(kind)]


def as_stored(keys: Any, stored: pa.DataType | None) -> Any:
    """A deletion in a column of narrow floats takes the nearest of them, and so belongs on that one's shard."""
    is_number = pa.types.is_floating(keys.type) or pa.types.is_integer(keys.type) or pa.types.is_decimal(keys.type)
    is_narrow = stored in (pa.float16(), pa.float32())
    return keys.cast(pa.float64(), safe=False).cast(stored, safe=False) if is_number and is_narrow else keys


def buckets(connection: Connection, keys: Sequence[Any], rows: int, count: int) -> NDArray[np.unsignedinteger[Any]]:
    """For each row of these arrays, a number below `count`. Only the keys go to the server."""
    numbers = np.min_scalar_type(count)
    if not (keys and rows):
        return np.zeros(rows, numbers)
    batch = pa.record_batch(list(keys), names=[f"key{position}" for position in range(len(keys))])
    spec = {"table": STREAM, "select": [f"shard_of({count}, {', '.join(batch.schema.names)}) AS shard"]}
    answers = Exchange(connection, spec, batch.schema).results([batch])
    return np.concatenate([answer.column(0).to_numpy().astype(numbers) for answer in answers])


def split(
    connection: Connection, batch: pa.RecordBatch, keys: Sequence[Any], count: int
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """The rows of each bucket that has any, in their order, by these arrays of their keys."""
    return grouped(batch, buckets(connection, keys, batch.num_rows, count))


def grouped(batch: pa.RecordBatch, numbers: NDArray[Any]) -> Iterator[tuple[int, pa.RecordBatch]]:
    """The rows that have each number, in their order."""
    ordered = batch.take(np.argsort(numbers, kind="stable"))
    start = 0
    for number, rows in enumerate(np.bincount(numbers).tolist()):
        if rows:
            yield number, ordered.slice(start, rows)
            start += rows
