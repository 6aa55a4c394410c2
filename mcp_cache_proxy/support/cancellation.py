"""Stopping work that nobody waits for any longer."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from mcp_cache_proxy.support.errors import UserError


class Cancelled(UserError):
    def __init__(self) -> None:
        super().__init__("The call was cancelled.")


class Cancellation:
    """One for each call. The work runs inside `applied`, and any thread may `cancel` it."""

    def __init__(self) -> None:
        self.cancelled = False
        self._stops: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def cancel(self) -> None:
        with self._lock:
            self.cancelled = True
            for stop in self._stops:
                stop()

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        with _current.set(self):
            yield


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def check() -> None:
    """Raises Cancelled. For long loops in the proxy's own process."""
    if (current := _current.get()) and current.cancelled:
        raise Cancelled


@contextlib.contextmanager
def stopped_by(stop: Callable[[], object]) -> Iterator[None]:
    """Have `stop` called, from another thread, if the call is cancelled meanwhile. It must not block."""
    current = _current.get() or Cancellation()
    with current._lock:
        check()
        current._stops.append(stop)
    try:
        yield
    finally:
        with current._lock:
            current._stops.remove(stop)
