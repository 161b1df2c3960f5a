"""Starts the `rabbet` command. A wheel that carries a Java runtime needs no shell for that.

It then does what bin/rabbet does, from the same files of flags, and a test of the release compares the two.
"""

import os
import re
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from rabbet import _home
from rabbet._embedded import startup_cache

_CACHE_OF_COMMAND = {"join": "join", "sql": "join", "serve": "serve", "table": "serve"}
_SMALL_CSV_BYTES = 128 << 10
_LONG_STATEMENT = 4096
_LEAST_HEAP_MIB = 192
# Past 32 GiB, the JVM's pointers double in size and it cannot use the start-up cache.
_MOST_HEAP_MIB = 30000


def main() -> None:
    """Becomes the `rabbet` command."""
    words, variables = command(sys.argv[1:])
    os.execvpe(words[0], words, variables)


def command(arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The process that is `rabbet` with these arguments, and its environment."""
    variables = dict(os.environ)
    if not _home.RUNTIME.is_dir():
        return [*_home.launcher(), *arguments], variables

    verb = arguments[0] if arguments else ""
    flags = [_bin("jvm.options"), _bin("command.options")]
    role, jars = _CACHE_OF_COMMAND.get(verb), sorted(_home.LIB.glob("*.jar"))
    if verb == "serve" and any(word.partition("=")[0] == "--replicate" for word in arguments):
        role, jars = "replica", [*jars, *sorted(_home.LIB.glob("s3/*.jar"))]
    class_path = f"-Djava.class.path={os.pathsep.join(map(str, jars))}"
    if role:
        rehearsal = startup_cache.Rehearsal(role, _bin(f"{role}.rehearsal"), _home.HOME)
        flags += startup_cache.use_or_record(_home.RUNTIME, [*flags, class_path], rehearsal)
    flags += _heap_limit(arguments)
    if role == "join":
        flags.append(_bin("join.options"))
    if _reads_little(arguments):
        flags.append(_bin("small-join.options"))
    if verb == "serve":
        flags.append(_bin("serve.options"))
        variables.setdefault("MALLOC_ARENA_MAX", "2")
    if temporary := variables.get("TMPDIR"):
        flags.append(f"-Djava.io.tmpdir={temporary}")
    locale = next(filter(None, map(variables.get, ("LC_ALL", "LC_CTYPE", "LANG"))), "C")
    if sys.platform == "linux" and locale in ("C", "POSIX"):
        variables["LC_ALL"] = "C.UTF-8"
    java = str(_home.RUNTIME / "bin" / "java")
    return [java, *flags, *_home.user_options(), class_path, "dev.rabbet.cli.Main", *arguments], variables


def _bin(name: str) -> str:
    """An argument that java replaces by the words of a file."""
    return f"@{_home.HOME / 'bin' / name}"


def _reads_little(arguments: Sequence[str]) -> bool:
    """Whether it joins two small CSV files, or has a statement that quotes some and no other file or glob."""
    match arguments:
        case ["join", left, right, *_]:
            return _is_small_csv(left) and _is_small_csv(right)
        case ["sql", statement, *_] if len(statement) < _LONG_STATEMENT and "--table" not in " ".join(arguments):
            quoted = re.findall(r"'([^']*)'", statement)
            others = [text for text in quoted if not _is_small_csv(text)]
            return len(others) < len(quoted) and not any(map(_may_be_files, others))
    return False


def _may_be_files(text: str) -> bool:
    return os.access(text, os.F_OK) or bool(re.search(r"[*?[{]", text))


def _is_small_csv(name: str) -> bool:
    try:
        return name.endswith(".csv") and Path(name).is_file() and Path(name).stat().st_size < _SMALL_CSV_BYTES
    except OSError:
        return False


def _heap_limit(arguments: Sequence[str]) -> list[str]:
    """The heap may grow by an eighth of --memory. The program itself reports a size that it cannot read."""
    words = [part for word in arguments for part in word.split("=", 1)]
    sizes = [size for flag, size in pairwise(words) if flag == "--memory"]
    size = re.match(r"([0-9]{1,15}(?:\.[0-9])?)[0-9]* ?([KMGT]?)", sizes[-1].upper()) if sizes else None
    if not size:
        return []
    mebibytes = float(size[1]) * 1024.0 ** (["", "K", "M", "G", "T"].index(size[2]) - 2)
    return [f"-Xmx{min(_LEAST_HEAP_MIB + int(mebibytes / 8), _MOST_HEAP_MIB)}m"]
