"""The worker: its limits, what it keeps, how it is stopped, and how its failures are told."""

import importlib
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from mcp_cache_proxy.support import log
from mcp_cache_proxy.support.cancellation import Cancellation, Cancelled
from mcp_cache_proxy.support.errors import UserError, WorkerBug
from mcp_cache_proxy.support.guard import guarded
from mcp_cache_proxy.support.worker import Crashed, Kept, Overrun, Workers
from tests.support.work import chatter, divide, group_with_duckdb, note, note_all, refuse, spin

IS_WINE = sys.platform == "win32" and importlib.import_module("mcp_cache_proxy.support.system.windows").IS_WINE


@pytest.fixture
def workers():
    made = Workers()
    yield made
    made.close()


class Cargo:
    """Counts how often it is sent."""

    def __init__(self):
        self.journeys = 0

    def __reduce__(self):
        self.journeys += 1
        return list, ()


def test_a_kept_value_travels_once_and_keeps_its_state(workers):
    kept = Kept(list, cargo := Cargo())
    assert [workers.run(note, kept, word) for word in "ab"] == [["a"], ["a", "b"]]
    with pytest.raises(UserError, match="Not like this"):
        workers.run(refuse, kept)
    assert workers.run(note_all, {"old": kept, "new": Kept(list)}, "c") == [["a", "b", "c"], ["c"]]
    assert cargo.journeys == 1


def test_a_kept_value_is_built_again_where_it_is_lacking(workers):
    kept = Kept(list, cargo := Cargo())
    workers.run(note, kept, "a")
    workers.run(note, Kept(list), "another result")
    assert workers.run(note, kept, "b") == ["b"]
    workers.rest()
    assert workers.run(note, kept, "c") == ["c"]
    assert cargo.journeys == 3


def test_cancelling_ends_the_running_and_the_waiting(workers):
    cancellation, running = Cancellation(), []
    all_busy = threading.Semaphore(0)

    def call():
        with cancellation.applied():
            workers.run(spin, seconds=200, progress=lambda pid: (running.append(int(pid)), all_busy.release()))

    with ThreadPoolExecutor(5) as pool:
        calls = [pool.submit(call) for _ in range(3)]
        assert all(all_busy.acquire(timeout=60) for _ in calls)
        calls += [pool.submit(call) for _ in range(2)]
        time.sleep(0.1)  # Until they wait for a turn.
        cancellation.cancel()
        assert [type(call.exception(30)) for call in calls] == [Cancelled] * 5
    assert len(running) == 3
    assert not any(map(psutil.pid_exists, running))
    assert workers.run(abs, -1) == 1


@pytest.mark.parametrize(("function", "args"), [(spin, ()), (time.sleep, (100,)), (chatter, ())])
def test_the_time_limit(workers, function, args):
    with pytest.raises(Overrun, match=r"after 0\.3 seconds"):
        workers.run(function, *args, seconds=0.3)


@pytest.mark.xfail(sys.platform == "darwin" or IS_WINE, reason="macOS and Wine enforce no limit on memory", strict=True)
def test_the_memory_limit_is_for_one_call(workers):
    with pytest.raises(Overrun, match="200 MB of memory"):
        workers.run(eval, "len(b'x' * 300_000_000)", memory_bytes=200_000_000)
    assert workers.run(abs, 1, memory_bytes=200_000_000) == 1
    assert workers.run(eval, "len(b'x' * 300_000_000)", seconds=60) == 300_000_000


def test_duckdb_works_under_the_memory_limit(workers):
    assert workers.run(group_with_duckdb, seconds=60, memory_bytes=700_000_000) == [(100_000,)]


def test_a_crash_is_told_as_a_crash(workers):
    with pytest.raises(Crashed, match=r"crashed \(exit status 7\)"):
        workers.run(os._exit, 7)
    with pytest.raises(Crashed, match=r"Segmentation fault|access violation"):
        workers.run(exec, "import faulthandler; faulthandler._sigsegv()")
    assert workers.run(abs, -1) == 1


def test_a_bug_raises_in_tests_and_is_traced_without_its_message(workers, monkeypatch, capfd):
    def attempt(secret="s3cret"):
        return guarded("gave up", lambda: workers.run(divide, secret), lambda _: "fallen back")

    with pytest.raises(WorkerBug, match="ZeroDivisionError: s3cret"):
        attempt()
    monkeypatch.delenv("MCP_CACHE_STRICT")
    monkeypatch.setattr(log, "debugging", True)
    assert attempt() == "fallen back"
    said = capfd.readouterr().err
    assert "ZeroDivisionError in the worker" in said and "in divide" in said and "s3cret" not in said


def test_reading_and_printing_do_not_disturb_the_calls(workers):
    assert workers.run(eval, "print('hello', flush=True) or __import__('sys').stdin.read()") == ""


def test_the_servers_variables_do_not_reach_a_worker(workers, monkeypatch):
    monkeypatch.setenv("API_KEY", "s3cret")
    monkeypatch.setenv("PYTHONPATH", "for-the-server")
    assert [workers.run(os.getenv, name) for name in ("API_KEY", "PYTHONPATH")] == [None, None]
    if sys.platform == "win32":
        assert workers.run(os.getenv, "APPDATA") == os.environ["APPDATA"]
