import json
import re
import sys
import time
from pathlib import Path

from tests.support.wire import proxy, text_of

PAGE = "https://example.test/docs/a"
MODERN = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


class Numbered:
    """Starts proxies of one scope before the numbering server, and tells what reached it."""

    def __init__(self, log, stack):
        self._log, self._stack = log, stack

    def proxy(self, *options, env=None):
        command = [sys.executable, Path(__file__).with_name("server.py"), self._log]
        return self._stack.enter_context(proxy(*options, server=command, env=env))

    def received(self, method="tools/call"):
        lines = self._log.read_text().split("\n")[:-1]
        return [message for message in map(json.loads, lines) if message.get("method") == method]


def number(result):
    """Which of the server's answers this is."""
    return int(re.match(r"answer (\d+)", text_of(result))[1])


def fetch(client, url=PAGE, tool="fetch", **arguments):
    return number(client.call(tool, url=url, **arguments))


def send(client, tool="fetch", **arguments):
    """Start a call, and return once the proxy has read it."""
    request_id = client.send("tools/call", {"name": tool, "arguments": arguments})
    client.request("ping")
    return request_id


def replies(client, count):
    return {message["id"]: message["result"] for message in (json.loads(client.read()) for _ in range(count))}


def stats(client):
    return json.loads(text_of(client.call("cache_stats")))


def text_result(text, **fields):
    return {"content": [{"type": "text", "text": text}], **fields}


def end(client):
    client.process.stdin.close()
    client.process.wait(10)


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
