"""A running stream join."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, Self, TypeAlias, TypeVar

import pyarrow as pa
from pyarrow import flight

from rabbet import _frames
from rabbet._calls import Calls, write
from rabbet._columns import columns_of
from rabbet._connection import Connection
from rabbet._events import Envelope
from rabbet._request import Request
from rabbet.errors import InvalidRequestError, RabbetError
from rabbet.options import Library
from rabbet.query import Frame

T = TypeVar("T")

Rows: TypeAlias = Frame | Mapping[str, Any] | Sequence[Mapping[str, Any]]
"""A frame, one row as a dict, or a list of such dicts."""

_SYNC = b"sync"


class _Exchange:
    """The open call, and the temporary tables that it reads."""

    def __init__(self, calls: Calls, request: Request, events: pa.Schema) -> None:
        with contextlib.ExitStack() as stack:
            self.writer, self.reader = calls.open_exchange(stack.enter_context(request.uploaded(calls)))
            stack.callback(self._hang_up)
            self.writer.begin(events)
            self.writer.write_metadata(pa.py_buffer(_SYNC))
            self.schema = self.reader.schema
            self._read_to_sync()
            self.resources = stack.pop_all()

    def receive(self) -> pa.Table:
        self.writer.write_metadata(pa.py_buffer(_SYNC))
        return self._read_to_sync()

    def _read_to_sync(self) -> pa.Table:
        batches = []
        while (batch := self.reader.read_chunk().data) is not None:
            batches.append(batch)
        return pa.Table.from_batches(batches, self.schema)

    def _hang_up(self) -> None:
        self.reader.cancel()
        with contextlib.suppress(flight.FlightError, pa.ArrowException, OSError):
            self.writer.close()


class StreamJoin:
    """Send events, and receive the rows that they make. `Client.open_stream` starts one. It is for one thread."""

    def __init__(
        self,
        connection: Connection,
        request: Request,
        streams: Mapping[str, pa.Schema | Frame],
        time: str | Mapping[str, str] | None,
        output: Library | None,
    ) -> None:
        samples = {name: _frames.read(one) for name, one in streams.items() if not isinstance(one, pa.Schema)}
        schemas = {
            name: one if isinstance(one, pa.Schema) else samples[name].to_table().schema
            for name, one in streams.items()
        }
        self._time = dict.fromkeys(streams, time) if isinstance(time, str) else dict(time or {})
        for name, schema in schemas.items() if self._time else ():
            column = self._time.get(name)
            if column not in schema.names or not _is_moment(schema.field(column).type):
                raise InvalidRequestError(f'time must name a timestamp or date column of "{name}", not {column!r}')
        self._connection = connection
        self._request = request
        self._output = output or next((sample.library for sample in samples.values()), request.library)
        self._envelope = Envelope(schemas, is_timed=bool(self._time))
        with request.labelling_errors():
            self._exchange: _Exchange | None = connection.run(
                lambda calls: _Exchange(calls, request, self._envelope.schema)
            )

    def send(self, stream: str, rows: Rows) -> None:
        """Sends each row as one event of the stream. Rows with a time go in order of it."""
        self.send_merged({stream: rows})

    def send_merged(self, rows: Mapping[str, Rows]) -> None:
        """Sends the rows of several streams in order of time, as when replaying history."""
        self._write(self._envelope.events(rows, self._time))

    def tick(self, time: datetime | None = None) -> None:
        """Moves the clock with no event, so that old events leave their windows."""
        self._write(self._envelope.tick(time))

    def receive(self) -> Any:
        """Waits until every event sent so far is joined, and returns the rows that are new since the last call.

        The first column, `_event`, is the position of the event that made the row. Rows wait on the server, and count
        towards its memory, until they are received.
        """
        return _frames.write(columns_of(self._call(_Exchange.receive)), self._output)

    def close(self) -> None:
        """Ends the join and frees its windows. Rows that were not received are dropped."""
        exchange, self._exchange = self._exchange, None
        if exchange is not None:
            exchange.resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write(self, events: pa.Table) -> None:
        self._call(lambda exchange: write(exchange.writer, events))

    def _call(self, work: Callable[[_Exchange], T]) -> T:
        def on_open_call(_: Calls) -> T:
            if self._exchange is None:
                raise RabbetError("the stream join is closed")
            return work(self._exchange)

        try:
            with self._request.labelling_errors():
                return self._connection.run(on_open_call)
        except BaseException:
            self.close()
            raise


def _is_moment(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind)
