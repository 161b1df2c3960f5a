"""An engine of one's own or a server, and everything that can be asked of it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

from rabbet import _libraries, files, query
from rabbet._backend import TableInfo
from rabbet._backends import Link
from rabbet._json import Json, given, has_stream
from rabbet._request import Request
from rabbet.errors import InvalidRequestError
from rabbet.explanation import Explanation
from rabbet.options import Dedupe, Frame, JoinOptions, Library, Names, Version
from rabbet.query import Query, Side, spec_of

if TYPE_CHECKING:
    import pyarrow as pa

    from rabbet.streaming import StreamJoin


@dataclass(frozen=True)
class Part:
    """One immutable part of a stored table."""

    name: str
    partition: str
    rows: int


class Client:
    """What `rabbet.connect` returns. Threads may share one, and a forked child may use its parent's."""

    def __init__(self, link: Link) -> None:
        self._link = link

    @property
    def url(self) -> str | None:
        """The server's, or None if the engine is in this process."""
        return self._link.backend().url

    def __repr__(self) -> str:
        return f"<rabbet.Client of {self.url or 'this process'}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Hangs up. An engine of its own ends, and its memory tables are gone. Results stay valid."""
        self._link.close()

    def join(self, left: Side, right: Side, *, output: Library | None = None, **options: Unpack[JoinOptions]) -> Any:
        """As `rabbet.join`, on this server. A side may be the name of one of its tables."""
        return self.get(query.table(left).join(right, **options), output=output)

    def sql(
        self,
        text: str,
        tables: Mapping[str, Side] | None = None,
        *,
        parameters: Iterable[Any] | None = None,
        output: Library | None = None,
    ) -> Any:
        """As `rabbet.sql`, on this server. A name that is not in `tables` is one of its tables."""
        return self.get(given(sql=text, tables=tables, parameters=parameters), output=output)

    def table(
        self,
        source: Side,
        *,
        dedupe: Dedupe | None = None,
        where: str | None = None,
        select: Names | None = None,
        sorted_by: Names | None = None,
        final: bool | None = None,
    ) -> Query:
        """As `rabbet.table`, for a query that runs on this server."""
        side = query.table(source, dedupe=dedupe, where=where, select=select, sorted_by=sorted_by, final=final)
        return Query(side.spec, self._link)

    def get(self, source: Side, *, output: Library | None = None) -> Any:
        """Reads a table, or runs a query or a spec.

        The result is a frame of the same library as the first frame in the request, or a pyarrow Table if there is
        none, unless `output` says.
        """
        return self.table(source).collect(output)

    def explain(self, source: Side, *, analyze: bool = False) -> Explanation:
        """How a query or a spec would run; with `analyze`, runs it and adds the real rows and times."""
        return self.table(source).explain(analyze=analyze)

    def put(self, name: str, frame: Frame | os.PathLike[str] | files.File) -> int:
        """Makes or replaces a table in the server's memory, whole or not at all. Returns its number of rows."""
        return self._upload("put", name, frame)

    def materialize(self, name: str, source: Side) -> int:
        """Keeps the result of a query or a spec on the server, as a memory table. Returns its number of rows."""
        return self._keep("materialize", source, table=name)

    def drop(self, name: str) -> None:
        """Forgets a table. A stored table's files are deleted."""
        self._act("drop", table=name)

    def tables(self) -> dict[str, TableInfo]:
        """The server's tables, by name."""
        return self._link.backend().tables()

    def stats(self) -> dict[str, Any]:
        """The server's `version`, `allocated_bytes`, `pooled_bytes`, `vector_bits`, `threads` and more."""
        return dict(self._act("stats"))

    def create(
        self,
        name: str,
        *,
        key: Names,
        version: str | None = None,
        deleted: str | None = None,
        partition_by: str | None = None,
        background_merges: bool | None = None,
    ) -> None:
        """Makes a stored table, which shows one row for each key. The first insert fixes its columns.

        Args:
            name: The table's name.
            key: The columns that identify a row.
            version: The column whose highest value wins; among equals, or without one, the last inserted does.
            deleted: A column that, when true or non-zero in the winning row, hides the key.
            partition_by: An expression that groups rows into parts, such as `"yyyymmdd(time)"`.
            background_merges: False leaves parts as they are until `optimize`.
        """
        self._act(
            "create",
            table=name,
            key=key,
            version=version,
            deleted=deleted,
            partition_by=partition_by,
            background_merges=background_merges,
        )

    def insert(self, name: str, frame: Side, *, id: str | None = None) -> int:
        """Adds rows to a stored table, all or none. They are durable once this returns, with their number.

        Args:
            name: The table's name.
            frame: A frame or a file; or a table's name, a query or a spec, which runs on the server.
            id: Names the insert, so that it is applied once however often it is sent.
        """
        if isinstance(frame, str | Query | Mapping):
            return self._keep("insert", frame, table=name, id=id)
        return self._upload("insert", name, frame, id)

    def delete(
        self,
        name: str,
        keys: "Side | None" = None,
        *,
        where: str | None = None,
        version: "Version | None" = None,
        id: str | None = None,
    ) -> int:
        """Deletes some keys of a stored table, or the rows that pass a condition. Returns the number of deletions.

        Args:
            name: The table's name.
            keys: A frame, a file or a query with the key's columns, and optionally the version column.
            where: A condition on the rows that a read shows, in place of `keys`.
            version: The deletions' version, as a number, a datetime, or an expression such as `"now()"`. By default
                that in `keys`, or else that of each row that is deleted. Later rows with no higher version stay hidden.
            id: As for `insert`.
        """
        from rabbet import _parameters

        at = _parameters.version(version)
        if keys is None:
            return int(self._act("delete", table=name, where=where, version=at, id=id)["rows"])
        with self._opened(keys, name) if isinstance(keys, files.File | os.PathLike) else nullcontext(keys) as rows:
            return self._keep("delete", rows, table=name, where=where, version=at, id=id)

    def alter(
        self,
        name: str,
        *,
        add: "Mapping[str, str | pa.DataType] | None" = None,
        rename: Mapping[str, str] | None = None,
        drop: Names | None = None,
        widen: "Mapping[str, str | pa.DataType] | None" = None,
        id: str | None = None,
    ) -> None:
        """Changes a stored table's columns, all or none, without rewriting its parts.

        Args:
            name: The table's name.
            add: New columns, each with a pyarrow type or one that CAST takes. An insert may leave them out.
            rename: The new name for each old one.
            drop: Columns to drop.
            widen: For each column, by its new name, a type that holds every value of its present one.
            id: As for `insert`.
        """
        self._act("alter", table=name, add=_types(add), rename=rename, drop=drop, widen=_types(widen), id=id)

    def optimize(self, name: str, *, purge: bool = False) -> None:
        """Merges each partition of a stored table into one part.

        With `purge`, deleted keys leave the disk too. An older version of one then shows if it arrives.
        """
        self._act("optimize", table=name, purge=purge)

    def backup(self, name: str, path: str | os.PathLike[str]) -> None:
        """Copies a stored table as it is now to a file, with its deletions, its order of inserts and its indexes."""
        self._link.backend().backup(name, files.absolute(path))

    def restore(self, name: str, path: str | os.PathLike[str]) -> None:
        """Makes a new stored table of a backup, whole or not at all."""
        self._link.backend().restore(name, files.absolute(path))

    def parts(self, name: str) -> list[Part]:
        """The parts of a stored table, by partition and first insert."""
        return [Part(part["name"], part["partition"], part["rows"]) for part in self._act("parts", table=name)["parts"]]

    def prepare(self, name: str, *, on: Names, time: str | None = None) -> None:
        """Keeps an index of a table for later joins on these keys and, for `asof` and `window`, this time."""
        self._act("prepare", table=name, on=on, time=time)

    def open_stream(
        self,
        source: Query | Mapping[str, Any],
        streams: Mapping[str, "pa.Schema | Frame"],
        *,
        time: str | Mapping[str, str] | None = None,
        emit: Literal["new", "changes", "final"] | None = None,
        lateness: str | timedelta | None = None,
        late: Literal["refuse", "return"] | None = None,
        sources: Sequence[str] | None = None,
        idle: str | timedelta | None = None,
        resume: str | None = None,
        output: Library | None = None,
    ) -> "StreamJoin":
        """Starts a join of streams, and of tables with them.

        >>> paid = rabbet.stream("orders", keep={"time": "1h"}).join(rabbet.stream("payments", keep="none"), on="id")
        >>> with client.open_stream(paid, {"orders": orders, "payments": payments}, time="time") as running:
        ...     running.send("orders", {"id": 1, "time": noon})
        ...     running.send("payments", payments)
        ...     running.receive()

        Args:
            source: A query in which a side is a `rabbet.stream`, or such a spec.
            streams: Each stream's columns: a pyarrow Schema, or a frame like those to come, whose rows are not sent.
            time: The column that holds an event's time, or one for each stream. Without it, the server's clock counts.
            emit: `"changes"` gives each step's difference from the one before, with a column `_op` of -1 or 1.
                `"final"` gives each driving event's rows once, when it leaves its time window.
            lateness: How far out of order events may come, such as `"5s"`. They wait that long, and step in order.
            late: `"return"` hands an event that is later than that back through `late()`, rather than refusing it.
            sources: The names of sources that each have a clock of their own. The slowest holds the watermark.
            idle: How long a source may be silent, by the machine's clock, and still hold it.
            resume: The `resume` of an earlier join's `sync()`, to go on from there.
            output: The library of the results; by default, that of the first frame in `streams`.
        """
        from rabbet.streaming import StreamJoin

        options = given(emit=emit, lateness=lateness, late=late, sources=sources, idle=idle, resume=resume)
        spec = {**(source.spec if isinstance(source, Query) else spec_of(source)), **options}
        if not has_stream(spec):
            raise InvalidRequestError("a stream join needs a side that is a rabbet.stream; for tables alone, use join")
        asked = str(spec.get("late") or "refuse").lower()
        # An event that the engine refuses ends the join, so it hands them all back, and `send` does the refusing.
        request = Request(
            {**spec, "late": "return"} if time and asked == "refuse" else spec, self._link.backend().parse
        )
        if request.files:
            from rabbet import _client_files

            request.take_files_as_frames({name: _client_files.whole(file) for name, file in request.files.items()})
        listed = spec.get("sources", [])
        names = [str(name) for name in listed] if isinstance(listed, list | tuple) else [str(listed)] * bool(listed)
        return StreamJoin(self._link, request, streams, time, output, names, asked == "return")

    def _act(self, action: str, **body: object) -> Json:
        return self._link.backend().act(action, given(**body))

    def _upload(
        self, kind: str, name: str, source: "Frame | os.PathLike[str] | files.File", change_id: str | None = None
    ) -> int:
        if isinstance(source, files.File | os.PathLike):
            with self._opened(source, name if kind == "insert" else None) as reader:
                return self._link.backend().upload(kind, name, reader, change_id)
        _libraries.library_of(source)
        from rabbet import _frames

        rows = _frames.read(source)
        return self._link.backend().upload(
            kind, name, rows.reader(range(len(rows.names))) if rows.streams else rows.to_table(), change_id
        )

    def _opened(
        self, file: os.PathLike[str] | files.File, table: str | None
    ) -> "AbstractContextManager[pa.RecordBatchReader]":
        """A file's rows, named and typed to suit the stored table that they are for, if there is one."""
        from rabbet import _client_files

        definition = None if table is None else self._act("describe", table=table)
        known = None if table is None else self.tables().get(table)
        return _client_files.opened(files.as_file(file), definition, known.schema if known else None)

    def _keep(self, action: str, source: Side, **body: object) -> int:
        with Request(spec_of(source), self._link.backend().parse) as request:
            return self._link.backend().keep(action, request, given(**body))


