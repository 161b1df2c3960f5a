"""A stored table spread over several servers.

>>> orders = rabbet.shards.create(urls, "orders", key=["customer", "id"], shard_by="customer")
>>> orders.insert(frame)

`rabbet.spark` reads, writes and joins such tables. Each shard remembers its table, its number and the shard key.
"""

import contextlib
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from rabbet import _frames, _hash, _parameters, query
from rabbet._address import Address
from rabbet._backends import Link
from rabbet._connection import Connection
from rabbet._json import Json, given
from rabbet._remote import RemoteEngine
from rabbet._replicas import Replicas, urls_of
from rabbet.client import Client
from rabbet.errors import InvalidRequestError, RabbetError, ServerUnavailableError
from rabbet.options import Frame, Names, Version


@dataclass(frozen=True)
class ShardedTable:
    """What `create` and `open` return. It holds no connection, so it can be sent to another process."""

    name: str
    replicas: tuple[tuple[Address, ...], ...]
    """For each shard, its server or its replicas."""
    key: tuple[str, ...]
    shard_by: tuple[str, ...]
    version: str | None
    deleted: str | None
    identity: str
    """Tells this table from any other of its name."""

    @property
    def servers(self) -> tuple[Address, ...]:
        """Each shard's first."""
        return tuple(replicas[0] for replicas in self.replicas)

    @property
    def keeps_keys_apart(self) -> bool:
        """Whether all the rows of a key are on one shard, so that each shard's own answer is final."""
        return set(self.shard_by) <= set(self.key)

    def insert(self, frame: Frame) -> int:
        """Adds each row to its shard, and returns their number.

        A shard takes all its rows or none, but one may fail after another has succeeded. Insert the frame again then:
        rows replace themselves.
        """
        table = _frames.read(frame).to_table()
        routed = self._routed(table)
        with self._clients() as shards:
            # A shard with no rows is written to as well, since its first insert fixes its columns.
            for shard, rows in zip(shards, routed, strict=True):
                shard.insert(self.name, rows)
        return table.num_rows

    def delete(self, keys: "Frame | None" = None, *, where: str | None = None, version: "Version | None" = None) -> int:
        """As `Client.delete`, with the keys in a frame. If it fails, some shards may be done: delete again."""
        if (keys is None) == (where is None):
            raise InvalidRequestError("delete needs either where or the keys, and not both")
        table = None if keys is None else _frames.read(keys).to_table()
        version = _parameters.version(version)
        with self._clients() as shards:
            if self.keeps_keys_apart:
                routed = [None] * len(shards) if table is None else self._routed(table)
                return sum(
                    shard.delete(self.name, some, where=where, version=version)
                    for shard, some in zip(shards, routed, strict=True)
                )
            # An older row of a key may be on any shard, or may yet come to it, so each gets every deletion.
            if table is not None and (version is not None or self.version in table.column_names):
                return max(shard.delete(self.name, table, version=version) for shard in shards)
            if not shards[0].tables()[self.name].schema.names:
                return 0
            winners = self._winners(shards, table, where, version)
            # A winner is hidden last, so that no older row shows in its place, even after a failure.
            for relation in ("<>", "="):
                for number, shard in enumerate(shards):
                    shard.delete(self.name, query.table(winners, where=f'"$shard" {relation} {number}'))
            return winners.num_rows

    def _winners(
        self, shards: Sequence[Client], keys: pa.Table | None, where: str | None, version: "Version | None"
    ) -> pa.Table:
        """Of these keys' winning rows, or of all that pass: the key, the version to delete at, and the `$shard`."""
        key, own = [_quoted(column) for column in self.key], _quoted(str(self.version))

        def from_all(rows: query.Query, columns: list[str]) -> pa.Table:
            return pa.concat_tables(
                shard.get(query.table(rows, select=[*columns, f'{number} AS "$shard"']), output="pyarrow")
                for number, shard in enumerate(shards)
            )

        keys = from_all(query.table(self.name, where=where), key) if keys is None else keys
        rivals = query.table(self.name).join(keys, on=list(self.key), how="semi", nulls_equal=True)
        # SQL may end in a comment.
        passes, at = f"({where or 'true'}\n)", f"({own if version is None else version}\n)"
        rows = from_all(rivals, [*key, own, f'{passes} AS "$passes"', f'{at} AS "$at"'])
        latest = query.table(rows, dedupe={"by": list(self.key), "version": str(self.version), "keep": "last"})
        winners = query.table(latest, where='"$passes"', select=[*key, f'"$at" AS {own}', '"$shard"'])
        return pa.table(shards[0].get(winners, output="pyarrow"))

    def alter(
        self,
        *,
        add: Mapping[str, str | pa.DataType] | None = None,
        rename: Mapping[str, str] | None = None,
        drop: Names | None = None,
        widen: Mapping[str, str | pa.DataType] | None = None,
        id: str | None = None,
    ) -> None:
        """As `Client.alter`. The columns that `create` was given keep their names.

        If one shard fails after another has changed, a note on the error gives the `id` with which to call again.
        """
        for column in (*self.key, *self.shard_by, self.version, self.deleted):
            if column in (*(rename or ()), *_names(drop or ())):
                raise InvalidRequestError(f'"{column}" cannot be renamed or dropped: the shards know it by its name')
        if widened := set(widen or ()) & set(self.shard_by):
            with contextlib.closing(self.connect(0)) as connection:
                types = self._shard_types(connection)
            for column, kind in types.items():
                if column in widened and _hash.are_apart(kind, pa.string()):
                    raise InvalidRequestError(f'"{column}" cannot be widened: its UUIDs say which shard has a row')
        change = id or uuid.uuid4().hex
        with self._clients() as shards:
            for number, shard in enumerate(shards):
                try:
                    shard.alter(self.name, add=add, rename=rename, drop=drop, widen=widen, id=change)
                except RabbetError as error:
                    if number > 0 or isinstance(error, ServerUnavailableError):
                        error.add_note(f"Some shards may have changed. To finish, alter again with id={change!r}.")
                    raise

    def optimize(self, *, purge: bool = False) -> None:
        """As `Client.optimize`, on each shard."""
        if purge and self.deleted is not None and not self.keeps_keys_apart:
            # The servers take these rows for any others.
            self.delete(where=f"CAST({_quoted(self.deleted)} AS BOOLEAN)")
        with self._clients() as shards:
            for shard in shards:
                shard.optimize(self.name, purge=purge)

    def drop(self) -> None:
        """Deletes every shard."""
        with self._clients() as shards:
            for shard in shards:
                shard.drop(self.name)

    def connect(self, number: int) -> Connection:
        """A connection to a server that has shown that it holds this shard."""
        return Replicas(self.replicas[number]).on_any(partial(self._checked, number))

    @contextlib.contextmanager
    def _clients(self) -> Iterator[list[Client]]:
        """One for each shard, once all are up and in their places."""
        with contextlib.ExitStack() as stack:
            shards = [stack.enter_context(contextlib.closing(Replicas(addresses))) for addresses in self.replicas]
            for number, shard in enumerate(shards):
                shard.on_any(partial(self._checked, number))
            yield [Client(Link(RemoteEngine(shard))) for shard in shards]

    def _routed(self, table: pa.Table) -> list[pa.Table]:
        """Each shard's rows."""
        for column in self.shard_by:
            if column not in table.column_names:
                raise InvalidRequestError(f'the rows have no column "{column}", by which "{self.name}" is sharded')
        routed: list[list[pa.RecordBatch]] = [[] for _ in self.servers]
        with contextlib.closing(self.connect(0)) as connection:
            types = self._shard_types(connection)
            for column, kind in types.items():
                if _hash.are_apart(kind, brought := table.schema.field(column).type):
                    raise InvalidRequestError(
                        f'the column "{column}" is {brought}, but "{self.name}" is sharded by it as {kind}.'
                        " A UUID and its text are on different shards, so cast it first"
                    )
            for batch in table.to_batches():
                keys = [_hash.as_stored(batch.column(column), types.get(column)) for column in self.shard_by]
                for number, rows in _hash.split(connection, batch, keys, len(self.servers)):
                    routed[number].append(rows)
        return [pa.Table.from_batches(batches, table.schema) for batches in routed]

    def _shard_types(self, connection: Connection) -> dict[str, pa.DataType]:
        """Those of `shard_by`, once the first insert has given them."""
        schema = connection.run(lambda calls: calls.schema(self.name))
        return {field.name: field.type for field in schema if field.name in self.shard_by}

    def _checked(self, number: int, connection: Connection) -> Connection:
        url = connection.address.url
        found = _note(connection.run(lambda calls: calls.act("describe", {"table": self.name})), url)
        if found["identity"] != self.identity:
            raise InvalidRequestError(f'"{self.name}" at {url} is a shard of another table of that name')
        if (found["number"], found["count"]) != (number, len(self.servers)):
            raise InvalidRequestError(
                f'{url} holds shard {found["number"] + 1} of {found["count"]} of "{self.name}",'
                f" but is given as server {number + 1} of {len(self.servers)}"
            )
        return connection

    def check(self) -> None:
        """Raises unless every shard is up and in its place."""
        for number in range(len(self.servers)):
            self.connect(number).close()


