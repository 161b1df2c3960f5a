"""Joins in which both sides are cut into cells, and Spark brings each cell's pieces to one task."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import attrgetter
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from rabbet import _hash
from rabbet.spark import _pieces, _time_ranges
from rabbet.spark._analysis import SIDES, Side
from rabbet.spark._batches import Batches, mapped
from rabbet.spark._pieces import Piece, Route, Routed
from rabbet.spark._servers import Servers
from rabbet.spark._task import Task

Grouping: TypeAlias = Callable[[Iterator[Piece]], Iterable[Iterable[Piece]]]
"""Cuts a task's pieces into groups that are each one join, with the held side's pieces first."""

# Spark hashes cells into partitions, which come out even only if each gets several.
CELLS_FOR_A_PARTITION = 8
_FEWEST_RANGES = 16
_MERGE_BYTES = 64 << 20


def by_hash(frames: dict[Side, DataFrame], task: Task, partitions: int, output: StructType) -> DataFrame:
    """One join for each partition."""
    pieces = _by_keys(frames, task, partitions).repartition("cell").sortWithinPartitions("is_streamed", "place")
    return _joined(pieces, task, "shuffle_hash", lambda pieces: [pieces], output)


def by_merge(frames: dict[Side, DataFrame], task: Task, partitions: int, output: StructType) -> DataFrame:
    """Spark sorts a partition by cell, on disk if need be, and only a few cells at a time are in memory."""
    return _joined(_sorted(_by_keys(frames, task, partitions)), task, "shuffle_merge", _few_cells, output)


def by_time(frames: dict[Side, DataFrame], task: Task, partitions: int, output: StructType) -> DataFrame:
    pieces = _packed(frames, task, dict.fromkeys(SIDES, _pieces.to_first_cell))
    ranges = _time_ranges.split(pieces, frames[task.streamed], task, max(partitions, _FEWEST_RANGES))
    return _joined(_sorted(ranges), task, "shuffle_by_time", _each_cell, output)


def by_grid(frames: dict[Side, DataFrame], task: Task, partitions: int, output: StructType) -> DataFrame:
    """Cuts each side that can be cut into stripes, and joins every stripe of one with every stripe of the other."""
    across, down = (1 if task.join.needs_whole(side) else max(math.isqrt(partitions), 2) for side in SIDES)
    grid = np.arange(across * down).reshape(across, down)
    stripes = partial(_to_stripes, task.servers)
    pieces = _packed(
        frames, task, {"left": partial(stripes, grid.tolist()), "right": partial(stripes, grid.T.tolist())}
    )
    return _joined(_sorted(pieces), task, "cartesian", _each_cell, output)


def _to_stripes(servers: Servers, stripes: list[list[int]], batch: pa.RecordBatch) -> Routed:
    # By content, not by position: a retried task may get its rows in another order.
    columns = [values for values in batch.columns if not pa.types.is_interval(values.type)]
    with servers.from_task() as connection:
        striped = _hash.split(connection, batch, columns, len(stripes))
    for stripe, rows in striped:
        for cell in stripes[stripe]:
            yield cell, rows


def _by_keys(frames: dict[Side, DataFrame], task: Task, partitions: int) -> DataFrame:
    count = CELLS_FOR_A_PARTITION * partitions
    return _packed(
        frames,
        task,
        {side: partial(_pieces.by_hash, task.servers, task.join.key_columns(side), count) for side in SIDES},
    )


def _packed(frames: dict[Side, DataFrame], task: Task, routes: dict[Side, Route]) -> DataFrame:
    left, right = (_pieces.pack(frames[side], routes[side], is_streamed=side != task.held) for side in SIDES)
    return left.union(right)


def _sorted(pieces: DataFrame) -> DataFrame:
    return pieces.repartition("cell").sortWithinPartitions("cell", "is_streamed", "place")


def _each_cell(pieces: Iterator[Piece]) -> Iterator[Iterator[Piece]]:
    return (cell for _, cell in itertools.groupby(pieces, attrgetter("cell")))


def _few_cells(pieces: Iterator[Piece]) -> Iterator[Iterable[Piece]]:
    """Small cells share a join. The cell that fills it may be a hot key's, so its streamed side is not collected."""
    waiting: list[Piece] = []
    size = 0
    for cell in _each_cell(pieces):
        for piece in cell:
            waiting.append(piece)
            size += piece.data.size
            if size >= _MERGE_BYTES and piece.is_streamed:
                break
        if size >= _MERGE_BYTES:
            yield itertools.chain(sorted(waiting, key=attrgetter("is_streamed")), cell)
            waiting, size = [], 0
    yield sorted(waiting, key=attrgetter("is_streamed"))


def _joined(pieces: DataFrame, task: Task, name: str, grouping: Grouping, output: StructType) -> DataFrame:
    def joined(batches: Batches) -> Batches:
        with task.servers.from_task() as connection:
            for group in map(iter, grouping(_pieces.unpack(batches))):
                first_streamed: list[Piece] = []
                held = _held(group, first_streamed, task.held_schema)
                streamed = (piece.rows(task.streamed_schema) for piece in itertools.chain(first_streamed, group))
                yield from task.run(connection, held, streamed)

    return mapped(pieces, name, joined, output)


def _held(pieces: Iterator[Piece], first_streamed: list[Piece], schema: pa.Schema) -> Batches:
    for piece in pieces:
        if piece.is_streamed:
            first_streamed.append(piece)
            return
        yield piece.rows(schema)
