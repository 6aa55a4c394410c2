"""What the two HTTP transports have in common."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

import httpx2

from mcp_cache_proxy.protocol.messages import CANCELLED
from mcp_cache_proxy.support.cancellation import Cancellation
from mcp_cache_proxy.transport.remote.connections import Connections, HttpRequest
from mcp_cache_proxy.transport.remote.exchanges import Exchange, Exchanges
from mcp_cache_proxy.transport.remote.failures import RemoteError

EVENT_STREAM = "text/event-stream"


class SessionLost(RemoteError):
    """The server no longer knows the session, and so has not acted on the message."""


class HttpSession(ABC):
    def __init__(self, connections: Connections, exchanges: Exchanges) -> None:
        self._connections, self._exchanges = connections, exchanges
        self._host = connections.target.host
        self._listening = Cancellation()
        self.revision: str | None = None
        """The one agreed in the handshake."""
        self.lost = False

    @abstractmethod
    def carry(self, exchange: Exchange) -> None:
        """Send a line, and return once it is answered or accepted. Raises RemoteError or Cancelled."""

    @abstractmethod
    def listen(self, on_lost: Callable[[], object]) -> None:
        """After the handshake, start to take the messages that the server sends unasked."""

    def close(self) -> None:
        self._listening.cancel()

    def _post(self, exchange: Exchange, headers: Mapping[str, str], url: httpx2.URL | None = None) -> HttpRequest:
        return HttpRequest(
            "POST",
            {"Accept": f"application/json, {EVENT_STREAM}", "Content-Type": "application/json", **headers},
            exchange.silence_seconds,
            exchange.body,
            url,
            may_prompt=not exchange.is_response and exchange.method != CANCELLED,
            # What follows a notification waits until the server has taken it, as it may depend on it.
            on_sent=exchange.sent.set if exchange.is_request else lambda: None,
        )

    def _start_listening(self, listen: Callable[[], None]) -> None:
        def run() -> None:
            with self._listening.applied():
                listen()

        threading.Thread(target=run, daemon=True).start()


def is_event_stream(response: httpx2.Response) -> bool:
    return response.headers.get("content-type", "").lower().startswith(EVENT_STREAM)
