"""The server's tools as the cache needs them: which only read, and which take `cache_ttl`."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from msgspec import Raw

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.messages import dig, fields_of
from mcp_cache_proxy.relay.catalog import describe
from mcp_cache_proxy.reuse.rules import Rules
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Buffer, Json

CACHE_TTL = "cache_ttl"

_PROPERTY = {"type": "number", "description": "Oldest cached answer to accept, in seconds. 0 forces a live call."}


class Tool(NamedTuple):
    read_only: bool = False
    exempt: bool = False
    owns_ttl: bool = False
    """The server's tool has a `cache_ttl` of its own, which it must get."""
    offered_ttl: bool = False

    @property
    def globs(self) -> bool:
        """Whether a pattern in a rule is enough to cover it."""
        return self.read_only and not self.exempt


class Listing:
    def __init__(self, rules: Rules, exempt: tuple[str, ...]) -> None:
        self._rules, self._exempt = rules, exempt
        self._tools: dict[str, Tool] = {}

    def tool(self, name: str) -> Tool:
        # The client may hold a list from an earlier run, with our argument in it.
        return self._tools.get(name) or Tool(
            exempt=self._is_exempt(name), offered_ttl=self._rules.may_cover(name, globs=True)
        )

    def outdated(self) -> None:
        self._tools = {name: tool._replace(read_only=False) for name, tool in self._tools.items()}

    def rewrite(self, line: Buffer, result: Raw) -> Buffer:
        try:
            listed = jsontext.loads(fields_of(result).get("tools", b""), list[Raw])
        except ValueError:
            return line
        tools = [self._learn(raw) for raw in listed]
        return line if tools == listed else messages.replace_at(line, ("result", "tools"), tools)

    def _learn(self, raw: Raw) -> Raw | Json:
        fields = fields_of(raw)
        name, info = str(dig(fields, "name")), describe(fields)
        schema = fields_of(fields.get("inputSchema", b""))
        properties = fields_of(schema.get("properties", b""))
        tool = Tool(info.read_only, info.has_app or self._is_exempt(name), CACHE_TTL in properties)
        nested = messages.is_marked(dig(fields, "_meta"))  # Another proxy's own tools answer from its store.
        offered = bool(schema) and not (tool.exempt or tool.owns_ttl or nested)
        offered = offered and self._rules.may_cover(name, tool.globs)
        self._tools[name] = tool._replace(offered_ttl=offered, exempt=tool.exempt or nested)
        if not offered:
            return raw
        return fields | {"inputSchema": schema | {"properties": properties | {CACHE_TTL: _PROPERTY}}}

    def _is_exempt(self, name: str) -> bool:
        return any(fnmatchcase(name, glob) for glob in self._exempt)
