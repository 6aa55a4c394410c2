"""The worker's own side: one call after another, each under its limits."""

import contextlib
import faulthandler
import gc
import os
import pickle
import sys
from types import TracebackType
from typing import IO

from mcp_cache_proxy.support import system
from mcp_cache_proxy.support.errors import UserError, WorkerBug
from mcp_cache_proxy.support.worker.calls import WorkerCall, held, out_of_memory

_replies: IO[bytes] | None = None


def report(done: float) -> None:
    """Tell the caller how far the work is. Outside a worker, nobody is listening."""
    _send(float(done))


def serve() -> None:
    """Answer calls until the pipe closes, which it does when the parent ends in any way."""
    global _replies
    calls, _replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115 - they last as long as the process.
    # What a library reads or prints must not meet the calls and replies.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.excepthook = _report_bug
    faulthandler.enable()
    gc.disable()  # It would walk a large result again and again while that is being built.
    while call := _receive(calls):
        _send(_answer(call))
        del call
        gc.collect(0)  # Only what this call made: what is kept was walked when it was new.
    os._exit(0)  # Freeing what is kept, object by object, would take seconds.


def _receive(calls: IO[bytes]) -> WorkerCall | None:
    with contextlib.suppress(EOFError):
        call: WorkerCall = pickle.load(calls)
        if unwanted := held.keys() - pickle.load(calls):
            for key in unwanted:
                del held[key]
            gc.collect()
        return call
    return None


def _answer(call: WorkerCall) -> tuple[UserError | None, object]:
    # This timer does not need the interpreter's lock, which a library may hold for ever.
    faulthandler.dump_traceback_later(call.seconds, exit=True)
    try:
        try:
            system.cap_memory(call.memory_bytes)
            return None, call.function(*call.args)
        finally:
            system.cap_memory(sys.maxsize)  # Answering needs memory, and so do the next call's arguments.
            faulthandler.cancel_dump_traceback_later()
    except UserError as error:
        return UserError(str(error)), None
    except MemoryError:
        return out_of_memory(call.memory_bytes), None
    except RecursionError:
        return UserError("The query or the data is nested too deeply."), None


def _report_bug(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """The worker's last act. The note lacks the error's message, which may quote a payload."""
    import traceback

    bug = WorkerBug(f"{kind.__name__}: {error}")
    bug.add_note("".join([f"{kind.__name__} in the worker:\n", *traceback.format_tb(trace)]))
    _send((bug, None))


def _send(message: object) -> None:
    if _replies:
        _replies.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))  # Whole or not at all.
        _replies.flush()
