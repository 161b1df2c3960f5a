"""Runs a private server for as long as another process lives: `python -m rabbet._keeper PID NOTE [FLAG...]`.

The server's URL and token are left in the file NOTE. Deleting that file stops the server too.
"""

import contextlib
import json
import os
import sys
import time
from pathlib import Path

import psutil

from rabbet._server import PrivateServer
from rabbet.errors import RabbetError


def keep(owner: psutil.Process, note: Path, flags: list[str]) -> None:
    server = PrivateServer(flags)
    draft = note.with_suffix(f".{os.getpid()}")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps({"url": server.url, "token": server.token}))
    draft.replace(note)
    # Whoever asked may be gone by now, and others may want the server still.
    with contextlib.suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), b"ready\n")
    with contextlib.suppress(psutil.NoSuchProcess):
        while owner.is_running() and owner.status() != psutil.STATUS_ZOMBIE and note.exists():
            if server.has_ended():
                return
            time.sleep(0.5)
    server.stop()


if __name__ == "__main__":
    try:
        keep(psutil.Process(int(sys.argv[1])), Path(sys.argv[2]), sys.argv[3:])
    except RabbetError as error:
        sys.exit(str(error))
