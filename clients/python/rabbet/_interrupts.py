"""Lets Ctrl-C end a blocking call. pyarrow waits without heeding signals, and cannot cancel most calls."""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

import pyarrow as pa

T = TypeVar("T")

# A signal that reaches another thread does not wake this one.
_POLL_SECONDS = 0.1
# Enough for a server that answers. For one that does not, the calls are left to their threads.
_PATIENCE_SECONDS = 0.5


def _started(work: Callable[[], T], outcome: Future[T]) -> Future[T]:
    def run() -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            outcome.set_result(work())
        except BaseException as failure:
            outcome.set_exception(failure)

    try:
        threading.Thread(target=run, name="rabbet-call", daemon=True).start()
    except RuntimeError:
        # Python starts no thread once it is exiting.
        run()
    return outcome


class Interrupts:
    """The calls of one request. `cancel` asks the server to end them all."""

    def __init__(self, cancel: Callable[[], None]) -> None:
        self._cancel = cancel
        self.has_happened = False

    def wait_for(self, work: Callable[[], T]) -> T:
        """Does the work on another thread, while this one, if it is the one that gets signals, waits for either."""
        if threading.current_thread() is not threading.main_thread():
            return work()
        outcome: Future[T] = Future()
        try:
            _started(work, outcome)
            while not wait([outcome], _POLL_SECONDS).done:
                pass
        except BaseException:
            self.has_happened = True
            # In case its thread has yet to begin the work, or was never started.
            outcome.cancel()
            wait([_started(lambda: self._cancel_until(outcome), Future())], _PATIENCE_SECONDS)
            raise
        return outcome.result()

    def hang_up(self, close: Callable[[], None]) -> None:
        """As `wait_for`, but without waiting a second time for a server that has already been given up on."""
        if self.has_happened:
            wait([_started(close, Future())], _POLL_SECONDS)
        else:
            self.wait_for(close)

    def _cancel_until(self, outcome: Future[Any]) -> None:
        """More than once, as a call may still be on its way to the server, and work that succeeds may leave it open."""
        with contextlib.suppress(pa.ArrowException, OSError):
            while not outcome.done():
                self._cancel()
                wait([outcome], _POLL_SECONDS)
            self._cancel()
