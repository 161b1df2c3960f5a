"""A spec with frames in it: where they are, and which of their columns the server has to see."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rabbet._calls import Json
from rabbet.errors import InvalidRequestError

_SIDES = ("left", "right", "table")
_DEEPEST = 256
_NAMING_FIELDS = ("on", "left_on", "right_on", "by", "version", "sorted_by")
_NESTING_FIELDS = (*_SIDES, "asof", "window", "test", "dedupe")
_OUTPUT_FIELDS = ("select", "aggregate")
_EXPRESSION_FIELDS = ("condition", "where", "any", "all", *_OUTPUT_FIELDS)
_COLUMN_ALONE = re.compile(r"(?:[lr]\.)?(?:\w+|\*)")


def given(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def with_tables(spec: Any, replace: Callable[[Any, str], Any], path: tuple[str, ...] = ()) -> Json:
    """The spec with each table, from left to right, replaced. `replace` is told its place, such as "left.right"."""
    if not isinstance(spec, Mapping):
        return replace(spec, ".".join(side for side in path if side != "table"))
    if len(path) > _DEEPEST:
        raise InvalidRequestError(f"the spec is nested more than {_DEEPEST} deep")
    return {**spec, **{side: with_tables(spec[side], replace, (*path, side)) for side in _SIDES if side in spec}}


def _texts(spec: Json) -> Iterator[tuple[str, str]]:
    """Every text in the spec, with the name of its field."""
    for field, value in spec.items() if isinstance(spec, Mapping) else ():
        if field in _NESTING_FIELDS:
            yield from _texts(value)
        else:
            entries = [value] if isinstance(value, str) or not hasattr(value, "__iter__") else value
            yield from ((field, entry) for entry in entries if isinstance(entry, str))


def _folded(text: str) -> str:
    return text.replace('"', "").casefold()


class Mentions:
    """What a spec may do with a column, judged from its text alone.

    Nothing is parsed: a column counts as read if its name occurs anywhere in an expression. That errs only towards
    sending a column that could have stayed at home.
    """

    def __init__(self, spec: Json) -> None:
        texts = list(_texts(spec))
        expressions = [
            (field, _folded(text))
            for field, text in texts
            if field in _EXPRESSION_FIELDS and not (field == "select" and _COLUMN_ALONE.fullmatch(text))
        ]
        self._names = tuple(text for field, text in texts if field in _NAMING_FIELDS)
        self._expressions = "\0".join(text for _, text in expressions)
        self._outputs = "\0".join(text for field, text in expressions if field in _OUTPUT_FIELDS)
        hows = [re.sub("[^a-z]", "", text.lower()) for field, text in texts if field == "how"]
        self._merges_keys = any(how.startswith(("full", "outer")) for how in hows)
        self.fills = any(field == "fill" and text.lower() != "null" for field, text in texts)

    def is_read(self, name: str) -> bool:
        return self._is_named(name) or _folded(name) in self._expressions

    def is_only_passed_on(self, name: str) -> bool:
        """Whether no output is computed from the column, so that one with its metadata holds its own values."""
        return _folded(name) not in self._outputs and not (self._merges_keys and self._is_named(name))

    def _is_named(self, name: str) -> bool:
        # Further out, the column may have gained a suffix.
        return any(text.startswith(name) for text in self._names)
