"""What passes between the proxy and a worker."""

import itertools
import pickle
from collections.abc import Callable
from functools import cached_property
from typing import IO, Any, NamedTuple

from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.units import format_size

_keys = itertools.count()


class Overrun(UserError):
    """The work passed its limit on time or memory, and was stopped."""


class Kept[T]:
    """A value that a worker builds once, as `build(*args)`, and keeps for as long as each call passes it again.

    Make one for each stored result and pass that same object, anywhere among a call's arguments. `args` travel only
    to a worker that lacks them. What the function caches on `value` stays too.
    """

    def __init__(self, build: Callable[..., T], *args: object) -> None:
        self.key = next(_keys)
        self.build, self.args = build, args

    @cached_property
    def value(self) -> T:
        return self.build(*self.args)


class WorkerCall(NamedTuple):
    function: Callable[..., object]
    args: tuple[object, ...]
    seconds: float
    memory_bytes: int


held: dict[int, Kept[Any]] = {}
"""In a worker: what its latest call passed."""


class Sender(pickle.Pickler):
    """Writes one call to a worker that holds the values with these keys."""

    def __init__(self, pipe: IO[bytes], held_keys: set[int]) -> None:
        super().__init__(pipe, pickle.HIGHEST_PROTOCOL)
        self._pipe, self._held_keys = pipe, held_keys
        self._passed_keys: set[int] = set()

    def send(self, call: WorkerCall) -> set[int]:
        """Returns the keys that the worker holds from now on."""
        self.dump(call)
        pickle.dump(self._passed_keys, self._pipe)
        self._pipe.flush()
        return self._passed_keys

    def reducer_override(self, value: object) -> Any:
        if not isinstance(value, Kept):
            return NotImplemented
        self._passed_keys.add(value.key)
        if value.key in self._held_keys:
            return _recall, (value.key,)
        return _hold, (value.key, value.build, value.args)


def _recall(key: int) -> Kept[Any]:
    return held[key]


def _hold(key: int, build: Callable[..., object], args: tuple[object, ...]) -> Kept[Any]:
    held[key] = Kept(build, *args)
    return held[key]


def out_of_memory(memory_bytes: int) -> Overrun:
    return Overrun(f"Stopped at the limit of {format_size(memory_bytes)} of memory.")
