"""Starting the server, passing on its stderr, status and signals, and leaving nothing behind."""

import contextlib
import json
import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.relay.ends import LARGE, eventually, family, line, strictly, survivors
from tests.support.wire import MCP_CACHE, SERVER, Client, cli, proxy, response_id, text_of

pytestmark = pytest.mark.posix

STUBBORN = [sys.executable, Path(__file__).with_name("stubborn_server.py")]
PATIENCE_SECONDS = 10
"""Twice what is promised, for a busy machine."""


@contextlib.contextmanager
def stubborn(*traits):
    """The client, and the proxy with all the processes below it."""
    with Client([MCP_CACHE, *STUBBORN, *traits]) as client:
        await_method(client, "ready")
        processes = [psutil.Process(client.process.pid), *family(client)]
        try:
            yield client, processes
        finally:
            survivors(processes, 0)


def await_method(client, method):
    while json.loads(client.read()).get("method") != method:
        pass


def test_stderr_and_exit_status_pass_through():
    done = cli("sh", "-c", r"printf 'warn\377\n' >&2; exit 7", stdin=b"")
    assert (done.returncode, done.stdout, done.stderr) == (7, b"", b"warn\xff\n")


def test_death_by_signal_is_reported_as_a_shell_would():
    assert cli("sh", "-c", "kill -9 $$", stdin=b"").returncode == 128 + signal.SIGKILL


def test_the_server_gets_its_arguments_folder_and_the_whole_environment(tmp_path):
    report = "import json, os, sys; print(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ), os.getpgrp()]))"
    words = ["--debug", "--", "a b", "", "*", "$HOME", "--help", "é"]
    extra = {"API_KEY": "a=b\nc", "MCP_CACHE_TTL": "5m"}
    with Client([MCP_CACHE, sys.executable, "-c", report, *words], extra, tmp_path) as client:
        arguments, folder, environment, group = json.loads(client.read())
    assert (arguments, folder) == (words, str(tmp_path.resolve()))
    assert [name for name, value in (os.environ | extra).items() if environment.get(name) != value] == []
    assert group != os.getpgrp()


@pytest.mark.parametrize(("exists", "status"), [(False, 127), (True, 126)])
def test_a_command_that_cannot_start_gets_one_line(exists, status, tmp_path):
    if exists:
        (tmp_path / "server").write_text("not executable")
    done = cli(tmp_path / "server", "--key", "s3cret", stdin=b"")
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (status, b"", 1)
    assert str(tmp_path / "server").encode() in done.stderr
    assert b"s3cret" not in done.stderr


def test_calls_in_flight_learn_that_the_server_died():
    with proxy() as client:
        waiting = [client.send("tools/call", {"name": "read", "arguments": {"sleep": 60}}) for _ in range(3)]
        client.notify("notifications/cancelled", {"requestId": waiting.pop()})
        waiting.append(client.send("tools/call", {"name": "read", "arguments": {"exit": 42}}))
        replies = [strictly(client.read()) for _ in waiting]
        assert sorted(reply["id"] for reply in replies) == waiting
        assert all("42" in reply["error"]["message"] for reply in replies)
        assert client.process.wait(PATIENCE_SECONDS) == 42
        with pytest.raises(EOFError):
            client.read()


def test_a_line_cut_off_by_death_does_not_swallow_the_error():
    with Client([MCP_CACHE, "sh", "-c", """read call; printf '{"id":1,"resu'; exit 9"""]) as client:
        client.send("tools/call", {"name": "read"})
        assert client.read() == b'{"id":1,"resu\n'
        assert "error" in strictly(client.read())


def test_results_written_just_before_death_are_summarised_and_delivered():
    with proxy() as client:
        sent = [client.send("tools/call", {"name": "read", "arguments": {"text": LARGE}}) for _ in range(3)]
        client.send("tools/call", {"name": "read", "arguments": {"exit": 1}})
        replies = {reply["id"]: reply for reply in [strictly(client.read()) for _ in range(4)]}
        assert len({response_id(replies[request_id]["result"]) for request_id in sent}) == 3


def test_a_server_that_closes_its_output_does_not_leave_the_client_waiting():
    """Without the proxy, the client would see the end of the output at once."""
    with stubborn("mute") as (client, _):
        client.send("tools/call", {"name": "read"})
        await_method(client, "heard")
        with contextlib.suppress(EOFError):
            assert "error" in json.loads(client.read(PATIENCE_SECONDS))


@pytest.mark.parametrize("traits", [["parent"], ["escapee"], ["escapee", "chatty"]], ids=" ".join)
def test_the_proxy_ends_with_the_server_though_its_child_holds_the_pipe(traits):
    with stubborn("mortal", *traits) as (client, processes):
        client.send("ping")
        assert client.process.wait(PATIENCE_SECONDS) == 3
        assert b'"error"' in client.process.stdout.read()
        if "parent" in traits:
            assert not survivors(processes)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1"])
