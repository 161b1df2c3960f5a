"""A backup travels as one binary column, whose values end to end are the file's bytes."""

import contextlib
import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

_SCHEMA = pa.schema({"bytes": pa.binary()})
_PIECE_BYTES = 1 << 20


@contextlib.contextmanager
def reader(path: str) -> Iterator[pa.RecordBatchReader]:
    with Path(path).open("rb") as file:
        pieces = iter(lambda: file.read(_PIECE_BYTES), b"")
        batches = (pa.record_batch([pa.array([piece], pa.binary())], schema=_SCHEMA) for piece in pieces)
        yield pa.RecordBatchReader.from_batches(_SCHEMA, batches)


def write(batches: Iterable[pa.RecordBatch | pa.Table], path: str) -> None:
    """Only the user can read the file, and it is whole and synced or not there at all."""
    pieces = (piece.as_py() for batch in batches for piece in batch.column(0))
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        # A device or a pipe, which renaming would replace rather than write to.
        with target.open("wb") as stream:
            stream.writelines(pieces)
        return
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    descriptor, draft = tempfile.mkstemp(".tmp", ".rabbet-", target.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
