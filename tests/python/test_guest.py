"""The engine is a good guest in a Python process."""

import os
import platform
import pty
import signal
import subprocess
import sys

import pytest

from python import programs
from python.programs import run

LARGE = """
import numpy as np
large = pa.table({"k": np.random.default_rng(1).permutation(1_000_000)})
def joins():
    return rabbet.join(large, large, on="k") == large
def endless(client):
    client.join(large, large, condition="l.k * r.k = -1")
def has_jvm():
    return "libjvm" in open("/proc/self/maps").read()
"""
WITH_LARGE = programs.PREAMBLE + LARGE


def test_importing_needs_no_frame_library_and_polars_needs_no_pyarrow():
    script = """
        import sys, rabbet
        print(*{"pyarrow", "pandas", "polars", "numpy"} & set(sys.modules))
        import polars as pl
        frame = pl.DataFrame({"k": [1], "text": ["a"]})
        print(rabbet.join(frame, frame, on="k").width, "pyarrow" in sys.modules)
    """
    assert run(script, preamble="") == ["3", "False"]


def test_a_process_may_end_while_the_engine_starts_or_works_or_has_lent_results():
    assert run("import rabbet", preamble="") == []
    script = """
        import threading, time, pandas as pd, polars as pl
        kept = [rabbet.join(large, large, on="k", output=library) for library in ("pandas", "polars", "pyarrow")]
        cycle = [rabbet.table(large.to_reader()).join(large, on="k").batches()]
        cycle += [next(cycle[0]), cycle]
        client = rabbet.connect()
        threading.Thread(target=endless, args=[client], daemon=True).start()
        while not client.stats()["running_calls"]:
            time.sleep(0.01)
        print(*map(len, kept), has_jvm())
    """
    assert run(script, preamble=WITH_LARGE) == ["1000000"] * 3 + ["True"]


def test_joins_start_scalar_and_go_on_with_simd():
    script = """
        client = rabbet.connect()
        before = client.stats()
        while not client.stats()["simd"]:
            assert joins()
        print(before["simd"], before["vector_bits"] >= 128, joins())
    """
    assert run(script, preamble=WITH_LARGE) == ["False", "True", "True"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="a family that a CPU cannot vectorise rightly stays scalar")
def test_every_family_of_kernels_comes_to_use_simd():
    script = """
        client = rabbet.connect()
        while client.stats()["scalar_kernels"]:
            assert joins()
        print(client.stats()["simd"])
    """
    assert run(script, preamble=WITH_LARGE) == ["True"]


def test_ctrl_c_stops_a_join_and_signals_stay_the_programs():
    script = """
        import signal, threading, time
        client = rabbet.connect()
        for wait in (lambda: endless(client), lambda: time.sleep(100)):
            threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                wait()
            except KeyboardInterrupt:
                print(client.stats()["running_calls"], client.stats()["allocated_bytes"])
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR2):
            signal.signal(number, lambda *_: print("heard"))
            signal.raise_signal(number)
        print(joins(), has_jvm())
    """
    assert run(script, preamble=WITH_LARGE) == ["0"] * 4 + ["heard"] * 4 + ["True"] * 2


def test_a_signal_that_ends_a_program_still_does():
    with programs.start('rabbet.join(table, table, on="k"); print(flush=True); input()', stdin=subprocess.PIPE) as one:
        one.stdout.readline()
        one.terminate()
        assert one.wait(30) == -signal.SIGTERM


@pytest.mark.parametrize("at_start", ["", "1"])
def test_faulthandler_may_be_turned_on_and_off(at_start):
    # A young generation this small is collected all the time, and compiled loops stop for that by a fault.
    options = {"PYTHONFAULTHANDLER": at_start, "RABBET_JAVA_OPTIONS": "-Xmn1m", "XDG_CACHE_HOME": os.devnull}
    script = """
        import faulthandler
        for change in (faulthandler.enable, faulthandler.disable, by_name, faulthandler.disable) * 2:
            print(joins() and joins())
            change()
    """
    assert (
        run(script, preamble="from faulthandler import enable as by_name\n" + WITH_LARGE, env=options) == ["True"] * 8
    )


def test_the_locale_and_deep_recursion_are_left_alone():
    script = """
        import locale, json, sys
        import threading
        seen = {locale.setlocale(locale.LC_ALL)}
        import rabbet
        starting = threading.Thread(target=rabbet.connect)
        starting.start()
        while starting.is_alive():
            seen.add(locale.setlocale(locale.LC_ALL))
        sys.setrecursionlimit(100_000)
        print(len(seen) == 1, len(json.loads("[" * 20_000 + "]" * 20_000)))
    """
    assert run(script, preamble="", env={"LC_ALL": "C.UTF-8"}) == ["True", "1"]


