"""The time from writing one event to reading its result, through a local server and bare pyarrow.

Run as: .venv/bin/python bench/stream_round_trip.py
"""

import json
import os
import secrets
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import flight

KEYS = 100_000
EVENTS = 20_000
ROW = pa.struct([("k", pa.int64()), ("v", pa.int64())])
SCHEMA = pa.schema({"a": ROW, "b": ROW})
SPEC = {"left": {"stream": "a", "keep": "none"}, "right": {"stream": "b", "keep": {"unique": "k"}}, "on": "k"}


def events(stream: str, keys: range) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist([{stream: {"k": key, "v": key}} for key in keys], SCHEMA)


def round_trips(url: str, token: str) -> list[float]:
    headers: Any = [(b"authorization", f"Bearer {token}".encode())]
    options = flight.FlightCallOptions(headers=headers)
    singles = [events("a", range(key, key + 1)) for key in range(EVENTS)]
    seconds = []
    with flight.FlightClient(url) as client:
        writer, results = client.do_exchange(flight.FlightDescriptor.for_command(json.dumps(SPEC)), options)
        with writer:
            writer.begin(SCHEMA)
            writer.write_batch(events("b", range(KEYS)))
            for event in singles * 2:
                start = time.perf_counter()
                writer.write_batch(event)
                results.read_chunk()
                seconds.append(time.perf_counter() - start)
    # The first round only warms the server's compiler up.
    return seconds[EVENTS:]


def main() -> None:
    token = secrets.token_urlsafe()
    with subprocess.Popen(
        [Path(__file__).resolve().parents[1] / "bin" / "rabbet", "serve", "--port=0", "--exit-with-stdin"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"RABBET_TOKEN": token},
        text=True,
    ) as server:
        assert server.stdout is not None
        cuts = statistics.quantiles(round_trips(server.stdout.readline().split()[-1], token), n=100)
    print(f"one event over Flight: median {cuts[49] * 1e6:.0f} us, 99th percentile {cuts[98] * 1e6:.0f} us")


if __name__ == "__main__":
    main()
