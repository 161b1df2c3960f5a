"""Times what a Python caller waits for: from frames to a frame, against the library's own join, and whole scripts.

Each workload has a new process for each engine, so Rabbet's time includes what its JVM has yet to compile.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from habits import in_rounds
from race import median_seconds, signature
from report import MOST_LEAD
from runners import Way, run_pandas, run_polars
from workloads import WORKLOADS, Draw, Tables, Workload

import rabbet

WARM_SECONDS, PEER_WARM_SECONDS = 2.0, 0.5
PEERS = {"polars": run_polars, "pandas": run_pandas}
FRAMES: dict[str, Callable[[Any], Any]] = {
    "polars": lambda table: pl.DataFrame(table).rechunk(),
    "pandas": lambda table: table.to_pandas(),
}
SCRIPT = "import sys, polars as pl\na, b = map(pl.read_ipc, sys.argv[1:])\n{}"
SCRIPTS = {
    "wide-medium": "a.join(b, on=ON)",
    "random-1m": "a.join(b, on=ON)",
    "random-10m": "a.join(b, on=ON)",
    "asof-keyed": "a.join_asof(b, on='time', by=ON, check_sortedness=False)",
}


def with_frames(spec: Any, frames: dict[str, Any]) -> Any:
    if isinstance(spec, str):
        return frames[spec]
    return spec | {side: with_frames(spec[side], frames) for side in ("left", "right")}


def run_rabbet(library: str, workload: Workload, tables: Tables) -> list[Way]:
    spec = with_frames(workload.spec, {name: FRAMES[library](table) for name, table in tables.items()})
    return [Way(rabbet.table(spec).collect, pa.table)]


def measure(library: str, is_peer: bool, name: str, folder: Path) -> tuple[float, list[float]] | None:
    """The seconds of the engine's fastest way, and its answer; None if it has no such join."""
    tables = {path.stem: pa.ipc.open_file(pa.py_buffer(path.read_bytes())).read_all() for path in folder.iterdir()}
    found = []
    for way in (PEERS[library] if is_peer else partial(run_rabbet, library))(WORKLOADS[name], tables):
        seconds, result = median_seconds(way.run, PEER_WARM_SECONDS if is_peer else WARM_SECONDS)
        found.append((seconds, signature(way.to_arrow(result))))
    return min(found, default=None)


def apart(library: str, is_peer: bool, name: str, folder: Path) -> tuple[float, list[float]] | None:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, library, is_peer, name, folder).result()


def race_frames(library: str, name: str, folder: Path) -> tuple[float, float] | None:
    theirs = apart(library, True, name, folder)
    ours = theirs and apart(library, False, name, folder)
    if not theirs or not ours:
        return None
    if not np.allclose(ours[1], theirs[1], rtol=1e-9):
        raise SystemExit(f"{name}: Rabbet answers {ours[1]}, and {library} {theirs[1]}")
    return theirs[0], ours[0]


def race_scripts(name: str, folder: Path) -> tuple[float, float] | None:
    if name not in SCRIPTS:
        return None
    fields = {field: value for field, value in WORKLOADS[name].spec.items() if field not in ("left", "right")}
    joins = [SCRIPTS[name].replace("ON", repr(fields["on"])), f"import rabbet; rabbet.join(a, b, **{fields})"]
    commands = [[sys.executable, "-c", SCRIPT.format(join), f"{folder}/a.arrow", f"{folder}/b.arrow"] for join in joins]
    theirs, ours = in_rounds([partial(subprocess.check_call, command) for command in commands], 3)
    return theirs, ours


def main() -> None:
    races: dict[str, Callable[[str, Path], tuple[float, float] | None]]
    races = {**{library: partial(race_frames, library) for library in PEERS}, "script": race_scripts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(WORKLOADS)}; all by default")
    parser.add_argument("--races", nargs="+", choices=races, default=list(races))
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the rows of every table")
    arguments = parser.parse_args()
    leads: dict[str, list[float]] = {race: [] for race in arguments.races}
    print("| workload |", *(f"{race} | Rabbet | lead |" for race in leads))
    for name in arguments.workloads or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            for table, rows in WORKLOADS[name].make(Draw(1, arguments.scale)).items():
                with pa.ipc.new_file(f"{folder}/{table}.arrow", rows.schema) as file:
                    file.write_table(rows.combine_chunks())
            print(f"| {name} |", end="")
            for race, found in leads.items():
                if times := races[race](name, Path(folder)):
                    found.append(times[0] / times[1])
                    print(
                        *(f" {1000 * one:,.{2 if one < 0.01 else 0}f} |" for one in times), f"{found[-1]:.1f} |", end=""
                    )
                else:
                    print(" - | - | - |", end="")
            print(flush=True)
    for race, found in leads.items():
        if found:
            mean = statistics.geometric_mean(min(lead, MOST_LEAD) for lead in found)
            print(
                f"{race}: {mean:.2f}x (geometric mean, no lead counted over {MOST_LEAD}),"
                f" and {min(found):.2f}x at worst"
            )


if __name__ == "__main__":
    main()
