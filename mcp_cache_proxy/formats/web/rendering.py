"""A page, or some of its nodes, as the text that a person sees: with its sections, controls and tables."""

import re
from bisect import bisect_right
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property
from operator import attrgetter

from mcp_cache_proxy.documents.address import Address
from mcp_cache_proxy.documents.part import Focus, Passage, Trail
from mcp_cache_proxy.documents.sections import Aside, Sectioned
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.web.grids import Arrangement
from mcp_cache_proxy.formats.web.nodes import CLICKABLE, CONTROLS, FIELDS, TICKS, Anchor, Node
from mcp_cache_proxy.formats.web.walk import UNSEEN_TRAIL, Walk
from mcp_cache_proxy.formats.web.writer import Box, Grid, Writer
from mcp_cache_proxy.support.wording import clip, one_line

_MENU_WEIGHT = 0.5
_TARGET_CHARS = 300
_FEW_LINKS = 5
"""What is read shows where its links lead only if they are few: addresses would be most of a page."""
_ITEM_CHARS, _ITEM_DEPTH = 600, 5
"""A block that is larger, or further up, is not what a control is about."""
_OWNER_CHARS = 80
_HEADING_MARKS = re.compile(r"^#{1,6} ")


class Rendering(Sectioned):
    verbatim = False
    handle_kind = ""
    """What a snapshot calls its anchors: `ref` or `uid`. Empty in HTML."""
    is_flat = False
    """Whether texts stand side by side, with no node for their paragraph or row."""

    def nodes(self) -> Iterable[Node]:
        raise NotImplementedError

    def address_of(self, anchor: Anchor, text: str) -> Address:
        """The place of a node. Without an anchor, only its text tells."""
        raise NotImplementedError

    @cached_property
    def written(self) -> Writer:
        return Walk(self.is_flat).write(self.nodes())

    @cached_property
    def body(self) -> str:
        return self.written.body

    def sections(self) -> Iterable[tuple[int, Trail]]:
        return self.written.sections

    def asides_in(self, low: int, high: int) -> Sequence[Aside]:
        asides = []
        for control in self.controls_in(low, high):
            if control.role == "link" and control.value:
                asides.append(Aside(control.end, f" ({clip(control.value, _TARGET_CHARS)})", control.start))
            if self.handle_kind and control.anchor:
                handle = f"[{self.handle_kind}={control.anchor}]"
                # A row or a card must not seem to lend its handle to the last thing in it.
                is_around = control.role not in CONTROLS and not control.is_span
                asides.append(
                    Aside(control.end, f" (clickable {control.role} {handle})" if is_around else f" {handle}")
                )
        return asides

    def controls_in(self, low: int, high: int) -> Sequence[Box]:
        """Those that end in this span."""
        controls = self.written.controls
        first, stop = (bisect_right(controls, offset, key=attrgetter("end")) for offset in (low or -1, high))
        return controls[first:stop]

    def whole(self, low: int, high: int) -> str:
        asides = self.asides_in(low, high)
        if sum(aside.link_start is not None for aside in asides) > _FEW_LINKS:
            asides = [aside for aside in asides if aside.link_start is None]
        return self.with_asides(low, high, asides).strip("\n")

    def place_of(self, box: Box) -> Address:
        return self.address_of(box.anchor, "") if box.anchor else self.locator(self.line_at(box.start))

    def locator(self, line: int) -> Address:
        return self.address_of(self.written.anchors[line], "")

    def locate(self, offset: int) -> Address:
        """The control at this offset, or else the node that holds its line."""
        controls, anchors = self.written.controls, self.written.anchors
        following = bisect_right(controls, offset, key=attrgetter("end"))
        for control in controls[following : following + 1]:
            if control.start <= offset and control.anchor and self._stands_alone(control):
                return self.place_of(control)
        line = min(self.line_at(offset), len(anchors) - 1)
        return self.address_of(anchors[line] if anchors else "", self.body[offset : offset + _OWNER_CHARS])

    def section_address(self, start: int, end: int) -> Address:
        anchor = self.written.section_anchors.get(start)
        return self.address_of(anchor, "") if anchor else self.locate(start)

    def readable(self) -> str:
        return self.body

    def address_at(self, offset: int) -> Address:
        return self.locate(offset)

    def weight(self, index: int) -> float:
        trail = self.trail(index)
        if trail == (UNSEEN_TRAIL,):
            return 0
        return _MENU_WEIGHT if any(name.startswith("navigation") for name in trail) else super().weight(index)

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        """A hit in a table is its row under the header."""
        if not (found := self._row_at(self.layout.starts[index])):
            return super().show(index, focus, room, taken)
        arrangement, number = found
        box = arrangement.row(number).box
        if box.end - box.start > room:
            return super().show(index, focus, room, taken)._replace(header=arrangement.header)
        return self._row_passage(arrangement, number, self.excerpt(box.start, box.end, focus))

    def is_shown_along(self, later: int, index: int) -> bool:
        return super().is_shown_along(later, index) and self.layout.starts[later] not in self.written.rules

    def named_controls(self, index: int) -> Iterable[tuple[str, str]]:
        return [(box.role, box.name) for box in self._named_in(index)]

    def header_at(self, offset: int) -> str:
        return found[0].header if (found := self._row_at(offset)) else ""

    def _named_in(self, index: int) -> list[Box]:
        low, high = self.layout.starts[index : index + 2]
        return [box for box in self.controls_in(low, high) if box.name and box.start >= low]

    def match(self, index: int, focus: Focus, size: int) -> tuple[int, int]:
        """A control that the query names goes before the same words in a sentence."""
        low, high = self.layout.starts[index : index + 2]
        named = [box for box in self._named_in(index) if self._stands_alone(box)]
        best = focus.score(self.body[low:high]) if named else 0
        for box in named:
            text = self.body[box.start : box.end]
            if focus.score(text) >= best > 0:
                start, end = focus.window(text, size)
                return box.start + start, box.start + end
        return super().match(index, focus, size)

    def around(self, offset: int) -> Passage:
        """The row that an offset is in, or else its line."""
        if found := self._row_at(offset):
            arrangement, number = found
            box = arrangement.row(number).box
            return self._row_passage(arrangement, number, self.whole(box.start, box.end))
        start, end = self.line_span(offset)
        return Passage(self.locator(self.line_at(start)), self.whole(start, end), trail=self.trail_at(start))

    def trail_at(self, offset: int) -> Trail:
        return self.trail(self.passage_at(offset)) if self.layout.trails else ()

    def line_span(self, offset: int) -> tuple[int, int]:
        return self.body.rfind("\n", 0, offset) + 1, self.body.find("\n", offset) + 1 or len(self.body)

    def context(self, control: Box) -> str:
        """What a control is about: the other text of its line, or of the smallest block that has any."""
        box, (start, end) = control, self.line_span(control.start)
        for _ in range(_ITEM_DEPTH):
            text = self._plain(start, min(end, start + _ITEM_CHARS), lambda _: "").strip("| ")
            if any(map(str.isalnum, text)):
                return text
            if not box.parent or box.parent.end - box.parent.start > _ITEM_CHARS:
                break
            box = box.parent
            start, end = box.start, box.end
        return ""

    @cached_property
    def values(self) -> dict[int, str]:
        """The chosen options of each list, by the offset at which the list starts."""
        chosen: dict[int, list[str]] = {}
        for option in self.written.controls:
            if option.role == "option" and "[selected]" in option.state:
                field = option.parent
                while field and field.role not in FIELDS:
                    field = field.parent
                if field:
                    chosen.setdefault(field.start, []).append(option.name)
        return {start: ", ".join(names) for start, names in chosen.items()}

    def value_of(self, control: Box) -> str:
        return control.value or (self.values.get(control.start, "") if control.role in FIELDS else "")

    @cached_property
    def controls(self) -> Table:
        found = self.written.controls
        rows = [
            (
                box.anchor if self.handle_kind else str(self.place_of(box)),
                box.role,
                box.name,
                self.value_of(box),
                box.state.replace(CLICKABLE, "").replace("] [", " ").strip(" []"),
            )
            for box in found
        ]
        names = ("ref", "role", "name", "value", "state")
        return Table(names, rows, address_of=lambda row: self.place_of(found[row]), types=dict.fromkeys(names, "text"))

    def build_tables(self) -> Sequence[Table]:
        arrangements = (self._arrangement(grid) for grid in self.written.grids)
        return [
            each.table(self._title(each.grid), self.place_of, bool(self.handle_kind))
            for each in arrangements
            if each and each.is_data
        ]

    def units(self) -> Sequence[str]:
        """The lines. Where their links lead comes last, since a long line is cut."""
        asides = self.asides_in(0, len(self.body))
        lines = self.with_asides(0, len(self.body), (each for each in asides if each.link_start is None)).split("\n")
        targets: dict[int, list[str]] = {}
        for aside in asides:
            if aside.link_start is not None:
                targets.setdefault(bisect_right(self._line_starts, aside.at) - 1, []).append(aside.text)
        return [line + "".join(targets.get(number, ())) for number, line in enumerate(lines)]

    def owner(self, unit: int) -> str:
        """A line that is only a control belongs to the item that it is about."""
        start = self._line_starts[unit]
        line = self.body[start : self.line_span(start)[1]]
        controls = [box for box in self.controls_in(start, start + len(line)) if box.role in CONTROLS]
        about = self.context(controls[0]) if controls and not self._row_at(start) else ""
        return one_line(about, _OWNER_CHARS) if about and about not in line else " › ".join(self.trail_at(start))

    @cached_property
    def _line_starts(self) -> list[int]:
        starts = [0]
        while start := self.body.find("\n", starts[-1]) + 1:
            starts.append(start)
        return starts

    def _stands_alone(self, control: Box) -> bool:
        """A link in a sentence or a cell is a part of that."""
        return control.role in CONTROLS or (
            control.role == "link" and self.body[control.start - 1] == self.body[control.end] == "\n"
        )

    def _title(self, grid: Grid) -> str:
        """Its name, or its caption, or the heading above it."""
        caption = self.body[grid.box.start : grid.rows[0].box.start].strip()
        return grid.box.name or caption or "".join(self.trail_at(grid.box.start)[-1:])

    def _row_passage(self, arrangement: Arrangement, number: int, text: str) -> Passage:
        box = arrangement.row(number).box
        covers = range(self.passage_at(box.start), self.passage_at(box.end) + 1)
        shown = text + arrangement.misfit(number)
        return Passage(self.place_of(box), shown, covers, arrangement.header, self.trail(covers[0]))

    def _row_at(self, offset: int) -> tuple[Arrangement, int] | None:
        grids = self.written.grids
        last = bisect_right(grids, offset, key=lambda grid: grid.box.start) - 1
        grid = grids[last] if last >= 0 else None
        while grid and grid.box.end < offset:
            grid = grid.outer
        if not grid or not (arrangement := self._arrangement(grid)) or not arrangement.is_data:
            return None
        row = grid.rows[max(bisect_right(grid.rows, offset, key=lambda row: row.box.start) - 1, 0)]
        number = arrangement.row_numbers.get(row.box.start)
        return (arrangement, number) if number is not None and row.box.start <= offset <= row.box.end else None

    def _arrangement(self, grid: Grid) -> Arrangement | None:
        if id(grid) not in self._arrangements and any(row.cells for row in grid.rows):
            self._arrangements[id(grid)] = Arrangement(grid, self._cell_text, knows_spans=not self.handle_kind)
        return self._arrangements.get(id(grid))

    @cached_property
    def _arrangements(self) -> dict[int, Arrangement]:
        return {}

    def _cell_text(self, cell: Box) -> str:
        text = self.body[cell.start : cell.end]
        if cell.holds_control or "\n" in text:
            return _HEADING_MARKS.sub("", self._plain(cell.start, cell.end, self._in_cell))
        return text.strip()

    def _in_cell(self, control: Box) -> str:
        if control.role in TICKS:
            return "true" if "[checked]" in control.state else "false"
        if control.role in FIELDS:
            return self.value_of(control)
        return "" if control.role in ("option", "hidden") else control.name

    def _plain(self, start: int, end: int, spelling: Callable[[Box], str]) -> str:
        """A span of the body on one line, with its controls spelled otherwise."""
        pieces: list[str] = []
        for control in self.controls_in(start, end):
            if control.role in CONTROLS and control.start >= start:
                pieces += self.body[start : control.start], spelling(control)
                start = control.end
        return " ".join(" ".join([*pieces, self.body[start:end]]).split())
