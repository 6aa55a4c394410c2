"""One conversation between a client and a server, without I/O: events go in, and actions come out."""

import itertools
from collections import deque
from collections.abc import Callable
from functools import lru_cache, partial

from msgspec import Raw

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.listing import Tool
from mcp_cache_proxy.protocol.messages import Message, RequestId, dig
from mcp_cache_proxy.relay.chain import Action, Call, Job, Reply, Stage, Timer, ToClient, ToServer, Work
from mcp_cache_proxy.relay.stages.catalog import ToolCatalog
from mcp_cache_proxy.relay.stages.find import Find
from mcp_cache_proxy.relay.stages.own_tools import OwnTools
from mcp_cache_proxy.relay.stages.summaries import Summaries
from mcp_cache_proxy.support.cancellation import Cancellation
from mcp_cache_proxy.support.client_names import client_named
from mcp_cache_proxy.support.guard import guarded
from mcp_cache_proxy.support.jsontext import Buffer, Json
from mcp_cache_proxy.support.limits import Limits
from mcp_cache_proxy.support.settings import Settings

MAX_CANCELLED = 1000
"""How many cancelled calls are remembered, in case the server answers them after all. Most servers never do."""

_CONNECTION_CLOSED = -32000
_CLIENT_INFO = messages.SPEC_META + "clientInfo"


