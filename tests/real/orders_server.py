"""A server on the official SDK. With `--http` it listens on a free loopback port and prints the number."""

import socket
import sys
from pathlib import Path

import uvicorn
from mcp.server import MCPServer

server = MCPServer("orders", log_level="WARNING")


@server.tool()
def export_orders() -> str:
    """Return the file named by the first argument. The annotation makes the SDK declare an output schema."""
    return Path(sys.argv[1]).read_text()


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


if "--http" in sys.argv:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="warning")).run([listener])
else:
    server.run()