def test_threads_join_at_once_and_python_runs_meanwhile():
    script = """
        from concurrent.futures import ThreadPoolExecutor
        client = rabbet.connect()
        with ThreadPoolExecutor() as threads:
            long = [threads.submit(endless, client) for _ in range(2)]
            while client.stats()["running_calls"] < 2:
                pass
            print(client.join(table, table, on="k") == table, client.stats()["running_calls"])
            client.close()
        print(*(isinstance(one.exception(), rabbet.RabbetError) for one in long))
    """
    assert run(script, preamble=WITH_LARGE) == ["True", "2", "True", "True"]


def test_forked_children_join_and_see_their_parents_tables_and_results():
    script = """
        import multiprocessing
        from concurrent.futures import ThreadPoolExecutor

        client = rabbet.connect()
        client.put("t", table)
        kept = [rabbet.join(large, large, on="k", select="l.k + 0 AS k") for _ in range(2)]

        def rows(_):
            return len(rabbet.join(table, table, on="k")) + len(client.join(table, "t", on="k"))

        def takes(_):
            return not kept or kept.pop() == large

        with ThreadPoolExecutor(4) as threads:
            busy = threads.map(rows, range(100))
            with multiprocessing.get_context("fork").Pool(2) as children:
                print(sum(children.map(rows, range(10))), all(children.map(takes, range(4))), sum(busy))
        print(kept == [large, large], joins())
    """
    assert run(script, preamble=WITH_LARGE) == ["40", "True", "400", "True", "True"]


def test_a_child_forked_right_after_the_import_joins():
    script = """
        import os, rabbet
        child = os.fork()
        import pyarrow as pa
        table = pa.table({"k": [1, 2]})
        print(len(rabbet.join(table, table, on="k")), flush=True)
        if child:
            print(os.wait()[1])
    """
    assert run(script, preamble="") == ["2", "2", "0"]


def test_beside_another_jvm_a_private_server_joins(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path, "JPype1"]
    subprocess.run(install, check=True, capture_output=True)
    script = """
        import jpype
        from rabbet import _home
        jpype.startJVM(str(_home.java_home() / "lib/server/libjvm.so"), "--enable-native-access=ALL-UNNAMED")
        print(rabbet.join(table, table, on="k") == table, jpype.java.lang.Math.abs(-3), rabbet.connect().url[:5])
    """
    preamble = f"import sys; sys.path.append({str(tmp_path)!r})\n{programs.PREAMBLE}"
    assert run(script, preamble=preamble) == ["True", "3", "grpc:"]


def test_idle_memory_goes_back_to_the_system():
    script = """
        import psutil, time
        resident = lambda: psutil.Process().memory_info().rss >> 20
        joins()
        before = resident()
        result = rabbet.join(large, pa.table({"n": range(40)}), how="cross")
        print(resident() - before > 500)
        del result
        while resident() - before > 100:
            time.sleep(0.2)
    """
    assert run(script, preamble=WITH_LARGE) == ["True"]


def test_long_work_shows_its_progress_on_a_terminal_alone():
    script = """
        import contextlib
        with contextlib.suppress(rabbet.ServerUnavailableError):
            endless(rabbet.connect(timeout=2.5))
    """
    screen, terminal = pty.openpty()
    with programs.start(script, preamble=WITH_LARGE, stderr=terminal, env={"COLUMNS": "80"}) as watched:
        os.close(terminal)
        assert run(script, preamble=WITH_LARGE) == []
        assert b"Joining" in os.read(screen, 4096)
        assert watched.wait(60) == 0
    os.close(screen)


def test_a_thread_joins_after_the_main_thread_has_ended():
    script = """
        import threading, pandas as pd
        frame = pd.DataFrame({"k": np.arange(2_000_000) + 0.5})

        def late():
            threading.main_thread().join()
            print(len(rabbet.join(frame, frame, on="k")))

        threading.Thread(target=late).start()
    """
    assert run(script, preamble=WITH_LARGE) == ["2000000"]


def test_ctrl_c_at_any_moment_leaves_other_threads_able_to_join():
    script = """
        import random, signal
        from concurrent.futures import ThreadPoolExecutor
        client, moments = rabbet.connect(), random.Random(1)
        client.join(table, table, on="k")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        # One that comes in a finaliser is only reported.
        sys.unraisablehook = lambda _: signal.setitimer(signal.ITIMER_REAL, 0.001)
        for _ in range(1500):
            try:
                signal.setitimer(signal.ITIMER_REAL, moments.uniform(0.0001, 0.002))
                while True:
                    client.join(table, table, on="k")
            except KeyboardInterrupt:
                pass
        print(ThreadPoolExecutor().submit(client.join, table, table, on="k").result() == table)
    """
    assert run(script) == ["True"]
