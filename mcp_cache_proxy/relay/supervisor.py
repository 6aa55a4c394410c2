"""The event loop: it keeps time for the session, passes signals on, keeps house, and ends everything in good order."""

import contextlib
import os
import signal
from collections.abc import Callable
from functools import partial

import anyio
import anyio.to_thread

from mcp_cache_proxy.relay.chain import Timer
from mcp_cache_proxy.relay.relay import Event, Relay
from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.guard import guarded

CLEAN_SECONDS = 300
REST_SECONDS = 40
"""After this long without work, decoded responses and workers are let go."""

_SAVE_SECONDS = 0.2
"""The totals are saved this long after work, so that a burst of it costs one write."""

# Clients wait 2 s after closing our input, and as little as 1 s after a signal.
_TERM_AFTER_EOF, _KILL_AFTER_EOF, _KILL_AFTER_SIGNAL = 2.0, 3.5, 1.0
_EXIT_AFTER_ENDING = 4.5
_DRAIN_SECONDS, _DRAIN_STEP_SECONDS = 0.8, 0.02


def supervise(relay: Relay) -> None:
    """Ends the process, with the server's exit status."""
    relay.services.usage()
    anyio.run(_Supervisor(relay).run)


class _Supervisor:
    def __init__(self, relay: Relay) -> None:
        self._relay, self._upstream, self._services = relay, relay.upstream, relay.services

    async def run(self) -> None:
        self._happened = {event: anyio.Event() for event in Event}
        async with anyio.create_task_group() as self._tasks:
            endings = (self._watch_input, self._after_client, self._after_silence, self._after_server)
            for task in (self._clean, self._rest, *endings):
                self._tasks.start_soon(task)
            while True:
                self._handle(await _in_thread(self._relay.inbox.get))
        self._upstream.kill()
        guarded("ending at once", self._relay.close, lambda _: None)
        # Threads that are blocked on a pipe cannot be joined, and nothing is buffered.
        os._exit(1 if self._relay.status is None else self._relay.status)

    def _handle(self, message: Event | Timer | int) -> None:
        match message:
            case Event():
                self._happened[message].set()
            case Timer():
                self._tasks.start_soon(self._ring, message)
            case int():
                self._upstream.send_signal(message)
                if message in system.ENDING_SIGNALS:
                    self._tasks.start_soon(self._after_signal)

    async def _ring(self, timer: Timer) -> None:
        await anyio.sleep(timer.seconds)
        self._relay.ring(timer)

    async def _clean(self) -> None:
        while True:
            await _chore(self._services.store().clean)
            await anyio.sleep(CLEAN_SECONDS)

    async def _rest(self) -> None:
        """Save the totals soon after work, and give memory back once there has been none for a while."""
        while True:
            with anyio.move_on_after(REST_SECONDS) as quiet:
                await self._happened[Event.WORKED].wait()
            if quiet.cancelled_caught:
                await _chore(self._services.usage().save)
                if cache := self._services.cache.made:
                    await _chore(cache.rest)
                await self._happened[Event.WORKED].wait()
            await anyio.sleep(_SAVE_SECONDS)
            self._happened[Event.WORKED] = anyio.Event()
            await _chore(self._services.usage().save)

    async def _watch_input(self) -> None:
        """The client's thread cannot see the end of its input while it waits for a server that does not read."""
        if await _in_thread(partial(system.await_hang_up, 0)):
            self._happened[Event.CLIENT_LEFT].set()

    async def _after_client(self) -> None:
        await self._happened[Event.CLIENT_LEFT].wait()
        self._exit_soon()
        await self._end_server()

    async def _after_silence(self) -> None:
        """A server that has closed its output can answer nothing more."""
        await self._happened[Event.SERVER_SILENT].wait()
        await self._end_server()

    async def _end_server(self) -> None:
        await anyio.sleep(_TERM_AFTER_EOF)
        self._upstream.send_signal(signal.SIGTERM)
        await anyio.sleep(_KILL_AFTER_EOF - _TERM_AFTER_EOF)
        self._upstream.kill()

    async def _after_signal(self) -> None:
        self._exit_soon()
        await anyio.sleep(_KILL_AFTER_SIGNAL)
        self._upstream.kill()

    async def _after_server(self) -> None:
        await self._happened[Event.SERVER_EXITED].wait()
        await self._drained()
        await _in_thread(self._relay.fail_calls)
        self._tasks.cancel_scope.cancel()

    async def _drained(self) -> None:
        """Wait for the server's last lines. A process that left its group may hold the pipe open for ever."""
        silent = self._happened[Event.SERVER_SILENT]
        idle_seconds = 0.0
        while not silent.is_set() and idle_seconds < _DRAIN_SECONDS:
            with anyio.move_on_after(_DRAIN_STEP_SECONDS):
                await silent.wait()
            if not self._relay.line_in_hand:  # Waiting for a slow client does not count.
                idle_seconds += _DRAIN_STEP_SECONDS

    def _exit_soon(self) -> None:
        scope = self._tasks.cancel_scope
        scope.deadline = min(scope.deadline, anyio.current_time() + _EXIT_AFTER_ENDING)


async def _in_thread[T](function: Callable[[], T]) -> T:
    """Abandoned on cancellation, so that a blocked thread cannot delay the exit."""
    return await anyio.to_thread.run_sync(function, abandon_on_cancel=True)


async def _chore(function: Callable[[], object]) -> None:
    """Housekeeping never ends the connection, whatever has happened to the disk or to our own files."""
    with contextlib.suppress(UserError):
        await _in_thread(lambda: guarded("skipping some housekeeping", function, lambda _: None))
