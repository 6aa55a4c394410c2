"""The injected tools as the model reads them. Every wrapped server pays for each character, on every turn."""

from mcp_cache_proxy.protocol.messages import MARK
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.settings import Settings

MODES = ("text", "regex", "jsonpath", "jq", "css")

_TEXT, _NUMBER, _FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}


def tool(name: str, description: str, required: Json, optional: Json, read_only: bool = True) -> Json:
    schema: Json = {"type": "object", "properties": required | optional}
    return {
        "name": name,
        "description": description,
        "inputSchema": schema | ({"required": list(required)} if required else {}),
        **({"annotations": {"readOnlyHint": True}} if read_only else {}),
        "_meta": {MARK + "tool": 1},
    }


def definitions(settings: Settings) -> list[Json]:
    """In a fixed order, so that prompt caches hold."""
    semantic = settings.semantic
    by_id = {"response_id": _TEXT}
    paging = {"limit": _NUMBER, "offset": _NUMBER, "contextLines": _NUMBER, "caseSensitive": _FLAG}
    tools = [
        tool(
            "query_response",
            "Search a stored oversized result: keywords (ranked), /regex/ or $.jsonpath. Mode jq counts and groups."
            + " Mode semantic finds by meaning." * semantic,
            by_id | {"query": _TEXT},
            {"mode": _TEXT | {"enum": [*MODES, "semantic"] if semantic else list(MODES)}} | paging,
        ),
        tool(
            "get_chunk",
            "Read a stored result in order, from chunk 0. image: picture tiles.",
            by_id | {"chunk_number": _NUMBER},
            {"count": _NUMBER, "image": _FLAG},
        ),
        tool("list_responses", "List stored results.", {}, {}),
        tool("get_response_info", "Longer outline of a stored result.", by_id, {}),
        tool("refresh_response", "Restart a stored result's expiry.", by_id, {}, read_only=False),
        tool("delete_response", "Delete a stored result.", by_id, {}, read_only=False),
    ]
    return tools[:2] if settings.tools == "minimal" else tools
