"""Where the relay's work runs. No other module of the relay starts a thread.

- What only decides runs in the thread that brought the event, under the session's lock.
- What blocks for the whole run, as reading a pipe does, gets a thread from `spawn`.
- What blocks or takes long for one call is a job in the `Pool`.
- What waits for a time or a signal is a task of the event loop, in `supervisor`, and never blocks.
- What the model's text can make slow, `ResultCache` gives to a worker process, which can be stopped.
"""

import threading
from collections.abc import Callable

MAX_JOBS = 128
"""With this many under way, as when the client does not read our answers, we stop reading its calls."""
MAX_RESULTS, MAX_RESULT_BYTES = 4, 4_000_000
"""With this many results of this size in all under way, we stop reading from the server."""


def spawn(function: Callable[[], object]) -> None:
    """The proxy ends without waiting for the thread, which may be blocked for good."""
    threading.Thread(target=function, daemon=True).start()


class Pool:
    """Each job gets a thread at once, so none waits behind a slow one. The readers hold back instead."""

    def __init__(self) -> None:
        self.jobs = 0
        self._result_sizes: list[int] = []
        self._changed = threading.Condition()

    def start(self, job: Callable[[], object], result_bytes: int = 0) -> None:
        def run() -> None:
            try:
                job()
            finally:
                with self._changed:
                    self.jobs -= 1
                    if result_bytes:
                        self._result_sizes.remove(result_bytes)
                    self._changed.notify_all()

        with self._changed:
            self.jobs += 1
            if result_bytes:
                self._result_sizes.append(result_bytes)
        spawn(run)

    def await_room_for_calls(self) -> None:
        if self.jobs >= MAX_JOBS:
            self._await(lambda: self.jobs < MAX_JOBS)

    def await_room_for_results(self) -> None:
        if len(sizes := self._result_sizes) >= MAX_RESULTS:
            self._await(lambda: len(sizes) < MAX_RESULTS or (len(sizes) < MAX_JOBS and sum(sizes) < MAX_RESULT_BYTES))

    def await_idle(self, seconds: float) -> None:
        self._await(lambda: not self.jobs, seconds)

    def _await(self, condition: Callable[[], bool], seconds: float | None = None) -> None:
        with self._changed:
            self._changed.wait_for(condition, seconds)