def test_a_signal_reaches_the_server(name):
    with stubborn("reporter") as (client, _):
        client.process.send_signal(getattr(signal, name))
        assert json.loads(client.read())["method"] == name


@pytest.mark.parametrize("ending", ["end of input", "SIGINT", "SIGTERM", "SIGKILL"])
def test_nothing_is_left_though_all_ignore_sigterm(ending):
    with stubborn("deaf", "parent") as (client, processes):
        assert len(processes) >= 3
        if ending == "end of input":
            client.process.stdin.close()
        else:
            client.process.send_signal(getattr(signal, ending))
        assert not survivors(processes, PATIENCE_SECONDS)


def test_end_of_input_is_noticed_while_the_server_does_not_read():
    with stubborn("asleep") as (client, processes):
        client.send("tools/call", {"name": "write", "arguments": {"text": "x" * 2_000_000}})
        client.process.stdin.close()
        assert not survivors(processes, PATIENCE_SECONDS)


def test_a_client_that_stops_listening_ends_the_session():
    with stubborn() as (client, processes):
        client.process.stdout.close()
        client.send("ping")
        assert not survivors(processes, PATIENCE_SECONDS)
        assert "Traceback" not in client.stderr


@pytest.mark.parametrize("ending", ["end of input", "SIGTERM", "SIGKILL"])
def test_a_busy_worker_is_not_left_behind(ending):
    with proxy() as client:
        stored, _ = client.store(json.dumps(list(range(30_000))))
        before = set(family(client))
        endless = {"response_id": stored, "query": "until(false; .)", "mode": "jq"}
        client.send("tools/call", {"name": "query_response", "arguments": endless})
        assert eventually(lambda: set(family(client)) - before)
        processes = [psutil.Process(client.process.pid), *family(client)]
        time.sleep(0.3)
        if ending == "end of input":
            client.process.stdin.close()
        else:
            client.process.send_signal(getattr(signal, ending))
        assert not survivors(processes, PATIENCE_SECONDS)


def test_replies_under_way_are_delivered_after_end_of_input():
    with proxy() as client:
        stored, _ = client.store(LARGE)
        slow = client.send("tools/call", {"name": "read", "arguments": {"text": LARGE, "sleep": 0.3}})
        search = {"response_id": stored, "query": "/wal.us/"}
        own = client.send("tools/call", {"name": "query_response", "arguments": search})
        client.process.stdin.close()
        results = {reply["id"]: reply["result"] for reply in [strictly(client.read()) for _ in range(2)]}
        assert response_id(results[slow]) != stored
        assert "walrus signs" in text_of(results[own])
        assert client.process.wait(PATIENCE_SECONDS) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_replies_under_way_are_delivered_after_a_signal(number):
    with stubborn("finisher") as (client, _):
        client.write(line(id=1, method="tools/call", params={"name": "read"}))
        await_method(client, "heard")
        client.process.send_signal(number)
        assert response_id(strictly(client.read())["result"])
        assert client.process.wait(PATIENCE_SECONDS) == 5
        assert client.stderr == ""


def patched(patch):
    """The proxy before the scripted server, with this code run first."""
    program = f"{patch}\nfrom mcp_cache_proxy.cli import main\nmain()"
    return Client([sys.executable, "-c", program, *SERVER], {"MCP_CACHE_STRICT": ""}).start()


def test_sigterm_is_obeyed_while_a_thread_holds_the_interpreter():
    freeze = """
import os, re
from mcp_cache_proxy import ResultCache
ResultCache.answer = lambda *_: (os.write(2, b"frozen"), re.match("(a+)+$", "a" * 80 + "!"))
"""
    with patched(freeze) as client:
        client.store(LARGE)
        processes = [psutil.Process(client.process.pid), *family(client)]
        client.send("tools/call", {"name": "list_responses"})
        assert eventually(lambda: "frozen" in client.stderr)
        time.sleep(0.2)
        client.process.terminate()
        assert not survivors(processes, 2 * PATIENCE_SECONDS)
        assert client.process.wait() == 128 + signal.SIGTERM


def test_the_connection_outlives_the_removal_of_our_files():
    with patched("import sys; sys.modules['mcp_cache_proxy.api'] = None") as client:
        assert text_of(client.call("read", text=LARGE)) == LARGE
        failure = client.call("list_responses")
        assert failure["isError"]
        assert "The server's own tools still work" in text_of(failure)
        assert text_of(client.call("read", text="hello")) == "hello"
        client.process.stdin.close()
        assert client.process.wait(PATIENCE_SECONDS) == 0
