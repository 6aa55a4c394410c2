"""All that differs between Linux, macOS and Windows. `posix` and `windows` offer the same names.

The server starts before `typing` and `pathlib` are imported, so nothing here imports them.
"""

import sys
from collections.abc import Sequence

from mcp_cache_proxy.support import surroundings
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.system.files import make_private_dir, rename, replace, write_private

if sys.platform == "win32":
    from mcp_cache_proxy.support.system import windows as _native
else:
    from mcp_cache_proxy.support.system import posix as _native

__all__ = ["make_private_dir", "rename", "replace", "write_private"]

ENDING_SIGNALS, PASSED_SIGNALS, PIPE_BYTES = _native.ENDING_SIGNALS, _native.PASSED_SIGNALS, _native.PIPE_BYTES
ProcessTree = _native.ProcessTree
prepare_pipe, widen_pipe, await_hang_up = _native.prepare_pipe, _native.widen_pipe, _native.await_hang_up
cap_memory, keep_heaps_short, release_memory = _native.cap_memory, _native.keep_heaps_short, _native.release_memory

_NOT_FOUND_STATUS, _NOT_RUNNABLE_STATUS, _SIGNAL_STATUS = 127, 126, 128
"""As in a shell."""


class CannotStart(UserError):
    def __init__(self, program: str, error: OSError) -> None:
        missing = isinstance(error, FileNotFoundError)
        cause = "command not found. Install it, or give its full path" if missing else error.strerror
        super().__init__(f"cannot start {program!r}: {cause}.")
        self.status = _NOT_FOUND_STATUS if missing else _NOT_RUNNABLE_STATUS


class ServerProcess(ProcessTree):
    """The wrapped server. It writes to our stderr."""

    def __init__(self, command: Sequence[str]) -> None:
        try:
            super().__init__(command, surroundings.server_environment())
        except OSError as error:
            raise CannotStart(command[0], error) from error
        assert self.process.stdin and self.process.stdout
        self.stdin, self.stdout = self.process.stdin, self.process.stdout

    def wait(self) -> int:
        """The exit status, as a shell would report it."""
        status = self.process.wait()
        return status if status >= 0 else _SIGNAL_STATUS - status