def create(
    urls: Sequence[str | Sequence[str]],
    name: str,
    *,
    key: Names,
    shard_by: Names | None = None,
    version: str | None = None,
    deleted: str | None = None,
    partition_by: str | None = None,
    token: str | Sequence[str] | None = None,
    tls_roots: str | os.PathLike[str] | None = None,
) -> ShardedTable:
    """Makes a stored table on each server.

    Args:
        urls: For each shard, in an order that must be kept, its server or a list of its replicas.
        name: The table's name on each.
        key: As for `Client.create`, like `version`, `deleted` and `partition_by`.
        shard_by: The columns whose hash picks a row's server; by default `key`. A column outside the key needs
            `version`, as a key can then be on several shards.
        token: One for all servers, or one for each shard. By default as for `rabbet.connect`, like `tls_roots`.
    """
    table = ShardedTable(
        name,
        _addresses(urls, token, tls_roots),
        _names(key),
        _names(shard_by or key),
        version,
        deleted,
        uuid.uuid4().hex,
    )
    if not table.keeps_keys_apart and version is None:
        raise InvalidRequestError(
            f"shard_by {list(table.shard_by)} is not within the key {list(table.key)}, so one key can be on several"
            " shards; name a version column to choose among its rows"
        )
    definition = given(table=name, key=table.key, version=version, partition_by=partition_by)
    # Where a deletion may have to beat another shard's row, the servers must show it, so they are not told of it.
    definition |= given(deleted=deleted if table.keeps_keys_apart else None)
    note = {"identity": table.identity, "count": len(urls), "by": table.shard_by, "deleted": deleted}
    with contextlib.ExitStack() as undo:
        for number, replicas in enumerate(table.replicas):
            shard = {**note, "number": number, "hash": _hash.VERSION}
            _act(replicas, "create", {**definition, "metadata": {"shard": shard}})
            undo.callback(_drop_if_possible, replicas, name)
        undo.pop_all()
    return table


