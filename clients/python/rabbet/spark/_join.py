"""`rabbet.spark.join`: checks the spec, chooses a strategy and builds the DataFrame."""

import logging
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias, Unpack

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from rabbet._json import Json
from rabbet.errors import InvalidRequestError
from rabbet.options import JoinOptions
from rabbet.query import Query, spec_of
from rabbet.spark import _broadcast, _plugin, _schemas, _shuffle, _sides, _strategy
from rabbet.spark._analysis import SIDES, AnalyzedJoin, Side, opposite
from rabbet.spark._batches import Batches, arrow_schema, mapped, numbered
from rabbet.spark._fields import for_tasks, plain
from rabbet.spark._servers import Servers, check_session
from rabbet.spark._shards import InPlace
from rabbet.spark._strategy import Choice, Settings, Strategy
from rabbet.spark._task import Task

Input: TypeAlias = DataFrame | Query | Mapping[str, Any]

_log = logging.getLogger("rabbet.spark")
_ALGORITHMS = {"shuffle_hash": "hash", "shuffle_merge": "merge"}


def join(
    left: Input,
    right: Input,
    *,
    strategy: Strategy = "auto",
    url: str | None = None,
    token: str | None = None,
    tls_roots: str | os.PathLike[str] | None = None,
    **options: Unpack[JoinOptions],
) -> DataFrame:
    """Joins two DataFrames as `rabbet.join` would. The spec is checked now; no Spark job runs until an action.

    A DataFrame has no order, so the order of the result, and which row wins a tie, are open.

    Args:
        left: A DataFrame, or a side such as `{"table": frame, "dedupe": {"by": "id", "version": "time"}}`.
        right: The same.
        strategy: How rows are brought together. One that cannot answer this join rightly is an error.
        url: A server for all tasks to use; by default RABBET_URL, or else each executor starts its own.
        token: As for `rabbet.connect`, like `tls_roots`. Executors get both from the driver.
        **options: The fields of the spec.
    """
    fields = plain(options)
    choice, build = _planned(
        left, right, strategy, fields, partial(Servers.of, url=url, token=token, tls_roots=tls_roots)
    )
    _log.info("%s", choice)
    return build() if "max_rows" not in fields else _at_most(build(), fields["max_rows"])


def explain(
    left: Input,
    right: Input,
    *,
    strategy: Strategy = "auto",
    url: str | None = None,
    token: str | None = None,
    tls_roots: str | os.PathLike[str] | None = None,
    **options: Unpack[JoinOptions],
) -> Choice:
    """The strategy that `join` would use for these arguments, and why."""
    servers = partial(Servers.of, url=url, token=token, tls_roots=tls_roots)
    return _planned(left, right, strategy, plain(options), servers)[0]


def _planned(
    left: Any, right: Any, strategy: Strategy, fields: dict[str, Json], servers_of: Callable[[Any], Servers]
) -> tuple[Choice, Callable[[], DataFrame]]:
    _strategy.check_name(strategy)
    sides: dict[Side, Any] = spec_of({"left": left, "right": right})
    given = {side: _sides.frame_in(sides[side]) for side in SIDES}
    session = given["left"].sparkSession
    check_session(session)
    fields = for_tasks(fields, session)
    if strategy == "auto" and (in_place := InPlace.of(sides, fields)):
        return Choice("in_place", "both tables are sharded alike, by keys of the join", "right"), in_place.frame

    servers = servers_of(session)
    with servers.from_driver() as planner:
        frames = {side: _sides.applied(sides[side], servers, planner) for side in SIDES}
        output, analysis = _schemas.answer_schema(planner, fields, {side: frames[side].schema for side in SIDES})
    frames = {side: _schemas.narrowed(frames[side], side, analysis) for side in SIDES}
    analyzed = AnalyzedJoin(fields, {side: arrow_schema(frames[side].schema) for side in SIDES}, analysis["joins"][0])
    settings = Settings.of(session)
    sizes = {side: _strategy.estimated_bytes(frames[side]) for side in SIDES}
    choice = _strategy.choose(
        strategy, analyzed, sizes, {side: _strategy.hint_of(given[side]) for side in SIDES}, settings
    )
    task = Task(analyzed, choice.held, servers, _ALGORITHMS.get(strategy, "auto") if analyzed.keys else "auto")
    return choice, partial(_built, choice, strategy != "auto", frames, task, settings.partitions, output)


def _built(
    choice: Choice, is_forced: bool, frames: dict[Side, DataFrame], task: Task, partitions: int, output: StructType
) -> DataFrame:
    strategy = choice.strategy
    if task.servers.given is None:
        fields = {"algorithm": task.algorithm, **task.join.fields}
        if (frame := _plugin.joined(frames, fields, choice, is_forced, output)) is not None:
            return frame
    if strategy.startswith("broadcast") and not task.join.needs_whole(opposite(task.held)):
        return _broadcast.join(frames, task, strategy, output)
    if not strategy.startswith("shuffle"):
        shuffle = _shuffle.by_grid
    elif not task.join.keys:
        shuffle = _shuffle.by_time
    else:
        shuffle = _shuffle.by_hash if strategy == "shuffle_hash" else _shuffle.by_merge
    return shuffle(frames, task, partitions, output)


def _at_most(frame: DataFrame, most: int) -> DataFrame:
    """Each task has checked its own rows. Their total is known only where they all pass, so one task takes them."""

    def counted(batches: Batches) -> Batches:
        rows = 0
        for batch in batches:
            rows += batch.num_rows
            if rows > most:
                raise InvalidRequestError(f"the result has more than max_rows, {most} rows")
            yield batch

    return mapped(numbered(frame).repartition(1), "max_rows", counted, frame.schema)
