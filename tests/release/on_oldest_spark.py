"""Run by test_platform_wheel.py with Spark 3.5 on the path: the route over Flight, against Spark's own answers."""

import psutil
import pyspark
import pytest
from pyspark.sql import SparkSession

import rabbet
from support.spark import rows_of

assert pyspark.__version__.startswith("3.5.")
with pytest.raises(rabbet.InvalidRequestError, match=r"needs Spark 4\.3, not 3\.5"):
    rabbet.spark.configure(SparkSession.builder)

settings = {
    "spark.master": "local[1]",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.session.timeZone": "America/New_York",
    "spark.sql.codegen.wholeStage": "false",
}
with SparkSession.builder.config(map=settings).getOrCreate() as spark:
    assert spark._jvm.System.getProperty("java.specification.version") == "17"
    left = spark.range(40).selectExpr(
        "id",
        "nullif(id % 7, 3) k",
        "timestamp_seconds(1710000000 + 3600 * id) time",
        "named_struct('at', array(timestamp_seconds(id)), 'price', id * 1.5, 'text', string(id)) nested",
    )
    right = spark.range(0, 40, 4).selectExpr("id k", "timestamp_seconds(1710000000 + 3600 * id) time", "id other")
    days = ["id", "CAST(time AS DATE) AS day"]
    found = {
        "held": rabbet.spark.join(left, right.drop("time"), on="k", select=days, strategy="broadcast_hash"),
        "shuffled": rabbet.spark.join(left, right.drop("time"), on="k", how="left", strategy="shuffle_hash"),
        "by time": rabbet.spark.join(left, right, asof="time", select=["id", "other"], strategy="shuffle_merge"),
    }
    wanted = {
        "held": left.join(right.drop("time"), "k").selectExpr(*days),
        "shuffled": left.join(right.drop("time"), "k", "left").select(*left.columns, "other"),
        "by time": left.selectExpr("id", "id - id % 4 other"),
    }
    assert rows_of(found) == rows_of(wanted)
    lines = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
    servers = [line for line in lines if "serve" in line and line[0].startswith(f"{rabbet.__path__[0]}/_home/runtime/")]
    assert len(servers) >= 2, "the driver's server and the executor's run on the wheel's own runtime"
