"""What must be known about a spec to spread it over machines. The engine checks it and reads its expressions."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias

import pyarrow as pa

from rabbet._calls import Json, _encoded
from rabbet._connection import Connection
from rabbet._hash import ticks
from rabbet._spec import given
from rabbet.errors import InvalidRequestError
from rabbet.spark._flight import temporary

Side: TypeAlias = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")

Pair: TypeAlias = dict[Side, str]
"""A column of each side."""

_EXPRESSION_FIELDS = ("condition", "where", "select", "aggregate", "test", "any", "all")
# Text and quoted names come first, so that nothing inside them is taken for SQL.
_WORDS = re.compile(r"""'[^']*'|"[^"]*"|(?P<now>\bnow\s*\(\s*\))|\w+""", re.IGNORECASE)


def opposite(side: Side) -> Side:
    return "right" if side == "left" else "left"


def listed(names: Json) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def plain(fields: Mapping[str, Any]) -> dict[str, Json]:
    return dict(json.loads(_encoded(given(**fields))))


def for_tasks(fields: dict[str, Json], schemas: list[pa.Schema]) -> dict[str, Json]:
    """The fields with one `now()` for all tasks. Refuses `_row`, which each task would count by itself."""
    now = f"TIMESTAMP '{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}'"

    def check(name: str) -> None:
        if name == "_row" and not all("_row" in schema.names for schema in schemas):
            raise InvalidRequestError("_row has no meaning for a DataFrame, whose rows have no order; add an id column")

    def word(found: re.Match[str]) -> str:
        check(found[0].strip('"').lower())
        return now if found["now"] else found[0]

    def rewritten(field: str, value: Json) -> Json:
        if isinstance(value, dict):
            return {name: rewritten(name, one) for name, one in value.items()}
        if isinstance(value, list):
            return [rewritten(field, one) for one in value]
        if not isinstance(value, str) or (value != "_row" and any(value in schema.names for schema in schemas)):
            return value
        check(value)
        return _WORDS.sub(word, value) if field in _EXPRESSION_FIELDS else value

    return dict(rewritten("", fields))


@dataclass(frozen=True)
class Reach:
    """The rows that a row at time t may need: those from t + earliest to t + latest, and some more at each end."""

    earliest: float
    latest: float
    rows_beyond: int


@dataclass(frozen=True)
class Question:
    """A join of two tables that the engine has accepted."""

    fields: dict[str, Json]
    schemas: dict[Side, pa.Schema]
    keys: list[Pair]
    """Columns that are equal in any two rows that have to meet."""
    tests_equality: bool
    """Whether `test` compares columns as IN does."""
    reach: Reach | None
    """For `asof` and `window`, unless a partner may be any number of rows and any time away."""

    @classmethod
    def of(cls, fields: dict[str, Json], schemas: dict[Side, pa.Schema], connection: Connection) -> "Question":
        on = listed(fields.get("on"))
        pairs = zip(on or listed(fields.get("left_on")), on or listed(fields.get("right_on")), strict=True)
        keys: list[Pair] = [{"left": left, "right": right} for left, right in pairs]
        tested = [] if keys else _equalities((fields.get("test") or {}).get("any"), schemas, connection)
        keys = keys or _equalities(fields.get("condition"), schemas, connection)
        # For IN, unlike NOT IN, a null verdict is as good as a false one.
        if not keys and _how(fields).endswith("semi") and not _narrows(fields):
            keys = tested
        reach = None if keys else _reach(fields, connection)
        return cls(for_tasks(fields, list(schemas.values())), schemas, keys, bool(tested), reach)

    @property
    def is_full(self) -> bool:
        return _how(self.fields).startswith(("full", "outer"))

    @property
    def driving(self) -> Side:
        return "right" if _how(self.fields).startswith("right") else "left"

    @property
    def time(self) -> Pair | None:
        timing = self.fields.get("asof") or self.fields.get("window")
        if not timing:
            return None
        return {side: listed(timing.get(f"{side}_on") or timing["on"])[0] for side in SIDES}

    def key_columns(self, side: Side) -> list[str]:
        return [pair[side] for pair in self.keys]

    def must_be_unique(self, side: Side) -> bool:
        promise: str = self.fields.get("validate", "m:m")
        return promise.split(":")[SIDES.index(side)] == "1"

    def needs_whole(self, side: Side) -> str | None:
        """Why this side cannot be cut at random among tasks, if so."""
        if self.is_full:
            return "a full join keeps the unmatched rows of both sides"
        lists_pairs = _how(self.fields) in ("inner", "cross") and not self.fields.get("aggregate")
        if side != self.driving and (_narrows(self.fields) or not lists_pairs):
            return f"what becomes of a {self.driving} row depends on the whole {side} side"
        if self.must_be_unique(side):
            return f"validate must see the whole {side} side"
        return None


