"""The tool list: what we learn from it, and what we change in it."""

from fnmatch import fnmatchcase

from msgspec import Raw, Struct

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.actions import Action, Listed, Log, ToClient
from mcp_cache_proxy.protocol.messages import dig
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Buffer, Json
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.tools.definitions import definitions

_ALIAS_PREFIX = "cached_"
_ESSENTIAL = ("query_response", "get_chunk")


class ToolInfo(Struct, frozen=True):
    read_only: bool = False
    has_app: bool = False
    """Its result feeds an MCP App, which needs all of it."""
    max_chars: int | None = None


_UNKNOWN = ToolInfo()


class Catalog:
    def __init__(self, settings: Settings) -> None:
        self._exempt = settings.exempt
        self._definitions: dict[str, Json] = {tool["name"]: tool for tool in definitions(settings)}
        if settings.reuse and settings.tools != "minimal":
            from mcp_cache_proxy.reuse.definitions import DEFINITIONS

            self._definitions |= {tool["name"]: tool for tool in DEFINITIONS}
        self._server_tools: dict[str, ToolInfo] = {}
        self._own = {name: name for name in self._definitions}
        """The name that the model calls, to the name that we know."""
        self._listed = False
        self.aliases: dict[str, str] = {}
        """Other names for the tools without which a summary is a dead end, where the server has taken theirs."""

    def info(self, name: str) -> ToolInfo:
        return self._server_tools.get(name, _UNKNOWN)

    def is_exempt(self, name: str) -> bool:
        return self.info(name).has_app or any(fnmatchcase(name, glob) for glob in self._exempt)

    def own_name(self, name: str, arguments: Raw, issued: dict[str, None]) -> str | None:
        """Which of our tools a call is for; None if it is the server's."""
        if name not in self._own and name not in self._definitions:
            return None
        given = messages.fields_of(arguments)
        if name not in self._own:
            # The server has this name too, as a nested proxy does, but only we can answer for our own ids.
            return name if str(dig(given, "response_id")) in issued else None
        known = self._definitions[self._own[name]]["inputSchema"]["properties"]
        if not self._listed and "response_id" not in given and given.keys() - known:
            return None
        return self._own[name]

    def rewrite(self, line: Buffer, result: Raw, first_page: bool) -> list[Action]:
        try:
            listed = jsontext.loads(messages.fields_of(result).get("tools", b""), list[Raw])
        except ValueError:
            return [ToClient(line)]
        self._listed = True
        tools: list[object] = []
        taken: dict[str, bool] = {}
        for raw in listed:
            fields = messages.fields_of(raw)
            name = str(dig(fields, "name"))
            taken[name] = messages.is_marked(dig(fields, "_meta"))
            self._server_tools[name] = describe(fields)
            drop = "outputSchema" in fields and not self.is_exempt(name)
            tools.append({key: value for key, value in fields.items() if key != "outputSchema"} if drop else raw)
        notes: list[Action] = [
            Log(f"the server has its own tool {name}; calls go to the server")
            for name, nested in taken.items()
            if name in self._own and not nested
        ]
        if first_page:
            tools += (added := self._inject(taken))
            notes.append(Listed(jsontext.dumps(added)))
        else:
            self._own = {called: name for called, name in self._own.items() if called not in taken}
        return [ToClient(line if tools == listed else messages.replace_at(line, ("result", "tools"), tools)), *notes]

    def _inject(self, taken: dict[str, bool]) -> list[Json]:
        """`taken` says of each name on the first page whether it belongs to a nested proxy."""
        clashes = [name for name in self._definitions if name in self._server_tools]
        self.aliases = {
            name: _ALIAS_PREFIX + name
            for name in clashes
            if name in _ESSENTIAL and not taken.get(name) and _ALIAS_PREFIX + name not in taken
        }
        self._own = {
            self.aliases.get(name, name): name
            for name in self._definitions
            if name not in clashes or name in self.aliases
        }
        return [self._definitions[name] | {"name": called} for called, name in self._own.items()]


def describe(tool: dict[str, Raw]) -> ToolInfo:
    meta = tool.get("_meta")
    max_chars = dig(meta, "anthropic/maxResultSizeChars")
    return ToolInfo(
        read_only=dig(tool, "annotations", "readOnlyHint") is True,
        has_app=bool(dig(meta, "ui", "resourceUri") or dig(meta, "ui/resourceUri")),
        max_chars=int(max_chars) if isinstance(max_chars, int | float) and max_chars >= 1 else None,
    )
