"""A Flight server, as a client's backend."""

import contextlib
import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import pyarrow as pa

from rabbet import _backup_files, _client_files, _flight_streams, _frames
from rabbet._address import Address
from rabbet._backend import Backend, StreamCall, TableInfo
from rabbet._calls import Calls
from rabbet._connection import Connection
from rabbet._frames.columns import Answer
from rabbet._json import STREAM, Json, given
from rabbet._replicas import Replicas, urls_of
from rabbet._request import Request
from rabbet._server import PrivateServer, has_ended
from rabbet._sql import folded
from rabbet._stream_call import FlightStreamCall
from rabbet._transfer import Route, Transfer
from rabbet.errors import ServerUnavailableError
from rabbet.options import Library

T = TypeVar("T")

_WORTH_STREAMING_BYTES = 16 << 20


class RemoteEngine(Backend):
    def __init__(self, replicas: Replicas, server: PrivateServer | None = None, process: int | None = None) -> None:
        self._replicas = replicas
        self._server = server
        self._process = process
        self.url = replicas.url

    @classmethod
    def at(
        cls,
        url: str | Sequence[str],
        token: str | None,
        tls_roots: str | os.PathLike[str] | None,
        timeout: float | None,
    ) -> "RemoteEngine":
        engine = cls(Replicas([Address.of(one, token, tls_roots) for one in urls_of(url)], timeout))
        # A wrong address or token is reported here, not by the first join.
        engine.act("stats", {})
        return engine

    @classmethod
    def private(cls, settings: Mapping[str, Any], timeout: float | None) -> "RemoteEngine":
        server = PrivateServer([f"--{name.replace('_', '-')}={value}" for name, value in settings.items()])
        return cls(Replicas([Address.of(server.url, server.token)], timeout), server)

    @classmethod
    def of_process(cls, process: int, url: str, token: str, timeout: float | None) -> "RemoteEngine":
        return cls(Replicas([Address.of(url, token)], timeout), process=process)

    def close(self) -> None:
        self._replicas.close()
        if self._server is not None:
            self._server.stop()

    def has_ended(self) -> bool:
        return self._server.has_ended() if self._server else self._process is not None and has_ended(self._process)

    def _run(self, work: Callable[[Calls], T]) -> T:
        return self._replicas.on_any(lambda connection: connection.run(work))

    def _run_together(self, work: Callable[[Calls], T]) -> T:
        return self._replicas.on_any(lambda connection: connection.run_together(work))

    def act(self, action: str, body: Json) -> Json:
        body = self._replicas.identified(action, body)
        return self._run(lambda calls: calls.act(action, body))

    def tables(self) -> dict[str, TableInfo]:
        return {
            name: TableInfo(info.schema, info.total_records, info.total_bytes)
            for name, info in self._run(Calls.flights).items()
        }

    def upload(self, kind: str, name: str, rows: pa.Table | pa.RecordBatchReader, change_id: str | None = None) -> int:
        request = self._replicas.identified(kind, {kind: name, **given(id=change_id)})

        def send(connection: Connection, batches: pa.RecordBatchReader) -> int:
            with _flight_streams.uploaded(connection, request, batches.schema, batches) as reply:
                return int(reply["rows"])

        if not isinstance(rows, pa.Table):
            return self._replicas.send_to_any(rows, send)

        def upload(calls: Calls) -> int:
            with calls.upload(request, rows) as reply:
                return int(reply["rows"])

        return self._run(upload)

    def keep(self, action: str, request: Request, body: Json) -> int:
        body = self._replicas.identified(action, body)
        with self._files_sent(request) as served:
            return int(self._act_on(served, served.whole_tables(), action, **body)["rows"])

    def backup(self, name: str, path: str) -> None:
        with contextlib.closing(_flight_streams.get(self._replicas.live(), {"backup": name})) as pieces:
            _backup_files.write(pieces, path)

    def restore(self, name: str, path: str) -> None:
        with (
            _backup_files.reader(path) as pieces,
            _flight_streams.uploaded(self._replicas.live(), {"restore": name}, pieces.schema, pieces),
        ):
            pass

    def explain(self, request: Request, analyze: bool) -> Json:
        with self._files_sent(request) as served:
            transfer = self._transfer(served, None, Route.BY_ROW_NUMBERS, reads=analyze)
            tables = {name: transfer.table(name) for name in transfer.names}
            return self._act_on(served, tables, "explain", analyze=analyze)

    def _act_on(self, request: Request, tables: Mapping[str, pa.Table], action: str, **body: object) -> Json:
        def act(calls: Calls) -> Json:
            with _temporary(calls, request, tables) as names:
                return calls.act(action, {"spec": request.named(names), **body})

        return self._run_together(act)

    def result(self, request: Request, output: Library) -> Any:
        with self._files_sent(request) as served:
            return self._result(served, output)

    def _result(self, request: Request, output: Library) -> Any:
        transfer = self._transfer(request, output, Route.BY_ROW_NUMBERS, reads=True)
        sent = {name: transfer.table(name) for name in transfer.names}
        streamed = _to_stream(request, sent)
        change = self._replicas.identified("sql", {}) if request.sql.change else {}

        def ask(calls: Calls) -> pa.Table:
            with _temporary(calls, request, {name: table for name, table in sent.items() if name != streamed}) as names:
                if streamed is None:
                    return calls.get({**transfer.spec(request.named(names), names), **change})
                names[streamed], request.labels[STREAM] = STREAM, request.labels[streamed]
                return calls.exchange(transfer.spec(request.named(names), names), sent[streamed])

        return _frames.write(transfer.result(Answer.of(self._run_together(ask))), output)

    def batches(self, request: Request, output: Library) -> Generator[Any, None, None]:
        with self._files_sent(request) as served:
            yield from self._batches(served, output)

    def _batches(self, request: Request, output: Library) -> Generator[Any, None, None]:
        transfer = self._transfer(request, output, Route.BATCH_BY_BATCH, reads=True)
        streamed = next((name for name in transfer.names if transfer.streams(name)), None)
        connection = self._replicas.live()
        with contextlib.ExitStack() as stack:
            names = {}
            for name in transfer.names:
                if name != streamed:
                    rows = transfer.reader(name)
                    names[name] = stack.enter_context(_flight_streams.temporary(connection, rows.schema, rows))
                request.labels[names.setdefault(name, STREAM)] = request.labels[name]
            spec = transfer.spec(request.named(names), names)
            if streamed is None:
                schema = connection.run(partial(Calls.schema, spec=spec))
                answers = _flight_streams.get(connection, spec)
            else:
                rows = transfer.reader(streamed)
                exchange = _flight_streams.Exchange(connection, spec, rows.schema)
                stack.callback(exchange.close)
                schema, answers = exchange.schema, exchange.results(rows)
            stack.callback(answers.close)
            yield _frames.write(transfer.result(Answer.of(pa.Table.from_batches([], schema))), output)
            for answer in answers:
                yield _frames.write(transfer.result(Answer.of(pa.Table.from_batches([answer]))), output)

    def write(self, request: Request, path: str) -> int:
        return _client_files.write(self.batches(request, "pyarrow"), path)

    @contextlib.contextmanager
    def _files_sent(self, request: Request) -> Iterator[Request]:
        """The request with temporary tables for its files. The server spills those, so neither process holds them."""
        if not request.files:
            yield request
            return
        listed = self.tables() if request.table_names else {}
        named = set(map(folded, request.table_names))
        schemas = {name: one.schema for name, one in listed.items() if folded(name) in named}
        connection = self._replicas.live()
        with contextlib.ExitStack() as stack:
            with contextlib.closing(_client_files.read(request, schemas)) as files:
                names = {
                    name: stack.enter_context(_flight_streams.temporary(connection, rows.schema, rows))
                    for name, rows in files
                }
            yield request.with_files_as(names)

    def open_stream(self, request: Request, events: pa.Schema) -> StreamCall:
        tables = request.whole_tables()

        @contextlib.contextmanager
        def spec(calls: Calls) -> Iterator[Json]:
            with _temporary(calls, request, tables) as names:
                yield request.named(names)

        connection = self._replicas.live()
        call = connection.run(lambda calls: FlightStreamCall(calls, spec(calls), events))
        return _Translating(call, connection)

    def _transfer(self, request: Request, output: Library | None, route: Route, *, reads: bool) -> Transfer:
        return Transfer(request, partial(self.act, "analyze"), output, route, reads=reads)


