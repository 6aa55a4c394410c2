"""The two tools that come with `--reuse`, as the model reads them."""

from mcp_cache_proxy.tools.definitions import tool

DEFINITIONS = [
    tool(
        "invalidate_cache",
        "Drop cached answers: for a url, of a tool, or all.",
        {},
        {"url": {"type": "string"}, "tool": {"type": "string"}},
        read_only=False,
    ),
    tool("cache_stats", "Hits and misses of the call cache.", {}, {}),
]
NAMES = [definition["name"] for definition in DEFINITIONS]
