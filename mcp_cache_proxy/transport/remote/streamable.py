"""Streamable HTTP: each message is a POST, answered with JSON or with a stream of events."""

import contextlib
import re
import threading
import time
from collections.abc import Callable, Mapping
from http import HTTPStatus

import httpx2

from mcp_cache_proxy.support import cancellation, log
from mcp_cache_proxy.support.cancellation import Cancelled
from mcp_cache_proxy.transport.remote.connections import Connections, HttpRequest
from mcp_cache_proxy.transport.remote.events import EventReader, check_size
from mcp_cache_proxy.transport.remote.exchanges import Exchange, Exchanges
from mcp_cache_proxy.transport.remote.failures import Interrupted, Refusal, RemoteError, TimedOut
from mcp_cache_proxy.transport.remote.session import EVENT_STREAM, HttpSession, SessionLost, is_event_stream

_SESSION_HEADER = "Mcp-Session-Id"
_NO_SESSION = re.compile(rb"session|not initialized", re.IGNORECASE)
"""The specification asks for 404, but many servers say it with 400 and such words."""
_RESUME_ATTEMPTS = 3
_LISTEN_SILENCE_SECONDS = 300.0
"""A connection that died unnoticed, as over a laptop's sleep, is replaced after this long."""
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 60.0
_GOODBYE_SECONDS = 1.0
_TEMPORARY_STATUSES = (HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS, 500, 502, 503, 504)


class OlderTransport(RemoteError):
    """The server took a POST for the GET that opens HTTP+SSE."""


class StreamableSession(HttpSession):
    """Without a handshake it has no state, which is how revision 2026-07-28 uses it."""

    def __init__(self, connections: Connections, exchanges: Exchanges) -> None:
        super().__init__(connections, exchanges)
        self._id: str | None = None

    def carry(self, exchange: Exchange, mirrored: Mapping[str, str] | None = None) -> None:
        events = EventReader()
        try:
            with self._connections.open(self._post(exchange, mirrored or self._headers())) as response:
                if exchange.method == "initialize":
                    self._id = response.headers.get(_SESSION_HEADER)
                if not is_event_stream(response):
                    self._read_body(response, exchange)
                elif exchange.is_request:
                    self._read_events(response, events, exchange)
            failure = Interrupted(f"{self._host} ended its reply without an answer.")
        except Refusal as refusal:
            if self._is_lost(refusal, exchange):
                raise SessionLost(str(refusal)) from None
            raise
        except TimedOut:
            raise
        except Interrupted as error:
            failure = error
            if not exchange.is_request:
                raise
        if exchange.unanswered and events.last_id and not mirrored:
            self._resume(exchange, events)
        if exchange.unanswered:
            raise failure

    def listen(self, on_lost: Callable[[], object]) -> None:
        def listen() -> None:
            with contextlib.suppress(Cancelled):
                if self._listen_until_lost():
                    on_lost()

        self._start_listening(listen)

    def close(self) -> None:
        super().close()
        if self._id and not self.lost:
            goodbye = HttpRequest("DELETE", self._headers(), _GOODBYE_SECONDS)
            with contextlib.suppress(RemoteError), self._connections.open(goodbye):
                pass

    def _headers(self) -> dict[str, str]:
        headers = {_SESSION_HEADER: self._id, "MCP-Protocol-Version": self.revision}
        return {name: value for name, value in headers.items() if value}

    def _is_lost(self, refusal: Refusal, exchange: Exchange | None = None) -> bool:
        if not self._id:
            return False
        says_so = bool(_NO_SESSION.search(refusal.body))
        if exchange and refusal.reply and refusal.reply.id in exchange.unanswered:  # A handler may have acted.
            return refusal.status == HTTPStatus.NOT_FOUND and says_so
        return refusal.status == HTTPStatus.NOT_FOUND or (refusal.status == HTTPStatus.BAD_REQUEST and says_so)

    def _read_body(self, response: httpx2.Response, exchange: Exchange) -> None:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            check_size(body)
        if exchange.is_request and not self._exchanges.take(body, exchange):
            raise self._connections.refusal(response, bytes(body))

    def _read_events(self, response: httpx2.Response, events: EventReader, exchange: Exchange | None) -> None:
        for kind, data in events.read(response.iter_bytes()):
            if kind == b"endpoint" and exchange:
                raise OlderTransport(f"{self._host} speaks HTTP+SSE, which begins with initialize.")
            if kind == b"message":
                self._exchanges.take(data, exchange)
            if exchange and exchange.own and not exchange.unanswered:
                return  # Its caller is waiting, and the stream may never end.

    def _get(self, events: EventReader, silence_seconds: float | None) -> HttpRequest:
        position = {"Last-Event-ID": events.last_id.decode(errors="replace")} if events.last_id else {}
        return HttpRequest("GET", {"Accept": EVENT_STREAM, **self._headers(), **position}, silence_seconds)

    def _resume(self, exchange: Exchange, events: EventReader) -> None:
        """Ask for the rest of a stream, for as long as the server gives it and is not silent for too long."""
        failures, heard_at, seconds = 0, time.monotonic(), exchange.silence_seconds
        while exchange.unanswered and failures < _RESUME_ATTEMPTS:
            if seconds and time.monotonic() + events.retry_seconds > heard_at + seconds:
                raise TimedOut(self._host, seconds)
            _pause(events.retry_seconds)
            position = events.last_id
            try:
                with self._connections.open(self._get(events, seconds)) as response:
                    if not is_event_stream(response):
                        return
                    failures = 0
                    self._read_events(response, events, exchange)
            except RemoteError as error:
                log.debug(f"could not resume a reply: {error}")
                failures += 1
            if events.last_id != position:
                heard_at = time.monotonic()

    def _listen_until_lost(self) -> bool:
        """False if the server offers no such stream."""
        events, offered, pause_seconds = EventReader(), False, 0.0
        while True:
            try:
                with self._connections.open(self._get(events, _LISTEN_SILENCE_SECONDS)) as response:
                    if not is_event_stream(response):
                        return False
                    offered, pause_seconds = True, 0.0
                    self._read_events(response, events, None)
            except Refusal as refusal:
                if refusal.status not in _TEMPORARY_STATUSES:
                    return offered and self._is_lost(refusal)
            except RemoteError as error:
                log.debug(f"the server's own stream broke: {error}")
            pause_seconds = max(min(2 * pause_seconds, _LONGEST_PAUSE_SECONDS), events.retry_seconds)
            _pause(pause_seconds)


def _pause(seconds: float) -> None:
    """Raises Cancelled."""
    cancelled = threading.Event()
    with cancellation.stopped_by(cancelled.set):
        cancelled.wait(max(seconds, _SHORTEST_PAUSE_SECONDS))
    cancellation.check()
