"""The only place that catches an unforeseen error. Each use keeps one promise in spite of a bug of ours."""

import os
from collections.abc import Callable

from mcp_cache_proxy.support import log, surroundings
from mcp_cache_proxy.support.errors import UserError, WorkerBug


def guarded[T](instead: str, work: Callable[[], T], fall_back: Callable[[Exception], T]) -> T:
    """The outcome of `work`, or of `fall_back` if that hits a bug. `instead` says what the fall-back does.

    A UserError is foreseen, and passes through.
    """
    try:
        return work()
    except UserError:
        raise
    except Exception as error:
        if os.environ.get(surroundings.STRICT_VARIABLE):
            raise
        log.log(f"{instead} after an internal {type(error).__name__}. {surroundings.upgrade_notice()}".rstrip(". "))
        _log_traceback(error)
        return fall_back(error)


def _log_traceback(error: Exception) -> None:
    """Without the error's message, which may quote a payload."""
    if log.debugging:
        import traceback

        notes = error.__notes__ if isinstance(error, WorkerBug) else []
        for line in "".join([*traceback.format_tb(error.__traceback__), *notes]).splitlines():
            log.log(line)
