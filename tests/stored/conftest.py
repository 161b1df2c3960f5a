import pytest

from support.server import TINY, Server, eventually


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    return tmp_path_factory.mktemp("tiny")


@pytest.fixture(scope="session")
def shared_tiny(tiny_data):
    with Server("--data", tiny_data, "--quiet", java_options=TINY) as running:
        yield running


@pytest.fixture
def tiny(shared_tiny, tiny_data):
    """A server whose blocks have 32 rows. Once the test's tables are dropped, no memory and no file may be left."""
    yield shared_tiny
    shared_tiny.assert_nothing_left()
    assert eventually(lambda: not any((tiny_data / "tables").iterdir()))
