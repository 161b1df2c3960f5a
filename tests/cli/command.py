"""Runs the real bin/rabbet in the current folder."""

import os
import pty
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
RABBET = ROOT / "bin" / "rabbet"


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def run(*arguments, **options):
    return subprocess.run([RABBET, "join", *arguments], capture_output=True, encoding="utf-8", check=False, **options)


def join(*arguments, **options):
    """The output of a run that succeeds and has nothing to remark."""
    finished = run(*arguments, **options)
    assert (finished.returncode, finished.stderr) == (0, "")
    return finished.stdout


def refusal(*arguments):
    """The one line of a run that fails and leaves the folder as it was."""
    before = sorted(Path().iterdir())
    finished = run(*arguments)
    assert finished.returncode in (1, 2)
    assert finished.stdout == ""
    assert sorted(Path().iterdir()) == before
    (line,) = finished.stderr.splitlines()
    assert line.startswith("rabbet: ")
    assert "Exception" not in line
    return line


def start_on_terminal(*arguments):
    """Starts a run with both outputs on a new terminal, and gives the terminal's other end."""
    screen, terminal = pty.openpty()
    process = subprocess.Popen([RABBET, "join", *arguments], stdin=subprocess.PIPE, stdout=terminal, stderr=terminal)
    os.close(terminal)
    return process, screen


def read_screen(screen):
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as stream:
        try:
            while chunk := stream.read(4096):
                shown += chunk
        except OSError:  # how Linux ends a terminal's output
            pass
    return shown.decode().replace("\r\n", "\n")
