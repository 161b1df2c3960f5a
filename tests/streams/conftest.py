import pytest

from support.server import TINY, Server


@pytest.fixture(scope="package")
def shared_tiny_server(tmp_path_factory):
    with Server("--data", tmp_path_factory.mktemp("data"), java_options=TINY) as running:
        yield running


@pytest.fixture
def tiny_server(shared_tiny_server):
    """A server on which a few dozen events reach every path: moved windows, split passes and colliding hashes."""
    yield shared_tiny_server
    shared_tiny_server.assert_nothing_left()
