"""Which transport and session each message takes, and how a lost session is opened again."""

import contextlib
import threading
from http import HTTPStatus

from mcp_cache_proxy.protocol import listing, messages
from mcp_cache_proxy.protocol.messages import CANCELLED, Message
from mcp_cache_proxy.support import log
from mcp_cache_proxy.support.cancellation import Cancellation
from mcp_cache_proxy.support.jsontext import Buffer, Json
from mcp_cache_proxy.transport.remote.connections import Connections
from mcp_cache_proxy.transport.remote.exchanges import Exchange, Exchanges
from mcp_cache_proxy.transport.remote.failures import Refusal, RemoteError, TimedOut
from mcp_cache_proxy.transport.remote.mirroring import Mirror
from mcp_cache_proxy.transport.remote.session import HttpSession, SessionLost
from mcp_cache_proxy.transport.remote.sse import NotSse, SseSession
from mcp_cache_proxy.transport.remote.streamable import OlderTransport, StreamableSession

_INITIALIZED = "notifications/initialized"
_HEADER_MISMATCH = -32020
_MODERN_ERRORS = (_HEADER_MISMATCH, -32021, -32022, -32601)
"""Only a server that speaks Streamable HTTP answers a POST with one of these."""
_OLDER_STATUSES = (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)


class Conversation:
    def __init__(self, connections: Connections, exchanges: Exchanges, timeout_seconds: float | None) -> None:
        self._connections, self._exchanges, self._timeout_seconds = connections, exchanges, timeout_seconds
        self._sessionless = StreamableSession(connections, exchanges)
        self._session: HttpSession = self._sessionless
        self._reopening = threading.Lock()
        self._mirror = Mirror()
        self._greeting = b""
        self._lasting_requests: dict[str, bytes] = {}
        """Those whose effect a new session must have too: the log level, and subscriptions."""

    def carry(self, exchange: Exchange) -> None:
        """Send a line, and return once it is answered or accepted. Raises RemoteError or Cancelled."""
        try:
            if exchange.method == "initialize":
                self._greeting = exchange.body
                self._session.close()  # That of an earlier handshake.
                self._greet(exchange)
            elif exchange.revision and not isinstance(self._session, SseSession):
                self._carry_mirrored(exchange)
            elif exchange.is_response or exchange.method == CANCELLED:
                self._session.carry(exchange)  # It means nothing to another session.
            else:
                self._carry_in_session(exchange)
        except TimedOut as error:
            request_ids = tuple(exchange.unanswered)
            self._exchanges.fail(exchange, error)
            if not exchange.revision and exchange.method != "initialize":
                for request_id in request_ids:
                    with contextlib.suppress(RemoteError):
                        self._notify(self._session, CANCELLED, {"requestId": request_id, "reason": "Timed out"})

    def close(self) -> None:
        self._session.close()

    def _greet(self, exchange: Exchange) -> None:
        def agree(reply: Message, line: Buffer) -> Buffer:
            revision = messages.dig(reply.result, "protocolVersion")
            self._session.revision = revision if isinstance(revision, str) else None
            return line

        exchange.on_result = agree
        self._session = StreamableSession(self._connections, self._exchanges)
        try:
            self._session.carry(exchange)
        except (Refusal, OlderTransport) as error:
            if isinstance(error, Refusal) and (error.status not in _OLDER_STATUSES or error.code in _MODERN_ERRORS):
                raise
            try:
                self._session = SseSession(self._connections, self._exchanges)
            except NotSse:
                raise error from None
            log.debug("the server speaks the older HTTP+SSE")
            self._session.carry(exchange)

    def _carry_in_session(self, exchange: Exchange) -> None:
        exchange.on_result = lambda _, line: self._remember(exchange, line)
        session = self._live_session()
        try:
            session.carry(exchange)
        except SessionLost:
            session.lost = True
            session = self._live_session()
            if exchange.method != _INITIALIZED:  # The new session has had its own.
                session.carry(exchange)
        else:
            if exchange.method == _INITIALIZED:
                session.listen(lambda: self._replace(session))

    def _remember(self, exchange: Exchange, line: Buffer) -> Buffer:
        if exchange.method in ("logging/setLevel", "resources/subscribe"):
            self._lasting_requests[str(messages.dig(exchange.params, "uri"))] = exchange.body
        elif exchange.method == "resources/unsubscribe":
            self._lasting_requests.pop(str(messages.dig(exchange.params, "uri")), None)
        return line

    def _replace(self, session: HttpSession) -> None:
        """Without waiting for the client's next request, so that notifications go on."""
        session.lost = True
        with contextlib.suppress(RemoteError):
            self._live_session()

    def _live_session(self) -> HttpSession:
        with self._reopening:
            if self._session.lost:
                with Cancellation().applied():  # Other calls wait for it too.
                    self._reopen()
            return self._session

    def _reopen(self) -> None:
        log.debug("the session was lost, so another is opened")
        self._session.close()
        try:
            greeting = self._own(self._greeting)
            self._greet(greeting)
            session = self._session
            if not session.revision:
                raise RemoteError(f"{self._connections.target.host} lost the session, and refused a new one.")
            self._notify(session, _INITIALIZED, {})
            session.listen(lambda: self._replace(session))
            for request in tuple(self._lasting_requests.values()):
                session.carry(self._own(request))
        except RemoteError as error:
            self._session.lost = True
            raise RemoteError(str(error)) from None  # The call that waits for this has not been sent.

    def _carry_mirrored(self, exchange: Exchange) -> None:
        if exchange.method == "tools/list":
            exchange.on_result = self._mirror.learn
        headers = self._mirror.headers(exchange)
        try:
            self._sessionless.carry(exchange, headers)
        except Refusal as refusal:
            if refusal.code != _HEADER_MISMATCH or exchange.method != "tools/call":
                raise
            # It was refused unread, because its tool's definition is new to us or has changed.
            with contextlib.suppress(RemoteError):
                self._learn_tools(exchange)
            if self._mirror.headers(exchange) == headers:
                raise
            self._sessionless.carry(exchange, self._mirror.headers(exchange))

    def _learn_tools(self, call: Exchange) -> None:
        meta = messages.dig(call.params, "_meta")
        params: Json = {"_meta": {key: value for key, value in meta.items() if key.startswith(messages.SPEC_META)}}

        def turn_page(reply: Message, line: Buffer) -> Buffer:
            params["cursor"] = messages.dig(reply.result, "nextCursor")
            return self._mirror.learn(reply, line)

        for _ in range(listing.MAX_PAGES):
            page = self._own(messages.encode({"method": "tools/list", "params": params}))
            page.on_result, params["cursor"] = turn_page, None
            self._sessionless.carry(page, self._mirror.headers(page))
            if params["cursor"] is None:
                return

    def _own(self, line: bytes) -> Exchange:
        exchange = Exchange(line, self._timeout_seconds, own=True)
        self._exchanges.expect(exchange)
        return exchange

    def _notify(self, session: HttpSession, method: str, params: Json) -> None:
        session.carry(Exchange(messages.encode({"method": method, "params": params}), self._timeout_seconds))
