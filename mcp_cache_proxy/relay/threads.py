"""Blocking work, as the event loop hands it off."""

from collections.abc import Callable

import anyio
import anyio.to_thread


async def in_thread[T](function: Callable[..., T], *args: object, limiter: anyio.CapacityLimiter | None = None) -> T:
    """Abandoned on cancellation, so that a blocked thread cannot delay the exit."""
    return await anyio.to_thread.run_sync(function, *args, abandon_on_cancel=True, limiter=limiter)
