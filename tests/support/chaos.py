"""Three busy replicas, while they are killed, paused and wiped, and the store loses messages.

`tests/stored/test_replicas.py` runs a few faults, and `bench/replicas.py` many.
"""

import collections
import contextlib
import itertools
import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

import rabbet
from support import s3
from support.server import TINY, Server, eventually

TOKEN = "shared-by-the-replicas"
REPLICAS = WRITERS = range(3)
LAST = -1
WINDOW = 64
_PATIENCE_SECONDS = 120
# A replica that lives for seconds gains little from SIMD or generated code, and needs no certificate authorities.
SHORT_LIVED = (
    f"{TINY} -Drabbet.simd=off -XX:-AOTReplayTraining -XX:CompileThresholdScaling=5"
    " -Djdk.reflect.useNativeAccessorOnly=true -Djavax.net.ssl.trustStore=NONE"
)


def start_replica(folder, prefix, store_port, *flags, port=0, java_options=SHORT_LIVED):
    flags = ["--quiet", "--data", folder, "--replicate", f"s3://{s3.BUCKET}/{prefix}", *flags]
    environment = {**s3.environment(store_port), "RABBET_TOKEN": TOKEN}
    return Server(*flags, java_options=java_options, environment=environment, port=port)


def key_of(n):
    """The first inserts keep their rows. Later ones take turns, so that the table, and a check of it, stay small."""
    return n if n < WINDOW else WINDOW + n % WINDOW


def rows_after(last):
    """A writer's values by key, after its inserts up to this one."""
    shown = [*range(min(WINDOW, last + 1)), *range(max(WINDOW, last + 1 - WINDOW), last + 1)]
    return {key_of(n): n for n in shown} | ({LAST: last} if shown else {})


def by_writer(rows):
    """Each writer's values by key."""
    values = [{} for _ in WRITERS]
    for writer, key, value in zip(*(rows[name].to_pylist() for name in ("w", "n", "value")), strict=True):
        assert key not in values[writer], "a key shows twice"
        values[writer][key] = value
    return values


