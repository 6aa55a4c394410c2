"""A time limit for a call to the network, which a socket's own timeout is not: that covers neither the name lookup
nor a reply that trickles in."""

import threading
from collections.abc import Callable
from concurrent.futures import Future


def within[T](seconds: float, work: Callable[[], T]) -> T:
    """What `work` returns or raises, or TimeoutError. Its thread is then abandoned, and does not delay the exit."""
    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # It is raised again below.
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)
