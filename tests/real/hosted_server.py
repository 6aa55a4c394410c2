"""A server on the Python SDK, over the transport that its argument names. It prints its URL."""

import socket
import sys

import anyio
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("hosted", log_level="WARNING")
stopped = []


@server.tool()
def repeat(text: str, times: int) -> str:
    return "".join(f"{number} {text}\n" for number in range(times))


@server.tool()
async def wait(context: Context) -> str:
    try:
        await context.report_progress(1)
        await anyio.sleep(300)
    finally:
        stopped.append(True)
    return "waited"


@server.tool()
def count_stopped() -> str:
    return str(len(stopped))


transport = sys.argv[1]
app = server.sse_app() if transport == "sse" else server.streamable_http_app(json_response=transport == "json")
listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}/{'sse' if transport == 'sse' else 'mcp'}", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