def _types(columns: "Mapping[str, str | pa.DataType] | None") -> Json:
    def described(kind: "str | pa.DataType") -> Json:
        if isinstance(kind, str):
            return kind
        import base64

        import pyarrow as pa

        if not isinstance(kind, pa.DataType):
            raise InvalidRequestError(f'a type is a pyarrow type or a name such as "BIGINT", not {kind!r}')
        return {"arrow": base64.b64encode(pa.schema({"": kind}).serialize().to_pybytes()).decode()}

    return None if columns is None else {name: described(kind) for name, kind in columns.items()}


def connect(
    url: str | Sequence[str] | None = None,
    token: str | None = None,
    *,
    tls_roots: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
    data: str | os.PathLike[str] | None = None,
    replicate: str | None = None,
    staleness: str | None = None,
    memory: str | int | None = None,
    threads: int | None = None,
    temp: str | os.PathLike[str] | None = None,
    temp_limit: str | int | None = None,
) -> Client:
    """Connects to the server at `url`, or else at RABBET_URL; or else gives an engine of its own, in this process.

    Args:
        url: `grpc://HOST:PORT` on this machine, or `grpc+tls://HOST:PORT`. Given a list of replicas, a call goes on
            to the next if one is down, and a change that is sent again is applied once.
        token: By default RABBET_TOKEN, or else the token that a local server left in `~/.rabbet`.
        tls_roots: A PEM file of the certificates to trust; by default RABBET_TLS_ROOTS, or else the system's.
        timeout: The most seconds that one call may take; the work on it is then stopped.
        data: An own engine's folder for stored tables.
        replicate: `s3://BUCKET/PREFIX`, which makes it a replica, with `data` as its cache.
        staleness: How far its reads may then lag behind other replicas' inserts, such as `"1s"`.
        memory: Its memory limit, in bytes or as `"8G"`.
        threads: The most threads that one of its joins uses.
        temp: Its folder for the rows that do not fit in memory; by default TMPDIR, or else the system's.
        temp_limit: The most that it keeps there, in bytes or as `"100G"`. With 0, a join that does not fit fails.
    """
    settings = given(
        data=data and os.path.abspath(data),  # noqa: PTH100
        replicate=replicate,
        staleness=staleness,
        memory=memory,
        threads=threads,
        temp=temp and os.path.abspath(temp),  # noqa: PTH100
        temp_limit=temp_limit,
    )
    return Client(Link.open(settings, url, token, tls_roots, timeout))
