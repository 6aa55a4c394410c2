"""Whole lines over blocking pipes. Blocking is what gives back-pressure, and works where pipes cannot be polled."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator

from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.transport.upstream import Line

MAX_LINE_BYTES = 500_000_000
"""A longer line is not held in memory: it streams through as it is."""

_READ_BYTES = 1 << 16
_LINE_FEED = ord("\n")


class Outlet:
    """Takes lines from any thread. Once the reader is gone, they are dropped."""

    def __init__(self, descriptor: int, on_broken: Callable[[], object] = lambda: None) -> None:
        system.prepare_pipe(descriptor)
        self._descriptor, self._on_broken = descriptor, on_broken
        self._lock = threading.Lock()
        self._open = True
        self._line_unfinished = False

    def write(self, line: Line) -> None:
        with self._lock:
            if self._line_unfinished:
                self._write_piece(b"\n")
            if isinstance(line, Buffer):
                self._write_piece(line)
            else:
                for piece in line:
                    self._write_piece(piece)

    def close(self, close: Callable[[], None]) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._open = False
            close()

    def _write_piece(self, data: Buffer) -> None:
        view = memoryview(data)
        self._line_unfinished = bool(view) and view[-1] != _LINE_FEED
        try:
            while view and self._open:
                view = view[os.write(self._descriptor, view) :]
        except OSError:
            self._open = False
            self._on_broken()


def read_lines(descriptor: int, deliver: Callable[[Line], None]) -> None:
    """Hand over each line with its line feed, and a last one without, until the end of input."""
    system.prepare_pipe(descriptor)
    partial, data, size = bytearray(), b"", _READ_BYTES

    def pieces() -> Iterator[Buffer]:
        """The line in hand, to its end. What follows it is left in `data`."""
        nonlocal data
        yield partial
        while data and not (end := data.find(b"\n") + 1):
            yield data
            data = _read(descriptor, system.PIPE_BYTES)
        if data:
            yield data[:end]
            data = data[end:]

    while data := _read(descriptor, size):
        if len(data) == size == _READ_BYTES:
            system.widen_pipe(descriptor)
        size = system.PIPE_BYTES if len(data) >= _READ_BYTES else _READ_BYTES
        if len(partial) > MAX_LINE_BYTES:
            deliver(long_line := pieces())
            for _ in long_line:  # Whatever was dropped unread.
                pass
            partial = bytearray()
        start = 0
        while end := data.find(b"\n", start) + 1:
            if partial:
                partial += data[start:end]
                deliver(partial)
                partial = bytearray()
            else:
                # Always a copy: a line that is remembered would keep the whole read's place in the heap from reuse.
                deliver(memoryview(data)[start:end].tobytes())
            start = end
        partial += data[start:]
    if partial:
        deliver(partial)


def _read(descriptor: int, size: int) -> bytes:
    try:
        return os.read(descriptor, size)
    except OSError:
        return b""
