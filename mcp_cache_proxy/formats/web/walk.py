"""Rejoining a page's nodes into the lines that a person sees."""

import re
from collections.abc import Callable, Iterable

from mcp_cache_proxy.formats.web import nodes
from mcp_cache_proxy.formats.web.nodes import CLICKABLE, PHRASES, TERM_LEVEL, Anchor, Node
from mcp_cache_proxy.formats.web.writer import Box, Grid, Row, Writer
from mcp_cache_proxy.support.wording import clip, one_line

UNSEEN_TRAIL = "not shown on the page"

_SENTENCES = frozenset(("paragraph", "term", "heading", "caption", "row"))
_WRAPPERS = PHRASES | {nodes.SPAN, "generic", "paragraph", "group"}
"""Inside a control, they only carry its text."""
_LABELLED = nodes.FIELDS | nodes.TICKS
_SHOWN_STATES = re.compile(r" \[(?:selected|expanded|checked|pressed|disabled|invalid)[^\]]{0,20}\]")
_UNSHOWN_STATES = re.compile(r" \[(?:cursor=pointer|active|focused)\]")
_PERMALINKS = ("Permalink to ", "Direct link to ")
_TITLE_CHARS, _REGION_NAME_CHARS = 200, 60
_CARD_LEAD_CHARS, _CARD_DEPTH = 300, 8
_LONG_LINE_CHARS = 500
"""A cell that holds more is part of a layout, so its blocks get lines of their own."""
_LEVELS_A_DEFINITION = 4
"""So many terms in a row may share one definition."""


