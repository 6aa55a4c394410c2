"""A page's readable text while it is written, and where its sections, controls and tables lie in it."""

from msgspec import Struct

from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.documents.sections import Nesting
from mcp_cache_proxy.formats.web.nodes import Anchor
from mcp_cache_proxy.support.wording import clip

_LEVELS_A_REGION = 1000
"""Added to the levels inside a region, so that no heading in it ends one outside."""
_NAME_CHARS = 400
"""Enough for any name, and it keeps nested boxes from being read over and over."""


class Box(Struct, gc=False):
    """A node that holds others, and the span of the text that it was written to."""

    depth: int
    role: str
    name: str
    anchor: Anchor
    state: str
    start: int
    parent: Box | None
    in_sentence: bool = False
    """Whether the containers in it are spans, not new lines."""
    value: str = ""
    """Its own text, what a field holds, or where a link leads."""
    end: int = 0
    is_span: bool = False
    holds_control: bool = False
    first_piece: int = 0
    term_level: int = 0
    """Of the terms among its children, which end with it."""


class Row(Struct, gc=False):
    box: Box
    cells: list[Box]


class Grid(Struct, gc=False):
    """A table as it stands on the page."""

    box: Box
    rows: list[Row]
    outer: Grid | None
    holds_table: bool = False


class Writer:
    def __init__(self) -> None:
        self.words: list[str] = []
        """Text of the present line that `flush` has yet to take, with any white space."""
        self.pieces: list[str] = []
        self.body = ""
        """The pieces, once all are written."""
        self.length = self.line_start = 0
        self.anchors: list[Anchor] = []
        """Of each line."""
        self.sections: list[tuple[int, Trail]] = []
        self.section_anchors: dict[int, Anchor] = {}
        self.rules: set[int] = set()
        """The offsets at which a line is drawn across the page."""
        self.headings: list[tuple[int, str]] = []
        """Level and title."""
        self.regions: list[Box] = []
        """Landmarks, dialogs and notices."""
        self.controls: list[Box] = []
        """With links and all else that can be clicked, by where they end."""
        self.grids: list[Grid] = []
        self.open_regions = 0
        self._nesting = Nesting()
        self._spaced = False

    def flush(self) -> int:
        """Take the words, with single spaces between them. Gives the offset after them."""
        if self.words:
            loose = "".join(self.words)
            self.words.clear()
            if text := " ".join(loose.split()):
                if self.length > self.line_start and (self._spaced or loose[0].isspace()):
                    text = " " + text
                self.pieces.append(text)
                self.length += len(text)
            if loose:
                self._spaced = loose[-1].isspace()
        return self.length

    def text_of(self, box: Box) -> str:
        """What has been written since the box was opened, as far as a name needs it."""
        if self.flush() - box.start <= _NAME_CHARS:
            return "".join(self.pieces[box.first_piece :]).strip()
        opening = self.pieces[box.first_piece : box.first_piece + _NAME_CHARS]
        return clip("".join(piece[:_NAME_CHARS] for piece in opening).strip(), _NAME_CHARS)

    def last_words(self) -> str:
        """What stands just before this point, in this line or the last."""
        self.flush()
        return "".join(piece[-_NAME_CHARS:] for piece in self.pieces[-2:])

    def end_line(self, anchor: Anchor) -> None:
        if self.flush() > self.line_start:
            self.add_line("", anchor)

    def add_line(self, text: str, anchor: Anchor) -> None:
        """End the line with this text, as it is."""
        self.pieces.append(text + "\n")
        self.length = self.line_start = self.length + len(text) + 1
        self.anchors.append(anchor)

    def open_section(self, level: int, name: str, start: int, anchor: Anchor) -> None:
        self._nesting.open(_LEVELS_A_REGION * self.open_regions + level, name)
        self.section_anchors[start] = anchor
        self.start_passage(start)

    def close_sections(self, level: int) -> None:
        """Those at this level or deeper."""
        trail = self._nesting.trail
        if self._nesting.open(_LEVELS_A_REGION * self.open_regions + level) is not trail:
            self.start_passage(self.length)

    def start_passage(self, start: int) -> None:
        if self.sections and self.sections[-1][0] == start:
            self.sections.pop()
        self.sections.append((start, self._nesting.trail))
