"""What all formats share that read from top to bottom in sections."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from mcp_cache_proxy.documents.address import Address, Lines
from mcp_cache_proxy.documents.excerpt import SNIPPET_CHARS, frame, lines_around, marked, passage_starts
from mcp_cache_proxy.documents.part import Focus, Part, Passage, Trail


def aside(text: str) -> str:
    """Mark text that is no part of the sentence around it, so that a phrase is found across it.

    One in round brackets is a link's target, and is shown only where the link is the passage's best match.
    """
    return f"\x02{text.replace(' ', '%20')}\x03"


class _Layout(NamedTuple):
    starts: list[int]
    """Where each passage starts, and where the last ends."""
    trails: list[Trail]
    openers: set[int]


class Sectioned(Part):
    has_asides = False

    @cached_property
    def body(self) -> str:
        """The text as it is shown."""
        return self.text

    def sections(self) -> Iterable[tuple[int, Trail]]:
        """Where in the body each section starts, in order."""
        return ()

    def locator(self, line: int) -> Address:
        """Where a line of the body, counted from 0, is to be found."""
        return Lines(line + self.first_line, line + self.first_line)

    @cached_property
    def layout(self) -> _Layout:
        layout, body = _Layout([], [], set()), self.body
        for (start, trail), (end, _) in pairwise([(0, ()), *self.sections(), (len(body), ())]):
            if start < end:
                layout.openers.add(len(layout.starts))
                layout.starts.extend(passage_starts(body, start, end))
                layout.trails.extend([trail] * (len(layout.starts) - len(layout.trails)))
        layout.starts.append(len(body))
        return layout

    @cached_property
    def passages(self) -> Sequence[str]:
        pieces = [self.body[start:end] for start, end in pairwise(self.layout.starts)]
        return [_asides_last(piece) if "\x02" in piece else piece for piece in pieces] if self.has_asides else pieces

    def trail(self, index: int) -> Trail:
        return self.layout.trails[index]

    def opens(self, index: int) -> bool:
        return index in self.layout.openers

    def runs_on(self, index: int) -> bool:
        return index + 1 < len(self.layout.trails) and not self.opens(index + 1)

    def rough_cuts(self) -> list[int]:
        ends = enumerate(self.layout.starts[1:-1])
        return [index for index, end in ends if not self.body[end - 1].isspace() and self.runs_on(index)]

    def weight(self, index: int) -> float:
        """A passage that is mostly links is a menu or an index: it points at the answer."""
        piece = self._piece(index)
        return 0.6 if self.has_asides and (links := piece.count("\x02(")) > 3 and links * 110 > len(piece) else 1

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        first = index if self.opens(index) or index - 1 in taken else index - 1
        pieces = [self._shown(number, focus) for number in range(first, index + 1)]
        # The match may run on into the next passage.
        ahead = self._shown(index + 1, focus)[:100] if self.runs_on(index) else ""
        start, end = focus.window(pieces[-1] + ahead, room * 2 // 3)
        if start >= len(pieces[-1]):
            start, end = focus.window(pieces[-1], room * 2 // 3)
        start, end = (sum(map(len, pieces[:-1])) + at for at in (start, end))
        length = sum(map(len, pieces))
        while (
            length <= end + room and self._belongs(following := first + len(pieces), index) and following not in taken
        ):
            pieces.append(self._shown(following, focus))
            length += len(pieces[-1])
        text, offsets = "".join(pieces), list(accumulate(map(len, pieces)))
        endless = len(text) > room and "\n" not in text[:-1] and not (self.opens(first) and text.endswith("\n"))
        low, high = frame(text, start, end, min(room, SNIPPET_CHARS) if endless and not self.has_asides else room)
        covers = range(first + bisect_right(offsets, low), first + bisect_right(offsets, high - 1) + 1)
        line = self._lines_before[first] + text.count("\n", 0, start)
        return Passage(self.locator(line), marked(text, low, high), covers, trail=self.trail(index))

    def show_lines(self, index: int, focus: Focus, count: int, room: int) -> Passage:
        first = bisect_right(self._lines_before, max(self._lines_before[index] - count - 1, -1), hi=index + 1)
        last = bisect_right(self._lines_before, self._lines_before[index + 1] + count, hi=len(self.layout.trails))
        first, last = max(first - 1, index - room // 20, 0), min(max(last, index + 1), index + room // 20 + 1)
        pieces = [self._shown(number, focus) for number in range(first, last)]
        text, before = "".join(pieces), sum(map(len, pieces[: index - first]))
        start, end = (before + at for at in focus.window(pieces[index - first], room))
        line = self._lines_before[first] + text.count("\n", 0, start)
        return Passage(
            self.locator(line), marked(text, *lines_around(text, start, end, count, room)), trail=self.trail(index)
        )

    def address(self, index: int, focus: Focus) -> Address:
        piece = self._piece(index)
        return self.locator(self._lines_before[index] + piece.count("\n", 0, focus.window(piece, 80)[0]))

    def _belongs(self, following: int, index: int) -> bool:
        """Whether a later passage is in the same section as this one, or in a section under it."""
        if following >= len(self.layout.trails):
            return False
        outer, inner = self.trail(index), self.trail(following)
        return not self.opens(following) or (0 < len(outer) < len(inner) and inner[: len(outer)] == outer)

    def _piece(self, index: int) -> str:
        return self.body[self.layout.starts[index] : self.layout.starts[index + 1]]

    def _shown(self, index: int, focus: Focus) -> str:
        piece = self._piece(index)
        if not self.has_asides:
            return piece

        best = focus.score(piece) if "\x02(" in piece else 0

        def resolve(found: re.Match[str]) -> str:
            if not found[1].startswith("("):
                return " " + found[1]
            label = piece[max(found.start() - 40, 0) : found.start()].rpartition("\x03")[2].rpartition("\n")[2]
            wanted = not found[1].startswith("(#") and focus.score(f"{label} {found[1]}") > 0.9 * best > 0
            return " " * (not label.endswith("]")) + found[1] if wanted else ""

        return re.sub("\x02([^\x02\x03]*)\x03", resolve, piece)

    @cached_property
    def _lines_before(self) -> list[int]:
        return [0, *accumulate(self.body.count("\n", start, end) for start, end in pairwise(self.layout.starts))]


def _asides_last(piece: str) -> str:
    parts = piece.replace("\x03", "\x02").split("\x02")
    return "".join(parts[::2]) + "\x02" + " ".join(parts[1::2])


class Nesting:
    """Keeps the trail while headings of any level come and go."""

    def __init__(self) -> None:
        self._levels: list[int] = []
        self.trail: Trail = ()

    def open(self, level: int, name: str = "") -> Trail:
        """Close what is at this level or deeper, then open `name` if there is one."""
        while self._levels and self._levels[-1] >= level:
            self._levels.pop()
        self.trail = self.trail[: len(self._levels)]
        if name and len(self._levels) < 40:
            self._levels.append(level)
            self.trail += (name,)
        return self.trail
