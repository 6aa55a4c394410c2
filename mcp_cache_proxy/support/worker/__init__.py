"""A second process for work that may run away or would stay in memory: the model's programs, pictures, embeddings.

`anyio.to_process` does not fit: its idle workers stay until the next call, and a busy one outlives a killed parent.
"""

import contextlib
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, cast

from mcp_cache_proxy.support import cancellation, log, surroundings, system
from mcp_cache_proxy.support.errors import UserError, WorkerBug
from mcp_cache_proxy.support.worker.calls import Kept, Overrun, Sender, WorkerCall, out_of_memory
from mcp_cache_proxy.support.worker.serving import report

__all__ = ["TIME_LIMIT_SECONDS", "Crashed", "Kept", "Overrun", "Workers", "report"]

TIME_LIMIT_SECONDS = 4.0
MEMORY_LIMIT_BYTES = 2 * 10**9
_AT_ONCE = 3
_LONGEST_WAIT_SECONDS = 10
_WAIT_STEP_SECONDS = 0.05
"""How soon a call that waits for its turn notices that it was cancelled."""
_DYING_SECONDS = 2
"""A process closes its pipes a moment before its status can be read."""
_LAST_WORDS_BYTES = 8000
"""Room for a fatal error's message and its traceback."""
_TIMER_STATUS = 1
"""What `faulthandler` exits with when the time is up."""
_NO_MEMORY = r"(?i)cannot allocate memory|memory allocation of \d+ bytes failed|bad_alloc|MemoryError"
"""What jq, Rust, C++ and Python say as they give up."""

# The worker finds modules exactly where this process does.
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__}.serving import serve; serve()"


class Crashed(UserError):
    """The worker ended without an answer, and not at one of its limits."""


class Workers:
    """Starts processes when there is work. Safe to call from several threads."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(_AT_ONCE)

    def run[T](
        self,
        function: Callable[..., T],
        *args: object,
        seconds: float = TIME_LIMIT_SECONDS,
        memory_bytes: int = MEMORY_LIMIT_BYTES,
        progress: Callable[[float], None] = lambda _: None,
    ) -> T:
        """Call a module-level function in a worker. `progress` is told whatever the function passes to `report`.

        Raises Overrun, Crashed, Cancelled, a UserError with the message of one that the function raised, or, for any
        other error of the function's, WorkerBug.
        """
        with self._turn(), self._borrowed({arg.key for arg in args if isinstance(arg, Kept)}) as worker:
            failure, value = worker.ask(WorkerCall(function, args, seconds, memory_bytes), progress)
        if failure:
            raise failure
        return cast(T, value)

    def rest(self) -> None:
        """End the idle workers."""
        with self._lock:
            idle, self._idle = self._idle, []
        for worker in idle:
            worker.end()

    def close(self) -> None:
        """End all workers. The calls that are under way fail."""
        with self._lock:
            for worker in self._busy:
                worker.kill()
        self.rest()

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        while not self._turns.acquire(timeout=_WAIT_STEP_SECONDS):
            cancellation.check()
            if time.monotonic() > deadline:
                raise UserError(
                    f"{_AT_ONCE} slow queries are running already. Repeat this one once they have answered."
                )
        try:
            cancellation.check()
            yield
        finally:
            self._turns.release()

    @contextlib.contextmanager
    def _borrowed(self, keys: set[int]) -> Iterator[_Worker]:
        """A worker that is left in the middle of a call is ended, not used again."""
        worker = self._idle_worker(keys) or _Worker()
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(worker.end)
            with self._lock:
                self._busy.add(worker)
            try:
                yield worker
            finally:
                with self._lock:
                    self._busy.remove(worker)
            on_failure.pop_all()
        with self._lock:
            self._idle.append(worker)

    def _idle_worker(self, keys: set[int]) -> _Worker | None:
        """One that holds these values, or else the one used last."""
        with self._lock:
            self._idle.sort(key=lambda worker: len(keys & worker.held))
            while self._idle:
                if (worker := self._idle.pop()).process.poll() is None:
                    return worker
                worker.end()
        return None


class _Worker(system.ProcessTree):
    def __init__(self) -> None:
        self.held: set[int] = set()
        """The keys of the Kept values that it has."""
        command = [sys.executable, "-P", "-c", _START, *sys.path]
        try:
            super().__init__(command, surroundings.worker_environment(), stderr=subprocess.PIPE)
        except OSError as error:
            raise Crashed(surroundings.upgrade_notice() or f"Cannot start a worker: {error.strerror}.") from error
        assert self.process.stdin
        system.widen_pipe(self.process.stdin.fileno())
        self._last_words = b""
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def ask(self, call: WorkerCall, progress: Callable[[float], None]) -> tuple[UserError | None, Any]:
        """The function's refusal, or its value. After an exception the worker is of no more use."""
        assert self.process.stdin and self.process.stdout
        started = time.monotonic()
        with cancellation.stopped_by(self.kill):
            try:
                self.held = Sender(self.process.stdin, self.held).send(call)
                while isinstance(message := pickle.load(self.process.stdout), float):
                    progress(message)
            except OSError, EOFError, pickle.UnpicklingError:
                cancellation.check()
                raise self._cause_of_death(call, time.monotonic() - started) from None
        cancellation.check()  # It may have been killed just after it answered.
        failure, value = message
        if isinstance(failure, WorkerBug) and (notice := surroundings.upgrade_notice()):
            raise Crashed(notice)
        if isinstance(failure, WorkerBug | Overrun):
            raise failure
        return failure, value

    def end(self) -> None:
        self.kill()
        self._listener.join(_DYING_SECONDS)
        with contextlib.suppress(OSError), self.process:
            pass

    def _listen(self) -> None:
        """Empty its stderr, to which a query can write without end, and keep the tail."""
        while data := cast(Any, self.process.stderr).read1():
            self._last_words = (self._last_words + data)[-_LAST_WORDS_BYTES:]

    def _cause_of_death(self, call: WorkerCall, elapsed_seconds: float) -> UserError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(_DYING_SECONDS)
        self.end()
        status, words = self.process.returncode, self._last_words.decode(errors="replace")
        if status == _TIMER_STATUS and elapsed_seconds >= call.seconds:
            return Overrun(f"Stopped after {call.seconds:g} seconds.")
        if re.search(_NO_MEMORY, words):
            return out_of_memory(call.memory_bytes)
        ending = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
        log.log(f"a worker crashed ({ending})")
        for line in words.splitlines():
            if line.startswith('  File "'):  # Other lines may quote a payload.
                log.debug(line)
        named = re.findall(r"(?m)^(?:\w+Error|Fatal Python error|Windows fatal exception): .{1,200}", words)
        cause = named[-1].strip() if named else ending
        return Crashed(surroundings.upgrade_notice() or f"The process that did this work crashed ({cause}).")
