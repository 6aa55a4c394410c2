"""What all formats share that read from top to bottom in sections."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from mcp_cache_proxy.documents.address import Address, Lines, Name
from mcp_cache_proxy.documents.excerpt import (
    SNIPPET_CHARS,
    WHOLE_PASSAGE_CHARS,
    cut_marks,
    frame,
    lines_around,
    passage_starts,
)
from mcp_cache_proxy.documents.lazy import Lazy
from mcp_cache_proxy.documents.naming import fitting
from mcp_cache_proxy.documents.part import Focus, Part, Passage, Trail
from mcp_cache_proxy.documents.tally import Tally
from mcp_cache_proxy.support.units import plural

_MAX_TRAIL = 40
_RUN_ON_CHARS = 100
"""How far a match may reach into the next passage."""
_MATCH_CHARS = 80
_MENU_WEIGHT, _MENU_LINKS, _MENU_CHARS_A_LINK = 0.6, 4, 70
_NEARLY_BEST = 0.9
_NOT_BLANK = re.compile(r"\S")


class Aside(Struct, gc=False):
    """Text that is shown at an offset of the body, but is no part of the sentence: a phrase is found across it."""

    at: int
    text: str
    link_start: int | None = None
    """Where the link's own text starts, if this is its target. A hit shows only the targets that were asked for."""


class Division(NamedTuple):
    starts: list[int]
    """Where each passage starts, and where the last ends."""
    trails: list[Trail]
    openers: set[int]
    """The passages with which a section starts or goes on."""


