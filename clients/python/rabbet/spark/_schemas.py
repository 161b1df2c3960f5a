"""Asks the engine, with empty tables, whether a spec is sound, what comes out, and which columns it needs."""

import contextlib

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import StructField, StructType

from rabbet._calls import Json
from rabbet._connection import Connection
from rabbet._spec import Mentions
from rabbet.errors import RabbetError
from rabbet.spark._batches import TAG, arrow_schema, numbered, spark_schema
from rabbet.spark._flight import temporary
from rabbet.spark._question import Side


def _tag(place: str, position: int) -> bytes:
    return f"{place}:{position}".encode()


def answer_schema(
    planner: Connection, fields: dict[str, Json], inputs: dict[str, StructType]
) -> tuple[StructType, set[bytes]]:
    """The answer's columns, and the tags of the input columns among them."""
    tagged: dict[bytes, StructField] = {}
    tables = {}
    with contextlib.ExitStack() as stack:
        for place, schema in inputs.items():
            tagged |= {_tag(place, position): field for position, field in enumerate(schema)}
            arrow = [field.with_metadata({TAG: _tag(place, i)}) for i, field in enumerate(arrow_schema(schema))]
            tables[place] = stack.enter_context(temporary(planner, pa.schema(arrow)))
        try:
            answer = planner.run(lambda calls: calls.schema({**fields, **tables}))
        except RabbetError as error:
            for place, table in tables.items():
                error.args = (str(error).replace(table, f"{place} frame".removeprefix("table ")),)
            raise
    return spark_schema(answer, tagged), {(field.metadata or {}).get(TAG, b"") for field in answer}


def narrowed(
    planner: Connection, fields: dict[str, Json], frames: dict[Side, DataFrame]
) -> tuple[dict[Side, DataFrame], StructType]:
    """The frames with nulls for the columns that the join does not need, and the answer's columns.

    Spark cannot see through a Python function to leave them unread. They keep their names, which decide suffixes.
    """
    output, shown = answer_schema(planner, fields, {side: frame.schema for side, frame in frames.items()})
    mentions = Mentions(fields)
    if mentions.fills:
        return frames, output

    def narrow(side: Side, frame: DataFrame) -> DataFrame:
        names = frame.columns
        needed = [_tag(side, i) in shown or mentions.is_read(name) for i, name in enumerate(names)]
        if all(needed):
            return frame
        columns = [sql.col(f"c{i}") if is_needed else sql.lit(None) for i, is_needed in enumerate(needed)]
        return numbered(frame).select(columns).toDF(*names)

    narrow_frames = {side: narrow(side, frame) for side, frame in frames.items()}
    if all(narrow_frames[side] is frame for side, frame in frames.items()):
        return frames, output
    # A column that came out without its tag would now have the null type.
    checked, _ = answer_schema(planner, fields, {side: frame.schema for side, frame in narrow_frames.items()})
    return narrow_frames if checked == output else frames, output
