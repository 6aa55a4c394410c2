"""The `find` argument: offered on the server's tools, and taken out of their calls for `Summaries` to answer."""

from mcp_cache_proxy.protocol.listing import Tool, matches
from mcp_cache_proxy.protocol.messages import dig
from mcp_cache_proxy.relay.chain import Call, Stage
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.tools.definitions import FIND_ARGUMENT

FIND = "find"


class Find(Stage):
    def added_arguments(self, tool: Tool, call: Call) -> Json:
        added = {FIND: FIND_ARGUMENT} if self._is_offered(tool, call) else {}
        return added | self.inner.added_arguments(tool, call)

    def needs_definition(self, call: Call) -> bool:
        has_find = not self.session.settings.no_find and call.argument(FIND) is not None
        return has_find or self.inner.needs_definition(call)

    def request(self, call: Call) -> None:
        given = call.argument(FIND)
        if given is not None and self._is_offered(self.session.catalog.tool(call.tool), call):
            value = dig(given)
            query = value if isinstance(value, str) else bytes(given).decode(errors="replace")
            call.find = query if value is not None and query.strip() else None  # Models fill in what is optional.
            call.remove_argument(FIND)
        self.inner.request(call)

    def _is_offered(self, tool: Tool, call: Call) -> bool:
        settings = self.session.settings
        if settings.no_find or tool.exempt or tool.nested or tool.arguments is None or FIND in tool.arguments:
            return False
        if tool.typed and self.session.all_calls_are_scripts(call):
            return False  # opencode would refuse a reply that lacks the structured copy.
        if settings.find:  # A name in full is the user's word that the tool has no use for an argument of this name.
            return tool.name in settings.find or (tool.all_declared and matches(tool.name, settings.find))
        return tool.all_declared and (tool.read_only or not tool.annotated)
