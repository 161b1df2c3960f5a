"""Splits an ASOF or window join that has no keys into ranges of time.

A driving row goes to its one range. A row of the other side goes to every range that may need it. With the bounds 10
and 20, and an ASOF join:

    other side's times    3  8 | 12  17 | 25
    the middle range gets    8   12  17   25

Sending a row too many changes no answer, so times are compared as doubles, with a margin for their rounding, and each
piece gives its own nearest rows without knowing whether another piece has nearer ones.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import DoubleType, StructField, StructType

from rabbet import _hash
from rabbet.spark import _pieces
from rabbet.spark._analysis import Reach
from rabbet.spark._batches import Batches, mapped, numbered
from rabbet.spark._pieces import Routed
from rabbet.spark._task import Task

_SAMPLE_EVERY = 64
_MARGIN = 2.0**-44
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def split(pieces: DataFrame, driving: DataFrame, task: Task, count: int) -> DataFrame:
    time, reach = task.join.time, task.join.reach
    assert time is not None
    assert reach is not None

    def routed(batches: Batches) -> Batches:
        for batch in batches:
            for piece, listed in zip(_pieces.unpack([batch]), batch.column(4), strict=True):
                bounds = np.unique(np.array(listed.as_py() or [], np.float64))
                if piece.is_streamed:
                    cells = _to_own_range(piece.rows(task.streamed_schema), time[task.streamed], bounds)
                else:
                    cells = _to_ranges_in_reach(piece.rows(task.held_schema), time[task.held], bounds, reach)
                yield from _pieces.written(cells, piece.is_streamed, piece.place)

    # The bounds are approximate, so both sides must get them from one broadcast.
    bounds = _bounds(numbered(driving).select(f"c{task.streamed_schema.names.index(time[task.streamed])}"), count)
    return mapped(pieces.crossJoin(sql.broadcast(bounds)), "split_by_time", routed, _pieces.SCHEMA)


def _bounds(times: DataFrame, count: int) -> DataFrame:
    def sampled(batches: Batches) -> Batches:
        for batch in batches:
            positions = _positions(batch.column(0))[::_SAMPLE_EVERY]
            yield pa.record_batch({"position": pa.array(positions[np.isfinite(positions)])})

    sample = mapped(times, "sample_times", sampled, StructType([StructField("position", DoubleType())]))
    return sample.select(sql.percentile_approx("position", [step / count for step in range(1, count)]).alias("bounds"))


def _positions(times: Any) -> NDArray[np.float64]:
    """Numbers as they are, and other times in nanoseconds. NaN for a time that has no partner."""
    kind = times.type
    if not pa.types.is_temporal(kind):
        # Arrow's own cast from a decimal is not always the nearest.
        numbers = times.cast(pa.string()) if pa.types.is_decimal(kind) else times
        return np.asarray(numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    length = 86_400 * 10**9 if pa.types.is_date32(kind) else _NANOSECONDS[getattr(kind, "unit", "ms")]
    counts = times.view(pa.int32() if kind.bit_width == 32 else pa.int64()).fill_null(0).to_numpy()
    return np.where(times.is_null().to_numpy(zero_copy_only=False), np.nan, counts * float(length))


def _to_own_range(batch: pa.RecordBatch, time: str, bounds: NDArray[np.float64]) -> Routed:
    ranges = np.searchsorted(bounds, _positions(batch.column(time)), side="right")
    return _hash.grouped(batch, ranges.astype(np.min_scalar_type(len(bounds))))


def _to_ranges_in_reach(batch: pa.RecordBatch, time: str, bounds: NDArray[np.float64], reach: Reach) -> Routed:
    batch = batch.filter(pa.array(~np.isnan(_positions(batch.column(time)))))
    if not batch.num_rows:
        return
    # By the true times, and stable, so that "the last row before" is exact even where doubles are not.
    batch = batch.take(pc.sort_indices(batch.column(time)))
    positions = _positions(batch.column(time))
    margin = _MARGIN * (np.abs(bounds) + abs(reach.earliest) + abs(reach.latest))
    starts = np.searchsorted(positions, bounds + reach.earliest - margin, side="left") - reach.rows_beyond
    stops = np.searchsorted(positions, bounds + reach.latest + margin, side="right") + reach.rows_beyond
    for cell, (start, stop) in enumerate(zip([0, *starts.clip(0)], [*stops, batch.num_rows], strict=True)):
        if start < min(stop, batch.num_rows):
            yield cell, batch[int(start) : int(stop)]
