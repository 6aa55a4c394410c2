"""Linux and macOS."""

import contextlib
import os
import select
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence

assert sys.platform != "win32"

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
PASSED_SIGNALS = (signal.SIGUSR1, signal.SIGUSR2)
PIPE_BYTES = 1 << 20
"""The most that Linux lets a user ask for."""

# Waits on a pipe that only the proxy holds. If the proxy is killed, the pipe closes and the whole group is ended.
# A parent-death signal would reach only the direct child, and only on Linux.
# Copilot CLI sends SIGTERM to all that the proxy has started before it kills the proxy, so the watchdog ignores that.
_WATCHDOG = 'trap "" HUP INT TERM; read over; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"'

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
"""From glibc's malloc.h."""


class ProcessTree:
    """A child with piped input and output, and all that it starts. None of them outlives this process."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], stderr: int | None = None) -> None:
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=environment,
            start_new_session=True,
        )
        self._watchdog: subprocess.Popen[bytes] | None = None
        with contextlib.suppress(OSError):  # Minimal containers have no shell.
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, "mcp-cache-watchdog", str(self.process.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.defpath + os.pathsep + os.environ.get("PATH", "")},
                start_new_session=True,
            )

    def send_signal(self, number: int) -> None:
        with contextlib.suppress(OSError):
            try:
                os.killpg(self.process.pid, number)
            except PermissionError:  # macOS may signal none of a group in which one runs as another user.
                self.process.send_signal(number)

    def has_survivors(self) -> bool:
        with contextlib.suppress(OSError):  # For a group of zombies, macOS gives EPERM.
            os.killpg(self.process.pid, 0)
            return True
        return False

    def kill(self) -> None:
        """Any thread may call it, any number of times."""
        self.send_signal(signal.SIGKILL)
        if self._watchdog:
            with self._watchdog:
                self._watchdog.kill()


def prepare_pipe(descriptor: int) -> None:
    """Make a pipe carry plain bytes, and block."""
    with contextlib.suppress(OSError):
        os.set_blocking(descriptor, True)


def widen_pipe(descriptor: int) -> None:
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


def await_hang_up(descriptor: int) -> bool:
    """Wait, without reading, until the writer has closed its end. False at once where that cannot be seen."""
    if sys.platform == "linux":
        watch = select.poll()
        watch.register(descriptor, select.POLLRDHUP)  # Node gives its children sockets. A pipe's POLLHUP is implied.
        return bool(watch.poll()[0][1] & (select.POLLHUP | select.POLLRDHUP))
    elif sys.platform == "darwin":  # noqa: RET505 - mypy takes only a branch for another platform's.
        with contextlib.suppress(OSError), contextlib.closing(select.kqueue()) as events:
            events.control([select.kevent(descriptor, flags=select.KQ_EV_ADD | select.KQ_EV_CLEAR)], 0)
            while not events.control(None, 1)[0].flags & select.KQ_EV_EOF:
                pass
            return True
    return False


def cap_memory(size_bytes: int) -> None:
    """Limit this process's heap, and have a crash leave no dump of it.

    On macOS the time limit has to do, since RLIMIT_DATA there limits only `sbrk`, which malloc does not use.
    """
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        soft = size_bytes if hard == resource.RLIM_INFINITY else min(size_bytes, hard)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def keep_heaps_short() -> None:
    """Left alone, glibc comes to keep up to 64 MB of freed memory for each thread, which no trimming reaches."""
    for parameter in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
        _call_glibc("mallopt", parameter, 2 * PIPE_BYTES)


def release_memory() -> None:
    """Hand freed memory back to the system, which glibc does not do by itself."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *args: int) -> None:
    if sys.platform == "linux":
        import ctypes

        with contextlib.suppress(AttributeError):  # musl lacks these.
            ctypes.CDLL(None)[name](*args)