class Walk:
    def __init__(self, is_flat: bool) -> None:
        """In a flat page a line is found by its first text."""
        self._writer, self._is_flat = Writer(), is_flat
        self._top = Box(-1, "", "", "", "", 0, None)
        self._line_anchor: Anchor = ""
        self._control: Box | None = None
        """The control whose text is being gathered."""
        self._gathered: list[str] = []
        self._label = ""
        """A name just written. The same text right after it is the label that gave it."""
        self._grids: list[Grid] = []
        self._rows: list[Row] = []
        self._definitions = self._terms_in_a_row = self._card_floor = 0
        self._unseen: list[Box] = []

    def write(self, stream: Iterable[Node]) -> Writer:
        writer, words, is_flat = self._writer, self._writer.words, self._is_flat
        for depth, role, name, anchor, state, text in stream:
            if (top := self._top).depth >= depth:
                top = self._close(depth)
            if self._control:
                if role in _WRAPPERS:
                    self._gathered.append(text or name or (" " if role in ("paragraph", "group") else ""))
                    continue
                if not role.startswith("/"):
                    self._write_control(self._control)
            if not role:
                continue
            if (role in PHRASES or (top.in_sentence and role == "generic")) and CLICKABLE not in state:
                words.append(self._unless_label(text or name) if self._label else text or name)
            elif role[0] == "/":
                self._take_note(Box(depth, role, name, anchor, state, 0, top, False, text))
                continue
            else:
                box = Box(depth, role, name, anchor, state, 0, top, top.in_sentence, text)
                _STEPS.get(role, _BLOCK)[0](self, box)
                self._top = box
                if not box.is_span:
                    continue
            if is_flat and not (self._line_anchor or top.in_sentence or text.isspace()):
                self._line_anchor = anchor
        self._end_line(self._close(0))
        for script in self._unseen:
            writer.open_section(-1, UNSEEN_TRAIL, writer.length, script.anchor)
            writer.add_line(" ".join(script.value.split()), script.anchor)
        writer.body = "".join(writer.pieces)
        writer.pieces.clear()
        return writer

    def _close(self, depth: int) -> Box:
        while (box := self._top).depth >= depth and box.parent:
            _STEPS.get(box.role, _BLOCK)[1](self, box)
            self._top = box.parent
        return box

    def _end_line(self, within: Box) -> None:
        if self._writer.words or self._writer.length > self._writer.line_start:
            while within.parent and (within.is_span or not within.anchor):
                within = within.parent
            self._writer.end_line(self._line_anchor or within.anchor)
        self._line_anchor = ""

    def _unless_label(self, text: str) -> str:
        if not text.strip():
            return text
        label, self._label = self._label, ""
        return "" if text.strip() == label else text

    def _is_in_long_row(self) -> bool:
        return bool(self._rows) and self._writer.flush() - self._writer.line_start > _LONG_LINE_CHARS

    def _take_note(self, note: Box) -> None:
        writer, top = self._writer, self._top
        match note.role:
            case nodes.TARGET if top.role == "link":
                top.value = note.value
            case "/placeholder" if self._control:
                self._control.state += f' [placeholder="{note.value.strip()}"]'
            case nodes.UNSEEN:
                self._unseen.append(note)
            case nodes.BREAK if top.in_sentence and not (
                note.value and (top.role == "paragraph" or self._is_in_long_row())
            ):
                writer.words.append(note.value)
            case nodes.BREAK:
                self._end_line(top)
            case nodes.VERBATIM:
                self._end_line(top)
                for line in note.value.strip("\n").split("\n"):
                    writer.add_line(line, note.anchor)
            case nodes.GAP:
                self._end_line(top)
                writer.add_line("…", top.anchor)
                writer.close_sections(nodes.number_in(note.state, "level", TERM_LEVEL))

    def _start_line(self, box: Box) -> None:
        self._end_line(self._top)
        box.start, box.first_piece = self._writer.length, len(self._writer.pieces)
        box.in_sentence = box.role in _SENTENCES

    def _open_block(self, box: Box) -> None:
        if box.role in PHRASES or (box.in_sentence and not self._is_in_long_row()):
            self._writer.words.append(" ")
            self._open_span(box)
            return
        self._start_line(box)
        if box.role == "separator":
            self._writer.close_sections(TERM_LEVEL)
            self._writer.start_passage(box.start)
            self._writer.rules.add(box.start)
        elif box.role == "definition":
            self._definitions, self._terms_in_a_row = self._definitions + 1, 0
        if box.name:
            self._writer.words.append(f"{box.name}:{box.value}" if box.value else f"{box.name} ")
            self._label = box.name
        elif box.value:
            self._writer.words.append(self._unless_label(box.value) if self._label else box.value)

    def _close_block(self, box: Box) -> None:
        writer = self._writer
        if box.is_span:
            self._close_span(box)
            writer.words.append(" ")
            return
        self._finish_line(box)
        if box.term_level:
            writer.close_sections(box.term_level)
        if box.role == "definition":
            self._definitions -= 1

    def _finish_line(self, box: Box) -> None:
        """A block ends before its line break, so that its handle is shown on its own last line."""
        writer = self._writer
        if box.state:
            self._write_state(box)
        self._end_line(box)
        box.end = max(writer.length - 1, box.start)

    def _open_span(self, box: Box) -> None:
        writer = self._writer
        box.start, box.first_piece, box.in_sentence, box.is_span = writer.flush(), len(writer.pieces), True, True
        writer.words.append(box.value)
        box.value = self._label = ""

    def _close_span(self, box: Box) -> None:
        """Its name stands for it only where it has no words of its own, as an icon has none."""
        writer, name = self._writer, box.name
        if name and len(writer.pieces) == box.first_piece and writer.words in ([""], [" "]):
            writer.words.append(name)
        elif name and not any(map(str.isalnum, text := writer.text_of(box))) and name != text:
            writer.words.append("" if name.startswith(_PERMALINKS) else f" {name}")
        if box.state or box.role == "link":
            self._write_state(box)
        box.end, self._label = writer.flush(), ""
        if box.start < box.end == writer.line_start:  # A block in it has ended the line.
            box.end -= 1

    def _write_state(self, box: Box) -> None:
        writer = self._writer
        if box.role == "link" or CLICKABLE in box.state:
            box.name = box.name or writer.text_of(box)
            if not box.name:  # Its handle must stand beside something.
                writer.words.append(f" {box.role} ")
            writer.controls.append(box)
        if box.state and box.state != CLICKABLE:
            writer.words += _SHOWN_STATES.findall(box.state)

    def _open_control(self, box: Box) -> None:
        writer = self._writer
        # A label says the name again, but in a table it is also the cell's text.
        if box.role in _LABELLED and not self._rows and writer.words and writer.words[-1].strip() == box.name:
            writer.words.pop()
        last = writer.controls[-1] if writer.controls else box
        if not box.in_sentence and last.end > writer.line_start and last.role in nodes.CONTROLS:
            self._end_line(self._top)
        self._control, box.in_sentence, box.is_span = box, True, True
        if self._rows and (cells := self._rows[-1].cells):
            cells[-1].holds_control = True

    def _close_control(self, box: Box) -> None:
        if self._control is box:
            self._write_control(box)

    def _write_control(self, box: Box) -> None:
        writer, text = self._writer, box.value
        if self._gathered:
            text = text or "".join(self._gathered)
            self._gathered.clear()
        text = " ".join(text.split())
        if box.role not in nodes.FIELDS and (not box.name or text in box.name):
            box.name, text = box.name or text, ""
        elif text and box.role == "textbox" and nodes.names_password(box.name or writer.last_words()):
            text = nodes.DOTS
        self._control, box.value = None, text
        self._label = box.name if box.role in nodes.TICKS and not self._rows else ""
        box.start = writer.flush()
        name = f' "{box.name}"' if box.name else ""
        state = box.state and _UNSHOWN_STATES.sub("", box.state)
        writer.words.append(f" {box.role}{name}{state}{text and ': '}{text} ")
        box.end = writer.flush()
        writer.controls.append(box)

    def _open_heading(self, box: Box) -> None:
        self._start_line(box)
        if box.role == "heading":
            self._writer.words.append("#" * nodes.heading_level(box.state) + " ")
        self._writer.words.append(box.value)

    def _close_heading(self, box: Box) -> None:
        writer, parent = self._writer, box.parent or box
        title = writer.text_of(box)
        if box.name and not any(map(str.isalnum, title)):
            writer.words.append(f" {(title := box.name)}")
        self._finish_line(box)
        title = one_line(title, _TITLE_CHARS).strip("¶#§\u200b ")
        if not title or (writer.sections and writer.sections[-1][0] > box.start):
            return
        if box.role == "heading":
            level = nodes.heading_level(box.state)
            writer.headings.append((level, title))
        else:
            parent.term_level = TERM_LEVEL + _LEVELS_A_DEFINITION * self._definitions
            level = parent.term_level + min(self._terms_in_a_row, _LEVELS_A_DEFINITION - 1)
            self._terms_in_a_row += 1
        writer.open_section(level, title, self._card_start(box), box.anchor)
        self._card_floor = box.start + 1

    def _card_start(self, heading: Box) -> int:
        """What stands above a heading in its own block, such as a badge, belongs to it."""
        start, box, sections = heading.start, heading.parent, self._writer.sections
        floor = max(self._card_floor, start - _CARD_LEAD_CHARS, sections[-1][0] if sections else 0)
        for _ in range(_CARD_DEPTH):
            if box is None or box.start < floor or box.is_span:
                break
            start, box = box.start, box.parent
        return start

    def _open_region(self, box: Box) -> None:
        writer = self._writer
        self._start_line(box)
        writer.regions.append(box)
        if box.role in nodes.REGIONS:
            writer.open_regions += 1
            name = f'{box.role} "{clip(box.name, _REGION_NAME_CHARS)}"' if box.name else box.role
            writer.open_section(0, name, box.start, box.anchor)
        if box.role in nodes.DIALOGS or box.role in nodes.NOTICES or box.name or (box.role == "form" and box.value):
            writer.words.append(f'{box.role} "{box.name}": ' if box.name else f"{box.role}: ")
        writer.words.append(box.value)

    def _close_region(self, box: Box) -> None:
        if self._writer.length == box.start and "".join(self._writer.words).strip() == f"{box.role}:":
            self._writer.words.clear()  # Pages keep empty ones ready for their messages.
        self._close_block(box)
        if box.role in nodes.REGIONS:
            self._writer.close_sections(0)
            self._writer.open_regions -= 1

    def _open_table(self, box: Box) -> None:
        box.in_sentence = False
        self._open_block(box)
        if self._grids:
            self._grids[-1].holds_table = True
        self._grids.append(Grid(box, [], self._grids[-1] if self._grids else None))
        self._writer.grids.append(self._grids[-1])

    def _close_table(self, box: Box) -> None:
        self._close_block(box)
        self._grids.pop()
        self._writer.start_passage(self._writer.length)

    def _open_row(self, box: Box) -> None:
        self._start_line(box)
        self._writer.words.append(box.value)
        self._rows.append(Row(box, []))
        if self._grids:
            self._grids[-1].rows.append(self._rows[-1])
            self._writer.start_passage(box.start)

    def _close_row(self, box: Box) -> None:
        if self._writer.flush() == box.start:
            self._writer.words.append(box.name)
        self._close_block(box)
        self._rows.pop()

    def _open_cell(self, box: Box) -> None:
        cells = self._rows[-1].cells if self._rows else []
        self._writer.words.append(" | " if cells else " ")
        cells.append(box)
        self._open_span(box)


type _Step = Callable[[Walk, Box], None]

_BLOCK: tuple[_Step, _Step] = Walk._open_block, Walk._close_block
_STEPS: dict[str, tuple[_Step, _Step]] = {
    **dict.fromkeys(nodes.CONTROLS, (Walk._open_control, Walk._close_control)),
    **dict.fromkeys(nodes.REGIONS | nodes.LANDMARKS | nodes.NOTICES, (Walk._open_region, Walk._close_region)),
    **dict.fromkeys(nodes.TABLES, (Walk._open_table, Walk._close_table)),
    **dict.fromkeys(nodes.CELLS, (Walk._open_cell, Walk._close_span)),
    **dict.fromkeys(("heading", "term"), (Walk._open_heading, Walk._close_heading)),
    "link": (Walk._open_span, Walk._close_span),
    "row": (Walk._open_row, Walk._close_row),
}
"""What is done when a node of each role starts, and when it ends."""
