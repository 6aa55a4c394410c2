"""Which recent result of this run a new one follows."""

import re
import threading
from array import array
from collections import deque
from typing import NamedTuple

from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.store import Entry

_REMEMBERED = 24
_SKETCH_CHARS = 6000
"""Two results are taken for alike if they share most of the pieces in so much of their two ends."""
_MOST_SUPERSEDED = 1000


class Earlier(NamedTuple):
    id: str
    is_alike: bool
    """If not, it only came from the same call."""


class _Seen(NamedTuple):
    id: str
    call: int
    format: str
    sketch: array[int]
    """Packed, since loose numbers would each keep a stretch of a large result's memory in use."""


class History:
    def __init__(self) -> None:
        self._seen: deque[_Seen] = deque(maxlen=_REMEMBERED)
        self._newer: dict[str, str] = {}
        self._lock = threading.Lock()

    def add(self, entry: Entry, arguments: bytes, main: Part) -> Earlier | None:
        """Remember a result, and give the one that it follows."""
        call, sketch = hash((entry.tool, arguments)), _sketch(main)
        with self._lock:
            others = [seen for seen in self._seen if seen.id != entry.id]
            self._seen.append(_Seen(entry.id, call, main.name, array("q", sketch)))
            same_call = [seen.id for seen in others if seen.call == call]
            alike = [
                seen.id
                for seen in others
                if seen.format == main.name and len(sketch.intersection(seen.sketch)) > len(sketch) / 2
            ]
            # A browser has one page, whichever call shows it. Other calls say what they fetch.
            if not (candidates := (alike or same_call) if main.handles else (same_call or alike)):
                return None
            earlier = Earlier(candidates[-1], candidates[-1] in alike)
            if main.handles and earlier.is_alike:
                self._newer[earlier.id] = entry.id
                if len(self._newer) > _MOST_SUPERSEDED:
                    del self._newer[next(iter(self._newer))]
            return earlier

    def newest(self, response_id: str) -> str | None:
        """The latest snapshot of the same page, if this is not it."""
        newest = None
        for _ in range(_MOST_SUPERSEDED):
            if not (later := self._newer.get(newest or response_id)):
                break
            newest = later
        return newest


def _sketch(part: Part) -> frozenset[int]:
    ends = f"{part.text[:_SKETCH_CHARS]}\n{part.text[-_SKETCH_CHARS:]}"
    if part.handles:
        ends = re.sub(part.handles, "", ends)
    return frozenset(map(hash, re.split(r"\n|[}\])], ?[{\[(]|><", ends)))  # Lines, records or tags.
