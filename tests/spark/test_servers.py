"""Where the engine runs, what a failed task leaves, and where the token goes."""

import json
import os

import pyarrow as pa
import pytest
from pyspark import TaskContext
from pyspark.sql import functions as sql

import rabbet
from support.server import eventually


def is_idle(client):
    stats = client.stats()
    return (stats["allocated_bytes"], stats["running_calls"]) == (0, 0)


def sides(spark, partitions):
    return spark.range(2000, numPartitions=partitions), spark.range(0, 2000, 2, 1).withColumn(
        "half", sql.expr("id div 2")
    )


def test_each_executor_has_one_server_and_leaves_it_empty(spark, spark_folder):
    assert rabbet.spark.join(*sides(spark, 8), on="id").count() == 1000
    notes = list(spark_folder.rglob("rabbet/server.json"))
    addresses = [json.loads(note.read_text()) for note in notes]
    assert len({address["url"] for address in addresses}) == len(notes) == 2
    assert all(note.stat().st_mode & 0o077 == 0 for note in notes)
    for address in addresses:
        with rabbet.connect(**address) as client:
            assert eventually(lambda: is_idle(client), seconds=20)


def test_a_given_server_gets_a_broadcast_side_once_an_executor(spark, spark_folder, servers, capsys):
    server = servers[1]
    uploads = server.log().count("DoPut")
    joined = rabbet.spark.join(*sides(spark, 8), on="id", url=server.url, token=server.token)
    # The driver's two empty tables are logged as their calls end.
    assert eventually(lambda: server.log().count("DoPut") == uploads + 2)
    before = server.log()
    assert sorted(joined.collect()) == [(2 * i, i) for i in range(1000)]

    def calls(kind):
        return server.log().count(kind) - before.count(kind)

    assert eventually(lambda: calls("DoExchange") == 8)
    indexes = calls("DoAction")
    with rabbet.connect(server.url, server.token) as client:
        assert eventually(lambda: is_idle(client), seconds=20)
    assert eventually(lambda: 1 <= calls("DoPut") == indexes <= 2)

    joined.explain(extended=True)
    shown = capsys.readouterr().out + joined._jdf.queryExecution().executedPlan().toString()
    events = "".join(path.read_text() for path in (spark_folder / "events").rglob("events_*") if path.suffix != ".crc")
    assert "rabbet_broadcast_hash" in shown
    assert "rabbet_broadcast_hash" in events
    assert server.token not in shown + events + server.log()


@pytest.mark.parametrize("strategy", ["broadcast_hash", "shuffle_hash"])
def test_a_failed_task_gives_the_same_rows_and_leaves_nothing(spark, servers, strategy):
    def fail_midway(batches):
        attempt = TaskContext.get().attemptNumber()
        for batch in batches:
            if attempt == 0 and TaskContext.get().partitionId() == 0:
                os._exit(1)
            yield batch.append_column("attempt", pa.array([attempt] * batch.num_rows))

    left = spark.range(4000, numPartitions=2).select((sql.col("id") % 40).alias("k"), "id")
    right = spark.range(400, numPartitions=2).select((sql.col("id") % 40).alias("k"), sql.col("id").alias("partner"))
    joined = rabbet.spark.join(
        left, right, on="k", match="last", strategy=strategy, url=servers[1].url, token=servers[1].token
    )
    rows = joined.mapInArrow(fail_midway, "k long, id long, partner long, attempt long").collect()
    assert {row.attempt for row in rows} == {0, 1}
    assert sorted((row.id, row.partner) for row in rows) == [(i, 360 + i % 40) for i in range(4000)]
    with rabbet.connect(servers[1].url, servers[1].token) as client:
        assert eventually(lambda: is_idle(client), seconds=20)
