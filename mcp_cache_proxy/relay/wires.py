"""The path of every line: a thread for each direction, through the session, to the other side.

These threads are running before the event loop is even imported, and small lines never touch it.
"""

import contextlib
import os
import queue
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING

from mcp_cache_proxy.protocol import messages
from mcp_cache_proxy.protocol.actions import Action, Inspect, Listed, Log, RunTool, ToClient, ToServer
from mcp_cache_proxy.relay.session import Session
from mcp_cache_proxy.support.jsontext import Buffer, Json
from mcp_cache_proxy.transport.pipes import Outlet, read_lines
from mcp_cache_proxy.transport.upstream import Line, Upstream

if TYPE_CHECKING:
    from mcp_cache_proxy.tools.context import Context

_TOOL_CALLS_AT_ONCE = 128


class Event(Enum):
    CLIENT_LEFT = auto()
    SERVER_SILENT = auto()
    """The server's output has ended, and all of it has been handled."""
    SERVER_EXITED = auto()
    CALLED = auto()
    LARGE_RESULT = auto()


Message = Event | int | RunTool | Listed | Callable[[], Awaitable[None]]
"""For the event loop. A number is a signal, and a function is work to be done."""


class Wires:
    def __init__(self, server: Upstream, session: Session) -> None:
        self.server, self.session = server, session
        self.lock = threading.Lock()
        """Guards the session."""
        self.inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self.to_client = Outlet(1, on_broken=lambda: self.inbox.put(Event.CLIENT_LEFT))
        self.status = 1
        self.inspect: Callable[[Inspect], None] = self._inspect_when_ready
        self.called_at = 0.0
        self.report_call = True
        """Whether the event loop wants to hear of the client's next line."""
        self.line_in_hand = False
        """Whether the server's thread is at work, and not waiting for a line."""
        self.tool_slots = threading.Semaphore(_TOOL_CALLS_AT_ONCE)
        """With a client that does not read our answers, we stop reading its calls."""
        self.ready = threading.Event()
        """Set once `inspect` is the real thing."""

    def start(self) -> None:
        for target in (self._from_client, self._from_server, self._await_exit):
            threading.Thread(target=target, daemon=True).start()

    def attach(self, context: Context) -> None:
        """Called before `ready` is set. This and the next two are for wires that do work of their own."""

    def settle(self) -> None:
        """Wait a little for lines that are still on their way."""

    def finish(self) -> None:
        """Called last before the process ends."""

    def perform(self, actions: Sequence[Action]) -> None:
        for action in actions:
            match action:
                case ToServer():
                    self.server.send(action.line)
                case ToClient():
                    self.to_client.write(action.line)
                case Inspect():
                    self.inspect(action)
                case Log():
                    log(action.text)
                case RunTool():
                    self.tool_slots.acquire()
                    self.inbox.put(action)
                case _:
                    self.inbox.put(action)

    def reply_to(self, call: RunTool, result: Json) -> None:
        """Send the result of one of our tools, unless the client has cancelled the call."""
        with self.lock:
            wanted = self.session.tool_finished(call.request_id)
        if wanted:
            self.to_client.write(messages.reply(call.request_id, result, call.modern))

    def _from_client(self) -> None:
        read_lines(0, lambda line: self._on_client_line(line) if isinstance(line, Buffer) else self.server.send(line))
        self.inbox.put(Event.CLIENT_LEFT)
        self.settle()
        self.server.close_input()

    def _from_server(self) -> None:
        def on_line(line: Line) -> None:
            self.line_in_hand = True
            self._on_server_line(line) if isinstance(line, Buffer) else self.to_client.write(line)
            self.line_in_hand = False

        self.server.receive(on_line)
        self.inbox.put(Event.SERVER_SILENT)

    def _on_client_line(self, line: Buffer) -> None:
        self.called_at = time.monotonic()
        self._relay(line, self.session.from_client, self.server.send)
        if self.report_call:
            self.report_call = False
            self.inbox.put(Event.CALLED)

    def _on_server_line(self, line: Buffer) -> None:
        self._relay(line, self.session.from_server, self.to_client.write)

    def _relay(
        self, line: Buffer, decide: Callable[[Buffer], Sequence[Action]], onward: Callable[[Line], None]
    ) -> None:
        try:
            with self.lock:
                actions = decide(line)
        except Exception as error:
            log(f"relaying a line unchanged after an internal {type(error).__name__}")
            onward(line)
        else:
            self.perform(actions)

    def _await_exit(self) -> None:
        self.status = self.server.wait()
        self.inbox.put(Event.SERVER_EXITED)

    def _inspect_when_ready(self, action: Inspect) -> None:
        self.inbox.put(Event.LARGE_RESULT)
        self.ready.wait()
        self.inspect(action)


def log(text: str) -> None:
    """One line on stderr. Never a payload, an argument or the environment."""
    with contextlib.suppress(OSError):
        os.write(2, f"mcp-cache: {''.join(c if c.isprintable() else '?' for c in text)}\n".encode())
