"""A second process for work that may run away or would stay in memory: the model's programs, pictures, embeddings.

`anyio.to_process` does not fit: its idle workers stay until the next call, and a busy one outlives a killed parent.
"""

import contextlib
import faulthandler
import gc
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import IO, Any, cast

from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.units import format_size

TIME_LIMIT_SECONDS = 4.0
_AT_ONCE = 3
_LONGEST_WAIT_SECONDS = 10

# What the interpreter needs to start and to find models. Nothing else of the environment reaches a query.
_KEPT_VARIABLES = ("PYTHON", "LD_", "DYLD_", "SYSTEMROOT", "HOME", "USERPROFILE")
# numpy would start a thread for each core, whose buffers count against the limit on memory.
_SET = {"OPENBLAS_NUM_THREADS": "1"}

_replies: IO[bytes] | None = None


class Overrun(UserError):
    """The work passed its limit on time or memory, and was stopped."""


class Workers:
    """Starts processes when there is work. Safe to call from several threads."""

    def __init__(self) -> None:
        self._idle: list[subprocess.Popen[bytes]] = []
        self._all: set[subprocess.Popen[bytes]] = set()
        self._turns = threading.Semaphore(_AT_ONCE)

    def run[T](
        self,
        function: Callable[..., T],
        *args: object,
        seconds: float = TIME_LIMIT_SECONDS,
        memory_bytes: int = 2 * 10**9,
        progress: Callable[[float], None] = lambda _: None,
    ) -> T:
        """Call a module-level function in a worker. Raises Overrun, or the UserError that the function raised.

        `progress` is told whatever the function passes to `report`.
        """
        with self._turn(), self._borrow() as process:
            assert process.stdin and process.stdout
            started = time.monotonic()
            try:
                _send(process.stdin, (function, args, seconds, memory_bytes))
                while isinstance(message := pickle.load(process.stdout), float):
                    progress(message)
                failure, value = message
            except OSError, EOFError, pickle.UnpicklingError:
                self._end(process)
                late = time.monotonic() - started >= seconds
                raise Overrun(f"Stopped after {seconds:g} seconds." if late else _out_of(memory_bytes)) from None
        if failure:
            raise failure(value)
        return cast(T, value)

    def rest(self) -> None:
        """End the idle workers."""
        with contextlib.suppress(IndexError):
            while True:
                self._end(self._idle.pop())

    def close(self) -> None:
        for process in list(self._all):
            process.kill()
            process.wait()

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        if not self._turns.acquire(timeout=_LONGEST_WAIT_SECONDS):
            raise UserError(f"{_AT_ONCE} slow queries are running already. Repeat this one once they have answered.")
        try:
            yield
        finally:
            self._turns.release()

    @contextlib.contextmanager
    def _borrow(self) -> Iterator[subprocess.Popen[bytes]]:
        try:
            while (process := self._idle.pop()).poll() is not None:
                self._end(process)
        except IndexError:
            process = subprocess.Popen(
                # -P: the server's working folder may hold files named like our modules.
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={name: value for name, value in os.environ.items() if name.startswith(_KEPT_VARIABLES)} | _SET,
            )
            self._all.add(process)
        yield process
        self._idle.append(process)

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        self._all.discard(process)
        with contextlib.suppress(OSError), process:
            process.kill()


def _out_of(memory_bytes: int) -> str:
    return f"Stopped at the limit of {format_size(memory_bytes)} of memory."


def report(done: float) -> None:
    """Tell the caller how far the work is. Outside a worker, nobody is listening."""
    if _replies:
        _send(_replies, float(done))


def _send(pipe: IO[bytes], value: object) -> None:
    pickle.dump(value, pipe, protocol=5)
    pipe.flush()


def _serve() -> None:
    """Answer calls until the pipe closes, which it does when the parent ends in any way."""
    global _replies
    _replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    gc.disable()  # It would walk a large result again and again while that is being built.
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            _send(_replies, _answer(*pickle.load(sys.stdin.buffer)))
            gc.collect()


def _answer(
    function: Callable[..., object], args: tuple[object, ...], seconds: float, memory_bytes: int
) -> tuple[Any, object]:
    system.cap_memory(memory_bytes)
    # This timer needs neither the interpreter's lock nor a living parent.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return None, function(*args)
    except UserError as error:
        return UserError, str(error)
    except MemoryError:
        return Overrun, _out_of(memory_bytes)
    except RecursionError:
        return UserError, "The query or the data is nested too deeply."
    except Exception as error:
        return RuntimeError, f"{type(error).__name__}: {error}"
    finally:
        faulthandler.cancel_dump_traceback_later()
        system.cap_memory(sys.maxsize)  # The next call's arguments are read before its limit is known.


if __name__ == "__main__":
    from mcp_cache_proxy.support import worker  # Exceptions must be pickled under the module's real name.

    worker._serve()
