"""A server that is our child process."""

import os
import signal
import time
from collections.abc import Callable, Sequence

from mcp_cache_proxy.support.surroundings import working_folder
from mcp_cache_proxy.support.system import ServerProcess
from mcp_cache_proxy.transport.pipes import Outlet, read_lines
from mcp_cache_proxy.transport.upstream import Line

_SURVIVOR_SECONDS = 1.0
"""How long the processes that the server left behind get to obey SIGTERM. Some clients wait no longer for us."""
_POLL_SECONDS = 0.02


class ChildUpstream:
    """An Upstream. The process is given, since it starts before this module is imported."""

    def __init__(self, process: ServerProcess, command: Sequence[str]) -> None:
        self.name = os.path.basename(command[0])
        self._process, self._command = process, command
        self._folder = working_folder()
        self._input = Outlet(process.stdin.fileno())

    def scope(self, salt: bytes) -> str:
        from mcp_cache_proxy.store.scope import scope_of

        return scope_of(salt, self._command, self._folder, os.environ)

    def account(self) -> str:
        """A process gets its account from its command and environment, which are in the scope and never change."""
        return ""

    def send(self, line: Line) -> None:
        self._input.write(line)

    def receive(self, deliver: Callable[[Line], None]) -> None:
        read_lines(self._process.stdout.fileno(), deliver)

    def close_input(self) -> None:
        self._input.close(self._process.stdin.close)

    def send_signal(self, number: int) -> None:
        self._process.send_signal(number)

    def kill(self) -> None:
        self._process.kill()

    def wait(self) -> int:
        status = self._process.wait()
        self._process.send_signal(signal.SIGTERM)
        deadline = time.monotonic() + _SURVIVOR_SECONDS
        while self._process.has_survivors() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        self._process.kill()
        return status
