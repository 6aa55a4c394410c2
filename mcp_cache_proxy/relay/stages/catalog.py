"""The server's tools: what its list tells us, what we change in it, and asking for it when the client has not."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Raw
from msgspec.structs import replace

from mcp_cache_proxy.protocol import listing
from mcp_cache_proxy.protocol.listing import Tool
from mcp_cache_proxy.protocol.messages import Message, dig
from mcp_cache_proxy.relay.chain import Call, Reply, Stage, Timer
from mcp_cache_proxy.support.client_names import client_named
from mcp_cache_proxy.support.jsontext import Buffer, Json

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.session import Session

REPLY_PATIENCE_SECONDS = 3
"""How long a reply that we have in hand waits for the list."""
CALL_PATIENCE_SECONDS = 30
"""A call waits longer: a server that is too busy for the list would be too busy for the call."""


class ToolCatalog(Stage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tools: dict[str, Tool] = {}
        self._complete = False
        """Every page has been seen since the list last changed."""
        self._pages_asked = 0
        """Not zero while a request of ours is under way."""
        self._waiting: dict[object, Callable[[], None]] = {}
        self._held_calls = 0

    def tool(self, name: str) -> Tool:
        return self.tools.get(name) or Tool(name, exempt=listing.matches(name, self.session.settings.exempt))

    def knows(self, name: str) -> bool:
        """Whether there is nothing more to learn of this tool."""
        return self._complete or name in self.tools

    def after_listing(self, like: Call, then: Callable[[], None], seconds: float = REPLY_PATIENCE_SECONDS) -> None:
        """Ask the server for its whole list. `then` is called once that has come, has failed or is late."""
        self._waiting[key := object()] = then
        self.session.do(Timer(seconds, lambda: self._waiting.pop(key, lambda: None)()))
        if not self._pages_asked:
            self._ask({}, like)

    def request(self, call: Call) -> None:
        def send() -> None:
            self._held_calls -= 1
            if not call.cancelled:
                self.inner.request(call)

        # Calls keep their order, so one that waits holds back those behind it.
        if call.tool and (self._held_calls or (not self.knows(call.tool) and self.needs_definition(call))):
            self._held_calls += 1
            self.after_listing(call, send, CALL_PATIENCE_SECONDS)
        else:
            self.inner.request(call)

    def reply(self, call: Call, reply: Reply) -> None:
        if call.method != "tools/list":
            return self.outer.reply(call, reply)
        definitions, cursor = listing.definitions_in(reply.result), dig(reply.result, "nextCursor")
        tools = [listing.describe(definition, self.session.settings.exempt) for definition in definitions or ()]
        self.tools |= {tool.name: tool for tool in tools}
        is_first = call.params.cursor is None
        self._complete |= definitions is not None and cursor is None and (is_first or call.own)
        if call.own:
            return self._turn_page(call, cursor)
        if definitions:
            changed = [self._redefined(raw, tool, call) for raw, tool in zip(definitions, tools, strict=True)]
            if changed != definitions:
                reply = reply.replacing(("result", "tools"), changed)
        if is_first and cursor is not None:
            # Our tools go on this page, under names that a later one must not have. The client's cursor stays unused.
            return self.after_listing(call, lambda: self.outer.reply(call, reply))
        return self.outer.reply(call, reply)

    def from_server(self, message: Message, line: Buffer) -> None:
        if message.method == "notifications/tools/list_changed":
            self._complete = False
            self.tools = {name: replace(tool, outdated=True) for name, tool in self.tools.items()}
        self.outer.from_server(message, line)

    def _redefined(self, definition: Raw, tool: Tool, call: Call) -> Raw | Json:
        # Most clients refuse a summary from a tool with an output schema. Scripts take their types from it.
        has_scripts = client_named(call.client) == "codex" or self.session.all_calls_are_scripts(call)
        drop_schema = tool.typed and not (tool.exempt or has_scripts)
        return listing.redefined(definition, self.added_arguments(tool, call), drop_schema)

    def _ask(self, params: Json, like: Call) -> None:
        self._pages_asked += 1
        self.inner.request(self.session.own_call("tools/list", params, like))

    def _turn_page(self, asked: Call, cursor: object) -> None:
        if cursor is not None and self._pages_asked < listing.MAX_PAGES:
            return self._ask({"cursor": cursor}, asked)
        waiting, self._waiting, self._pages_asked = self._waiting, {}, 0
        for then in waiting.values():
            then()
        return None
