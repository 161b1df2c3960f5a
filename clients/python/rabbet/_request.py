"""Runs a spec whose tables are frames, names, or both.

Small frames are uploaded whole. For large ones the wire costs more than the join, so their payloads stay at home:

    frame (k, a, b)  ->  {"table": <k alone>, "select": ["k", "_row AS a", "_row AS b"]}

The rest of the spec is untouched, however it nests, so the server still decides every name and row. Where the result
has `a`, it holds row numbers, with which `a`, `b` and `k` are taken locally. The server first checks the spec against
the frames' real schemas, which gives the same errors as a whole upload, and, through a tag in each field's metadata,
tells which input column each output column is.
"""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import pyarrow as pa

from rabbet import _frames
from rabbet._calls import STREAM, Calls, Json
from rabbet._columns import Column, Field, Input
from rabbet._connection import Connection
from rabbet._gather import RowNumbers, can_gather, gather, in_parallel
from rabbet._spec import Mentions, with_tables
from rabbet.errors import RabbetError
from rabbet.options import Library

T = TypeVar("T")

# Below this, the extra round trips cost more than sending everything.
KEEP_PAYLOADS_FROM_BYTES = 4 << 20

_TAG = b"rabbet:source"


@dataclass(frozen=True, eq=False)
class _Use:
    """One place in the spec where a frame stands."""

    frame: Input
    label: str
    number: int

    def tagged(self) -> pa.Table:
        fields = [
            _with_tag(column.field, f"{self.number}:{position}".encode())
            for position, column in enumerate(self.frame.columns)
        ]
        return pa.Table.from_arrays([column.values for column in self.frame.columns], schema=pa.schema(fields))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _with_tag(field: Field, tag: bytes | None) -> Field:
    metadata: dict[Any, Any] = {**(field.metadata or {}), _TAG: tag}
    if tag is None:
        del metadata[_TAG]
    return field.with_metadata(metadata) if metadata else field.remove_metadata()


