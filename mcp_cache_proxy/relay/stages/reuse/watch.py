"""Which calls go to the cache, and all that ends its answers: writes, logins, changes, and `invalidate_cache`."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.listing import Tool
from mcp_cache_proxy.protocol.messages import Message, RequestId, dig, own_result
from mcp_cache_proxy.relay.chain import Call, Reply, Stage, Timer, ToLog
from mcp_cache_proxy.relay.stages.reuse.replays import Replays
from mcp_cache_proxy.relay.stages.reuse.work import in_store
from mcp_cache_proxy.relay.stored_answers import StoredAnswers
from mcp_cache_proxy.reuse import urls, wording
from mcp_cache_proxy.reuse.answers import Question, Tag
from mcp_cache_proxy.reuse.coverage import CACHE_TTL, CACHE_TTL_ARGUMENT, Circumstances, Coverage, Uncovered, seconds_in
from mcp_cache_proxy.reuse.writes import Writes
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Buffer, Json
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.tools.arguments import Arguments

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.session import Session

TICK_SECONDS = 2

_SERVER_REQUESTS = ("elicitation/create", "sampling/createMessage", "roots/list")


class _Task(NamedTuple):
    """Keeps a task's id apart from a request's."""

    id: str


class WriteWatch(Stage):
    def __init__(self, session: Session, replays: Replays) -> None:
        super().__init__(session)
        self._replays, self._coverage, self._writes = replays, Coverage(session.settings), Writes()
        self._across_runs = session.settings.reuse_across_runs
        self._revision = self._roots = ""
        self._private = self._ticking = False
        self._server_requests: dict[RequestId, str] = {}
        """The methods of those that the client has yet to answer."""
        self._unannounced = False
        """The store missed a write. It is told again until it has heard."""
        self._announcing = False
        self._after_next_announcement: list[Callable[[], None]] = []
        if session.settings.tools != "minimal":
            session.own_tools.add(wording.INVALIDATE_TOOL, self._invalidate)
            session.own_tools.add(wording.STATS_TOOL, self._stats)

    def added_arguments(self, tool: Tool, call: Call) -> Json:
        return {CACHE_TTL: CACHE_TTL_ARGUMENT} if self._coverage.takes_ttl(tool) else {}

    def needs_definition(self, call: Call) -> bool:
        return self._coverage.rules.may_cover(call.tool, globs=True)

    def request(self, call: Call) -> None:
        if not self._ticking:
            self._tick()
        if call.method == "tools/call":
            return self._on_tool_call(call)
        if call.method == "tasks/cancel" and (task := _Task(str(call.params.task_id))) in self._writes:
            self._writes.lose_sight(task, self.session.now)
        return self.inner.request(call)

    def cancel(self, call: Call, line: Buffer) -> None:
        if call.id in self._writes and call.sent:
            self._writes.lose_sight(call.id, self.session.now)
        elif not call.sent:
            self._writes.end(call.id)
        self.inner.cancel(call, line)

    def reply(self, call: Call, reply: Reply) -> None:
        if call.method == "initialize":
            self._revision = str(dig(reply.result, "protocolVersion"))
        if self._ends_write(call, reply):
            self._changed(lambda: self.outer.reply(call, reply))
        else:
            self.outer.reply(call, reply)

    def from_client(self, message: Message | None, line: Buffer) -> None:
        may_write = message.method == "tools/call" if message else b"tools" in bytes(line)  # A batch may hold a write.
        if may_write:
            self.lost_track()
        elif message and message.method == "notifications/roots/list_changed":
            self._roots = f"unknown since {self.session.new_token()}"
            self._drop()
        elif message and message.id is not None and self._server_requests.pop(message.id, "") == "roots/list":
            self._roots = repr(bytes(message.result))
        self.inner.from_client(message, line)

    def from_server(self, message: Message, line: Buffer) -> None:
        method, params = message.method or "", message.params
        if method in _SERVER_REQUESTS and message.id is not None:
            self._server_requests[message.id] = method
            self._replays.server_asked()
            if method == "elicitation/create":
                self._user_asked()
        elif method == messages.CANCELLED and isinstance(cancelled := dig(params, "requestId"), RequestId):
            self._server_requests.pop(cancelled, None)
        elif method == "notifications/tools/list_changed":
            self._drop()
        elif method.startswith("notifications/tasks") and self._ends_task(dig(params, "taskId"), dig(params, "status")):
            return self._changed(lambda: self.outer.from_server(message, line))
        return self.outer.from_server(message, line)

    def lost_track(self) -> None:
        """Assume a write whose end will not be seen."""
        self._start_write(None)
        self._writes.lose_sight(None, self.session.now)

    def close(self) -> None:
        self.session.do(ToLog(wording.closing_line(self._replays.counts)))
        self._replays.drop(Tag())
        self._replays.tidy()
        if self._across_runs and (self._unannounced or self._writes.running(self.session.now)):
            self.session.start(in_store(StoredAnswers.void, Tag()))

    def _on_tool_call(self, call: Call) -> None:
        tool, ttl = self.session.catalog.tool(call.tool), call.argument(CACHE_TTL)
        if call.params.input_responses:
            self._user_asked()
        max_age = seconds_in(dig(ttl))
        if ttl is not None and self._coverage.takes_ttl(tool):
            if max_age is None:
                return self.outer.reply(call, Reply.refusing(call, wording.BAD_TTL))
            call.remove_argument(CACHE_TTL)
        given = Circumstances("" if call.modern else self._revision, self._roots, self.session.account(), self._private)
        match self._coverage.classify(tool, call.line, max_age or 0, given):
            case Question() as question if self._server_requests or self._writes.running(self.session.now):
                return self._replays.bypass(call, question)
            case Question() as question:
                return self._replays.ask(call, question)
            case Uncovered.WRITE:
                self._start_write(call.id)
        return self.inner.request(call)

    def _start_write(self, write: Hashable) -> None:
        self._private = True
        self._writes.start(write)
        self._changed()

    def _ends_write(self, call: Call, reply: Reply) -> bool:
        if call.method == "tools/call" and call.id in self._writes:
            self._writes.end(call.id)
            if started := messages.task_in(reply.result):
                self._writes.start(_Task(started[0]))
            return not started or self._ends_task(*started)
        if not call.method.startswith("tasks/") or (task := _Task(str(call.params.task_id))) not in self._writes:
            return False
        if reply.error:  # The task may be lost, or only this request.
            self._writes.lose_sight(task, self.session.now)
            return True
        return self._ends_task(task.id, "completed" if call.method == "tasks/result" else dig(reply.result, "status"))

    def _ends_task(self, task_id: object, status: object) -> bool:
        if (task := _Task(str(task_id))) not in self._writes or status not in ("completed", "failed", "cancelled"):
            return False
        if status == "cancelled":  # The work itself may go on.
            self._writes.lose_sight(task, self.session.now)
        else:
            self._writes.end(task)
        return True

    def _user_asked(self) -> None:
        """The user's answer may be a login."""
        self._private = True
        self._drop()

    def _drop(self) -> None:
        self._replays.counts["invalidations"] += len(self._replays.drop(Tag()))

    def _changed(self, then: Callable[[], None] = lambda: None) -> None:
        """`then` is called once the other proxies of this scope know."""
        self._drop()
        if self._across_runs:
            self._after_next_announcement.append(then)
            self._announce()
        else:
            then()

    def _announce(self) -> None:
        """One at a time, so that a write's start cannot void what was kept after its end."""
        if self._announcing:
            return
        waiting, self._after_next_announcement, self._announcing = self._after_next_announcement, [], True

        def announced(heard: bool | None) -> None:
            self._announcing, self._unannounced = False, not heard
            for then in waiting:
                then()
            if self._after_next_announcement:
                self._announce()
            elif heard:
                self.session.start(in_store(StoredAnswers.sweep))

        self.session.start(in_store(StoredAnswers.void, Tag()), announced)

    def _tick(self) -> None:
        self._ticking = True
        self.session.do(Timer(TICK_SECONDS, self._tick))
        self._replays.tidy()
        if self._writes.timed_out(self.session.now):
            self._changed()
        elif self._unannounced:
            self._announce()

    def _stats(self, call: Call, name: str, answer: Callable[[Json | None], None]) -> None:
        self._replays.memory.expire(self.session.now)
        held = list(self._replays.memory.answers.values())

        def report(entries: int | None) -> None:
            stats = wording.stats(self._replays.counts, len(held) if entries is None else entries)
            answer(own_result([jsontext.dumps(stats)], failed=False))

        if self._across_runs:
            self.session.start(in_store(StoredAnswers.count, [kept for kept in held if not kept.shared]), report, call)
        else:
            report(None)

    def _invalidate(self, call: Call, name: str, answer: Callable[[Json | None], None]) -> None:
        try:
            tag = _tag_in(dig(call.params.arguments))
        except UserError as error:
            return answer(own_result([str(error)], failed=True))
        self._replays.memory.expire(self.session.now)
        own = sum(not kept.shared for kept in self._replays.drop(tag))

        def report(shared: int | None) -> None:
            if shared is None:
                self._private = self._unannounced = True
                return answer(own_result([wording.STORE_FAILED], failed=True))
            self._replays.counts["invalidations"] += (count := own + shared)
            text = f"Dropped {plural(count, 'cached answer')}." if count or tag == Tag() else wording.NONE_MATCHES
            return answer(own_result([text], failed=False))

        return self.session.start(in_store(StoredAnswers.invalidate, tag), report) if self._across_runs else report(0)


def _tag_in(given: object) -> Tag:
    arguments = Arguments(given)
    if isinstance(given, dict) and given.keys() - {"url", "tool"}:
        raise UserError(wording.BAD_INVALIDATION)
    return Tag(arguments.text("tool") or "", urls.normalise(arguments.text("url") or ""))
