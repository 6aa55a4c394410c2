"""`mcp-cache URL` beside `mcp-remote`, before one server on loopback: `python -m tests.benchmarks.remote`."""

import contextlib
import http.client
import json
import statistics
import tempfile
import time
from urllib.parse import urlsplit

import psutil

from tests.real import programs
from tests.real.hosted import hosted
from tests.support.wire import Client
from tests.transport.remote.server import HELLO

CALL = {"name": "repeat", "arguments": {"text": "a", "times": 1}}
ROWS = {
    "start_ms": "Start, to the tool list (ms)",
    "memory_mb": "Memory (MB)",
    "added_ms": "Added to a small call (ms)",
}


@contextlib.contextmanager
def direct(url):
    """Makes the call over one kept connection, with nothing in between."""
    address = urlsplit(url)
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with contextlib.closing(http.client.HTTPConnection(address.netloc)) as connection:

        def post(method, params):
            body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
            connection.request("POST", address.path, body, headers)
            response = connection.getresponse()
            assert b'"result"' in response.read()
            return response

        headers["Mcp-Session-Id"] = post("initialize", HELLO).headers["Mcp-Session-Id"]
        yield lambda: post("tools/call", CALL)


def milliseconds(work):
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def run(command, url, calls, env):
    with direct(url) as call_directly:
        began = time.perf_counter()
        with Client([*command, url], env).start() as client:
            start_ms = 1000 * (time.perf_counter() - began)
            pairs = [
                (milliseconds(lambda: client.request("tools/call", CALL)["result"]), milliseconds(call_directly))
                for _ in range(calls)
            ]
            process = psutil.Process(client.process.pid)
            memory = sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
    through, without = map(statistics.median, zip(*pairs, strict=True))
    return {"start_ms": start_ms, "memory_mb": memory / 1e6, "added_ms": through - without}


def measure(rounds=9, calls=200):
    """Medians. `mcp-remote` is started by Node itself, without the time that `npx` would add."""
    commands = {"mcp-cache": [programs.PROXY], "mcp-remote": programs.npm_program("mcp-remote")}
    with tempfile.TemporaryDirectory() as home, hosted("typescript", "stream") as url:
        # An installed package has its bytecode. Here the first round writes it, and is not counted.
        env = {"HOME": home, "no_proxy": "*", "PYTHONPYCACHEPREFIX": home, "PYTHONDONTWRITEBYTECODE": ""}
        _, *runs = [{name: run(commands[name], url, calls, env) for name in commands} for _ in range(rounds + 1)]
    return {name: {row: statistics.median(each[name][row] for each in runs) for row in ROWS} for name in commands}


def table(figures):
    lines = ["| | mcp-cache | mcp-remote | Ratio |", "|---|---:|---:|---:|"]
    for row, label in ROWS.items():
        ours, theirs = figures["mcp-cache"][row], figures["mcp-remote"][row]
        digits = 2 if row == "added_ms" else 0
        lines.append(f"| {label} | {ours:.{digits}f} | {theirs:.{digits}f} | {ours / theirs:.2f} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(table(measure()))
