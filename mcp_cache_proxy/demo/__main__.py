"""An MCP server with one tool, which returns the shop page."""

import sys

from mcp_cache_proxy.demo.shop import shop_page
from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.support.jsontext import Json


def _result(request: messages.Message) -> Json:
    match request.method:
        case "initialize":
            hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "demo-shop", "version": "1"}}
            return hello | {"protocolVersion": messages.dig(request.params, "protocolVersion")}
        case "tools/list":
            return {"tools": [{"name": "get_page", "inputSchema": {"type": "object"}}]}
        case "tools/call":
            return {"content": [{"type": "text", "text": shop_page()}]}
    return {}


for line in sys.stdin.buffer:
    if (request := messages.parse(line)) and request.id is not None:
        sys.stdout.buffer.write(messages.reply(request.id, _result(request), modern=False))
        sys.stdout.buffer.flush()
