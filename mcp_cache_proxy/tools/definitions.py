"""The injected tools as the model reads them. Every wrapped server pays for each character, on every turn."""

from pathlib import Path

from mcp_cache_proxy.protocol.messages import MARK
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.settings import Settings

_MODES = ("text", "regex", "jsonpath", "jq", "sql", "css", "read")

_TEXT, _NUMBER, _FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}

FIND_ARGUMENT = _TEXT | {
    "description": "Get only what you need: words, a | b, /re/, sql: ... from t, jq: .a, read: NAME"
}
"""The property that the server's own tools get as `find`. Many clients show it before they load our tools."""

_QUERIES = """Search a stored result. Save a call: give the query as find to the tool itself. Queries:
keywords; a | b searches each
/regex/i lists its groups
$.path, jq: FILTER, css: SELECTOR
sql: DuckDB, to count or filter. Table t (or t1, t2...) is the records or a page's table; of a log it has \
line,time,level,message; requests: method,url,status; commits: hash,author,date,subject; \
a diff: path,status,added,removed. Also lines(n,text), controls(ref,role,name,value,state), other ids
read: A | B shows whole a heading, function, diff's file, commit, lines 5-9, ref=e4, 10:41..10:42, \
any place shown, changes, all"""
_SEMANTIC = "\nsemantic: finds by meaning"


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
    by_id = {"response_id": _TEXT}
    modes = [*_MODES, "semantic"] if settings.semantic else list(_MODES)
    paging = {"limit": _NUMBER, "offset": _NUMBER, "contextLines": _NUMBER, "caseSensitive": _FLAG}
    tools = [
        tool(
            "query_response",
            _QUERIES + (_SEMANTIC if settings.semantic else ""),
            by_id | {"query": _TEXT},
            {"mode": _TEXT | {"enum": modes}} | paging,
        ),
        tool(
            "get_chunk",
            "A stored result's exact text, from chunk 0. image: picture tiles.",
            by_id | {"chunk_number": _NUMBER},
            {"count": _NUMBER, "image": _FLAG},
        ),
        tool("list_responses", "List stored results.", {}, {}),
        tool("get_response_info", "Outline a stored result.", by_id, {}),
        tool("refresh_response", "Restart a stored result's expiry.", by_id, {}, read_only=False),
        tool("delete_response", "Delete a stored result.", by_id, {}, read_only=False),
    ]
    return tools[:2] if settings.tools == "minimal" else tools


ARGUMENT_NAMES = {
    each["name"]: list(each["inputSchema"]["properties"]) for each in definitions(Settings(cache_dir=Path()))
}