def _how(fields: dict[str, Json]) -> str:
    how = fields.get("how") or ("left" if "asof" in fields or fields.get("aggregate") else "inner")
    return re.sub(r"[\s_-]|join\s*$", "", how.lower())


def _narrows(fields: dict[str, Json]) -> bool:
    return "asof" in fields or "window" in fields or fields.get("match", "all").lower() != "all"


def _equalities(expression: Json, schemas: dict[Side, pa.Schema], connection: Connection) -> list[Pair]:
    """The columns that the expression needs to be equal, from the plan of a join whose columns have plain labels."""
    if not isinstance(expression, str):
        return []
    labels = {side: {f"{side}{i}": name for i, name in enumerate(schemas[side].names)} for side in SIDES}
    tables = [pa.schema(zip(labels[side], schemas[side].types, strict=True)) for side in SIDES]
    with temporary(connection, tables[0]) as left, temporary(connection, tables[1]) as right:
        spec: Json = {"how": "mark", "mark": "rabbet:mark", "condition": expression}
        for side, table in zip(SIDES, (left, right), strict=True):
            renamed = {name.replace('"', '""'): label for label, name in labels[side].items()}
            spec[side] = {"table": table, "select": [f'{label} AS "{name}"' for name, label in renamed.items()]}
        plan = connection.run(lambda calls: calls.act("explain", {"spec": spec}))["plan"]
    found = (key.replace(f"{left}.", "").replace(f"{right}.", "").partition(" = ") for key in plan.get("keys", ()))
    return [
        {"left": labels["left"][left], "right": labels["right"][right]}
        for left, _, right in found
        if left in labels["left"] and right in labels["right"]
    ]


def _reach(fields: dict[str, Json], connection: Connection) -> Reach | None:
    # A condition may rule out any number of the nearest rows.
    counts_rows = "condition" not in fields
    if asof := fields.get("asof"):
        if counts_rows:
            return Reach(0, 0, int(asof.get("limit") or 1))
        if asof.get("tolerance") is not None:
            tolerance = _distance(asof["tolerance"], connection)
            return Reach(-tolerance, tolerance, 0)
    elif (window := fields.get("window")) and (counts_rows or not window.get("prevailing")):
        beyond = 1 if window.get("prevailing") else 0
        if window.get("size") is not None:
            half = _distance(window["size"], connection) / 2
            return Reach(-half, half, beyond)
        return Reach(_distance(window["from"], connection), _distance(window["to"], connection), beyond)
    return None


def _distance(written: Json, connection: Connection) -> float:
    """The number, or the nanoseconds in a length of time."""
    if not isinstance(written, str):
        return float(written)
    one_row = pa.record_batch({"one": [1]})
    with temporary(connection, one_row.schema, [one_row]) as table:
        answer = connection.run(lambda calls: calls.get({"table": table, "select": f"INTERVAL '{written}'"}))
    counts, length = ticks(answer.column(0).chunk(0))
    return float(counts[0]) * length
