"""The event loop: it runs jobs and housekeeping, passes signals on, and ends everything in good order."""

import contextlib
import gc
import os
import signal
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import anyio

from mcp_cache_proxy.protocol.actions import Listed, RunTool
from mcp_cache_proxy.relay.threads import in_thread
from mcp_cache_proxy.relay.wires import Event, Message, Wires
from mcp_cache_proxy.store import Store, StoreError, open_store
from mcp_cache_proxy.store.usage import Usage
from mcp_cache_proxy.support import system, tokens
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.transport.pipes import await_hang_up

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.jobs import Jobs

CLEAN_SECONDS = 300
REST_SECONDS = 40
"""After this long without work, decoded responses and workers are let go."""

_SLOW_CALL_SECONDS = 0.015

# Clients wait 2 s after closing our input, and as little as 1 s after a signal.
_TERM_AFTER_EOF, _KILL_AFTER_EOF, _KILL_AFTER_SIGNAL = 2.0, 3.5, 1.0
_EXIT_AFTER_ENDING = 4.5
_DRAIN_SECONDS, _DRAIN_STEP_SECONDS = 0.8, 0.02


def supervise(wires: Wires, settings: Settings) -> None:
    """Ends the process, with the server's exit status."""
    anyio.run(_Supervisor(wires, settings).run)


def _salt(store: Store) -> bytes:
    try:
        return store.salt()
    except StoreError:
        return b""


class _Supervisor:
    def __init__(self, wires: Wires, settings: Settings) -> None:
        self._wires, self._settings = wires, settings
        self._store, self._usage = open_store(settings), Usage(settings.cache_dir)
        self._jobs: Jobs | None = None
        self._busy = 0

    async def run(self) -> None:
        self._happened = {event: anyio.Event() for event in Event}
        self._worked = anyio.Event()
        if self._settings.reuse:
            self._load()
        async with anyio.create_task_group() as self._tasks:
            for task in (
                self._load_in_time,
                self._clean,
                self._rest,
                self._watch_input,
                self._after_client,
                self._after_silence,
                self._after_server,
            ):
                self._tasks.start_soon(task)
            own_thread = anyio.CapacityLimiter(1)
            while True:
                self._handle(await in_thread(self._wires.inbox.get, limiter=own_thread))
        self._wires.server.kill()
        if self._jobs:
            self._wires.finish()
            self._jobs.context.workers.close()
        self._usage.save()
        # Threads that are blocked on a pipe cannot be joined, and nothing is buffered.
        os._exit(self._wires.status)

    def _load(self) -> Jobs:
        """Import what large results need. A proxy whose server never has any stays 6 MB smaller."""
        if not self._jobs:
            from mcp_cache_proxy.api import ResultCache
            from mcp_cache_proxy.relay.jobs import Jobs

            wires = self._wires
            cache = ResultCache.for_server(
                self._settings, self._store, self._usage, wires.server.scope, lambda: wires.session.catalog.aliases
            )
            self._jobs, context = Jobs(wires, cache), cache.context
            wires.inspect = self._jobs.inspect
            wires.attach(context)
            wires.ready.set()
            gc.freeze()
        return self._jobs

    async def _load_in_time(self) -> None:
        """A large result takes a while to make, so load during the first call that does."""
        wires = self._wires
        while not self._jobs:
            with wires.lock:
                calling = wires.session.has_call_in_flight()
                wires.report_call = not calling
            if not calling:
                await self._happened[Event.CALLED].wait()
                self._happened[Event.CALLED] = anyio.Event()
            elif time.monotonic() - wires.called_at > _SLOW_CALL_SECONDS:
                self._load()
            await anyio.sleep(_SLOW_CALL_SECONDS / 2)

    def _handle(self, message: Message) -> None:
        match message:
            case Event.LARGE_RESULT:
                self._load()
            case Event():
                self._happened[message].set()
            case int():
                self._wires.server.send_signal(message)
                if message in system.ENDING_SIGNALS:
                    self._tasks.start_soon(self._after_signal)
            case Listed():
                cost = tokens.estimate(message.definitions)
                self._usage.add(self._wires.session.server_name, "", definition_tokens=cost)
            case RunTool():
                self._start(lambda: self._load().run_tool(message))
            case _:
                self._start(message)

    def _start(self, job: Callable[[], Awaitable[None]]) -> None:
        async def counted() -> None:
            await job()
            self._busy -= 1
            self._worked.set()

        self._busy += 1
        self._tasks.start_soon(counted)

    async def _clean(self) -> None:
        while True:
            with contextlib.suppress(StoreError):
                await in_thread(self._store.clean)
            await anyio.sleep(CLEAN_SECONDS)

    async def _rest(self) -> None:
        """Save the totals soon after work, and give memory back once there has been none for a while."""
        while True:
            with anyio.move_on_after(REST_SECONDS) as quiet:
                await self._worked.wait()
            if quiet.cancelled_caught:
                await in_thread(self._usage.save)
                if self._jobs:
                    await in_thread(self._jobs.rest)
                await self._worked.wait()
            await anyio.sleep(0.2)
            self._worked = anyio.Event()
            await in_thread(self._usage.save)

    async def _watch_input(self) -> None:
        """The client's thread cannot see the end of its input while it waits for a server that does not read."""
        if await in_thread(await_hang_up, 0, limiter=anyio.CapacityLimiter(1)):
            self._happened[Event.CLIENT_LEFT].set()

    async def _after_client(self) -> None:
        await self._happened[Event.CLIENT_LEFT].wait()
        self._exit_within(_EXIT_AFTER_ENDING)
        await self._end_server()

    async def _after_silence(self) -> None:
        """A server that has closed its output can answer nothing more."""
        await self._happened[Event.SERVER_SILENT].wait()
        await self._end_server()

    async def _end_server(self) -> None:
        await anyio.sleep(_TERM_AFTER_EOF)
        self._wires.server.send_signal(signal.SIGTERM)
        await anyio.sleep(_KILL_AFTER_EOF - _TERM_AFTER_EOF)
        self._wires.server.kill()

    async def _after_signal(self) -> None:
        self._exit_within(_EXIT_AFTER_ENDING)
        await anyio.sleep(_KILL_AFTER_SIGNAL)
        self._wires.server.kill()

    async def _after_server(self) -> None:
        wires = self._wires
        await self._happened[Event.SERVER_EXITED].wait()
        await self._drained()
        await in_thread(wires.settle)
        with wires.lock:
            failures = wires.session.server_exited(wires.status)
        await in_thread(wires.perform, failures)
        while self._busy or not wires.inbox.empty():
            await anyio.sleep(0.005)
        self._tasks.cancel_scope.cancel()

    async def _drained(self) -> None:
        """Wait for the server's last lines. A process that left its group may hold the pipe open for ever."""
        silent = self._happened[Event.SERVER_SILENT]
        idle_seconds = 0.0
        while not silent.is_set() and idle_seconds < _DRAIN_SECONDS:
            with anyio.move_on_after(_DRAIN_STEP_SECONDS):
                await silent.wait()
            if not self._wires.line_in_hand:  # Waiting for a slow client does not count.
                idle_seconds += _DRAIN_STEP_SECONDS

    def _exit_within(self, seconds: float) -> None:
        scope = self._tasks.cancel_scope
        scope.deadline = min(scope.deadline, anyio.current_time() + seconds)
