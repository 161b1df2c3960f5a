"""The one client behind `rabbet.join` and queries that name none."""

import os
import threading

from rabbet.client import Client, connect

_lock = threading.Lock()
_client: Client | None = None


def default_client() -> Client:
    """Connects at the first call, and again if its private server has died."""
    global _client
    with _lock:
        if _client is None or (_client._server is not None and _client._server.has_ended()):
            _client = connect()
        return _client


def _unlock_in_child() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_unlock_in_child)
