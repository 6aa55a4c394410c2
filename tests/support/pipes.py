"""Waiting for a pipe, which `select` cannot do on Windows."""

import select
import sys
import time


def is_readable(pipe, seconds):
    """Whether data or the end of the input arrives in this time."""
    if sys.platform != "win32":
        return bool(select.select([pipe], [], [], max(seconds, 0))[0])
    import _winapi
    import msvcrt

    deadline = time.monotonic() + seconds
    try:
        while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe.fileno()))[0]:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.002)
    except BrokenPipeError:
        pass
    return True
