"""Tool results on their way to the client, however they come: each passes, or `ResultCache` says what stands in."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Raw

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.messages import Message, Params, dig, fields_of
from mcp_cache_proxy.protocol.notes import with_note
from mcp_cache_proxy.protocol.result import ERROR_PATH, Path
from mcp_cache_proxy.relay.chain import Call, Reply, Stage, Timer, Work
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.tools.arrival import Arrival, Outcome

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.services import Services
    from mcp_cache_proxy.relay.session import Session

MAX_TASKS = 10_000
"""How many tasks are remembered. The oldest go first."""
SLOW_CALL_SECONDS = 0.015
"""A large result takes a while to make, so what it needs is imported during the first call that lasts this long."""

_REQUEST_CANCELLED = -32800
_NOTE_BYTES = 400
"""The most that the note on an answer's age adds to a result, in both of its copies."""


class Load(Work[None], frozen=True):
    instead = "going on without summaries"
    light = True

    def run(self, services: Services) -> None:
        services.cache()


class Inspect(Work[bool], frozen=True):
    """Whether the result needs `Replace`."""

    instead = "relaying a result unchanged"
    in_place = light = True
    arrival: Arrival

    def run(self, services: Services) -> bool:
        return not services.cache().passes(self.arrival)


class Replace(Work[Outcome], frozen=True):
    instead = "relaying a result unchanged"
    arrival: Arrival

    @property
    def size_bytes(self) -> int:
        return len(self.arrival.line)

    def run(self, services: Services) -> Outcome:
        return services.cache().replace(self.arrival)


class _Origin(NamedTuple):
    """The call that a result answers."""

    call: Call
    response_id: str | None = None
    """Set for a task, whose result may come many times and is stored once."""


class Summaries(Stage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._tasks: dict[str, _Origin] = {}
        self._awaits_slow_call = True

    def request(self, call: Call) -> None:
        self.inner.request(call)
        if self._awaits_slow_call and call.tool:
            self._time(call)

    def reply(self, call: Call, reply: Reply) -> None:
        path, payload = (("result",), reply.result) if reply.result else (ERROR_PATH, reply.error)
        match call.method:
            case "tools/call" if task := messages.task_in(reply.result):
                self._started(task[0], call)
            case "tools/call" if reply.note or not self._surely_passes(call, payload):
                return self._on_result(call, reply, path, payload, _Origin(call))
            case "tasks/result":
                return self._on_result(call, reply, path, payload, self._task(call.params.task_id, call))
            case "tasks/get" if "result" in (state := fields_of(reply.result)):
                origin = self._task(dig(state, "taskId"), call)
                return self._on_result(call, reply, ("result", "result"), state["result"], origin)
        return self.outer.reply(call, reply)

    def from_server(self, message: Message, line: Buffer) -> None:
        def send(replacement: bytes | None) -> None:
            self.outer.from_server(message, replacement or line)

        if message.method == "notifications/tasks" and "result" in (state := fields_of(message.params)):
            stand_in = Call("", message.method, b"", Params(), self.session.client)
            origin = self._task(dig(state, "taskId"), stand_in)
            self._check(stand_in, self._arrival(origin, Reply(line), ("params", "result"), state["result"]), send)
        else:
            send(None)

    def _on_result(self, call: Call, reply: Reply, path: Path, payload: Raw, origin: _Origin) -> None:
        def send(replacement: bytes | None) -> None:
            if replacement is None and reply.note:
                replacement = self._noted(call, reply)
            self.outer.reply(call, reply if replacement is None else Reply(replacement))

        arrival = self._arrival(origin, reply, path, payload)
        if call.cancelled and arrival and len(payload) > arrival.limits.sure_bytes:
            # A summary would count as seen, and the next one would tell only what has changed since.
            send(messages.error_reply(call.id, _REQUEST_CANCELLED, "The call was cancelled."))
        else:
            self._check(call, None if call.cancelled else arrival, send)

    def _surely_passes(self, call: Call, payload: Raw, added_bytes: int = 0) -> bool:
        """Told without decoding it."""
        tool = self.session.catalog.tool(call.tool)
        is_small = len(payload) + added_bytes <= self.session.limits(call, tool).sure_bytes
        return tool.exempt or (is_small and call.find is None and b'"image"' not in bytes(payload))

    def _arrival(self, origin: _Origin, reply: Reply, path: Path, payload: Raw) -> Arrival | None:
        """None for a result that surely passes."""
        call = origin.call
        if self._surely_passes(call, payload, _NOTE_BYTES if reply.note else 0):
            return None
        return Arrival(
            line=reply.line,
            path=path,
            payload=payload,
            limits=self.session.limits(call, self.session.catalog.tool(call.tool)),
            server=self.session.server_name,
            tool=call.tool,
            arguments=call.params.arguments,
            find=call.find,
            response_id=origin.response_id,
            note=reply.note,
            for_script=self._is_script(call),
        )

    def _check(self, call: Call, arrival: Arrival | None, send: Callable[[bytes | None], None]) -> None:
        """`send` gets the line that stands in for the server's, or None."""
        if arrival is None:
            return send(None)
        session, catalog = self.session, self.session.catalog

        def inspected(needs_work: bool | None) -> None:
            if not needs_work:
                send(None)
            elif arrival.tool and not catalog.knows(arrival.tool):  # It may feed an MCP App.
                catalog.after_listing(call, replace)
            else:
                replace()

        def replace() -> None:
            if call.cancelled:
                return
            if catalog.tool(arrival.tool).exempt:
                send(None)
            else:
                session.start(Replace(arrival), replaced, call)

        def replaced(outcome: Outcome | None) -> None:
            line, response_id = outcome or Outcome()
            if response_id:
                session.own_tools.issued(response_id)
            send(line)

        return session.start(Inspect(arrival), inspected, call)

    def _noted(self, call: Call, reply: Reply) -> bytes:
        exempt = self.session.catalog.tool(call.tool).exempt
        result = with_note(reply.result, reply.note, keeps_schema=exempt, for_script=self._is_script(call))
        return messages.encode({"id": call.id, "result": result})

    def _is_script(self, call: Call) -> bool:
        return self.session.limits(call).scripted or self.session.all_calls_are_scripts(call)

    def _started(self, task_id: str, call: Call) -> None:
        earlier = self._tasks.pop(task_id, None)
        if earlier and earlier.call.method == "notifications/tasks":  # Its result overtook this reply.
            self._tasks[task_id] = earlier._replace(call=call)
        else:
            self._task(task_id, call)

    def _task(self, task_id: object, call: Call) -> _Origin:
        """`call` stands for the origin of a task that is new to us, as one from an earlier run is."""
        if (key := str(task_id)) not in self._tasks:
            self._tasks[key] = _Origin(call, f"resp_{self.session.new_token()}")
            if len(self._tasks) > MAX_TASKS:
                del self._tasks[next(iter(self._tasks))]
        return self._tasks[key]

    def _time(self, call: Call) -> None:
        """One call is timed at a time. A proxy whose server is always quick and brief stays some megabytes smaller."""

        def rang() -> None:
            waiting = [other for other in self.session.pending.values() if other.tool and not other.cancelled]
            if call in waiting:
                self.session.start(Load())
            elif waiting:
                self._time(waiting[0])
            else:
                self._awaits_slow_call = True

        self._awaits_slow_call = False
        self.session.do(Timer(SLOW_CALL_SECONDS, rang))
