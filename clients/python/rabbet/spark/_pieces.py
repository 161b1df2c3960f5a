"""Rows packed for Spark to move. A piece is one row to Spark, and holds a whole Arrow batch.

Spark's cost for a shuffle is mostly by the row, so it moves pieces for little more than the cost of their bytes.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.types import BinaryType, BooleanType, LongType, StructField, StructType

from rabbet import _hash
from rabbet._flight_streams import chunks
from rabbet.spark._batches import Batches, arrow_schema, conformed, mapped, numbered
from rabbet.spark._servers import Servers

Routed: TypeAlias = Iterator[tuple[int, pa.RecordBatch]]
Route: TypeAlias = Callable[[pa.RecordBatch], Routed]
"""Says which of a batch's rows go to which cell."""

_CHUNK_BYTES = 16 << 20

SCHEMA = StructType(
    [
        StructField("cell", LongType()),
        StructField("is_streamed", BooleanType()),
        StructField("place", LongType()),
        StructField("data", BinaryType()),
    ]
)


class Piece(NamedTuple):
    cell: int
    """Pieces of one cell are joined together."""
    is_streamed: bool
    place: int
    """Orders pieces as their rows were ordered, however they arrive, so that a retried task breaks ties alike."""
    data: pa.Buffer

    def rows(self, schema: pa.Schema) -> pa.RecordBatch:
        return pa.ipc.read_record_batch(self.data, schema)


def to_first_cell(batch: pa.RecordBatch) -> Routed:
    yield 0, batch


def by_hash(servers: Servers, keys: Sequence[str], count: int, batch: pa.RecordBatch) -> Routed:
    with servers.from_task() as connection:
        return _hash.split(connection, batch, [batch.column(key) for key in keys], count)


def pack(frame: DataFrame, route: Route, *, is_streamed: bool) -> DataFrame:
    schema = arrow_schema(frame.schema)

    def packed(batches: Batches) -> Batches:
        task = TaskContext.get()
        assert task is not None
        places = itertools.count(task.partitionId() << 32)
        for chunk in chunks((conformed(batch, schema) for batch in batches), _CHUNK_BYTES):
            yield from written(route(chunk), is_streamed, next(places))

    return mapped(numbered(frame), "pack", packed, SCHEMA)


def written(routed: Routed, is_streamed: bool, place: int) -> Batches:
    """One piece for each cell."""

    def one_row_each() -> Batches:
        for cell, rows in routed:
            data = rows.serialize()
            offsets = pa.array([0, data.size], pa.int32()).buffers()[1]
            blob = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, data])
            yield pa.RecordBatch.from_arrays(
                [pa.array([cell], pa.int64()), *constants, blob], names=SCHEMA.fieldNames()
            )

    constants: list[Any] = [pa.array([is_streamed]), pa.array([place], pa.int64())]
    return chunks(one_row_each(), _CHUNK_BYTES)


def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[Piece]:
    for batch in batches:
        labels = [column.to_pylist() for column in batch.columns[:3]]
        yield from map(Piece, *labels, (value.as_buffer() for value in batch.column(3)))
