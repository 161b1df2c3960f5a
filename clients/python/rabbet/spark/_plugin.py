"""Loads the plugin that runs Spark's joins on the engine, inside the executors."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from rabbet._home import HOME, LIB, RUNTIME, launcher
from rabbet._json import Json
from rabbet.errors import InvalidRequestError, ServerUnavailableError
from rabbet.spark._analysis import Side
from rabbet.spark._strategy import Choice

_EXTENSION = "dev.rabbet.spark.RabbetExtensions"
_SPARK = "4.3"
# Spark has the engine's other libraries.
_ENGINE_JARS = ("join-kernels", "vector-ops", "re2j")


def configure(builder: SparkSession.Builder) -> SparkSession.Builder:
    """Adds the plugin to a builder's jars and extensions, and returns the builder. Call it after setting your own.

    Unless the builder names a cluster, this also points the process's JAVA_HOME at a JDK 25, for Spark to start on.
    """
    if not pyspark.__version__.startswith(f"{_SPARK}."):
        raise InvalidRequestError(
            f"the plugin needs Spark {_SPARK}, not {pyspark.__version__}; rabbet.spark.join works without it"
        )
    options = builder._options
    if "spark.remote" in options:
        raise InvalidRequestError("the plugin runs in Spark's server, so a client of Spark Connect cannot load it")
    if pyspark.SparkContext._gateway is not None or "PYSPARK_GATEWAY_PORT" in os.environ:
        _require_loaded()
    elif str(options.get("spark.master", "local")).startswith("local"):
        finder = HOME / ("spark" if RUNTIME.is_dir() else "bin") / "find-java.sh"
        os.environ["JAVA_HOME"] = _output_of(["bash", "-c", 'source "$0" && echo "$JAVA_HOME"', str(finder)])
    for setting, added in {
        "spark.jars": [jar.as_uri() for jar in _jars()],
        "spark.sql.extensions": [_EXTENSION],
    }.items():
        listed = [item.strip() for item in str(options.get(setting) or "").split(",") if item.strip()]
        builder = builder.config(setting, ",".join(dict.fromkeys([*listed, *added])))
    return builder


def joined(
    frames: dict[Side, DataFrame], fields: dict[str, Json], choice: Choice, is_forced: bool, output: StructType
) -> DataFrame | None:
    """The join on the plugin's operator, if the session has the plugin and that can run the join as it was chosen."""
    session = frames["left"].sparkSession
    jvm: Any = session._jvm
    if not _is_on_class_path(jvm):
        return None
    plan = jvm.dev.rabbet.spark.plan
    if not plan.JoinSelection.isEnabledIn(session._jsparkSession):
        return None
    planner = plan.SpecPlanner(frames["left"]._jdf, frames["right"]._jdf, json.dumps(fields))
    found = planner.frame(choice.strategy, is_forced, choice.held == "right").orElse(None)
    frame = None if found is None else DataFrame(found, session)
    # Python gives a few computed columns another type, and a join has one schema however it runs.
    return frame if frame is not None and frame.schema == output else None


def _is_on_class_path(jvm: Any) -> bool:
    return bool(jvm.org.apache.spark.util.Utils.classIsLoadable(_EXTENSION))


def _require_loaded() -> None:
    """A JVM that has started takes no more jars, and Spark would go on without the extension after a warning."""
    pyspark.SparkContext._ensure_initialized()
    if not _is_on_class_path(pyspark.SparkContext._jvm):
        raise InvalidRequestError(
            "Spark's JVM has started without the plugin; call configure before the first session of a new process,"
            f" or give spark-submit --jars {','.join(map(str, _jars()))}"
        )


def _jars() -> list[Path]:
    folder = HOME / "spark"
    if (HOME / "pom.xml").exists():
        _output_of([*launcher(), "--build-spark-plugin"])
        folder = HOME / "spark-plugin" / "target"
    return [
        *folder.glob("spark-plugin-*[0-9].jar"),
        *(jar for name in _ENGINE_JARS for jar in LIB.glob(f"{name}-*.jar")),
    ]


def _output_of(command: list[str]) -> str:
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if ran.returncode:
        raise ServerUnavailableError(ran.stderr.strip())
    return ran.stdout.removesuffix("\n")
