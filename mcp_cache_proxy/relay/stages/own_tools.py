"""Our own tools: added to the server's list, and answered without it."""

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from mcp_cache_proxy.protocol import listing, messages
from mcp_cache_proxy.protocol.messages import dig, fields_of
from mcp_cache_proxy.relay.chain import Call, Reply, Stage, ToLog, Work
from mcp_cache_proxy.support import cancellation, jsontext, tokens
from mcp_cache_proxy.support.guard import guarded
from mcp_cache_proxy.support.jsontext import Json
from mcp_cache_proxy.support.limits import Limits
from mcp_cache_proxy.support.surroundings import upgrade_notice
from mcp_cache_proxy.tools.definitions import definitions

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.services import Services
    from mcp_cache_proxy.relay.session import Session

MAX_ISSUED = 10_000
"""How many of the ids that this run gave out it remembers."""

_ALIAS_PREFIX = "cached_"
_ESSENTIAL = ("query_response", "get_chunk")
"""Without these a summary is a dead end, so they take another name where the server has theirs."""

type Answerer = Callable[[Call, str, Callable[[Json | None], None]], None]
"""Takes a call, the tool's usual name, and what to call with the result, or with None after a failure."""


class _OwnTool(NamedTuple):
    definition: Json
    answerer: Answerer


class RunTool(Work[Json], frozen=True):
    instead = "failing a call to one of our tools"
    name: str
    arguments: object
    limits: Limits
    progress_token: object = None

    def run(self, services: Services) -> Json:
        def report(done: float) -> None:
            if isinstance(self.progress_token, str | int):
                params = {"progressToken": self.progress_token, "progress": round(done, 3), "total": 1}
                with contextlib.suppress(cancellation.Cancelled):
                    cancellation.check()
                    services.to_client(messages.encode({"method": "notifications/progress", "params": params}))

        def answer() -> Json:
            return services.cache().answer(self.name, self.arguments, self.limits, report)

        return guarded(self.instead, answer, lambda _: _failure(upgrade_notice()))


class CountDefinitions(Work[None], frozen=True):
    """What our tools cost, for `mcp-cache stats`."""

    instead = "leaving the totals as they are"
    light = True
    server: str
    definitions: str

    def run(self, services: Services) -> None:
        services.usage().add(self.server, "", definition_tokens=tokens.estimate(self.definitions))


class OwnTools(Stage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.aliases: dict[str, str] = {}
        """By a tool's usual name, the one that it is listed under instead."""
        self._tools: dict[str, _OwnTool] = {}
        self._names: dict[str, str] = {}
        """By the name that the model calls, the usual one."""
        self._issued: dict[str, None] = {}
        self._listed = False
        for definition in definitions(session.settings):
            self.add(definition, self._run)

    def add(self, definition: Json, answerer: Answerer) -> None:
        name = definition["name"]
        self._tools[name], self._names[name] = _OwnTool(definition, answerer), name

    def issued(self, response_id: str) -> None:
        self._issued[response_id] = None
        if len(self._issued) > MAX_ISSUED:
            del self._issued[next(iter(self._issued))]

    def request(self, call: Call) -> None:
        def answer(result: Json | None) -> None:
            self.outer.reply(call, Reply.to(call, result or _failure()))

        if name := self._name_called(call):
            self._tools[name].answerer(call, name, answer)
        else:
            self.inner.request(call)

    def reply(self, call: Call, reply: Reply) -> None:
        if call.method == "tools/list" and (listed := listing.definitions_in(reply.result)) is not None:
            self._listed = True
            self._give_way()
            if call.params.cursor is None:
                added = [self._tools[name].definition | {"name": called} for called, name in self._names.items()]
                if added:
                    reply = reply.replacing(("result", "tools"), listed + added)
                self.outer.reply(call, reply)
                return self.session.start(CountDefinitions(self.session.server_name, jsontext.dumps(added)))
        return self.outer.reply(call, reply)

    def _run(self, call: Call, name: str, answer: Callable[[Json | None], None]) -> None:
        work = RunTool(name, dig(call.params.arguments), self.session.limits(call), call.meta.get("progressToken"))
        self.session.start(work, answer, call)

    def _name_called(self, call: Call) -> str | None:
        """Which of our tools a call is for. None if it is the server's."""
        called = call.tool
        if called not in self._names and called not in self._tools:
            return None
        given = fields_of(call.params.arguments)
        if called not in self._names:
            # The server has this name too, as a nested proxy does, but only we can answer for our own ids.
            return called if str(dig(given, "response_id")) in self._issued else None
        name = self._names[called]
        has_strange_arguments = given.keys() - self._tools[name].definition["inputSchema"]["properties"]
        return None if has_strange_arguments and "response_id" not in given and not self._listed else name

    def _give_way(self) -> None:
        """The server's tools win their names."""
        theirs = self.session.catalog.tools
        for called in self._names:
            if called in theirs and not theirs[called].nested:
                self.session.do(ToLog(f"the server has its own tool {called}; calls go to the server"))
        self.aliases = {
            name: _ALIAS_PREFIX + name
            for name in _ESSENTIAL
            if name in theirs and not theirs[name].nested and _ALIAS_PREFIX + name not in theirs
        }
        names = {self.aliases.get(name, name): name for name in self._tools}
        self._names = {called: name for called, name in names.items() if called not in theirs}


def _failure(cause: str = "") -> Json:
    text = f"mcp-cache failed on this call. {cause or 'Its log names the cause.'} The server's own tools still work."
    return messages.own_result([text], failed=True)
