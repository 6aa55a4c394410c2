"""What HTML and browser snapshots share: a tree of nodes, written out as lines of readable text."""

from collections.abc import Iterable
from functools import cached_property

from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.documents.sections import Nesting, Sectioned
from mcp_cache_proxy.support.wording import clip

TERM_LEVEL = 7
"""A term in a definition list heads its definition, below any heading."""

_CARD_LEAD_CHARS = 300


class Writer[A]:
    """Collects a page's lines. Each remembers an anchor: the node that it came from."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.anchors: list[A] = []
        self.sections: list[tuple[int, Trail]] = []
        self.words: list[str] = []
        """The line being written."""
        self.length = 0
        self._nesting = Nesting()
        self._regions = 0
        self._region_start = -1
        self.block_starts: list[int] = []
        """The length at which each of the open blocks began."""

    def end_line(self, anchor: A, level: int = 0) -> None:
        """Finish the line, as a heading if it has a level."""
        line = " ".join("".join(self.words).split())
        self.words.clear()
        if line:
            if level:
                title = "".join(line.replace("\x03", "\x02").split("\x02")[::2]).strip("¶#§ ")
                self._section(level, clip(title, 120), self._card_start())
                line = f"{'#' * level} {line}" if level < TERM_LEVEL else line
            self.add_line(line, anchor)

    def add_line(self, line: str, anchor: A) -> None:
        self.lines.append(line)
        self.anchors.append(anchor)
        self.length += len(line) + 1

    def enter(self, name: str) -> None:
        """Start a region, such as a form or a dialog. Headings inside it end with it."""
        self._regions += 1
        self._region_start = self.length
        self._section(0, name)

    def leave(self) -> None:
        self._section(0, "")
        self._regions -= 1

    def rule(self) -> None:
        """A horizontal rule ends a passage, and the term that headed it."""
        self._section(TERM_LEVEL, "")
        self.sections[-1:] += [(self.length, self._nesting.trail)] * (self.sections[-1][0] < self.length)

    def reset(self, name: str) -> None:
        """Start a section that is under no heading."""
        self._section(-1, name)

    def _card_start(self) -> int:
        """What stands above a heading in its own block, such as a badge or a form's tag, belongs to it."""
        last = self.sections[-1][0] if self.sections else 0
        floor = max(last + (last != self._region_start), self.length - _CARD_LEAD_CHARS)
        self._region_start = -1
        return next((start for start in self.block_starts[-8:] if start >= floor), self.length)

    def _section(self, level: int, name: str, start: int | None = None) -> None:
        trail, start = self._nesting.open(10 * self._regions + level, name), self.length if start is None else start
        if self.sections and self.sections[-1][0] == start:
            self.sections.pop()
        if name or not self.sections or self.sections[-1][1] != trail:
            self.sections.append((start, trail))


class Page[A](Sectioned):
    verbatim = False
    has_asides = True

    def write(self, writer: Writer[A]) -> None:
        raise NotImplementedError

    @cached_property
    def written(self) -> Writer[A]:
        writer = Writer[A]()
        self.write(writer)
        return writer

    @cached_property
    def body(self) -> str:
        return "\n".join(self.written.lines)

    def sections(self) -> Iterable[tuple[int, Trail]]:
        return self.written.sections
