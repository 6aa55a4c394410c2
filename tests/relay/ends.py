"""Both ends of a proxy in the test's hands, so that a test reads as a transcript."""

import contextlib
import json
import os
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.wire import MCP_CACHE, Client

LARGE = "".join(f"line {number} of the ledger\n" for number in range(5000)) + "the walrus signs here\n"
SIX = ["query_response", "get_chunk", "list_responses", "get_response_info", "refresh_response", "delete_response"]
MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Ends:
    """`client` writes to the proxy's input. `server` reads and writes what the wrapped process does."""

    def __init__(self, client, server):
        self.client, self.server = client, server

    def exchange_line(self, method, params, line):
        """Send a request, and have the server answer with these bytes, its id for @ID@. Gives what is sent and seen."""
        request_id = self.client.send(method, params)
        assert json.loads(self.server.read(20))["id"] == request_id
        sent = line.replace(b"@ID@", b"%d" % request_id)
        self.server.write(sent)
        return sent, self.client.read()

    def exchange(self, method, params, result):
        """The result that the client sees."""
        return strictly(self.exchange_line(method, params, reply_line(result))[1])["result"]

    def is_untouched(self, method, params, result):
        sent, seen = self.exchange_line(method, params, reply_line(result))
        return sent == seen

    def answer_the_proxy(self, *tools, **result):
        """Answer the proxy's own request for the list, and give its parameters."""
        request = json.loads(self.server.read(20))
        assert (request["method"], request["id"][:10]) == ("tools/list", "mcp-cache-")
        self.server.write(line(id=request["id"], result={"tools": list(tools)} | result))
        return request["params"]

    def list_tools(self, *tools, **params):
        return self.exchange("tools/list", params, {"tools": list(tools)})["tools"]

    def to_server(self, line):
        self.client.write(line)
        return self.server.read(20)

    def to_client(self, line):
        self.server.write(line)
        return self.client.read(20)

    def is_quiet(self):
        """Whether a marker is the next thing that each side reads."""
        marker = b'{"jsonrpc":"2.0","method":"notifications/marker"}\n'
        return self.to_server(marker) == marker == self.to_client(marker)


@contextlib.contextmanager
def ends(*options, env=None, listed=True):
    """`listed` starts with an empty tool list, so that the proxy has no cause to ask for one."""
    with tempfile.TemporaryDirectory() as folder:
        up, down = Path(folder, "up"), Path(folder, "down")
        os.mkfifo(up)
        os.mkfifo(down)
        bridge = ["sh", "-c", 'cat <"$0" & exec cat >"$1"']
        with Client([*bridge, up, down]) as server, Client([MCP_CACHE, *options, *bridge, down, up], env) as client:
            both = Ends(client, server)
            if listed:
                both.to_server(line(id="first", method="tools/list"))
                both.to_client(line(id="first", result={"tools": []}))
            yield both


def line(**message):
    return json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n"


def reply_line(result):
    """Spelled as no encoder would spell it, so that a line which was encoded again is noticed."""
    return b'{ "result" : %s ,"jsonrpc":"2.0", "id":@ID@ }\n' % json.dumps(result, ensure_ascii=False).encode()


def text_result(*texts, **fields):
    return {"content": [{"type": "text", "text": text} for text in texts]} | fields


def tool(name, **fields):
    return {"name": name, "inputSchema": {"type": "object"}} | fields


def names(tools):
    return [each["name"] for each in tools]


def strictly(data):
    """Parse a line that the proxy composed, refusing all that some client refuses."""

    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    assert data.endswith(b"\n")
    assert len(data) < 10 * 2**20
    message = json.loads(data.decode(), parse_constant=refuse)
    json.dumps(message, ensure_ascii=False).encode()  # Fails on a lone surrogate.
    assert message["jsonrpc"] == "2.0"
    assert set(message) - {"jsonrpc"} in ({"id", "result"}, {"id", "error"}, {"method", "params"})
    body = message.get("result", {})
    if "content" in body:
        assert None not in [*body.values(), *(value for block in body["content"] for value in block.values())]
    return message


def family(client):
    """Every process below the proxy."""
    return psutil.Process(client.process.pid).children(recursive=True)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return outcome


def survivors(processes, seconds=10):
    """Those that are still there after a generous wait. They are killed, so that a failure leaves nothing behind."""
    eventually(lambda: not any(map(is_alive, processes)), seconds)
    left = [process for process in processes if is_alive(process)]
    for process in left:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    return left