class Chaos:
    """Insert n of writer w sets the keys (w, key_of(n)) and (w, LAST) to n. A read sees each row before it goes.

    So a lost insert leaves a gap, and one that is applied twice, or a read that goes back in time, lowers (w, LAST).
    Each replica has a writer that prefers it, and a thread that strikes it. Two may be dead at once, and one paused.
    """

    def __init__(self, store, folder, seed, loss):
        self.random = random.Random(seed)
        self.store, self.folder, self.prefix, self.loss = store, folder, f"chaos-{seed}", loss
        self.counts = collections.Counter()
        # For each writer: the last insert that was acknowledged or shown, and the last that a whole read has shown.
        self.known = [-1 for _ in WRITERS]
        self.checked = [-1 for _ in WRITERS]
        self.sent = [0 for _ in WRITERS]
        # For each replica, the inserts that went to it first.
        self.taken = [0 for _ in REPLICAS]
        self.is_up = [False for _ in REPLICAS]
        self.is_next = [threading.Event() for _ in REPLICAS]
        self.insert_seconds = 0.0
        self.may_kill = threading.Semaphore(2)
        self.lock = threading.Lock()
        self.done = threading.Event()
        self.servers = {}

    def start(self, number, port=0):
        self.servers[number] = start_replica(
            self.folder / str(number), self.prefix, self.proxy.server_port, "--collect-after=1s", port=port
        )
        self.is_up[number] = True

    def preferred(self, first):
        """The replicas from this one on, with those that are up before the others."""
        return sorted(((first + step) % 3 for step in REPLICAS), key=lambda number: not self.is_up[number])

    def connect(self, first):
        return self.until_answered(
            lambda: rabbet.connect([self.servers[number].url for number in self.preferred(first)], TOKEN, timeout=3)
        )

    def until_answered(self, call):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                return call()
            except rabbet.ServerUnavailableError:
                self.counts["calls that no replica answered"] += 1
                time.sleep(0.1)
        raise AssertionError("no replica answers")

    def wait_for(self, condition):
        assert eventually(lambda: condition() or self.done.is_set(), _PATIENCE_SECONDS), "stuck"

    def write(self, writer):
        while not self.done.is_set():
            first = self.preferred(writer)[0]
            with self.connect(first) as client:
                while not self.done.is_set() and self.preferred(writer)[0] == first:
                    self.insert(client, writer, self.sent[writer])
                    self.taken[first] += 1
                    # It leaves most of the machine to the replicas' starts, unless its own is about to be struck.
                    self.is_next[writer].wait(0.5)

    def insert(self, client, writer, n):
        self.wait_for(lambda: self.checked[writer] >= n - WINDOW)
        rows = pa.table({"w": [writer] * 2, "n": [key_of(n), LAST], "value": [n, n], "p": [n % 2] * 2})
        began = time.monotonic()
        self.until_answered(lambda: client.insert("t", rows, id=f"{writer} {n}"))
        with self.lock:
            self.insert_seconds = min(time.monotonic() - began, 0.5)
            self.known[writer] = max(self.known[writer], n)
            self.sent[writer] = n + 1
            self.counts["inserts"] += 1

    def check(self, replica, *, is_whole):
        """Reads the table, or else looks its last rows up in the index."""
        asked = pa.table({"w": WRITERS, "n": [LAST for _ in WRITERS]})
        with self.connect(replica) as client:
            before = list(self.known)
            spec = "t" if is_whole else {"left": asked, "right": "t", "on": ["w", "n"]}
            values = by_writer(self.until_answered(lambda: client.get(spec)))
        with self.lock:
            for writer in WRITERS:
                last = values[writer].get(LAST, -1)
                assert last >= before[writer], "a read went back in time"
                self.known[writer] = max(self.known[writer], last)
                if is_whole:
                    assert values[writer] == rows_after(last), "an insert is lost or half there"
                    self.checked[writer] = max(self.checked[writer], last)
            self.counts["reads"] += 1

    def read(self):
        for turn in itertools.takewhile(lambda _: not self.done.wait(0.2), itertools.count()):
            self.check(turn % 3, is_whole=turn % 4 == 0)

    def optimize(self):
        for turn in itertools.takewhile(lambda _: not self.done.wait(2), itertools.count()):
            with self.connect(turn % 3) as client, contextlib.suppress(rabbet.ServerUnavailableError):
                client.optimize("t", purge=turn % 2 == 1)
                self.counts["optimizes and purges"] += 1

    def lose(self, _):
        if self.random.random() >= self.loss:
            return None
        lost = self.random.choice(["request", "reply"])
        self.counts[f"lost: {lost}"] += 1
        return lost

    def await_insert(self, number):
        wanted = self.taken[number] + 1
        self.is_next[number].set()
        self.wait_for(lambda: self.taken[number] >= wanted)
        self.is_next[number].clear()

    def signal_at_work(self, number, which):
        """Sends a signal to a replica at any moment of an insert."""
        self.is_next[number].set()
        time.sleep(self.random.uniform(0, self.insert_seconds))
        self.servers[number].process.send_signal(which)
        self.is_up[number] = False
        self.is_next[number].clear()

    def strike(self, number, faults):
        """Between two faults, the replica's whole table is checked, and it takes an insert."""
        for fault in itertools.takewhile(lambda _: not self.done.is_set(), faults):
            self.await_insert(number)
            if fault == "pause":
                self.pause(number)
            else:
                with self.may_kill:
                    self.kill(number, wipes=fault == "wipe")
            self.check(number, is_whole=True)
            self.counts[fault] += 1

    def pause(self, number):
        """For longer than its unlisted files are kept, and than its writer waits."""
        self.signal_at_work(number, signal.SIGSTOP)
        try:
            wanted = self.counts["inserts"] + 3
            time.sleep(4)
            self.wait_for(lambda: self.counts["inserts"] >= wanted)
        finally:
            self.servers[number].process.send_signal(signal.SIGCONT)
            self.is_up[number] = True

    def kill(self, number, *, wipes):
        server = self.servers[number]
        self.signal_at_work(number, signal.SIGKILL)
        server.stop()
        if wipes:
            shutil.rmtree(self.folder / str(number))
        # A start fails if the store loses every try of one request, or a client's socket has the port for a moment.
        for _ in range(4):
            with contextlib.suppress(AssertionError):
                return self.start(number, server.port)
            self.counts["starts that failed"] += 1
        return self.start(number, server.port)

    def run(self, faults):
        """Returns what was counted."""

        def job(work, *arguments):
            """One that fails ends the others."""
            running = pool.submit(work, *arguments)
            running.add_done_callback(lambda ended: ended.exception() and self.done.set())
            return running

        with s3.Proxy(self.store) as self.proxy, contextlib.ExitStack() as stack:
            stack.callback(lambda: [server.kill() for server in self.servers.values()])
            pool = stack.enter_context(ThreadPoolExecutor(8))
            stack.callback(self.done.set)
            list(pool.map(self.start, REPLICAS))
            with rabbet.connect(self.servers[0].url, TOKEN, timeout=60) as client:
                client.create("t", key=["w", "n"], partition_by="p")
                client.insert("t", pa.table(dict.fromkeys(["w", "n", "value", "p"], pa.array([], pa.int64()))))
                client.prepare("t", on=["w", "n"])
            self.proxy.fault = self.lose
            jobs = [*(job(self.write, writer) for writer in WRITERS), job(self.read), job(self.optimize)]
            # A list's iterator can be shared between threads.
            faults = iter(list(faults))
            for striking in [job(self.strike, number, faults) for number in REPLICAS]:
                striking.result()
            for number in REPLICAS:
                self.await_insert(number)
            self.done.set()
            for running in jobs:
                running.result()
            self.proxy.heal()
            self.check_the_end()
        return self.counts

    def check_the_end(self):
        expected = [rows_after(count - 1) for count in self.sent]
        first = self.servers[0]
        first.act("optimize", {"table": "t"})
        parts = first.act("parts", {"table": "t"})["parts"]
        assert max(int(part["name"].split("_")[2]) for part in parts) == sum(self.sent), "an insert was applied twice"
        # All that is not listed is collected, but for the checkpoint.
        assert eventually(lambda: len(self.store.files(self.prefix)) <= len(parts) + 1, _PATIENCE_SECONDS)
        # So this one has only the store to go by.
        for file in (self.folder / "0").rglob("*.arrow"):
            file.unlink(missing_ok=True)
        for server in self.servers.values():
            assert by_writer(server.get({"table": "t"})) == expected
            assert server.act("describe", {"table": "t"})["prepared"][0]["ready"]
        for server in self.servers.values():
            server.assert_nothing_left()
