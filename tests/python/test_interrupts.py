"""Ctrl-C ends any call that waits, stops the server's work on it, and leaves the client fit for use."""

import contextlib
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

import rabbet
from rabbet._interrupts import Interrupts
from support.server import eventually

SMALL = pa.table({"k": [1, 2]})
MANY = pa.table({"k": np.arange(1_000_000)})
NEVER = "l.k * r.k = -1"
SLOW = {"left": "many", "right": "many", "condition": NEVER}


@contextlib.contextmanager
def interrupted(when):
    """Presses Ctrl-C once `when` has returned."""

    def press():
        when()
        os.kill(os.getpid(), signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    finger = threading.Thread(target=press)
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012 - the signal must not come before
            finger.start()
            yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        finger.join()
        signal.signal(signal.SIGINT, handler)


WORKING = {
    "get": lambda client: client.get(SLOW),
    "join": lambda client: client.join(MANY, MANY, condition=NEVER),
    "materialize": lambda client: client.materialize("never", SLOW),
    "materialize a frame": lambda client: client.materialize("never", {**SLOW, "left": MANY}),
    "explain": lambda client: client.explain(SLOW, analyze=True),
}


@pytest.mark.parametrize("call", WORKING)
def test_the_server_stops_working(server, client, call):
    def has_worked_a_while():
        requests = server.act("stats")["requests"]
        return any(one["call"] != "DoPut" and one["seconds"] > 0.3 for one in requests)

    client.put("many", MANY)
    held = server.allocated_bytes()
    with interrupted(lambda: eventually(has_worked_a_while, 30)):
        WORKING[call](client)
    assert eventually(lambda: (server.allocated_bytes(), client.stats()["running_calls"]) == (held, 0))
    assert list(client.tables()) == ["many"]
    assert client.join(SMALL, "many", on="k") == SMALL


def test_a_server_that_stops_is_not_taken_for_ctrl_c(start_server):
    server = start_server()
    with rabbet.connect(server.url, server.token) as client, ThreadPoolExecutor() as threads:
        client.put("many", MANY)
        join = threads.submit(client.get, SLOW)
        assert eventually(lambda: client.stats()["running_calls"] == 1)
        server.process.terminate()
        assert isinstance(join.exception(), rabbet.RabbetError)
        server.process.wait()


WAITING = {
    "connect": lambda server, _: rabbet.connect(server.url, server.token),
    "tables": lambda _, client: client.tables(),
    "optimize": lambda _, client: client.optimize("stored"),
    "get": lambda _, client: client.get("stored"),
    "put": lambda _, client: client.put("never", MANY),
    "insert": lambda _, client: client.insert("stored", MANY),
    "open_stream": lambda _, client: client.open_stream(
        rabbet.stream("s", keep="none").join(SMALL, on="k"), {"s": SMALL}
    ),
}


@pytest.mark.parametrize("call", WAITING)
def test_a_server_that_does_not_answer_is_not_waited_for(server, client, call):
    client.create("stored", key="k")
    client.insert("stored", SMALL)
    server.process.send_signal(signal.SIGSTOP)
    try:
        with interrupted(lambda: threading.Event().wait(0.2)):
            WAITING[call](server, client)
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert eventually(lambda: not any(thread.name == "rabbet-call" for thread in threading.enumerate()))
    assert {name: table.rows for name, table in client.tables().items()} == {"stored": 2}


def test_a_call_that_the_first_cancel_overtakes_is_cancelled_again():
    began, missed, cancelled = threading.Event(), threading.Event(), threading.Event()

    def open_call():
        began.set()
        missed.wait(10)

    def cancel():
        (cancelled if missed.is_set() else missed).set()

    with interrupted(began.wait):
        Interrupts(cancel).wait_for(open_call)
    assert cancelled.wait(10)
