"""A server at a URL, as the relay sees it. Each line gets a thread, so no slow reply holds up another."""

import contextlib
import threading
from collections.abc import Callable

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.cancellation import Cancelled
from mcp_cache_proxy.support.guard import guarded
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.transport.remote.connections import Connections
from mcp_cache_proxy.transport.remote.conversation import Conversation
from mcp_cache_proxy.transport.remote.credentials import Credentials
from mcp_cache_proxy.transport.remote.exchanges import SUBSCRIPTION, Exchange, Exchanges
from mcp_cache_proxy.transport.remote.failures import Interrupted, RemoteError
from mcp_cache_proxy.transport.remote.target import Target
from mcp_cache_proxy.transport.upstream import Line

_ORDER_SECONDS = 2.0
"""Lines leave in the client's order, unless one is stuck for this long."""
_GOODBYE_SECONDS = 0.4
"""For ending the session. Claude Code kills us half a second after its signal."""
_SIGNAL_STATUS = 128


class HttpUpstream:
    """An Upstream. Raises UserError for a bad URL or header; the network is not used before the first line."""

    def __init__(self, url: str, settings: Settings) -> None:
        self._target = Target(url, settings)
        self.name = self._target.url.host
        self._timeout_seconds = settings.timeout_seconds
        self._credentials = Credentials(self._target, settings)
        self._exchanges = Exchanges(self._deliver)
        connections = Connections(self._target, self._credentials)
        self._conversation = Conversation(connections, self._exchanges, settings.timeout_seconds)
        self._receiver: Callable[[Line], None] | None = None
        self._receiving, self._ending, self._ended = threading.Event(), threading.Event(), threading.Event()
        self._delivering, self._sending = threading.Lock(), threading.Lock()
        self._previous_sent = self._greeted = self._receiving
        self._in_flight: set[Exchange] = set()
        self._revision: str | None = None
        """That of the latest request, if it named one."""
        self._input_closed = False
        self._status = 0

    def scope(self, salt: bytes) -> str:
        from mcp_cache_proxy.store.scope import scope_of

        headers = [f"{name}: {value}" for name, value in sorted(self._target.headers.multi_items())]
        return scope_of(salt, [str(self._target.url), *headers], "", {})

    def account(self) -> str:
        return self._credentials.account()

    def send(self, line: Line) -> None:
        """Never blocks: our own tools must answer while the server does not."""
        exchange = Exchange(line if isinstance(line, Buffer) else b"".join(line), self._timeout_seconds)
        with self._sending:
            if self._input_closed or self._ending.is_set() or not exchange.body.strip():
                return
            if exchange.is_request:
                self._revision = exchange.revision
            elif exchange.method == messages.CANCELLED:
                cancelled = self._exchanges.cancel(messages.dig(exchange.params, "requestId"))
                if not cancelled or cancelled.revision:  # From 2026-07-28, hanging up is the way to cancel.
                    return
            elif exchange.method:
                exchange.revision = exchange.revision or self._revision
            self._exchanges.expect(exchange)
            if exchange.method != SUBSCRIPTION:  # It never ends by itself.
                self._in_flight.add(exchange)
            turn = (self._greeted, self._previous_sent)
            if exchange.is_response:  # The server may be waiting for it, even before it answers the greeting.
                turn = (self._receiving, self._receiving)
            elif exchange.method == "initialize":
                self._greeted = self._previous_sent = exchange.settled
            else:
                self._previous_sent = exchange.sent
        threading.Thread(target=self._run, args=(exchange, *turn), daemon=True).start()

    def receive(self, deliver: Callable[[Line], None]) -> None:
        self._receiver = deliver
        self._receiving.set()
        self._ended.wait()
        with self._delivering:
            self._receiver = None

    def close_input(self) -> None:
        with self._sending:
            self._input_closed = True
            self._end_if_done()

    def send_signal(self, number: int) -> None:
        if number in system.ENDING_SIGNALS and not self._ending.is_set():
            self._status = _SIGNAL_STATUS + number
            self._ending.set()

    def kill(self) -> None:
        self._ending.set()

    def wait(self) -> int:
        self._ending.wait()
        goodbye = threading.Thread(target=self._conversation.close, daemon=True)
        goodbye.start()
        goodbye.join(_GOODBYE_SECONDS)
        self._ended.set()
        return self._status

    def _run(self, exchange: Exchange, greeted: threading.Event, previous_sent: threading.Event) -> None:
        def carry() -> None:
            with contextlib.suppress(Cancelled), exchange.cancellation.applied():
                self._conversation.carry(exchange)

        def fail(error: Exception) -> None:
            raise Interrupted(f"The request to {self._target.host} met an internal {type(error).__name__}.")

        try:
            greeted.wait()
            previous_sent.wait(_ORDER_SECONDS)
            guarded("answered a request with an error", carry, fail)
        except RemoteError as error:
            self._exchanges.fail(exchange, error)
        finally:
            exchange.sent.set()
            exchange.settled.set()
            with self._sending:
                self._in_flight.discard(exchange)
                self._end_if_done()

    def _deliver(self, line: Buffer) -> None:
        with self._delivering:
            if self._receiver:
                self._receiver(line)

    def _end_if_done(self) -> None:
        if self._input_closed and all(exchange.settled.is_set() for exchange in self._in_flight):
            self._ending.set()
