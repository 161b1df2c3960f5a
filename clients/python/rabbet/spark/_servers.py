"""Where the engine runs: at a given address, or in one private server for each executor."""

import contextlib
import fcntl
import json
import os
import shlex
import subprocess
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil
from pyspark.sql import SparkSession

from rabbet._address import Address
from rabbet._connection import Connection
from rabbet._server import PrivateServer
from rabbet.errors import AuthenticationError, InvalidRequestError, ServerUnavailableError

_planner_lock = threading.Lock()
_planner: PrivateServer | None = None


@dataclass(frozen=True)
class Servers:
    given: Address | None
    flags: tuple[str, ...]
    """For private servers."""

    @classmethod
    def of(
        cls, session: SparkSession, url: str | None, token: str | None, tls_roots: str | os.PathLike[str] | None
    ) -> "Servers":
        if url := url or os.environ.get("RABBET_URL"):
            return cls(Address.of(url, token, tls_roots), ())
        flags = shlex.split(session.conf.get("spark.rabbet.serverFlags", None) or "")
        if not any(flag.startswith("--threads") for flag in flags):
            # Spark runs a task for each core already.
            flags.append(f"--threads={max(int(float(session.conf.get('spark.task.cpus', None) or 1)), 1)}")
        return cls(None, tuple(flags))

    def from_driver(self) -> contextlib.closing[Connection]:
        """For checking specs against empty tables."""
        return contextlib.closing(Connection(self.given or _planner_address()))

    def from_task(self) -> contextlib.closing[Connection]:
        return contextlib.closing(Connection(self.given) if self.given else _executor_connection(self.flags))


def check_session(session: SparkSession) -> None:
    if not hasattr(session, "_jsparkSession"):
        raise InvalidRequestError("rabbet.spark needs a classic Spark session, not one of Spark Connect")


def _planner_address() -> Address:
    global _planner
    with _planner_lock:
        if _planner is None or _planner.has_ended():
            _planner = PrivateServer(["--cold"])
        return Address.of(_planner.url, _planner.token)


@contextlib.contextmanager
def executor_folder() -> Iterator[Path]:
    """A folder that only this executor's workers use, locked against the others. Spark deletes it at the end."""
    folder = Path(os.environ["SPARK_LOCAL_DIRS"].split(",")[0], "rabbet")
    folder.mkdir(mode=0o700, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def _executor_connection(flags: tuple[str, ...]) -> Connection:
    with executor_folder() as folder:
        note = folder / "server.json"
        with contextlib.suppress(FileNotFoundError, ServerUnavailableError, AuthenticationError):
            return _connection_from(note)
        _start_keeper(note, flags)
        return _connection_from(note)


def _connection_from(note: Path) -> Connection:
    connection = Connection(Address.of(**json.loads(note.read_text())))
    connection.run(lambda calls: calls.act("stats", {}))
    return connection


def _start_keeper(note: Path, flags: tuple[str, ...]) -> None:
    """Spark ends Python workers when it likes, so the server belongs to a process of its own."""
    ancestors = psutil.Process().parents()
    executor = next((process for process in ancestors if process.name() == "java"), ancestors[0])
    keeper = subprocess.Popen(
        [sys.executable, "-m", "rabbet._keeper", str(executor.pid), str(note), *flags],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        text=True,
        start_new_session=True,
    )
    assert keeper.stdout is not None
    with keeper.stdout as output:
        said = []
        for line in output:
            if line == "ready\n":
                return
            said.append(line)
    keeper.wait()
    raise ServerUnavailableError(f"this executor's server did not start: {''.join(said).strip()}")
