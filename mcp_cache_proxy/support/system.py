"""All that differs between Linux, macOS and Windows."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Sequence

from mcp_cache_proxy.support import surroundings
from mcp_cache_proxy.support.errors import UserError

TYPE_CHECKING = False  # The server starts before `typing` and `pathlib` are imported.
if TYPE_CHECKING:
    from pathlib import Path

PIPE_BYTES = 1 << 20

if sys.platform == "win32":
    ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
    PASSED_SIGNALS: tuple[signal.Signals, ...] = ()
    _KILL = signal.SIGTERM
else:
    ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    PASSED_SIGNALS = (signal.SIGUSR1, signal.SIGUSR2)
    _KILL = signal.SIGKILL

# Reads the server's group id, then waits on a pipe that only the proxy holds. If the proxy is killed, the pipe closes
# and the whole group is ended. A parent-death signal would reach only the direct child, and only on Linux.
_WATCHDOG = 'read group || exit; read over; kill -s TERM -- "-$group" && sleep 1 && kill -s KILL -- "-$group"'


class CannotStart(UserError):
    def __init__(self, program: str, error: OSError) -> None:
        missing = isinstance(error, FileNotFoundError)
        cause = "command not found. Install it, or give its full path" if missing else error.strerror
        super().__init__(f"cannot start {program!r}: {cause}.")
        self.status = 127 if missing else 126


class ServerProcess:
    """The wrapped server with all that it starts, none of which outlives the proxy."""

    def __init__(self, command: Sequence[str]) -> None:
        try:
            self.process = subprocess.Popen(
                [_resolve(command[0]), *command[1:]],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                env=surroundings.server_environment(),
                start_new_session=True,
            )
        except OSError as error:
            raise CannotStart(command[0], error) from error
        assert self.process.stdin and self.process.stdout
        self.stdin, self.stdout = self.process.stdin, self.process.stdout
        self._watchdog: subprocess.Popen[bytes] | None = None
        if sys.platform != "win32":
            with contextlib.suppress(OSError):  # Minimal containers have no shell.
                self._watchdog = _watch(self.process.pid)

    def send_signal(self, number: int) -> None:
        """Signal the server's whole group. Windows has neither, so there any signal ends the process tree."""
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                subprocess.run(["taskkill", "/T", "/F", "/PID", str(self.process.pid)], capture_output=True)
            else:
                os.killpg(self.process.pid, number)

    def has_survivors(self) -> bool:
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, 0)
                return True
        return False

    def kill(self) -> None:
        self.send_signal(_KILL)
        if self._watchdog:
            self._watchdog.kill()
            self._watchdog.wait()

    def wait(self) -> int:
        """The exit status, as a shell would report it."""
        status = self.process.wait()
        return status if status >= 0 else 128 - status


def given_variable(name: str) -> str | None:
    """A variable of the locale, as it was before Python changed its own environment."""
    with contextlib.suppress(OSError), open("/proc/self/environ", "rb") as file:
        pairs = (os.fsdecode(pair).partition("=") for pair in file.read().split(b"\0"))
        return {key: value for key, _, value in pairs}.get(name)
    return os.environ.get(name)


def _resolve(program: str) -> str:
    if sys.platform == "win32":
        import shutil

        return shutil.which(program) or program  # `npx` is `npx.cmd`.
    return program


def _watch(group: int) -> subprocess.Popen[bytes]:
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        env={"PATH": os.defpath + os.pathsep + os.environ.get("PATH", "")},
        start_new_session=True,
    )
    assert watchdog.stdin
    watchdog.stdin.write(b"%d\n" % group)
    return watchdog


def prepare_pipe(descriptor: int) -> None:
    """Make a pipe carry plain bytes, blocking, in large steps where the system allows."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            import msvcrt

            msvcrt.setmode(descriptor, os.O_BINARY)
        else:
            os.set_blocking(descriptor, True)


def widen_pipe(descriptor: int) -> None:
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


def cap_memory(size_bytes: int) -> None:
    """Limit this process's heap. Only Linux enforces it; elsewhere the time limit has to do."""
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (size_bytes if hard < 0 else min(size_bytes, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def keep_heaps_short() -> None:
    """Left alone, glibc comes to keep up to 64 MB of freed memory for each thread, which no trimming reaches."""
    if sys.platform == "linux":
        import ctypes

        trim_threshold, mmap_threshold = -1, -3
        with contextlib.suppress(AttributeError):
            for parameter in (trim_threshold, mmap_threshold):
                ctypes.CDLL(None).mallopt(parameter, 2 * PIPE_BYTES)


def release_memory() -> None:
    """Hand freed memory back to the system, which glibc does not do by itself."""
    if sys.platform == "linux":
        import ctypes

        with contextlib.suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)


def make_private_dir(path: Path) -> None:
    """Create the folder and its missing parents for this user alone. Folders that exist keep their modes."""
    if not path.is_dir():
        if path.parent != path:
            make_private_dir(path.parent)
        with contextlib.suppress(FileExistsError):
            path.mkdir(0o700)
            path.chmod(0o700)  # The umask may have taken the owner's own rights.


def write_private(path: Path, data: bytes | memoryview) -> None:
    """Create a new file for this user alone."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        path.chmod(0o600)
        file.write(data)