class Request:
    def __init__(self, spec: Any) -> None:
        self._uses: list[_Use] = []
        self._labels: dict[str, str] = {}
        frames: dict[int, Input] = {}
        tables: list[object] = []
        is_nested = False

        def note(table: object, place: str) -> object:
            nonlocal is_nested
            is_nested = is_nested or "." in place
            if not isinstance(table, str):
                if id(table) not in frames:
                    frames[id(table)] = _frames.read(table)
                label = f"frame{len(self._uses) + 1}" if is_nested else place or "frame"
                table = _Use(frames[id(table)], label, len(self._uses))
                self._uses.append(table)
            tables.append(table)
            return table

        self._spec = with_tables(spec if isinstance(spec, Mapping) else {"table": spec}, note)
        self._driver = tables[0] if tables and isinstance(tables[0], _Use) else None
        self._mentions = Mentions(self._spec)

    @property
    def library(self) -> Library:
        """That of the first frame."""
        return self._uses[0].frame.library if self._uses else "pyarrow"

    def run(self, connection: Connection, work: Callable[[Calls, Json], T]) -> T:
        """Gives `work` the spec as JSON, while its frames are on the server."""

        def uploaded(calls: Calls) -> T:
            with self.uploaded(calls) as spec:
                return work(calls, spec)

        with self.labelling_errors():
            return connection.run(uploaded)

    @contextlib.contextmanager
    def uploaded(self, calls: Calls) -> Iterator[Json]:
        with self._temporary(calls, {use: use.frame.to_table() for use in self._uses}) as names:
            yield self._with(names)

    def labelled(self, text: str) -> str:
        """The text with temporary names replaced by "left" and "right", or in a chain "frame1" and so on."""
        return re.sub(r"\$temp-[0-9a-f-]{36}|\$stream", lambda name: self._labels.get(name[0], name[0]), text)

    def result(self, connection: Connection) -> list[Column]:
        size = sum(column.values.get_total_buffer_size() for use in self._uses for column in use.frame.columns)
        # A fill would turn a missing row's number into 0.
        keeps_payloads = self._uses and size >= KEEP_PAYLOADS_FROM_BYTES and not self._mentions.fills
        with self.labelling_errors():
            return connection.run_sharing(self._by_row_numbers if keeps_payloads else self._whole)

    @contextlib.contextmanager
    def labelling_errors(self) -> Iterator[None]:
        try:
            yield
        except RabbetError as error:
            error.args = (self.labelled(str(error)),)
            raise

    def _with(self, tables: dict[_Use, Any]) -> Json:
        return with_tables(self._spec, lambda table, _: tables.get(table, table))

    @contextlib.contextmanager
    def _temporary(self, calls: Calls, tables: dict[_Use, pa.Table]) -> Iterator[dict[_Use, str]]:
        with contextlib.ExitStack() as stack:
            names = {}
            for use, table in tables.items():
                names[use] = stack.enter_context(calls.upload({"temp": True}, table))["table"]
                self._labels[names[use]] = use.label
            yield names

    def _tagged_source(self, field: Field) -> tuple[_Use, Column] | None:
        """The input column whose metadata an output has. An expression may pass its argument's on."""
        if _TAG not in (field.metadata or {}):
            return None
        number, position = map(int, (field.metadata or {})[_TAG].split(b":"))
        return self._uses[number], self._uses[number].frame.columns[position]

    def _source(self, field: Field) -> tuple[_Use, Column] | None:
        """The input column whose own values an output shows, if that is certain."""
        source = None if self._mentions.fills else self._tagged_source(field)
        return source if source and self._mentions.is_only_passed_on(source[1].field.name) else None

    def _column(self, field: Field, values: Any) -> Column:
        _, source = self._tagged_source(field) or (None, None)
        # Any values of a type fit its dtype, except that categories must hold them.
        if source and (source.field.type != values.type or (source.has_categories and not self._source(field))):
            source = None
        return Column(_with_tag(field.with_type(values.type), None), values, source)

    def _whole(self, calls: Calls) -> list[Column]:
        with self._temporary(calls, {use: use.tagged() for use in self._uses}) as names:
            table = calls.get(self._with(names))
        return [self._column(field, values) for field, values in zip(table.schema, table.columns, strict=True)]

    def _by_row_numbers(self, calls: Calls) -> list[Column]:
        with self._temporary(calls, {use: use.tagged().slice(0, 0) for use in self._uses}) as names:
            schema = calls.schema(self._with(names))
        staying = {use: self._staying(use) for use in self._uses}
        sources = {field.name: source for field in schema if (source := self._source(field))}
        # For each frame, one output that will hold its row numbers.
        carriers = {use: name for name, (use, column) in sources.items() if column in staying[use]}
        local = {name: (use, column) for name, (use, column) in sources.items() if use in carriers}
        local = {name: source for name, source in local.items() if can_gather(source[1].values)}
        wanted = [name for name in schema.names if name not in local or name in carriers.values()]

        # Row numbers fit in 32 bits, which halves what comes back.
        narrowed = {name: f"CAST({_quoted(name)} AS INTEGER) AS {_quoted(name)}" for name in carriers.values()}
        table = self._ask(calls, staying, [narrowed.get(name, name) for name in wanted])
        rows = table.num_rows
        found = in_parallel(lambda use: RowNumbers(table[carriers[use]], use.frame.rows), list(carriers), rows)
        numbers = dict(zip(carriers, found, strict=True))
        taken = gather([(column.values, numbers[use]) for use, column in local.values()], rows)
        values = {name: table[name] for name in wanted} | dict(zip(local, taken, strict=True))
        return [self._column(field, values[field.name]) for field in schema]

    def _staying(self, use: _Use) -> set[Column]:
        """The columns that the server need not see."""
        columns = use.frame.columns
        names = [column.field.name for column in columns]
        if "_row" in names or "" in names or len(set(names)) < len(names):
            return set()
        staying = {one for one in columns if not self._mentions.is_read(one.field.name) and can_gather(one.values)}
        # Some column has to tell the server how many rows there are.
        return (
            staying - {min(columns, key=lambda one: one.values.nbytes)} if len(staying) == len(columns) > 0 else staying
        )

    def _ask(self, calls: Calls, staying: dict[_Use, set[Column]], wanted: list[str]) -> pa.Table:
        sent = {
            use: use.frame.to_table().select([i for i, one in enumerate(use.frame.columns) if one not in staying[use]])
            for use in self._uses
        }
        streamed = self._to_stream(sent)
        with self._temporary(calls, {use: table for use, table in sent.items() if use is not streamed}) as names:
            sides = {use: self._side(use, names.get(use, STREAM), staying[use]) for use in self._uses}
            inner = self._with(sides)
            order = {"order": inner.pop("order")} if "order" in inner else {}
            spec = {"table": inner, "select": wanted, **order}
            if streamed is None:
                return calls.get(spec)
            self._labels[STREAM] = streamed.label
            return calls.exchange(spec, sent[streamed])

    def _to_stream(self, sent: dict[_Use, pa.Table]) -> _Use | None:
        """The first table, if it is a frame with the most rows: its batches are then joined as they arrive."""
        first = self._driver
        if first is None or any(use.frame.rows > first.frame.rows for use in self._uses):
            return None
        # A streamed dictionary may come back as another type.
        return None if any("dictionary" in str(kind) for kind in sent[first].schema.types) else first

    @staticmethod
    def _side(use: _Use, table: str, staying: set[Column]) -> Json:
        if not staying:
            return table
        select = [
            f"_row AS {_quoted(column.field.name)}" if column in staying else column.field.name
            for column in use.frame.columns
        ]
        return {"table": table, "select": select}
