"""`wrap --remote` before a real server on loopback."""

import json
import socket
import threading

import pytest
import uvicorn
from mcp.server import MCPServer
from starlette.responses import Response

from tests.clients.test_commands import put, run
from tests.real.session import connect, text_of


@pytest.fixture
def site():
    """The URL of a server that wants a token, and the tokens that it was sent."""
    server, seen = MCPServer("tracker"), []
    server.tool(name="greet")(lambda: "hello")
    inner = server.streamable_http_app()

    async def guarded(scope, receive, send):
        if scope["type"] == "http":
            seen.append(dict(scope["headers"]).get(b"authorization"))
        allowed = scope["type"] != "http" or seen[-1] == b"Bearer right"
        await (inner if allowed else Response(status_code=401))(scope, receive, send)

    running = uvicorn.Server(uvicorn.Config(guarded, log_level="error", interface="asgi3"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", seen
        running.should_exit = True
        thread.join(10)


def test_only_what_has_worked_is_converted_and_nothing_is_sent_before_consent(site, home, monkeypatch):
    url, seen = site
    monkeypatch.setenv("TOKEN", "right")
    entries = {
        name: {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {token}"}}
        for name, token in (("stale", "SECRET"), ("good", "${TOKEN}"))
    }
    original = (config := put(home / ".claude.json", entries)).read_bytes()

    run("wrap", "--remote", "--dry-run")
    run("wrap", "--remote", answer="n\n")
    assert not seen

    done = run("wrap", "--remote", "--yes")
    assert "Skipped stale: " in done.stdout
    assert "Wrapped 1 server." in done.stdout
    assert "SECRET" not in done.stdout + done.stderr
    stale, good = json.loads(config.read_bytes())["mcpServers"].values()
    assert stale == entries["stale"]
    assert good["args"] == [url]

    monkeypatch.setenv("MCP_CACHE_HEADER", good["env"]["MCP_CACHE_HEADER"].replace("${TOKEN}", "right"))
    with connect([good["command"], *good["args"]]) as session:
        assert text_of(session.call("greet")) == "hello"

    run("unwrap", "--yes")
    assert config.read_bytes() == original
