"""Every line between the session and the server: which are covered calls, which are writes, and which just pass."""

import contextlib
import math

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.actions import ToServer
from mcp_cache_proxy.protocol.messages import Message, RequestId, dig, fields_of
from mcp_cache_proxy.reuse import lines
from mcp_cache_proxy.reuse.arguments import Arguments, decode
from mcp_cache_proxy.reuse.cache import Cache
from mcp_cache_proxy.reuse.listing import CACHE_TTL, Listing
from mcp_cache_proxy.reuse.rules import Rules
from mcp_cache_proxy.reuse.steps import Announce, Call, Deliver, Step, Tag
from mcp_cache_proxy.reuse.urls import Hosts
from mcp_cache_proxy.reuse.writes import Writes
from mcp_cache_proxy.support.jsontext import Buffer, Json
from mcp_cache_proxy.support.settings import Settings

_VERSION = messages.SPEC_META + "protocolVersion"
_PLAIN_PARAMS = {"name", "arguments", "_meta"}
"""Anything more, such as a task or the inputs of a retry, lies outside the key."""
_WRITING_METHODS = ("POST", "PUT", "PATCH", "DELETE")


class Layer:
    """Not thread-safe: the relay calls it under the session's lock."""

    def __init__(self, settings: Settings, run_id: str) -> None:
        self.rules, self.hosts = Rules(settings.reuse), Hosts(settings.revalidate)
        self._id_prefix = f"mcp-cache-{run_id}-"
        self.cache = Cache(settings.reuse_across_runs, self._id_prefix)
        self.writes = Writes()
        self.private = False
        """Something has happened that may have been a login, so this run's answers are its own from here on."""
        self._across_runs = settings.reuse_across_runs
        self._listing = Listing(self.rules, settings.exempt)
        self._watched: dict[RequestId, str] = {}
        self._questions: dict[RequestId, str] = {}
        """The server's requests that the client has yet to answer."""
        self._version = self._roots = ""

    def from_client(self, line: Buffer, now: float) -> list[Step]:
        message = messages.parse(line)
        if message is None:  # A batch may hold a write.
            return self._write(None, line, now) if b"tools" in bytes(line) else [ToServer(line)]
        if message.method is None:
            if message.id is not None and self._questions.pop(message.id, "") == "roots/list":
                self._roots = repr(bytes(message.result))
            return [ToServer(line)]
        # A client may use the id of a call that it cancelled, but which we kept going for others.
        flight = None if message.id is None else self.cache.flights.get(message.id)
        return [*(self.cache.abandon(flight) if flight else ()), *self._request(message, line, now)]

    def from_server(self, line: Buffer, now: float) -> list[Step]:
        message = messages.parse(line)
        if message is None:
            return [Deliver(line)]
        if self.writes.ended_by(message, now):
            return self._changed([Deliver(line)])
        if message.method is not None:
            return [Deliver(line)] if self._is_for_client(message) else []
        if message.id is None:
            return [Deliver(line)]
        if flight := self.cache.flights.get(message.id):
            return self.cache.replied(flight, message, line, now)
        if isinstance(message.id, str) and message.id.startswith(self._id_prefix):
            return []
        match self._watched.pop(message.id, None):
            case "tools/list":
                line = self._listing.rewrite(line, message.result)
            case "initialize":
                self._version = str(dig(message.result, "protocolVersion"))
        return [Deliver(line)]

    def tick(self, now: float) -> list[Step]:
        return self.cache.tick(now) + (self._changed([]) if self.writes.timed_out(now) else [])

    def lost_track(self, now: float) -> list[Step]:
        """Assume a write whose end will not be seen."""
        self.private = True
        self.writes.start(None, now)
        return self._changed([])

    def _request(self, message: Message, line: Buffer, now: float) -> list[Step]:
        match message.method:
            case "tools/call":
                return self._call(message, line, now)
            case "tools/list" | "initialize" if message.id is not None:
                self._watched[message.id] = message.method
            case "tasks/get" | "tasks/result" | "tasks/cancel" if message.id is not None:
                self.writes.poll(message.id, message.method, str(dig(message.params, "taskId")), now)
            case "notifications/cancelled" if isinstance(cancelled := dig(message.params, "requestId"), RequestId):
                self.writes.cancel(cancelled, now)
                return self.cache.cancel(cancelled, line)
            case "notifications/roots/list_changed":
                self._roots = f"unknown in {self._id_prefix}"
                self._drop()
        return [ToServer(line)]

    def _call(self, message: Message, line: Buffer, now: float) -> list[Step]:
        fields = fields_of(message.params)
        name = dig(fields, "name")
        if "inputResponses" in fields:
            self._user_asked()
        if message.id is None or not isinstance(name, str):
            return self._write(message.id, line, now)
        tool = self._listing.tool(name)
        if not (tool.offered_ttl or self.rules.may_cover(name, tool.globs)):
            return [ToServer(line)] if tool.read_only else self._write(message.id, line, now)
        try:
            params: Json = decode(bytes(line))["params"]
            given, meta = dict(params.get("arguments") or {}), dict(params.get("_meta") or {})
            has_ttl = CACHE_TTL in given and tool.offered_ttl
            max_age = _seconds(given.pop(CACHE_TTL) if has_ttl else given.get(CACHE_TTL))
            arguments = Arguments(given, meta)
        except ValueError, TypeError, RecursionError:
            return [ToServer(line)] if tool.read_only else self._write(message.id, line, now)
        if has_ttl:
            if max_age is None:
                text = "cache_ttl must be a number of seconds, from 0 up. Repeat the call with cache_ttl=0, or without."
                return [Deliver(lines.refusal(message.id, text, _VERSION in meta))]
            others = fields_of(fields["arguments"])
            others.pop(CACHE_TTL, None)
            line = messages.replace_at(line, ("params", "arguments"), others)
        vouched = self.rules.vouch_for(name, arguments.urls) and arguments.method not in _WRITING_METHODS
        if not (tool.read_only or vouched):
            return self._write(message.id, line, now)
        life = self.rules.life(name, tool.globs, arguments.urls)
        if not life or params.keys() - _PLAIN_PARAMS or not isinstance(params.get("arguments") or {}, dict):
            return [ToServer(line)]
        urls, anonymous = arguments.urls, not (self.private or arguments.has_credentials)
        # The origin shows us what it shows a stranger who asks for one page.
        visible = anonymous and len(urls) == 1 and arguments.method == "GET" and self.hosts.allow(urls[0])
        call = Call(
            id=message.id,
            line=line,
            tool=name,
            key=arguments.key(name, "" if _VERSION in meta else self._version, self._roots),
            tags=frozenset(Tag(by_tool, url) for by_tool in ("", name) for url in ("", *urls)),
            life=life,
            max_age=max_age or 0,
            modern=_VERSION in meta,
            exempt=tool.exempt,
            shared=self._across_runs and anonymous,
            origin_url=urls[0] if visible else None,
            progress_token=meta.get("progressToken"),
        )
        return self.cache.bypass(call) if self._questions or self.writes.running(now) else self.cache.ask(call, now)

    def _is_for_client(self, message: Message) -> bool:
        """Take note of the server's request or notification."""
        match message.method:
            case "elicitation/create" | "sampling/createMessage" | "roots/list" if message.id is not None:
                self._questions[message.id] = message.method
                self.cache.server_asked()
                if message.method == "elicitation/create":
                    self._user_asked()
            case "notifications/cancelled" if isinstance(cancelled := dig(message.params, "requestId"), RequestId):
                self._questions.pop(cancelled, None)
            case "notifications/tools/list_changed":
                self._listing.outdated()
                self._drop()
            case "notifications/progress":
                token = dig(message.params, "progressToken")
                for flight in self.cache.flights.values():
                    if flight.call.progress_token == token and not flight.background:
                        return flight.call in flight.waiting
        return True

    def _write(self, request_id: RequestId | None, line: Buffer, now: float) -> list[Step]:
        self.private = True
        self.writes.start(request_id, now)
        return [*self._changed([]), ToServer(line)]

    def _user_asked(self) -> None:
        """The user's answer may be a login."""
        self.private = True
        self._drop()

    def _changed(self, then: list[Step]) -> list[Step]:
        self._drop()
        return [Announce(then)] if self._across_runs else then

    def _drop(self) -> None:
        self.cache.counts["invalidations"] += len(self.cache.drop(Tag()))


def _seconds(value: object) -> float | None:
    """None for what is no age. Models also send numbers as strings."""
    if value is None or value == "":
        return math.inf
    if isinstance(value, str | int) and not isinstance(value, bool):
        with contextlib.suppress(ValueError, OverflowError):
            return float(value) if float(value) >= 0 else None
    return None
