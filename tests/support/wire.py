"""A bare MCP client on real pipes. It uses no SDK, so it sees exactly the bytes that the proxy writes."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.pipes import is_readable

MCP_CACHE = shutil.which("mcp-cache", path=Path(sys.executable).parent)
SERVER = [sys.executable, str(Path(__file__).with_name("server.py"))]


class Client:
    def __init__(self, command, env=None, cwd=None):
        self._stderr = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env=os.environ | (env or {}),
            cwd=cwd,
        )
        self.tools = []
        self.received_at = 0.0
        self._buffer = bytearray()
        self._last_id = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        self.process.stdout.close()
        try:
            self.process.wait(6)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    @property
    def stderr(self):
        self._stderr.seek(0)
        return self._stderr.read().decode(errors="replace")

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def read(self, timeout=60):
        """The next line, with its line feed. At the end of the output: what is left, then EOFError."""
        deadline, searched = time.monotonic() + timeout, 0
        while not (end := self._buffer.find(b"\n", searched) + 1):
            searched = len(self._buffer)
            if not is_readable(self.process.stdout, deadline - time.monotonic()):
                raise TimeoutError(f"no line in {timeout} s")
            if data := os.read(self.process.stdout.fileno(), 1 << 20):
                self._buffer += data
            elif end := len(self._buffer):
                break
            else:
                raise EOFError(self.stderr)
        self.received_at = time.perf_counter()
        line = bytes(self._buffer[:end])
        del self._buffer[:end]
        return line

    def send(self, method, params=None):
        self._last_id += 1
        message = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params or {}}
        self.write(json.dumps(message).encode() + b"\n")
        return self._last_id

    def notify(self, method, params=None):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}}).encode() + b"\n")

    def request(self, method, params=None):
        """The whole reply."""
        request_id = self.send(method, params)
        while (message := json.loads(self.read())).get("id") != request_id or "method" in message:
            pass
        return message

    def call(self, tool, /, **arguments):
        return self.request("tools/call", {"name": tool, "arguments": arguments})["result"]

    def start(self, name="claude-code"):
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": name, "version": "1"}}
        self.request("initialize", hello)
        self.notify("notifications/initialized")
        self.tools = self.request("tools/list")["result"]["tools"]
        return self

    def store(self, text):
        """Have the scripted server return an oversized text. Gives the id and the summary."""
        summary = self.call("read", text=text)
        return response_id(summary), text_of(summary)

    def search(self, stored_id, query, **options):
        return text_of(self.call("query_response", response_id=stored_id, query=query, **options))

    def read_back(self, stored_id):
        """The whole text, through `get_chunk`."""
        pieces, number = [], 0
        while number is not None:
            result = self.call("get_chunk", response_id=stored_id, chunk_number=number, count=100)
            assert not result["isError"], result
            position, piece = (block["text"] for block in result["content"])
            pieces.append(piece)
            following = re.search(r"chunk_number=(\d+)", position)
            number = int(following[1]) if following else None
        return "".join(pieces)


def proxy(*options, server=SERVER, client="claude-code", env=None):
    """The proxy before the scripted server, with the handshake done."""
    return Client([MCP_CACHE, *options, *server], env).start(client)


def cli(*args, stdin=None, env=None):
    return subprocess.run([MCP_CACHE, *map(str, args)], input=stdin, capture_output=True, env=os.environ | (env or {}))


def text_of(result):
    return "\n".join(block["text"] for block in result["content"] if block["type"] == "text")


def response_id(result):
    found = re.search(r"resp_[0-9a-f]{12}", text_of(result))
    assert found, text_of(result)[:300]
    return found[0]
