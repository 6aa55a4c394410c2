"""What changed, when a result mostly repeats a recent one of this run."""

import re
import threading
from array import array
from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple

from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.store import StoreError
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, stack
from mcp_cache_proxy.tools.responses import Response, Responses

_REMEMBERED = 8
_MAX_CHARS = 20_000_000
_SKETCH_CHARS = 6000
_LEAST_SHARED = 0.7
_MAX_SUPERSEDED = 1000


class _Seen(NamedTuple):
    id: str
    format: str
    sketch: array[int]
    """Packed, since loose numbers would each keep a stretch of a large result's memory in use."""


class Change(NamedTuple):
    earlier_id: str
    verdict: str
    added: Sequence[str] = ()
    removed: Sequence[str] = ()

    def describe(self, room: int) -> str:
        half = room // 2 if self.added and self.removed else room
        added = _lines("+", self.added, max(half, room - sum(map(len, self.removed))))
        return stack(self.verdict, added, _lines("-", self.removed, room - len(added)))


class History:
    def __init__(self, responses: Responses) -> None:
        self._responses = responses
        self._seen: deque[_Seen] = deque(maxlen=_REMEMBERED)
        self._newer: dict[str, str] = {}
        self._lock = threading.Lock()

    def compare(self, response: Response) -> Change | None:
        """With the latest similar response, if there is one."""
        view, own_id = response.document.main, response.entry.id
        if not 0 < len(view.text) <= _MAX_CHARS:
            return None
        sketch = _sketch(view)
        with self._lock:
            similar = [
                seen.id
                for seen in self._seen
                if seen.format == view.name
                and seen.id != own_id
                and len(sketch.intersection(seen.sketch)) > len(sketch) / 2
            ]
            self._seen.append(_Seen(own_id, view.name, array("q", sketch)))
        try:
            earlier = self._responses.open(similar[-1]) if similar else None
        except StoreError:
            return None
        if not earlier:
            return None
        if earlier.result.texts == response.result.texts:
            return Change(earlier.entry.id, f"Nothing changed since {earlier.entry.id}.")
        if [blob.data for blob in earlier.document.blobs] != [blob.data for blob in response.document.blobs]:
            return None
        return _difference(earlier.entry.id, earlier.document.main, view)

    def supersede(self, earlier_id: str, response: Response) -> None:
        if response.document.main.handles:
            with self._lock:
                self._newer[earlier_id] = response.entry.id
                if len(self._newer) > _MAX_SUPERSEDED:
                    del self._newer[next(iter(self._newer))]

    def newest(self, response_id: str) -> str | None:
        """The latest snapshot of the same page, if this is not it."""
        newest = None
        for _ in range(_MAX_SUPERSEDED):
            if not (later := self._newer.get(newest or response_id)):
                break
            newest = later
        return newest


def _sketch(view: Part) -> frozenset[int]:
    ends = "\n".join(_keys([view.text[:_SKETCH_CHARS], view.text[-_SKETCH_CHARS:]], view))
    return frozenset(map(hash, re.split(r"\n|\}, ?\{|><", ends)))


def _difference(earlier_id: str, before: Part, after: Part) -> Change | None:
    """Lines are compared as a multiset, which takes linear time whatever moved."""
    old, new = before.units(), after.units()
    if old == new:
        return Change(earlier_id, f"The {after.name} has not changed since {earlier_id}; the text around it has.")
    old_keys, new_keys = _keys(old, after), _keys(new, after)
    renumbered = bool(after.handles) and len(set(old) & set(new)) < _LEAST_SHARED * len(set(new))
    refs = " The refs are new: use only those of this snapshot." if renumbered or old_keys == new_keys else ""
    if old_keys == new_keys:
        return Change(earlier_id, f"Nothing on the page changed since {earlier_id}.{refs}")
    added, removed = _only_in(new, new_keys, old, old_keys), _only_in(old, old_keys, new, new_keys)
    if max(sum(map(len, added)) / len(after.text), sum(map(len, removed)) / len(before.text)) > 1 - _LEAST_SHARED:
        return None
    if not added and not removed:
        return Change(earlier_id, f"The same content as {earlier_id}, in another order.{refs}")
    added, removed = _trimmed(added, removed)
    verdict = f"Changed since {earlier_id}: {len(added):,} added, {len(removed):,} removed.{refs}"
    return Change(earlier_id, verdict, added, _keys(removed, after) if renumbered else removed)


def _keys(units: Sequence[str], view: Part) -> Sequence[str]:
    return re.sub(view.handles, "", "\n".join(units)).split("\n") if view.handles and units else units


def _only_in(
    units: Sequence[str], keys: Sequence[str], other_units: Sequence[str], other_keys: Sequence[str]
) -> list[str]:
    """Of several units with the same key, the ones that the other side does not have to the letter are taken first."""
    surplus, known = Counter(keys) - Counter(other_keys), set(other_units)
    places = [at for at, key in enumerate(keys) if key in surplus]
    chosen = []
    for at in sorted(places, key=lambda at: units[at] in known):
        if surplus[keys[at]]:
            surplus[keys[at]] -= 1
            chosen.append(at)
    return [units[at].strip().removeprefix("- ") for at in sorted(chosen)]


def _trimmed(added: list[str], removed: list[str]) -> tuple[list[str], list[str]]:
    """Where long lines were edited in place, start each near its first difference."""
    if len(added) == len(removed):
        for at, (new, old) in enumerate(zip(added[:50], removed, strict=False)):
            same = next((n for n, (a, b) in enumerate(zip(new, old, strict=False)) if a != b), min(len(new), len(old)))
            if same > 140:
                added[at], removed[at] = (f"{line[:50]}…{line[same - 50 :]}" for line in (new, old))
    return added, removed


def _lines(sign: str, lines: Sequence[str], room: int) -> str:
    shown = []
    for line in lines:
        shown.append(f"{sign} {clip(line, 200)}")
        if (room := room - len(shown[-1])) < 60:
            break
    return stack(*shown, f"{sign} … {plural(len(lines) - len(shown), 'more line')}" * (len(shown) < len(lines)))
