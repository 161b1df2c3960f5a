import contextlib

import pytest

from support.server import TINY, Server

SETUPS = {
    "tiny, 1 thread": (1, TINY),
    "tiny, 4 threads": (4, TINY),
    "default": (3, ""),
    "no push-down": (2, f"{TINY} -Drabbet.without=push-down"),
    "no reordering": (2, f"{TINY} -Drabbet.without=reordering"),
    "no join filters": (2, f"{TINY} -Drabbet.without=join-filters"),
    "no optimisation": (2, f"{TINY} -Drabbet.without=push-down,reordering,join-filters"),
}


class Servers(dict):
    """A server for each of SETUPS, started when it is first asked for."""

    def __init__(self, stack):
        self.stack = stack

    def __missing__(self, label):
        threads, options = SETUPS[label]
        self[label] = self.stack.enter_context(Server("--threads", threads, java_options=options))
        self[label].label = label
        return self[label]

    def any(self, rng):
        return self[rng.choice(["tiny, 1 thread", "tiny, 4 threads", "tiny, 4 threads", "default"])]


@pytest.fixture(scope="package")
def shared_servers():
    with contextlib.ExitStack() as stack:
        yield Servers(stack)


@pytest.fixture
def servers(shared_servers):
    yield shared_servers
    for server in shared_servers.values():
        server.assert_nothing_left()
