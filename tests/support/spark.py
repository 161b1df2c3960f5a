"""A real Spark cluster on this machine: a driver and two executor processes."""

import contextlib
import os
import signal
import subprocess
import sys
from collections import Counter
from functools import reduce
from pathlib import Path
from unittest import mock

import pyspark
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

import rabbet
from support.server import ROOT


def start_cluster(folder, memory_megabytes=1024, **settings):
    """With the plugin loaded."""
    environment = {
        "SPARK_HOME": pyspark.__path__[0],
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(folder),
        "PYSPARK_PYTHON": sys.executable,
    }
    settings = {
        "spark.master": f"local-cluster[2,1,{memory_megabytes}]",
        "spark.executor.memory": f"{memory_megabytes}m",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.locality.wait": "0",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.executorEnv.PYTHONPATH": str(ROOT / "clients" / "python"),
        **settings,
    }
    with mock.patch.dict(os.environ, environment):
        return rabbet.spark.configure(SparkSession.builder.config(map=settings)).getOrCreate()


def rows_of(frames):
    """For each named DataFrame, the multiset of its rows as JSON. One action computes them all."""
    labelled = [
        frame.select(sql.lit(name).alias("name"), sql.to_json(sql.struct("*")).alias("row"))
        for name, frame in frames.items()
    ]
    rows = {name: Counter() for name in frames}
    for name, row in reduce(DataFrame.union, labelled).collect():
        rows[name][row] += 1
    return rows


def jdk_17():
    named = [Path(os.environ["JAVA17_HOME"])] if "JAVA17_HOME" in os.environ else []
    homes = [*named, *(release.parent for release in Path("/usr/lib/jvm").glob("*17*/release"))]
    assert homes, "install a JDK 17, or name one in JAVA17_HOME"
    return homes[0]


def output_of(command, folder, **environment):
    """The exit code and all output. Spark's JVM and its workers end with the command."""
    log = folder / "log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, env={**os.environ, **environment}, cwd=folder, stdout=output, stderr=output, start_new_session=True
        )
    try:
        return process.wait(timeout=280), log.read_text()
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
