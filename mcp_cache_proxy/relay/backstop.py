"""Obeying a signal even while a thread holds the interpreter's lock, as a long regex match or a parser may.

Python's signal handlers need that lock. A second interpreter has its own, and hears of signals through a socket.
"""

import signal
import socket

from mcp_cache_proxy.support import system

_WATCH = """
import _socket, os, time

signals = _socket.socket(fileno=descriptor)
while (number := signals.recv(1)[0]) not in endings:
    pass
time.sleep(seconds)
os._exit(128 + number)
"""


def listen() -> int:
    """From now on, the number of each signal can be read from this descriptor. Call it in the main thread."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)
    return reader.detach()


def watch(descriptor: int, seconds: float) -> None:
    """End the process this long after an ending signal. The watchdog then ends the server. Costs 3 MB."""
    from concurrent import interpreters

    interpreter = interpreters.create()
    interpreter.prepare_main(descriptor=descriptor, endings=bytes(system.ENDING_SIGNALS), seconds=seconds)
    interpreter.exec(_WATCH)
