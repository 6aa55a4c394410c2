"""The session's I/O: a thread reads from each side, tells the session, and does what it says.

These threads are running before the event loop is even imported, and a small line touches no other.
"""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from enum import Enum, auto
from functools import partial

from mcp_cache_proxy.relay.backstop import Backstop
from mcp_cache_proxy.relay.chain import Action, Job, Timer, ToClient, ToLog, ToServer
from mcp_cache_proxy.relay.services import Services
from mcp_cache_proxy.relay.session import Session
from mcp_cache_proxy.relay.threads import Pool, spawn
from mcp_cache_proxy.support.cancellation import Cancelled
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.guard import guarded
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.log import log
from mcp_cache_proxy.transport.pipes import Outlet, read_lines
from mcp_cache_proxy.transport.upstream import Line, Upstream

_SETTLE_SECONDS = 1.5
"""How long the last work may take at the end of input, and at the exit. Clients give us 2 s."""
_POLL_SECONDS = 0.005


class Event(Enum):
    CLIENT_LEFT = auto()
    SERVER_SILENT = auto()
    """The server's output has ended, and all of it has been handled."""
    SERVER_EXITED = auto()
    WORKED = auto()


class Relay:
    def __init__(self, upstream: Upstream, session: Session) -> None:
        self.upstream, self._session = upstream, session
        self.inbox: queue.SimpleQueue[Event | Timer | int] = queue.SimpleQueue()
        """For the event loop. A number is a signal."""
        self.pool = Pool()
        self.status: int | None = None
        self.line_in_hand = False
        """Whether the server's thread is at work, and not waiting for a line."""
        self._client = Outlet(1, on_broken=partial(self.inbox.put, Event.CLIENT_LEFT))
        self.services = Services(
            session.settings,
            upstream,
            aliases=lambda: session.own_tools.aliases,
            to_client=self._client.write,
            on_load=Backstop().start,
        )
        self._deciding, self._sending = threading.Lock(), threading.Lock()
        self._unsent: deque[Line] = deque()
        """Lines for the server, in the order in which the session gave them, whichever thread it gave them to."""
        self._complaint = ""

    def start(self) -> None:
        for reader in (self._read_client, self._read_server, self._await_exit):
            spawn(reader)

    def ring(self, timer: Timer) -> None:
        """Never blocks."""
        if actions := self._decide(self._session.rang, timer):
            if all(isinstance(action, Timer) for action in actions):
                self._perform(actions)
            else:
                self.pool.start(partial(self._perform, actions))

    def fail_calls(self) -> None:
        """Once the server has ended: answer all that wait for it, and wait for the work under way."""
        while True:
            was_idle = not self.pool.jobs
            self._perform(actions := self._decide(self._session.server_exited, self.status or 0))
            if was_idle and not actions:
                return
            time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        if actions := self._decide(self._session.closing):
            self.pool.start(partial(self._perform, actions))
            self.pool.await_idle(_SETTLE_SECONDS)
        if cache := self.services.cache.made:
            cache.close()
        elif usage := self.services.usage.made:
            usage.save()

    def _read_client(self) -> None:
        def on_line(line: Line) -> None:
            if isinstance(line, Buffer):
                self._perform(self._decide(self._session.from_client, line), may_block=True)
                self.pool.await_room_for_calls()
            else:
                self._unsent.append(line)
                self._send()

        read_lines(0, on_line)
        self.inbox.put(Event.CLIENT_LEFT)
        deadline = time.monotonic() + _SETTLE_SECONDS
        while self._holds_calls() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        self._send()
        self.upstream.close_input()

    def _read_server(self) -> None:
        def on_line(line: Line) -> None:
            self.line_in_hand = True
            if isinstance(line, Buffer):
                self._perform(self._decide(self._session.from_server, line))
                self.pool.await_room_for_results()
            else:
                self._client.write(line)
            self.line_in_hand = False

        self.upstream.receive(on_line)
        self.inbox.put(Event.SERVER_SILENT)

    def _await_exit(self) -> None:
        self.status = self.upstream.wait()
        self.inbox.put(Event.SERVER_EXITED)

    def _holds_calls(self) -> bool:
        with self._deciding:
            return self._session.holds_calls()

    def _decide[*Args](self, event: Callable[[*Args, float], list[Action]], *args: *Args) -> list[Action]:
        with self._deciding:
            actions = event(*args, time.time())
            for action in actions:
                if isinstance(action, ToServer):
                    self._unsent.append(action.line)
        return actions

    def _perform(self, actions: list[Action], may_block: bool = False) -> None:
        """Only the client's thread may wait for the server to read: the server may be waiting for us to."""
        for action in actions:
            match action:
                case ToServer() if may_block:
                    self._send()
                case ToServer():
                    self.pool.start(self._send)
                case ToClient():
                    self._client.write(action.line)
                case Job() if action.work.in_place:
                    self._run(action)
                case Job():
                    self.pool.start(partial(self._run, action), action.work.size_bytes)
                case Timer():
                    self.inbox.put(action)
                case ToLog():
                    log(action.text)

    def _send(self) -> None:
        with self._sending:
            while self._unsent:
                self.upstream.send(self._unsent.popleft())

    def _run(self, job: Job) -> None:
        outcome, work = None, job.work
        try:
            with job.cancellation.applied():
                outcome = guarded(work.instead, partial(work.run, self.services), lambda _: None)
        except Cancelled:
            pass
        except UserError as error:
            if (complaint := f"{work.instead}. {error}") != self._complaint:
                self._complaint = complaint
                log(complaint)
        self._perform(self._decide(self._session.finished, job, outcome))
        if not work.light:
            self.inbox.put(Event.WORKED)
