"""Windows, where a Job Object does the work of a process group, the watchdog and resource limits."""

import contextlib
import ctypes
import functools
import msvcrt
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence

from mcp_cache_proxy.support.system import batch

assert sys.platform == "win32"

ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
PASSED_SIGNALS: tuple[signal.Signals, ...] = ()
PIPE_BYTES = 1 << 20

# From winbase.h and winnt.h.
_CREATE_SUSPENDED = 0x4
_LIMIT_PROCESS_MEMORY, _LIMIT_DIE_ON_UNHANDLED_EXCEPTION = 0x100, 0x400
_LIMIT_BREAKAWAY_OK, _LIMIT_KILL_ON_JOB_CLOSE = 0x800, 0x2000
_EXTENDED_LIMIT_INFORMATION = 9
_CURRENT_PROCESS = -1
_KILLED_STATUS = 1

_kernel32, _ntdll = ctypes.WinDLL("kernel32"), ctypes.WinDLL("ntdll")
_kernel32.CreateJobObjectW.restype = ctypes.c_void_p
IS_WINE = hasattr(_ntdll, "wine_get_version")


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with the members that we leave at zero run together."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("working_set_limits", ctypes.c_size_t * 2),
        ("process_count_limit", ctypes.c_uint32),
        ("affinity", ctypes.c_size_t),
        ("classes", ctypes.c_uint32 * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("process_memory_limit", ctypes.c_size_t),
        ("job_memory_limit_and_peaks", ctypes.c_size_t * 3),
    )


class _Job:
    def __init__(self, process_handle: int) -> None:
        self._handle = ctypes.c_void_p(_kernel32.CreateJobObjectW(None, None))
        self.has_process = bool(_kernel32.AssignProcessToJobObject(self._handle, ctypes.c_void_p(process_handle)))
        """A sandbox may forbid it."""

    def limit(self, flags: int, memory_bytes: int = 0) -> None:
        limits = _JobLimits(flags=flags, process_memory_limit=memory_bytes)
        size = ctypes.sizeof(limits)
        _kernel32.SetInformationJobObject(self._handle, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), size)

    def terminate(self) -> None:
        _kernel32.TerminateJobObject(self._handle, _KILLED_STATUS)

    def __del__(self) -> None:
        _kernel32.CloseHandle(self._handle)


class ProcessTree:
    """A child with piped input and output, and all that it starts. None of them outlives this process."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], stderr: int | None = None) -> None:
        program = shutil.which(command[0]) or command[0]  # `npx` is `npx.cmd`.
        interpreter, line = None, subprocess.list2cmdline([program, *command[1:]])
        if batch.is_script(program):
            os.stat(program)  # cmd would start, and then complain in words of its own.
            interpreter = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
            # Wine's cmd.exe, unlike Microsoft's, expands what `%*` gives once more.
            args = [arg.replace("%", "%%") for arg in command[1:]] if IS_WINE else command[1:]
            line = batch.command_line(os.path.abspath(program), args)
        self.process = subprocess.Popen(
            line,
            executable=interpreter,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=environment,
            creationflags=_CREATE_SUSPENDED,  # It must start nothing before it is in the job.
        )
        handle = int(self.process._handle)  # type: ignore[attr-defined]
        self._job = _Job(handle)
        # Only we hold the job, so it closes when we end in any way. A process may still ask to leave, as a daemon does.
        self._job.limit(_LIMIT_KILL_ON_JOB_CLOSE | _LIMIT_BREAKAWAY_OK)
        _ntdll.NtResumeProcess(ctypes.c_void_p(handle))

    def send_signal(self, number: int) -> None:
        """There is no gentle way to end a process. Ctrl+C and Ctrl+Break have reached it through the console."""
        if number == signal.SIGTERM:
            self.kill()

    def has_survivors(self) -> bool:
        return False

    def kill(self) -> None:
        """Any thread may call it, any number of times."""
        self._job.terminate()
        if not self._job.has_process:
            self.process.kill()


def prepare_pipe(descriptor: int) -> None:
    """Make a pipe carry plain bytes."""
    with contextlib.suppress(OSError):
        msvcrt.setmode(descriptor, os.O_BINARY)


def widen_pipe(descriptor: int) -> None:
    """A pipe's size is fixed when it is made."""


def await_hang_up(descriptor: int) -> bool:
    """A pipe shows its end only to one who has read all that is in it."""
    return False


def cap_memory(size_bytes: int) -> None:
    """Limit this process's committed memory, and have a crash open no dialog."""
    _own_job().limit(_LIMIT_PROCESS_MEMORY | _LIMIT_DIE_ON_UNHANDLED_EXCEPTION, size_bytes)


@functools.cache
def _own_job() -> _Job:
    return _Job(_CURRENT_PROCESS)


def keep_heaps_short() -> None:
    """The system's heap does this by itself."""


def release_memory() -> None:
    """The system's heap does this by itself."""
