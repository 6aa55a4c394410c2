"""One conversation between a client and a server: which lines pass, and which need work."""

import functools
from collections.abc import Callable

from msgspec import Raw

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.actions import Action, Inspect, Request, RunTool, ToClient, ToServer
from mcp_cache_proxy.protocol.messages import Message, Params, RequestId, dig
from mcp_cache_proxy.protocol.result import ERROR_PATH, Path
from mcp_cache_proxy.relay.catalog import Catalog
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.settings import Settings

MAX_REMEMBERED = 10_000
"""How many tasks and issued ids a session keeps; the oldest go first."""

_CONNECTION_CLOSED = -32000


class Session:
    """Not thread-safe: the relay calls it under a lock."""

    def __init__(self, settings: Settings, new_id: Callable[[], str], server_name: str = "") -> None:
        self.catalog = Catalog(settings)
        self.server_name = server_name
        self._limits = functools.lru_cache(64)(settings.limits)
        self._new_id = new_id
        self._client = ""
        self._pending: dict[RequestId, Request] = {}
        self._running: set[RequestId] = set()
        self._tasks: dict[str, tuple[Request, str]] = {}
        self._issued: dict[str, None] = {}
        self._stamp: Callable[[Buffer, str, Raw], Buffer] | None = None
        if settings.hint_ttl or settings.hint_scope:
            from mcp_cache_proxy.protocol.hints import Hints

            self._stamp = Hints(settings).stamp

    def from_client(self, line: Buffer) -> list[Action]:
        message = messages.parse(line)
        if message is None or message.method is None:
            return [ToServer(line)]
        params = messages.params_of(message)
        if message.id is None:
            if message.method == "notifications/cancelled" and isinstance(params.request_id, RequestId):
                self._pending.pop(params.request_id, None)
                if params.request_id in self._running:
                    self._running.remove(params.request_id)
                    return []
            return [ToServer(line)]
        request = self._describe(message.method, params)
        if request.tool and (name := self.catalog.own_name(request.tool, params.arguments, self._issued)):
            self._running.add(message.id)
            arguments = jsontext.loads(params.arguments or b"null", object)
            limits, token = self._limits(request.client), dig(params.meta, "progressToken")
            return [RunTool(message.id, request.modern, name, arguments, limits, token)]
        self._pending[message.id] = request
        return [ToServer(line)]

    def from_server(self, line: Buffer) -> list[Action]:
        message = messages.parse(line)
        if message is None:
            return [ToClient(line)]
        if message.method == "notifications/tasks":
            request = Request(message.method, modern=True, client=self._client)
            return self._task_state(line, "params", message.params, request)
        # The server's own requests have ids of their own, which are not ours to track.
        if message.method is None and message.id is not None and message.id in self._pending:
            return self._on_reply(line, message, self._pending.pop(message.id))
        return [ToClient(line)]

    def has_call_in_flight(self) -> bool:
        return any(request.tool for request in self._pending.values())

    def tool_finished(self, request_id: RequestId) -> bool:
        """Whether the client still wants the answer of one of our tools."""
        wanted = request_id in self._running
        self._running.discard(request_id)
        return wanted

    def issued(self, response_id: str) -> None:
        _remember(self._issued, response_id, None)

    def server_exited(self, status: int) -> list[Action]:
        text = f"The MCP server exited with status {status} before it answered."
        pending, self._pending = self._pending, {}
        return [ToClient(messages.error_reply(request_id, _CONNECTION_CLOSED, text)) for request_id in pending]

    def _describe(self, method: str, params: Params) -> Request:
        meta = params.meta if isinstance(params.meta, dict) else {}
        if (info := meta.get(messages.SPEC_META + "clientInfo") or params.client_info) and isinstance(
            dig(info, "name"), str
        ):
            self._client = info["name"]
        return Request(
            method,
            modern=messages.SPEC_META + "protocolVersion" in meta,
            client=self._client,
            tool=params.name if method == "tools/call" and isinstance(params.name, str) else "",
            first_page=params.cursor is None,
            task_id=params.task_id if isinstance(params.task_id, str) else None,
            retry=bool(params.input_responses or params.request_state),
        )

    def _on_reply(self, line: Buffer, message: Message, request: Request) -> list[Action]:
        if self._stamp and not request.retry:
            line = self._stamp(line, request.method, message.result)
        path, payload = (("result",), message.result) if message.result else (ERROR_PATH, message.error)
        match request.method:
            case "tools/call":
                self._note_task(payload, request)
                return self._tool_result(line, path, payload, request)
            case "tasks/result":
                return self._task_result(line, path, payload, request.task_id, request)
            case "tasks/get":
                return self._task_state(line, "result", message.result, request)
            case "tools/list":
                return self.catalog.rewrite(line, message.result, request.first_page)
            case "initialize" | "server/discover":
                info = dig(message.result, "serverInfo") or dig(
                    message.result, "_meta", messages.SPEC_META + "serverInfo"
                )
                self.server_name = str(dig(info, "name") or self.server_name)
        return [ToClient(line)]

    def _note_task(self, result: Raw, request: Request) -> None:
        if len(result) < 100_000 and b'"taskId"' in bytes(result):
            task_id = dig(result, "task", "taskId") or dig(result, "taskId")
            if isinstance(task_id, str):
                early = self._tasks.get(task_id)  # A notification of its result may have overtaken this reply.
                overtaken = early and early[0].method == "notifications/tasks"
                _remember(self._tasks, task_id, (request, early[1] if early and overtaken else self._new_id()))

    def _task_state(self, line: Buffer, key: str, state: Raw, request: Request) -> list[Action]:
        fields = messages.fields_of(state)
        if "result" not in fields:
            return [ToClient(line)]
        return self._task_result(line, (key, "result"), fields["result"], dig(fields, "taskId"), request)

    def _task_result(self, line: Buffer, path: Path, result: Raw, task_id: object, asked: Request) -> list[Action]:
        if str(task_id) not in self._tasks:  # It was started before this run.
            _remember(self._tasks, str(task_id), (asked, self._new_id()))
        return self._tool_result(line, path, result, *self._tasks[str(task_id)])

    def _tool_result(
        self, line: Buffer, path: Path, result: Raw, request: Request, response_id: str | None = None
    ) -> list[Action]:
        info = self.catalog.info(request.tool)
        limits = self._limits(request.client, info.max_chars)
        small = len(result) <= limits.sure_bytes and b'"image"' not in bytes(result)
        if small or self.catalog.is_exempt(request.tool):
            return [ToClient(line)]
        return [Inspect(line, path, result, limits, request.tool, response_id)]


def _remember[K, V](table: dict[K, V], key: K, value: V) -> None:
    table[key] = value
    if len(table) > MAX_REMEMBERED:
        del table[next(iter(table))]
