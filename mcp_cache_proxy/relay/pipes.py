"""Whole lines over blocking pipes. Blocking is what gives back-pressure, and works where pipes cannot be polled."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable

from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.jsontext import Buffer

MAX_LINE_BYTES = 500_000_000
"""A longer line is not held in memory: it streams through as it is."""

_READ_BYTES = 1 << 16


class Outlet:
    """Takes lines from any thread. Once the reader is gone, they are dropped."""

    def __init__(self, descriptor: int, on_broken: Callable[[], None] = lambda: None) -> None:
        system.prepare_pipe(descriptor)
        self._descriptor, self._on_broken = descriptor, on_broken
        self.lock = threading.RLock()
        self._open = True
        self._line_unfinished = False

    def write(self, line: Buffer) -> None:
        with self.lock:
            if self._line_unfinished:
                self.write_piece(b"\n")
            self.write_piece(line)

    def write_piece(self, data: Buffer) -> None:
        """The caller holds the lock."""
        view = memoryview(data)
        self._line_unfinished = view[-1] != 10
        try:
            while view and self._open:
                view = view[os.write(self._descriptor, view) :]
        except OSError:
            self._open = False
            self._on_broken()

    def close(self, close: Callable[[], None]) -> None:
        with self.lock, contextlib.suppress(OSError):
            self._open = False
            close()


def read_lines(descriptor: int, on_line: Callable[[Buffer], None], overflow: Outlet) -> None:
    """Hand over each line with its line feed, and a last one without, until the end of input."""
    system.prepare_pipe(descriptor)
    partial, size = bytearray(), _READ_BYTES
    while data := _read(descriptor, size):
        if len(data) == size == _READ_BYTES:
            system.widen_pipe(descriptor)
        size = system.PIPE_BYTES if len(data) >= _READ_BYTES else _READ_BYTES
        if len(partial) > MAX_LINE_BYTES:
            data = _stream_line(descriptor, partial, data, overflow)
            partial = bytearray()
        start = 0
        while end := data.find(b"\n", start) + 1:
            if partial:
                partial += data[start:end]
                on_line(partial)
                partial = bytearray()
            else:
                on_line(data[start:end])
            start = end
        partial += data[start:]
    if partial:
        on_line(partial)


def await_hang_up(descriptor: int) -> bool:
    """Wait, without reading, until the writer has closed its end. False at once where that cannot be seen."""
    if sys.platform == "linux":
        import select

        watch = select.poll()
        watch.register(descriptor, select.POLLRDHUP)  # Node gives its children sockets. A pipe's POLLHUP is implied.
        return bool(watch.poll()[0][1] & (select.POLLHUP | select.POLLRDHUP))
    return False


def _stream_line(descriptor: int, beginning: Buffer, data: bytes, outlet: Outlet) -> bytes:
    """Copy the rest of a line, and return what follows it."""
    with outlet.lock:
        outlet.write(beginning)
        while data and not (end := data.find(b"\n") + 1):
            outlet.write_piece(data)
            data = _read(descriptor, system.PIPE_BYTES)
        if data:
            outlet.write_piece(data[:end])
    return data and data[end:]


def _read(descriptor: int, size: int) -> bytes:
    try:
        return os.read(descriptor, size)
    except OSError:
        return b""
