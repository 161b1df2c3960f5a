"""The fields of a spec, as types that an editor can complete. `rabbet.join` says what each means."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypedDict

if TYPE_CHECKING:
    from decimal import Decimal

Names: TypeAlias = str | Sequence[str]
"""One column or expression, or several."""

Distance: TypeAlias = int | float | str | timedelta
"""A number for a numeric time; for a temporal one, a timedelta or text such as "1500ms"."""

Version: TypeAlias = "int | float | Decimal | date | str"
"""A value of a version column, or an expression for one."""

Match: TypeAlias = Literal["all", "first", "last", "single"]
Fill: TypeAlias = Literal["null", "default"]
Validate: TypeAlias = Literal["1:1", "1:m", "m:1", "m:m", "one_to_one", "one_to_many", "many_to_one", "many_to_many"]
Order: TypeAlias = Literal["left", "any"]
Algorithm: TypeAlias = Literal["auto", "hash", "merge", "range", "nested_loop"]
Tree: TypeAlias = Literal["auto", "as_written", "left_deep", "right_deep", "zigzag", "bushy"]
Library: TypeAlias = Literal["pandas", "polars", "pyarrow"]


class ArrowStream(Protocol):
    """A pandas or Polars DataFrame, a pyarrow Table, or anything else that exports Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class LazyFrame(Protocol):
    """A Polars LazyFrame. Only the columns that a join needs are collected."""

    def collect_schema(self) -> object: ...


class Dataset(Protocol):
    """A pyarrow Dataset. Only the columns that a join needs are read."""

    def count_rows(self) -> int: ...


Frame: TypeAlias = ArrowStream | LazyFrame | Dataset


class AsOf(TypedDict, total=False):
    """Takes the candidates nearest in time."""

    on: str
    left_on: str
    right_on: str
    direction: Literal["backward", "forward", "nearest"]
    strict: bool
    tolerance: Distance
    limit: int


# "from" is a keyword, so this one cannot be a class.
Window = TypedDict(
    "Window",
    {
        "on": str,
        "left_on": str,
        "right_on": str,
        "from": Distance,
        "to": Distance,
        "size": Distance,
        "closed": Literal["both", "from", "to", "neither"],
        "prevailing": bool,
        "limit": int,
    },
    total=False,
)


class Quantifier(TypedDict, total=False):
    """SQL's ANY or ALL of an expression over a row's partners."""

    any: str
    all: str


class Dedupe(TypedDict, total=False):
    """Keeps one row for each value of `by`."""

    by: Names
    keep: Literal["first", "last"]
    version: str


class Keep(TypedDict, total=False):
    """Which events of a stream stay to be joined. Give one field."""

    length: int
    time: Distance
    unique: Names
    batch: int


class JoinOptions(TypedDict, total=False):
    """The keywords of `rabbet.join`, which every other `join` takes too."""

    on: Names | None
    how: str | None
    left_on: Names | None
    right_on: Names | None
    nulls_equal: bool | None
    condition: str | None
    asof: AsOf | str | None
    window: Window | None
    match: Match | None
    aggregate: Names | None
    test: Quantifier | None
    fill: Fill | None
    suffix: str | None
    indicator: str | bool | None
    mark: str | None
    where: str | None
    select: Names | None
    validate: Validate | None
    max_rows: int | None
    order: Order | None
    algorithm: Algorithm | None
    tree: Tree | None
