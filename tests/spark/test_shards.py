"""Tables spread over two real servers."""

from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
from pyspark.errors import PythonException
from pyspark.sql import functions as sql

import rabbet
from rabbet import _hash, shards
from rabbet._address import Address
from rabbet._connection import Connection
from support.spark import rows_of


def create(servers, name, **definition):
    return shards.create([one.url for one in servers], name, token=[one.token for one in servers], **definition)


def reopen(servers, name):
    return shards.open([one.url for one in servers], name, token=[one.token for one in servers])


@pytest.fixture
def buckets(servers):
    with closing(Connection(Address.of(servers[0].url, servers[0].token))) as connection:
        yield lambda *columns, count=1 << 32: _hash.buckets(connection, columns, len(columns[0]), count).tolist()


def test_the_hash_never_changes(buckets):
    """Tables on disk were routed by these numbers. The reference is the definition, in plain integers."""

    def mixed(word):
        word = (word + 0x9E3779B97F4A7C15) % 2**64
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        return word ^ word >> 31

    def sequence(words):
        return sum(mixed(word + position * 0x9E3779B97F4A7C15) for position, word in enumerate(words))

    one, null = 0x3FF0000000000000, 0x6E756C6C6E756C6C
    words = [
        (1, one),
        (True, one),
        (None, null),
        (float("nan"), 0x7FF8000000000000),
        (date(1969, 12, 31), -86_400 * 10**9),
        (timedelta(seconds=2), 2 * 10**9),
        ("", 0),
        ("é" * 40_000, sequence("é".encode() * 40_000)),
        ([1, None], sequence([one, null])),
        ({"a": 1, "b": None}, mixed(one) + mixed(null)),
    ]
    for value, word in words:
        assert buckets(pa.array([value])) == [mixed(word) % 2**32]
    assert buckets(pa.array([1]), pa.array(["a"])) == [mixed(mixed(one) + sequence(b"a")) % 2**32]
    first_release = [264163037, 1275153812, 2653149179, 3866833925]
    assert buckets(pa.array([1, 2, None, -7]), pa.array(["a", "", "é", None])) == first_release


TEXTS = pa.array(["", None, "a", "a much longer text", "a"])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (pa.array([0, 7, None], pa.uint8()), pa.array([-0.0, 7, None], pa.float32())),
        (pa.array([2**53 + 1, 2**64 - 1], pa.uint64()), pa.array([Decimal(2**53 + 1), Decimal(2**64 - 1)])),
        (
            pa.array([Decimal(i) / 1000 for i in range(999)], pa.decimal128(38, 30)),
            pa.array([i / 1000 for i in range(999)]),
        ),
        (pa.array([float("nan")]), pa.array([-float("nan")], pa.float32())),
        (pa.array([date(1, 1, 1)]), pa.array([datetime(1, 1, 1)], pa.timestamp("s"))),
        (
            pa.array([datetime(2024, 1, 1, tzinfo=UTC)]),
            pa.array([1704067200 * 10**9], pa.timestamp("ns", "Asia/Tokyo")),
        ),
        (TEXTS[1:], TEXTS.cast(pa.binary_view())[1:]),
        (TEXTS[1:], TEXTS.dictionary_encode()[1:]),
        (pa.array([[9], [1, 2], None])[1:], pa.array([[1.0, 2.0], None], pa.list_(pa.float64(), 2))),
    ],
)
def test_equal_values_hash_alike(buckets, one, other):
    assert buckets(one) == buckets(other)


def test_a_wrong_list_of_servers_is_an_error(servers):
    table = create(servers, "t", key="id")
    assert reopen(servers, "t") == table
    with pytest.raises(rabbet.InvalidRequestError, match=r"shard 2 of 2 .* server 1 of 2"):
        reopen(servers[::-1], "t")
    with pytest.raises(rabbet.InvalidRequestError, match=r"shard 1 of 2 .* server 1 of 1"):
        reopen(servers[:1], "t")
    table.drop()
    create(servers[1:], "t", key="id")
    with pytest.raises(rabbet.InvalidRequestError, match="already"):
        create(servers, "t", key="id")
    assert servers[0].tables() == []
    create(servers[:1], "t", key="id")
    with pytest.raises(rabbet.InvalidRequestError, match="another table"):
        table.insert(pa.table({"id": [1]}))
    with pytest.raises(rabbet.InvalidRequestError, match="version"):
        create(servers, "u", key="id", shard_by="region")


def test_tables_sharded_alike_join_in_place(spark, servers):
    orders = spark.range(300, numPartitions=2).select("id", (sql.col("id") % 50).cast("int").alias("customer"))
    customers = pa.table({"number": [float(i) for i in range(20, 70)], "name": [f"n{i}" for i in range(50)]})
    rabbet.spark.write(orders, create(servers, "orders", key=["customer", "id"], shard_by="customer"))
    assert create(servers, "customers", key="number").insert(customers) == 50
    assert all(0 < server.get("orders").num_rows < 300 for server in servers)

    left, right = (rabbet.spark.read(spark, reopen(servers, name)) for name in ("orders", "customers"))
    alike, unlike = ({"left_on": key, "right_on": "number", "how": "full"} for key in ("customer", "id"))
    assert rabbet.spark.explain(left, right, **alike).strategy == "in_place"
    assert rabbet.spark.explain(left, right, **unlike).strategy == "shuffle_merge"
    joined = rabbet.spark.join(left, right, **alike)
    assert "Exchange" not in joined._jdf.queryExecution().executedPlan().toString()
    assert left.rdd.getNumPartitions() == 2
    own = orders.join(spark.createDataFrame(customers), sql.expr("customer = number"), "full")
    found = rows_of({"read": left, "written": orders, "joined": joined, "own": own})
    assert (found["read"], found["joined"]) == (found["written"], found["own"])


def test_a_key_on_two_shards_shows_once(spark, servers, buckets):
    low, high = (buckets(pa.array(range(9)), count=2).index(shard) for shard in (0, 1))
    rows = [
        ("newer on low", low, 2, False),
        ("newer on low", high, 1, False),
        ("tie", high, 1, False),
        ("tie", low, 1, False),
        ("deleted", low, 2, True),
        ("deleted", high, 1, False),
        ("back again", low, 2, None),
        ("back again", high, 1, True),
    ]
    table = create(servers, "moving", key="id", shard_by="region", version="version", deleted="gone")
    table.insert(pa.table(list(zip(*rows, strict=True)), names=["id", "region", "version", "gone"]))
    table.optimize()
    assert sorted(rabbet.spark.read(spark, reopen(servers, "moving")).collect()) == [rows[6], rows[0], rows[2]]


def test_a_shard_that_is_down_is_an_error(spark, servers, start_server, tmp_path):
    doomed = start_server("--data", tmp_path)
    table = create([servers[0], doomed], "t", key="id")
    table.insert(pa.table({"id": range(100)}))
    frame = rabbet.spark.read(spark, table)
    doomed.kill()
    with pytest.raises(PythonException, match=f"{doomed.url} cannot be reached") as failure:
        frame.collect()
    assert doomed.token not in str(failure.value)
    with pytest.raises(rabbet.ServerUnavailableError):
        table.insert(pa.table({"id": range(100, 200)}))
    assert max(servers[0].get("t")["id"].to_pylist()) < 100