class _Translating(StreamCall):
    """Raises Rabbet's errors for pyarrow's, and has a fork wait while it works."""

    def __init__(self, call: FlightStreamCall, connection: Connection) -> None:
        self._call = call
        self._connection = connection

    def _run(self, work: Callable[[], None]) -> None:
        self._connection.run(lambda _: work())

    def send(self, events: pa.Table) -> None:
        self._run(partial(self._call.send, events))

    def finish(self) -> None:
        self._run(self._call.finish)

    def sync(self) -> Json:
        return self._connection.run(lambda _: self._call.sync())

    def take_late(self) -> list[pa.Table]:
        return self._call.take_late()

    def take_results(self) -> pa.Table:
        return self._call.take_results()

    def close(self) -> None:
        self._call.close()


@contextlib.contextmanager
def _temporary(calls: Calls, request: Request, tables: Mapping[str, pa.Table]) -> Iterator[dict[str, str]]:
    """The server's name for each table, while it has them."""
    with contextlib.ExitStack() as stack:
        names = {}
        for name, table in tables.items():
            names[name] = stack.enter_context(calls.upload({"temp": True}, table))["table"]
            request.labels[names[name]] = request.labels[name]
        try:
            yield names
        except pa.ArrowKeyError as error:
            # A channel connects again by itself, but such a table ends with the call that sent it.
            if any(f'no table "{name}"' in str(error) for name in names.values()):
                raise ServerUnavailableError("the server was cut off or timed out after a frame was sent") from None
            raise


def _to_stream(request: Request, sent: Mapping[str, pa.Table]) -> str | None:
    """The first table, if it is a frame with the most rows: its batches are then joined as they arrive."""
    # SQL may name a table twice, or not need it after all.
    first = None if request.sql.are_present else request.first_table
    if first is None or first not in sent or any(table.num_rows > sent[first].num_rows for table in sent.values()):
        return None
    # The engine plans without a stream's size, and so would hold a table of the server's, however large.
    if request.table_names and sent[first].nbytes < _WORTH_STREAMING_BYTES:
        return None
    # A streamed dictionary may come back as another type.
    return None if any("dictionary" in str(kind) for kind in sent[first].schema.types) else first
