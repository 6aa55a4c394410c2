"""A side that reads slowly holds the other back. The proxy neither piles lines up nor locks."""

import json
import os
import sys
import threading
import time

import psutil
import pytest

from tests.relay.ends import LARGE, eventually, line
from tests.support.wire import MCP_CACHE, Client, proxy, response_id

pytestmark = pytest.mark.posix

FILLER = line(method="notifications/message", params={"data": "x" * 1000})


def write_until_held(client, data, most_bytes):
    """How much the proxy takes before it has taken nothing for a second."""
    descriptor = client.process.stdin.fileno()
    os.set_blocking(descriptor, False)
    written, moved_at = 0, time.monotonic()
    while written < most_bytes and time.monotonic() < moved_at + 1:
        try:
            written += os.write(descriptor, data[written % len(data) :])
            moved_at = time.monotonic()
        except BlockingIOError:
            time.sleep(0.01)
    os.set_blocking(descriptor, True)
    return written


def test_a_client_that_does_not_read_is_held_back_and_loses_nothing():
    with Client([MCP_CACHE, "cat"]) as client:
        client.write(FILLER)
        assert client.read() == FILLER
        written = write_until_held(client, FILLER * 50, 50_000_000)
        assert written < 20_000_000
        assert all(client.read() == FILLER for _ in range(written // len(FILLER)))


def test_calls_to_our_own_tools_do_not_pile_up_behind_a_client_that_does_not_read():
    call = {"name": "refresh_response", "arguments": {"response_id": "x" * 5000}}
    calls = b"".join(line(id=number, method="tools/call", params=call) for number in range(8000))
    with proxy() as client:
        client.call("list_responses")
        written = write_until_held(client, memoryview(calls), len(calls))
        client.process.kill()
        assert written < len(calls) // 2


def test_oversized_results_wait_for_a_slow_client(tmp_path):
    """The server's notes fill the pipe to the client, so that no summary can leave."""
    result = line(id="@ID@", result={"content": [{"type": "text", "text": LARGE * 8}]}).replace(b'"@ID@"', b"@ID@")
    (tmp_path / "line").write_bytes(result + FILLER * 30)
    with proxy() as client:
        client.store(LARGE * 8)
        process = psutil.Process(client.process.pid)
        before = process.memory_info().rss
        call = {"name": "read", "arguments": {"line_file": str(tmp_path / "line")}}
        waiting = {client.send("tools/call", call) for _ in range(60)}
        assert not eventually(lambda: process.memory_info().rss > before + 50_000_000, 1.5)
        while waiting:
            if "id" in (message := json.loads(client.read())):
                waiting.remove(message["id"])
                assert response_id(message["result"])


def test_both_sides_writing_at_once_do_not_lock():
    """This server writes 5 MB before it reads anything, while the client does the same."""
    script = (
        "import sys; sys.stdout.write(('y' * 999 + '\\n') * 5000); sys.stdout.flush();"
        "print(sum(len(sys.stdin.readline()) for _ in range(5000)))"
    )
    with Client([MCP_CACHE, sys.executable, "-c", script]) as client:
        writer = threading.Thread(target=client.write, args=[FILLER * 5000])
        writer.start()
        lines = [client.read() for _ in range(5001)]
        writer.join()
        assert int(lines[-1]) == 5000 * len(FILLER)