class Session:
    """Not thread-safe: the relay calls it under a lock, and gives it the time with each event."""

    def __init__(
        self,
        settings: Settings,
        new_token: Callable[[], str],
        server_name: str = "",
        account: Callable[[], str] = str,
        opencode_scripts: bool = False,
    ) -> None:
        """`new_token` gives 12 random hex digits. `opencode_scripts` says that opencode's code mode is on."""
        self.settings, self.new_token, self.server_name, self.account = settings, new_token, server_name, account
        self.now = 0.0
        self.pending: dict[RequestId, Call] = {}
        self.client = ""
        self._opencode_scripts = opencode_scripts
        self._limits = lru_cache(settings.limits)
        self._actions: list[Action] = []
        self.catalog, self.own_tools = ToolCatalog(self), OwnTools(self)
        self._stages = [_ClientEnd(self), *self._chain(), _ServerEnd(self)]
        for outer, inner in itertools.pairwise(self._stages):
            outer.inner, inner.outer = inner, outer
        self._first, self._last = self._stages[1], self._stages[-2]

    def _chain(self) -> list[Stage]:
        """From the client to the server. What is optional is imported only when it is asked for."""
        stages = [self.own_tools, self.catalog, Find(self), Summaries(self)]
        if self.settings.hint_ttl or self.settings.hint_scope:
            from mcp_cache_proxy.relay.stages.hints import HintStamps

            stages.insert(0, HintStamps(self))
        if self.settings.reuse:
            from mcp_cache_proxy.relay.stages.reuse import reuse_stages

            stages += reuse_stages(self)
        return stages

    # Events.

    def from_client(self, line: Buffer, now: float) -> list[Action]:
        return self._step(now, partial(self._from_client, line), ToServer(line))

    def from_server(self, line: Buffer, now: float) -> list[Action]:
        return self._step(now, partial(self._from_server, line), ToClient(line))

    def finished(self, job: Job, outcome: object, now: float) -> list[Action]:
        return [] if job.cancellation.cancelled else self._step(now, lambda: job.then(outcome))

    def rang(self, timer: Timer, now: float) -> list[Action]:
        return self._step(now, timer.then)

    def server_exited(self, status: int, now: float) -> list[Action]:
        """Fails the calls that wait for the server. To be repeated while work goes on, which may send more."""
        text = f"The MCP server exited with status {status} before it answered."

        def fail() -> None:
            for call in list(self.pending.values()):
                if call.sent and not call.answered:
                    call.silent |= call.cancelled
                    self._on_reply(call, Reply.of(messages.error_reply(call.id, _CONNECTION_CLOSED, text)))

        return self._step(now, fail)

    def closing(self, now: float) -> list[Action]:
        def close() -> None:
            for stage in self._stages:
                stage.close()

        return self._step(now, close)

    def holds_calls(self) -> bool:
        """Whether a call may still have to be sent to the server."""
        return any(not (call.sent or call.cancellation) for call in self.pending.values())

    # What stages call.

    def do(self, action: Action) -> None:
        self._actions.append(action)

    def start[T](
        self, work: Work[T], then: Callable[[T | None], None] = lambda _: None, call: Call | None = None
    ) -> None:
        """`then` gets the outcome, or None if the work failed. Cancelling `call` stops both."""
        cancellation = Cancellation()
        if call:
            call.cancellation = cancellation
        self.do(Job(work, then, cancellation))

    def own_call(self, method: str, params: Json, like: Call) -> Call:
        """A request of ours, in the revision of the client's, for a stage to send inward."""
        own_id = f"mcp-cache-{self.new_token()}"
        meta = {name: value for name, value in like.meta.items() if name not in messages.CAUSES_TRAFFIC}
        line = messages.encode({"id": own_id, "method": method, "params": params | ({"_meta": meta} if meta else {})})
        return Call(own_id, method, line, messages.params_in(line), like.client, own=True, silent=True)

    def forget(self, call: Call) -> None:
        """Its id may have been used again meanwhile."""
        if self.pending.get(call.id) is call:
            del self.pending[call.id]

    def limits(self, call: Call, tool: Tool | None = None) -> Limits:
        limits = self._limits(call.client, tool.max_chars if tool else None)
        return limits.for_call(call.meta) if call.meta else limits

    def all_calls_are_scripts(self, call: Call) -> bool:
        """Nothing in opencode's calls tells, but its variables do."""
        return self._opencode_scripts and client_named(call.client) == "opencode"

    def _step(self, now: float, event: Callable[[], None], unchanged: Action | None = None) -> list[Action]:
        def recover(_: Exception) -> None:
            for stage in self._stages:
                stage.lost_track()
            if unchanged and type(unchanged) not in map(type, self._actions):  # A call must not be sent twice.
                self.do(unchanged)

        self.now, self._actions = now, []
        guarded("relaying a line unchanged", event, recover)
        actions, self._actions = self._actions, []
        return actions

    def _from_client(self, line: Buffer) -> None:
        message = messages.parse(line)
        if message and message.method is not None and message.id is not None:
            params = messages.params_of(message)
            call = self.pending[message.id] = Call(message.id, message.method, line, params, self.client)
            if (info := call.meta.get(_CLIENT_INFO) or params.client_info) and isinstance(dig(info, "name"), str):
                call.client = self.client = info["name"]
            self._first.request(call)
        elif message and (cancelled := self._cancelled_by(message)):
            self._cancel(cancelled, line)
        else:
            self._first.from_client(message, line)

    def _cancelled_by(self, message: Message) -> Call | None:
        request_id = dig(message.params, "requestId") if message.method == messages.CANCELLED else None
        return self.pending.get(request_id) if isinstance(request_id, RequestId) else None

    def _cancel(self, call: Call, line: Buffer) -> None:
        call.cancelled = True
        if call.cancellation:
            call.cancellation.cancel()
        if call.answered or not call.sent:
            call.silent = True
            self.forget(call)
        self._first.cancel(call, line)

    def _from_server(self, line: Buffer) -> None:
        message = messages.parse(line)
        if message and message.method is not None:  # The server's requests have ids of their own.
            if not self._is_unwanted_progress(message):
                self._last.from_server(message, line)
            return
        call = self.pending.get(message.id) if message and message.id is not None else None
        if message and call and call.sent and not call.answered:
            self._on_reply(call, Reply(line, message.result, message.error))
        else:
            self.do(ToClient(line))

    def _on_reply(self, call: Call, reply: Reply) -> None:
        call.answered = True
        if call.own or call.cancelled:
            self.forget(call)
        if call.method in ("initialize", "server/discover"):
            info = dig(reply.result, "serverInfo") or dig(reply.result, "_meta", messages.SPEC_META + "serverInfo")
            self.server_name = str(dig(info, "name") or self.server_name)
        self._last.reply(call, reply)

    def _is_unwanted_progress(self, message: Message) -> bool:
        if message.method != "notifications/progress" or (token := dig(message.params, "progressToken")) is None:
            return False
        calls = [call for call in self.pending.values() if call.meta.get("progressToken") == token]
        return bool(calls) and all(call.cancelled for call in calls)


class _ClientEnd(Stage):
    def reply(self, call: Call, reply: Reply) -> None:
        self.session.forget(call)
        if not call.silent:
            self.session.do(ToClient(reply.line))

    def from_server(self, message: Message, line: Buffer) -> None:
        self.session.do(ToClient(line))


class _ServerEnd(Stage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._cancelled: deque[Call] = deque()

    def request(self, call: Call) -> None:
        call.sent = True
        self.session.pending[call.id] = call
        self.session.do(ToServer(call.line))

    def cancel(self, call: Call, line: Buffer) -> None:
        if call.sent:
            self.session.do(ToServer(line))
            call.line, call.params.arguments = b"", Raw()  # They may be large, and stay for long.
            self._cancelled.append(call)
            if len(self._cancelled) > MAX_CANCELLED:
                self.session.forget(self._cancelled.popleft())

    def from_client(self, message: Message | None, line: Buffer) -> None:
        self.session.do(ToServer(line))

    def added_arguments(self, tool: Tool, call: Call) -> Json:
        return {}

    def needs_definition(self, call: Call) -> bool:
        return False
