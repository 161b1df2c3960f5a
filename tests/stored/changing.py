"""A table under random inserts, deletes, alterations and purges, beside a plain map that says what it must show."""

import random

import pyarrow as pa

INTEGERS = [pa.int8(), pa.int16(), pa.int32(), pa.int64()]
SQL_NAMES = dict(zip(INTEGERS, ["TINYINT", "SMALLINT", "INTEGER", "BIGINT"], strict=True))


def rank(value):
    return (value is not None, value)


class ChangingTable:
    """Each step and each check may be given another client of the same table. Rows are held by role, not by name."""

    def __init__(self, seed, client):
        self.random = random.Random(seed)
        self.name = f"t{seed}"
        self.key = ["k", "j"][: 1 + seed % 2]
        self.is_versioned, self.has_flag, self.is_partitioned = (bool(seed >> bit & 1) for bit in (1, 2, 3))
        self.types = {"k": pa.int8(), "j": pa.string(), "v": pa.int8(), "gone": pa.bool_(), "p": pa.int8()}
        self.types["serial"] = pa.int32()
        self.names = {role: role for role in self.types}
        self.added = []
        self.latest = {}
        self.serial = 0
        client.create(
            self.name,
            key=self.key,
            version="v" if self.is_versioned else None,
            deleted="gone" if self.has_flag else None,
            partition_by="p % 3" if self.is_partitioned else None,
            background_merges=self.random.random() < 0.7,
        )
        self.insert(client)
        client.prepare(self.name, on="k")

    def draw(self, values):
        return None if self.random.random() < 0.05 else self.random.choice(values)

    def draw_key(self):
        return {"k": self.draw(range(-20, 20)), "j": self.draw(["a", "b"])}

    def key_of(self, row):
        return tuple(row[role] for role in self.key)

    def frame(self, rows, roles):
        fields = [pa.field(self.names[role], self.types[role], nullable=role != "serial") for role in roles]
        return pa.table([[row[role] for row in rows] for role in roles], pa.schema(fields))

    def offer(self, row):
        rival = self.latest.get(self.key_of(row), row)
        if not self.is_versioned or (rank(row["v"]), "marked" in row) >= (rank(rival["v"]), "marked" in rival):
            self.latest[self.key_of(row)] = row

    def visible(self):
        rows = [row for row in self.latest.values() if "marked" not in row and not (self.has_flag and row["gone"])]
        return sorted(rows, key=lambda row: [rank(value) for value in self.key_of(row)])

    def insert(self, client):
        sent = [role for role in self.types if role not in self.added or self.random.random() < 0.7]
        rows = []
        for _ in range(self.random.choice([1, 5, 80])):
            self.serial += 1
            row = {"v": self.draw(range(3)), "gone": self.random.random() < 0.1, "p": self.draw(range(9))}
            row |= {role: self.draw(range(99)) for role in self.added if role in sent}
            rows.append({**self.draw_key(), **row, "serial": self.serial})
        assert client.insert(self.name, self.frame(rows, sent)) == len(rows)
        for row in rows:
            self.offer(row)

    def delete(self, client):
        version = self.random.choice([None, None, 1, 2]) if self.is_versioned else None
        keys = [self.draw_key() for _ in range(6)]
        if self.random.random() < 0.5:
            bound = self.random.randrange(4)
            count = client.delete(self.name, where=f"p < {bound}", version=version)
            hidden = [row for row in self.visible() if row["p"] is not None and row["p"] < bound]
        elif version is None:
            count = client.delete(self.name, self.frame(keys, self.key))
            hidden = [row for row in self.visible() if self.key_of(row) in map(self.key_of, keys)]
        else:
            hidden = [{**key, "v": version} for key in keys]
            if version == 1:
                count = client.delete(self.name, self.frame(hidden, [*self.key, "v"]))
            else:
                count = client.delete(self.name, self.frame(hidden, self.key), version=version)
        assert count == len(hidden)
        for row in hidden:
            self.offer({**row, "v": row["v"] if version is None else version, "marked": True})

    def unused_name(self):
        """Often one that another column has had."""
        return self.random.choice(
            [name for name in 'abcde"f G' if name not in self.names.values()] or [f"n{self.serial}"]
        )

    def add(self, client):
        if len(self.added) < 3:
            self.serial += 1
            role, name = f"added {self.serial}", self.unused_name()
            client.alter(self.name, add={name: pa.int8()})
            self.types[role], self.names[role] = pa.int8(), name
            self.added.append(role)

    def drop(self, client):
        if self.added:
            role = self.added.pop(self.random.randrange(len(self.added)))
            client.alter(self.name, drop=self.names.pop(role))
            del self.types[role]

    def rename(self, client):
        role, name = self.random.choice([role for role in self.types if role != "p"]), self.unused_name()
        client.alter(self.name, rename={self.names[role]: name})
        self.names[role] = name

    def widen(self, client):
        if roles := [role for role, kind in self.types.items() if kind in INTEGERS[:-1]]:
            role = self.random.choice(roles)
            self.types[role] = INTEGERS[INTEGERS.index(self.types[role]) + 1]
            client.alter(self.name, widen={self.names[role]: SQL_NAMES[self.types[role]]})

    def optimize(self, client):
        client.optimize(self.name)

    def purge(self, client):
        client.optimize(self.name, purge=True)
        self.latest = {self.key_of(row): row for row in self.visible()}
        assert sum(part.rows for part in client.parts(self.name)) == len(self.latest)

    def step(self, client):
        rare = [self.add, self.drop, self.rename, self.widen, self.optimize, self.purge]
        self.random.choice([*[self.insert] * 7, *[self.delete] * 4, *rare])(client)

    def shown(self, rows):
        return [{self.names[role]: row.get(role) for role in self.types} for row in rows]

    def check(self, client):
        read = client.get(self.name)
        assert list(zip(read.schema.names, read.schema.types, strict=True)) == [
            (self.names[role], kind) for role, kind in self.types.items()
        ]
        assert read.to_pylist() == self.shown(self.visible())
        asked = self.random.sample(range(-20, 20), 8)
        spec = {"left": self.frame([{"k": k} for k in asked], ["k"]), "right": self.name, "on": self.names["k"]}
        assert "prepared" in client.explain(spec).text
        assert client.get(spec).to_pylist() == self.shown(row for k in asked for row in self.visible() if row["k"] == k)
