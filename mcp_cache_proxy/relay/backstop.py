"""Obeying a signal even while a thread holds the interpreter's lock, as a long regex match or a parser may.

Python's signal handlers need that lock. A second interpreter has its own, and hears of signals through a pipe.
"""

import os
import signal

from mcp_cache_proxy.relay.threads import spawn
from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.guard import guarded

EXIT_SECONDS = 5.0
"""Just later than the event loop would end the process. The watchdog then ends the server."""

_WATCH = """
import os, time

while (number := os.read(descriptor, 1)[0]) not in endings:
    pass
time.sleep(seconds)
os._exit(128 + number)
"""


class Backstop:
    def __init__(self) -> None:
        """To be made in the main thread."""
        self._signals, writer = os.pipe()
        self._started = False
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)

    def start(self) -> None:
        """It costs 3 MB, so it starts only with the work on large results."""
        if not self._started:
            self._started = True
            spawn(lambda: guarded("going on without a second interpreter", self._watch, lambda _: None))

    def _watch(self) -> None:
        from concurrent import interpreters

        interpreter = interpreters.create()
        interpreter.prepare_main(descriptor=self._signals, endings=bytes(system.ENDING_SIGNALS), seconds=EXIT_SECONDS)
        interpreter.exec(_WATCH)
