"""A side's own steps, `dedupe`, `where` and `select`, which come before the rows are spread for the join."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pyspark.sql import DataFrame

from rabbet._connection import Connection
from rabbet._flight_streams import Exchange
from rabbet._json import STREAM, Json
from rabbet.errors import InvalidRequestError
from rabbet.spark import _pieces
from rabbet.spark._batches import Batches, arrow_schema, conformed, mapped, numbered
from rabbet.spark._fields import for_tasks, plain
from rabbet.spark._schemas import answer_schema
from rabbet.spark._servers import Servers
from rabbet.spark._shuffle import CELLS_FOR_A_PARTITION
from rabbet.spark._strategy import Settings


def frame_in(side: Any) -> DataFrame:
    """The DataFrame at the bottom of a side."""
    if isinstance(side, Mapping) and "table" in side:
        return frame_in(side["table"])
    if isinstance(side, Mapping) and "sql" in side:
        raise InvalidRequestError("rabbet.spark.join takes no SQL; give it the DataFrame of spark.sql")
    if isinstance(side, Mapping):
        raise InvalidRequestError("rabbet.spark.join takes two tables; for more, join its result again")
    if not isinstance(side, DataFrame):
        raise InvalidRequestError(f"a side must be a Spark DataFrame, not a {type(side).__name__}")
    if side.isStreaming:
        raise InvalidRequestError("a side cannot be a streaming DataFrame; join each batch in foreachBatch")
    return side


def applied(side: Any, servers: Servers, planner: Connection) -> DataFrame:
    if isinstance(side, DataFrame):
        return side
    frame = applied(side["table"], servers, planner)
    # A DataFrame has no order to promise.
    steps = plain({field: value for field, value in side.items() if field not in ("table", "sorted_by")})
    return with_steps(frame, steps, servers, planner) if steps else frame


def with_steps(
    frame: DataFrame, steps: dict[str, Json], servers: Servers, planner: Connection, partitions: int | None = None
) -> DataFrame:
    """`partitions` is how many a `dedupe` leaves; by default Spark decides."""
    steps = for_tasks(steps, frame.sparkSession)
    output, _ = answer_schema(planner, steps, {"table": frame.schema})
    schema = arrow_schema(frame.schema)
    spec = {**steps, "table": STREAM}

    def run(batches: Batches) -> Batches:
        with servers.from_task() as connection:
            yield from Exchange(connection, spec, schema).results(conformed(batch, schema) for batch in batches)

    if "dedupe" not in steps:
        return mapped(numbered(frame), "side", run, output)
    cells = CELLS_FOR_A_PARTITION * Settings.of(frame.sparkSession).partitions
    by = steps["dedupe"]["by"]
    route = partial(_pieces.by_hash, servers, [by] if isinstance(by, str) else by, cells)
    pieces = _pieces.pack(frame, route, is_streamed=True)
    pieces = (
        pieces.repartition(partitions, "cell") if partitions else pieces.repartition("cell")
    ).sortWithinPartitions("place")
    return mapped(pieces, "dedupe", lambda batches: run(one.rows(schema) for one in _pieces.unpack(batches)), output)