class Sectioned(Part):
    has_gaps = False
    """Whether the body leaves out stretches of the text, so that a section may be longer than it seems."""

    @cached_property
    def body(self) -> str:
        """The text as a person reads it."""
        return self.text

    @property
    def asides(self) -> Sequence[Aside]:
        """In the order of the body."""
        return ()

    def sections(self) -> Iterable[tuple[int, Trail]]:
        """Where in the body each section starts, in order.

        A section that goes on after one nested in it gives the very same trail object again, as `Nesting` does.
        """
        return ()

    def locator(self, line: int) -> Address:
        """Where a line of the body, counted from 0, is to be found."""
        return self.line_address(line)

    def locate(self, offset: int) -> Address:
        """Where a character of the body is to be found."""
        return self.locator(self.line_at(offset))

    def section_address(self, start: int, end: int) -> Address:
        """What reads the section between these offsets, and no other."""
        return Lines(self.line_at(start) + self.first_line, self.line_at(max(end - 1, start)) + self.first_line)

    def line_at(self, offset: int) -> int:
        """The line of the body, counted from 0, that holds this offset."""
        return self._body_breaks.before(offset)

    def passage_at(self, offset: int) -> int:
        return bisect_right(self.layout.starts, offset, hi=len(self.layout.trails)) - 1

    @cached_property
    def layout(self) -> Division:
        layout, body = Division([], [], set()), self.body
        starts, trails, openers = layout
        for (start, trail), (end, _) in pairwise(chain([(0, ())], self.sections(), [(len(body), ())])):
            if start < end:
                openers.add(len(starts))
                if end - start <= WHOLE_PASSAGE_CHARS:
                    starts.append(start)
                    trails.append(trail)
                else:
                    starts += passage_starts(body, start, end)
                    trails += [trail] * (len(starts) - len(trails))
        starts.append(len(body))
        return layout

    @cached_property
    def passages(self) -> Sequence[str]:
        """Cut when they are asked for, so that the body is not held twice."""
        body, starts = self.body, self.layout.starts
        return Lazy(len(starts) - 1, lambda index: body[starts[index] : starts[index + 1]])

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
        start, end = self.layout.starts[index : index + 2]
        links = sum(aside.link_start is not None for aside in self.asides_in(start, end))
        return _MENU_WEIGHT if links >= _MENU_LINKS and links * _MENU_CHARS_A_LINK > end - start else 1

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        starts = self.layout.starts
        start, end = self.match(index, focus, room * 2 // 3)
        first = index if self.opens(index) or index - 1 in taken else index - 1
        stop = index + 1
        while starts[stop] <= end + room and stop not in taken and self.is_shown_along(stop, index):
            stop += 1
        base, text = starts[first], self.body[starts[first] : starts[stop]]
        if len(text) > room and "\n" not in text[:-1] and not (self.opens(first) and text.endswith("\n")):
            room = min(room, SNIPPET_CHARS) if self.verbatim else room
        low, high = frame(text, start - base, end - base, room)
        asides = self.asides_in(base + low, base + high)
        if spent := sum(len(aside.text) for aside in asides if aside.link_start is None):
            low, high = frame(text, start - base, end - base, max(room * room // (room + spent), end - start))
        low, high = base + low, base + high
        covers = range(self.passage_at(low), self.passage_at(high - 1) + 1)
        shown = self._with_section_marks(index, low, high, self.excerpt(low, high, focus))
        return Passage(self.locate(start), shown, covers, trail=self.trail(index))

    def show_lines(self, index: int, focus: Focus, count: int, room: int) -> Passage:
        start, end = self.match(index, focus, room)
        shown = self.excerpt(*lines_around(self.body, start, end, count, room), focus)
        return Passage(self.locate(start), shown, trail=self.trail(index))

    def address(self, index: int, focus: Focus) -> Address:
        return self.locate(self.match(index, focus, _MATCH_CHARS)[0])

    def is_shown_along(self, later: int, index: int) -> bool:
        """Whether a hit in a passage, having reached a later one, goes on into it."""
        return self._belongs(later, self.trail(index))

    def match(self, index: int, focus: Focus, size: int) -> tuple[int, int]:
        """The span of the body that is the best match to start in this passage."""
        low, high = self.layout.starts[index : index + 2]
        start, end = focus.window(self.body[low : high + _RUN_ON_CHARS if self.runs_on(index) else high], size)
        if low + start >= high:
            start, end = focus.window(self.body[low:high], size)
        return low + start, low + end

    def excerpt(self, low: int, high: int, focus: Focus) -> str:
        """A span of the body as a hit shows it: with its asides, and an ellipsis where it cuts a line."""
        asides = self.asides_in(low, high)
        if any(aside.link_start is not None for aside in asides):
            least = _NEARLY_BEST * focus.score(self.body[low:high])
            asides = [aside for aside in asides if aside.link_start is None or self._is_asked_for(aside, focus, least)]
        lead, tail = cut_marks(self.body, low, high)
        return lead + self.with_asides(low, high, asides).strip("\r\n").rstrip() + tail

    def asides_in(self, low: int, high: int) -> Sequence[Aside]:
        """An aside belongs to the text before it."""
        first, stop = (bisect_right(self.asides, offset, key=attrgetter("at")) for offset in (low or -1, high))
        return self.asides[first:stop]

    def with_asides(self, low: int, high: int, asides: Iterable[Aside]) -> str:
        pieces: list[str] = []
        for aside in asides:
            pieces += self.body[low : aside.at], aside.text
            low = aside.at
        return "".join(pieces) + self.body[low:high]

    def whole(self, low: int, high: int) -> str:
        """A span of the body as `read` shows it."""
        return self.with_asides(low, high, self.asides_in(low, high))

    def read(self, address: Address) -> Sequence[Passage]:
        if not isinstance(address, Name):
            return ()
        found = fitting(address.text, [self.trail(index) for index in self._named])
        return [self.section(self._named[number]) for number in found]

    def section(self, index: int) -> Passage:
        """The section that a passage is in, with all that is under it."""
        covers = self._extent(index)
        start, end = self._span(covers)
        return Passage(self.section_address(start, end), self.whole(start, end), covers, trail=self.trail(index))

    def names(self) -> Iterable[str]:
        return dict.fromkeys(self.trail(index)[-1] for index in self._named)

    def owner(self, unit: int) -> str:
        """Units are lines, and a line belongs to its section."""
        if not self.layout.trails:
            return ""
        return " › ".join(self.trail(max(bisect_right(self._first_lines, unit) - 1, 0)))

    def _is_asked_for(self, target: Aside, focus: Focus, least: float) -> bool:
        link = f"{self.body[target.link_start : target.at]} {target.text}"
        return not target.text.lstrip().startswith("(#") and focus.score(link) > least > 0

    def _with_section_marks(self, index: int, low: int, high: int, shown: str) -> str:
        """Say so if the section has more than this. Text without sections is plainly shown in part."""
        if len(self.layout.openers) == 1 and not self.trail(index):
            return shown
        start, end = self._span(self._extent(index))
        if _NOT_BLANK.search(self.body, start, low) and not shown.startswith("…"):
            shown = f"…\n{shown}"
        if high < end and (lines := self.line_at(end - 1) - self.line_at(high - 1)):
            where = f"; read: {self.place(self.section_address(start, end))}" if self.trail(index) else ""
            shown += f"\n… {'more' if self.has_gaps else plural(lines, 'more line')}{where}"
        return shown

    def _extent(self, index: int) -> range:
        trail, trails = self.trail(index), self.layout.trails
        if trail:
            first = self._section_starts[id(trail)]
        else:
            first = self._ordered_openers[bisect_left(self._ordered_openers, index + 1) - 1]
        if (first, trail) not in self._extents:
            stop = next(stop for stop in range(index + 1, len(trails) + 1) if not self._belongs(stop, trail))
            self._extents[first, trail] = range(first, stop)
        return self._extents[first, trail]

    def _span(self, passages: range) -> tuple[int, int]:
        """Without the blank lines at its end."""
        start, end = self.layout.starts[passages.start], self.layout.starts[passages.stop]
        while end > start + 1 and self.body[end - 1].isspace():
            end -= 1
        return start, end

    def _belongs(self, later: int, trail: Trail) -> bool:
        """Whether the passage that follows a section's passages is in that section too, or in one under it."""
        if later >= len(self.layout.trails):
            return False
        if not trail or not self.opens(later):
            return not self.opens(later)
        inner = self.trail(later)
        return inner is trail or (len(inner) > len(trail) and inner[: len(trail)] == trail)

    @cached_property
    def _extents(self) -> dict[tuple[int, Trail], range]:
        return {}

    @cached_property
    def _ordered_openers(self) -> list[int]:
        return sorted(self.layout.openers)

    @cached_property
    def _section_starts(self) -> dict[int, int]:
        """The first passage of each trail object."""
        trails = self.layout.trails
        return dict(zip(map(id, reversed(trails)), reversed(range(len(trails))), strict=True))

    @cached_property
    def _named(self) -> list[int]:
        return sorted(index for index in self._section_starts.values() if self.trail(index))

    @cached_property
    def _body_breaks(self) -> Tally:
        return Tally(self.body, "\n")

    @cached_property
    def _first_lines(self) -> list[int]:
        spans = pairwise(self.layout.starts[:-1])
        return [0, *accumulate(self.body.count("\n", start, end) for start, end in spans)]


class Nesting:
    """Keeps the trail while headings of any level come and go."""

    def __init__(self) -> None:
        self._open: list[tuple[int, Trail]] = []
        self.trail: Trail = ()

    def open(self, level: int, name: str = "") -> Trail:
        """Close what is at this level or deeper, then open `name` if there is one."""
        while self._open and self._open[-1][0] >= level:
            self.trail = self._open.pop()[1]
        if name and len(self._open) < _MAX_TRAIL:
            self._open.append((level, self.trail))
            self.trail += (name,)
        return self.trail
