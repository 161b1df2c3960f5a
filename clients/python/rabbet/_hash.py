"""Spreads rows by the engine's `shard_of`, under which keys that a join finds equal meet, whatever their types."""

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
    connection: Connection, batch: pa.RecordBatch, keys: Sequence[str], count: int
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """The rows of each bucket that has any, in their order."""
    return grouped(batch, buckets(connection, [batch.column(key) for key in keys], batch.num_rows, count))


def grouped(batch: pa.RecordBatch, numbers: NDArray[Any]) -> Iterator[tuple[int, pa.RecordBatch]]:
    """The rows that have each number, in their order."""
    ordered = batch.take(np.argsort(numbers, kind="stable"))
    start = 0
    for number, rows in enumerate(np.bincount(numbers).tolist()):
        if rows:
            yield number, ordered.slice(start, rows)
            start += rows
