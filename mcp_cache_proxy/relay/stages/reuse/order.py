"""Tool calls reach the server in the order in which they came, though some wait for the store or an origin."""

from typing import TYPE_CHECKING

from mcp_cache_proxy.relay.chain import Call, Stage
from mcp_cache_proxy.support.jsontext import Buffer

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.session import Session


class Order(Stage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._queue: dict[Call, bool] = {}
        """Whether each call is ready to be sent."""

    def reserve(self, call: Call) -> None:
        """Hold later calls back until this one is sent or released."""
        self._queue.setdefault(call, False)

    def release(self, call: Call) -> None:
        self._queue.pop(call, None)
        self._send_ready()

    def request(self, call: Call) -> None:
        if call.method == "tools/call":
            self._queue[call] = True
            self._send_ready()
        else:
            self.inner.request(call)

    def cancel(self, call: Call, line: Buffer) -> None:
        self.release(call)
        self.inner.cancel(call, line)

    def lost_track(self) -> None:
        self._queue = {call: True for call, ready in self._queue.items() if ready}
        self._send_ready()

    def _send_ready(self) -> None:
        while self._queue and self._queue[call := next(iter(self._queue))]:
            del self._queue[call]
            self.inner.request(call)