def open(
    urls: Sequence[str | Sequence[str]],
    name: str,
    *,
    token: str | Sequence[str] | None = None,
    tls_roots: str | os.PathLike[str] | None = None,
) -> ShardedTable:
    """Finds a table that `create` made. A list that lacks a shard, or has them in another order, is an error."""
    servers = _addresses(urls, token, tls_roots)
    first = _act(servers[0], "describe", {"table": name})
    note = _note(first, servers[0][0].url)
    table = ShardedTable(
        name, servers, tuple(first["key"]), tuple(note["by"]), first.get("version"), note["deleted"], note["identity"]
    )
    table.check()
    return table


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _quoted(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


def _addresses(
    urls: Sequence[str | Sequence[str]], token: str | Sequence[str] | None, tls_roots: str | os.PathLike[str] | None
) -> tuple[tuple[Address, ...], ...]:
    if isinstance(urls, str) or not urls:
        raise InvalidRequestError("urls must be a list of one or more servers")
    tokens = [token] * len(urls) if token is None or isinstance(token, str) else token
    if len(tokens) != len(urls):
        raise InvalidRequestError(f"there are {len(urls)} servers but {len(tokens)} tokens")
    servers = tuple(
        tuple(Address.of(url, one, tls_roots) for url in urls_of(shard))
        for shard, one in zip(urls, tokens, strict=True)
    )
    if len({server.url for shard in servers for server in shard}) < sum(map(len, servers)):
        raise InvalidRequestError("urls names a server twice; each holds one shard of a table")
    return servers


def _note(description: Json, url: str) -> Json:
    note = (description.get("metadata") or {}).get("shard")
    if note is None:
        raise InvalidRequestError(f'"{description["table"]}" at {url} is not a shard')
    if note["hash"] != _hash.VERSION:
        raise InvalidRequestError(f'"{description["table"]}" at {url} was sharded by a later version of Rabbet')
    return note


def _act(replicas: Sequence[Address], action: str, body: Json) -> Json:
    with contextlib.closing(Replicas(replicas)) as shard:
        return shard.on_any(lambda connection: connection.run(lambda calls: calls.act(action, body)))


def _drop_if_possible(replicas: Sequence[Address], name: str) -> None:
    with contextlib.suppress(RabbetError):
        _act(replicas, "drop", {"table": name})
