"""Runs a command as a user who has never seen the checkout."""

import os
import subprocess

SAMPLE_JOIN = ("join", "left.csv", "right.csv", "--on", "id")
SAMPLE_RESULT = "id,name,total\n2,bolt,7\n"


def run(*command, cwd=None, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("RABBET", "PYTHONPATH"))}
    environment |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
