"""Hits that differ only in numbers, such as the lines of a log, are shown as one."""

import re
from collections.abc import Sequence

from mcp_cache_proxy.search.text.candidates import Candidate
from mcp_cache_proxy.support.wording import clip, listing

_COMPARED = 20_000
_LEAST_ALIKE = 3
_BEFORE_CHARS, _AFTER_CHARS = 120, 160
_MANY_ALIKE = 40
"""The places of so many are no use as a list."""
_TITLE_CHARS = 40


class Folding:
    def __init__(self, ranked: Sequence[Candidate]) -> None:
        groups: dict[object, list[Candidate]] = {}
        without_numbers = re.compile(r"-?\d[\da-f.:-]*").sub
        for found in ranked[:_COMPARED]:
            if found.part.folds:
                likeness = without_numbers("", _line(found)), not found.exact, found.lacks, found.hidden, found.keywords
                groups.setdefault(likeness, []).append(found)
        self._alike = {id(first): others for first, *others in groups.values() if len(others) >= _LEAST_ALIKE}
        self._capped = len(ranked) > _COMPARED
        moved = {id(other) for others in self._alike.values() for other in others}
        self.order = sorted(ranked, key=lambda found: id(found) in moved)
        """With the hits that repeat a better one at the end."""
        self.distinct = min(len(ranked), _COMPARED) - len(moved)
        """How many at the start of the order are known to repeat none."""

    def others(self, first: Candidate, room: int) -> str:
        """The places of the hits that this one stands for."""

        def place(other: Candidate) -> str:
            where = other.part.place(other.part.address(other.number, other.keywords))
            title = other.part.trail(other.number)[-1:]
            differs = title and title != first.part.trail(first.number)[-1:]
            return f"{where} ({clip(title[0], _TITLE_CHARS)})" if differs else where

        others = self._alike.get(id(first), [])
        label = f"+{len(others):,}{' or more' if self._capped else ''} like it"
        return listing(label, map(place, others), len(others), room if len(others) < _MANY_ALIKE else room // 2, ", ")


def _line(found: Candidate) -> str:
    text, at = found.index.folded(found.number), found.at
    before, after = text[max(at - _BEFORE_CHARS, 0) : at], text[at : at + _AFTER_CHARS]
    return before.rpartition("\n")[2] + after.partition("\n")[0]
