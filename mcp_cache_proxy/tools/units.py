"""A document as the lines that are compared, and what each of them belongs to."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, takewhile

from mcp_cache_proxy.documents.document import Document, Note
from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.support.wording import one_line
from mcp_cache_proxy.tools.outline import compact_note

_OWNER_CHARS = 120
_REACH = 200
"""How many lines around a change are searched for what it belongs to."""


class Units:
    """Of several parts, in one list."""

    def __init__(self, document: Document, parts: Sequence[Part]) -> None:
        self.document, self._parts = document, parts
        units = [compact_note(part.text).splitlines() if isinstance(part, Note) else part.units() for part in parts]
        self._starts = [0, *accumulate(map(len, units))]
        self.lines = list(chain.from_iterable(units))
        self._handles = "|".join({part.handles for part in document.parts} - {""})

    @cached_property
    def keys(self) -> list[str]:
        """The lines without the refs that a browser may give afresh."""
        return list(map(self.without_handles, self.lines)) if self._handles else self.lines

    def without_handles(self, text: str) -> str:
        return re.sub(self._handles, "", text) if self._handles else text

    def owner(self, at: int) -> str:
        """Where a line stands, as the heading of its change. Empty where the line says it itself."""
        number = bisect_right(self._starts, at) - 1
        part, span = self._parts[number], range(self._starts[number], self._starts[number + 1])
        if isinstance(part, Note):
            return ""
        owner = one_line(part.owner(at - span.start), _OWNER_CHARS)
        names = " › ".join(filter(None, (part.label, "" if owner in self.lines[at] else owner)))
        nearby = range(max(at - _REACH, span.start), min(at + _REACH, span.stop))
        return ", ".join(filter(None, (names and f"In {names}", "" if owner else self._landmark(at, nearby))))

    def shapes(self) -> Counter[int]:
        """The same for two documents only if they differ in the order of siblings, and in their notes."""
        shapes: Counter[int] = Counter()
        for part, start, stop in zip(self._parts, self._starts, self._starts[1:], strict=False):
            below: list[tuple[int, int]] = []
            for key in () if isinstance(part, Note) else reversed(self.keys[start:stop]):
                indent, children = _indent(key), []
                while below and below[-1][0] > indent:
                    children.append(below.pop()[1])
                below.append((indent, hash((key.rstrip(", "), *sorted(children)))))
            shapes.update(shape for _, shape in below)
        return shapes

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.keys)

    def _landmark(self, at: int, nearby: range) -> str:
        """Where the format names no owner: a line that occurs once, in the smallest block around or else above."""
        for block in self._blocks_around(at, nearby):
            if unique := [line for line in block if line != at and self._counts[self.keys[line]] == 1]:
                name = one_line(bare(self.lines[unique[0]]).removesuffix(":"), _OWNER_CHARS)
                return f"{'In' if unique[0] == block.start else 'Beside'} {name}"
        if not self._is_like_others(at, nearby):
            return ""
        above = (line for line in range(at - 1, nearby.start - 1, -1) if self._counts[self.keys[line]] == 1)
        return next((f"After {one_line(bare(self.lines[line]), _OWNER_CHARS)}" for line in above), "")

    def _is_like_others(self, at: int, nearby: range) -> bool:
        """As `state: on` is among many `state: off`, and a row that starts with its own name is not."""
        start = self.keys[at][: len(self.keys[at]) // 2]
        return any(key.startswith(start) and self._counts[key] > 1 for key in self.keys[nearby.start : nearby.stop])

    def _blocks_around(self, at: int, nearby: range) -> Iterator[range]:
        """By indentation, innermost first."""
        indent = _indent(self.lines[at])
        for start in range(at - 1, nearby.start - 1, -1):
            if self.lines[start].strip() and _indent(self.lines[start]) < indent:
                indent = _indent(self.lines[start])
                inside = takewhile(indent.__lt__, map(_indent, self.lines[at : nearby.stop]))
                yield range(start, at + sum(1 for _ in inside))


def bare(line: str) -> str:
    return line.strip().removeprefix("- ")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
