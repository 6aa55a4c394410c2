"""The calls and tasks that may be changing the server's state right now."""

import math
from collections.abc import Hashable

UNHEARD_SECONDS = 300
"""A write whose end we may never see, such as a cancelled one, counts as running for this long."""


class Writes:
    def __init__(self) -> None:
        self._until: dict[Hashable, float] = {}
        """By request id or task, the time until which a write counts as running."""
        self._overdue: set[Hashable] = set()
        """They count as running no longer, but their end would still count as one."""

    def __contains__(self, write: Hashable) -> bool:
        return write in self._until or write in self._overdue

    def running(self, now: float) -> bool:
        return any(now < until for until in self._until.values())

    def start(self, write: Hashable) -> None:
        self._until[write] = math.inf

    def lose_sight(self, write: Hashable, now: float) -> None:
        self._until[write] = now + UNHEARD_SECONDS

    def end(self, write: Hashable) -> None:
        self._until.pop(write, None)
        self._overdue.discard(write)

    def timed_out(self, now: float) -> bool:
        """Whether a write has stopped counting as running since the last look."""
        overdue = {write for write, until in self._until.items() if until <= now}
        self._until = {write: until for write, until in self._until.items() if write not in overdue}
        self._overdue |= overdue
        return bool(overdue)
