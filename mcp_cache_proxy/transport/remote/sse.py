"""HTTP+SSE, of revision 2024-11-05: one stream carries all that the server sends, and names where to POST."""

import threading
import time
from collections.abc import Callable
from http import HTTPStatus

import httpx2

from mcp_cache_proxy.support.cancellation import Cancelled
from mcp_cache_proxy.transport.remote.connections import CONNECT_SECONDS, Connections, HttpRequest
from mcp_cache_proxy.transport.remote.events import EventReader
from mcp_cache_proxy.transport.remote.exchanges import Exchange, Exchanges
from mcp_cache_proxy.transport.remote.failures import Interrupted, Refusal, RemoteError, TimedOut, public_form
from mcp_cache_proxy.transport.remote.session import EVENT_STREAM, HttpSession, SessionLost, is_event_stream

_OPENING_SECONDS = 45.0
"""Time to connect and to sign in."""
_CHECK_SECONDS = 0.25


class NotSse(RemoteError):
    """The URL opens no stream of this kind."""


class SseSession(HttpSession):
    def __init__(self, connections: Connections, exchanges: Exchanges) -> None:
        """Opens the stream. Raises RemoteError."""
        super().__init__(connections, exchanges)
        self._endpoint: httpx2.URL | None = None
        self._failure: RemoteError = NotSse(f"{self._host} opened no HTTP+SSE stream.")
        self._responded, self._decided = threading.Event(), threading.Event()
        self._heard_at = 0.0
        self._start_listening(self._read_stream)
        self._responded.wait(_OPENING_SECONDS)
        self._decided.wait(CONNECT_SECONDS)
        if not self._endpoint:
            self.close()
            raise self._failure

    def carry(self, exchange: Exchange) -> None:
        try:
            if self.lost:
                raise SessionLost(f"{self._host} has closed its stream.")
            with self._connections.open(self._post(exchange, {}, self._endpoint)) as response:
                response.read()
            exchange.sent.set()
            self._await_answer(exchange)
        except Refusal as refusal:
            if refusal.status == HTTPStatus.NOT_FOUND:
                raise SessionLost(str(refusal)) from None
            raise

    def listen(self, on_lost: Callable[[], object]) -> None:
        """The stream is open already. If it ends, the next message opens another."""

    def _await_answer(self, exchange: Exchange) -> None:
        since, seconds = time.monotonic(), exchange.silence_seconds
        while exchange.unanswered:
            if self.lost:
                raise Interrupted(f"{self._host} closed its stream without an answer.")
            if seconds and time.monotonic() > max(since, self._heard_at) + seconds:
                raise TimedOut(self._host, seconds)
            exchange.settled.wait(_CHECK_SECONDS)

    def _read_stream(self) -> None:
        request = HttpRequest("GET", {"Accept": EVENT_STREAM}, silence_seconds=None, may_prompt=True)
        try:
            with self._connections.open(request) as response:
                self._responded.set()
                for kind, data in EventReader().read(response.iter_bytes() if is_event_stream(response) else ()):
                    self._heard_at = time.monotonic()
                    if kind == b"endpoint":
                        self._endpoint = self._checked(response.url.join(data.decode(errors="replace").strip()))
                        self._decided.set()
                    elif kind == b"message" and self._endpoint:
                        self._exchanges.take(data)
        except Refusal as refusal:
            self._failure = refusal if refusal.status == HTTPStatus.UNAUTHORIZED else NotSse(str(refusal))
        except RemoteError as error:
            self._failure = error
        except Cancelled:
            pass
        finally:
            self.lost = True
            self._responded.set()
            self._decided.set()

    def _checked(self, endpoint: httpx2.URL) -> httpx2.URL:
        if not self._connections.target.same_origin(endpoint):
            raise RemoteError(f"{self._host} asks for messages at {public_form(endpoint)}, which is another origin.")
        return endpoint
