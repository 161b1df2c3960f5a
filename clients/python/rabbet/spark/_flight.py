"""Flight calls whose results are handed on as they come, so that a task never holds a whole result."""

import contextlib
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from rabbet._calls import Json, commit, write
from rabbet._connection import Connection
from rabbet.errors import RabbetError
from rabbet.spark._batches import Batches, chunks

_MESSAGE_BYTES = 1 << 20


@contextlib.contextmanager
def temporary(connection: Connection, schema: pa.Schema, batches: Iterable[pa.RecordBatch] = ()) -> Iterator[str]:
    """The name of a table that the server forgets when the block ends, or this process does."""
    writer, replies = connection.run(lambda calls: calls.open_upload({"temp": True}, schema))

    def upload(_: object) -> str:
        for batch in chunks(batches, _MESSAGE_BYTES):
            write(writer, pa.Table.from_batches([batch]))
        return str(commit(writer, replies)["table"])

    try:
        yield connection.run(upload)
    finally:
        with contextlib.suppress(pa.ArrowException, OSError):
            writer.close()


def get(connection: Connection, spec: Json) -> Batches:
    reader = connection.run(lambda calls: calls.open_get(spec))
    try:
        yield from _results(connection, reader)
    finally:
        reader.cancel()


class Exchange:
    """A join that has begun: the server holds its other tables now, and waits for the batches of `$stream`."""

    def __init__(self, connection: Connection, spec: Json, schema: pa.Schema) -> None:
        self._connection = connection
        self._writer, self._reader = connection.run(lambda calls: calls.open_exchange(spec))
        # If the server has already refused the call, reading tells why.
        with contextlib.suppress(pa.ArrowException, OSError):
            self._writer.begin(schema)
        try:
            connection.run(lambda _: self._reader.schema)
        except BaseException:
            self._close()
            raise

    def _close(self) -> None:
        with contextlib.suppress(pa.ArrowException, OSError):
            self._writer.close()

    def results(self, batches: Iterable[pa.RecordBatch]) -> Batches:
        failures: list[BaseException] = []

        def send(_: object) -> None:
            for batch in chunks(batches, _MESSAGE_BYTES):
                write(self._writer, pa.Table.from_batches([batch]))
            self._writer.done_writing()

        def send_or_cancel() -> None:
            try:
                self._connection.run(send)
            except BaseException as failure:
                # Not done_writing: the server would take part of the rows for the whole.
                failures.append(failure)
                self._reader.cancel()

        sender = threading.Thread(target=send_or_cancel, name="rabbet-send", daemon=True)
        sender.start()
        try:
            yield from _results(self._connection, self._reader)
            sender.join()
        except RabbetError as error:
            # An error of no particular kind is the sender's cancelling, and the sender has the reason.
            if type(error) is not RabbetError or not failures:
                raise
        finally:
            self._reader.cancel()
            sender.join()
            self._close()
        if failures:
            raise failures[0]


def _results(connection: Connection, reader: Any) -> Batches:
    chunks_left = iter(reader)
    while (chunk := connection.run(lambda _: next(chunks_left, None))) is not None:
        yield chunk.data
