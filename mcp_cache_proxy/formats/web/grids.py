"""From a table as it stands on a page to rows under named columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import takewhile

from mcp_cache_proxy.documents.address import Address
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.tables.judging import Verdict, is_totals, judge
from mcp_cache_proxy.formats.tables.layout import JUDGED_ROWS
from mcp_cache_proxy.formats.web.nodes import FOOTER, INFERRED, number_in
from mcp_cache_proxy.formats.web.writer import Box, Grid, Row
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip

looks_numeric = re.compile(r"[-+−(#$€£¥]{0,2}\d[\d\s.,:/%)$€£TZ+-]*+[^\W\d]{0,3}").fullmatch
"""A figure, a price, a date or a time, perhaps with a short unit."""

_MOST_COLUMNS = 200
"""No span reaches further, so that a few bytes cannot stand for millions of cells."""
_SORT_MARKS = "▲▼△▽↑↓⇅↕ "
_LEAST_JUDGED_ROWS = 3
_QUOTED_CHARS, _HEADER_CHARS = 60, 600
_RARE = 10
"""Rows are rare if fewer than one in so many is like them."""

type _Slots = list[Box | None]


class Arrangement:
    """Which rows of a grid are its header and its data, and in which column each cell stands."""

    def __init__(self, grid: Grid, text_of: Callable[[Box], str], knows_spans: bool) -> None:
        self.grid, self._text_of, self._knows_spans = grid, text_of, knows_spans
        self._rows = [row for row in grid.rows if row.cells]
        self._slots: list[_Slots] = _spread(self._rows) if knows_spans else [list(row.cells) for row in self._rows]
        self._cells = sum(len(row.cells) for row in self._rows)
        self._header_rows = self._count_header_rows()
        widths = Counter(map(len, self._slots[self._header_rows :]))
        headers = set(map(len, self._slots[: self._header_rows]))
        # In a snapshot, one row that is too long must not make all the others short.
        usual = (width for width, rows in widths.items() if width in headers or rows * _RARE >= widths.total())
        self.width = max(widths if knows_spans else usual, default=max(widths, default=0))

    @property
    def is_data(self) -> bool:
        """Tables also serve to lay out a page."""
        if self.width * len(self._rows) > _MOST_COLUMNS * self._cells:  # Its rows would be nearly all padding.
            return False
        if self._header_rows:
            return self.width > 0
        return self.width > 1 and len(self._rows) > 1 and not self.grid.holds_table

    @cached_property
    def names(self) -> list[str]:
        """Empty where the header does not tell."""
        headers = self._slots[: self._header_rows]
        headers = [slots for slots in headers if self.width == 1 or len({id(cell) for cell in slots}) > 1]
        if not self._knows_spans:
            headers = [slots for slots in headers if len(slots) == self.width][-1:]
        stacked = ((self._name(slots[at]) for slots in headers if at < len(slots)) for at in range(self.width))
        return [" ".join(filter(None, dict.fromkeys(names))) for names in stacked]

    @cached_property
    def header(self) -> str:
        """As it is printed above rows."""
        marked = (map(self._name, row.cells) for row in self._rows[: self._header_rows])
        return clip("\n".join(map(" | ".join, [self.names] if any(self.names) else marked)), _HEADER_CHARS)

    @cached_property
    def row_numbers(self) -> dict[int, int]:
        """The rows below the header, by the offset at which they start."""
        return {row.box.start: number for number, row in enumerate(self._rows) if number >= self._header_rows}

    def row(self, number: int) -> Row:
        return self._rows[number]

    def misfit(self, number: int) -> str:
        """What to say beside a row whose own cells do not line up with the header."""
        count = len(self._rows[number].cells)
        if count in (1, self.width):
            return ""
        if self._knows_spans:
            return f" (with merged cells spelled out: {clip(' | '.join(self._texts(number)), _HEADER_CHARS)})"
        return f" ({count} cells for {self.width} columns)"

    def table(self, title: str, address_of: Callable[[Box], Address], has_refs: bool) -> Table:
        kept: list[Row] = []
        rows: list[list[str]] = []
        left_out, misfits = [], 0
        for number in range(self._header_rows, len(self._rows)):
            row, texts = self._rows[number], self._texts(number)
            if reason := self._why_no_row(number, texts):
                quoted = clip(" | ".join(map(self._text_of, row.cells)), _QUOTED_CHARS)
                left_out.append(f"{address_of(row.box)} ({reason}: {quoted})")
                continue
            if len(texts) != self.width and not self._knows_spans:
                texts, misfits = self._fitted(texts), misfits + 1
            kept.append(row)
            rows.append(texts + [""] * (self.width - len(texts)))
        names = self.names
        if has_refs := has_refs and any(row.box.anchor for row in kept):
            names = [*names, "ref"]
            for cells, row in zip(rows, kept, strict=True):
                cells.append(str(row.box.anchor))
        return Table(
            names,
            rows,
            title=title,
            address_of=lambda number: address_of(kept[number].box),
            left_out=left_out,
            caveats=self._caveats(misfits),
            types={"ref": "text"} if has_refs else {},
        )

    def _caveats(self, misfits: int) -> list[str]:
        caveats = []
        if INFERRED in self.grid.box.state:
            caveats.append(
                "This snapshot does not mark tables: header and rows are inferred from their pattern, "
                "and an irregular row at either end may be missing."
            )
        if misfits:
            caveats.append(
                f"In {plural(misfits, 'row')} the cells do not match the columns, as a snapshot omits merged and "
                "hidden cells. A value whose column is in doubt is left NULL."
            )
        return caveats

    def _texts(self, number: int) -> list[str]:
        return [self._text_of(cell) if cell else "" for cell in self._slots[number]]

    def _name(self, cell: Box | None) -> str:
        text = self._text_of(cell).strip(_SORT_MARKS) if cell else ""
        return "checked" if text in ("true", "false") else text

    def _count_header_rows(self) -> int:
        count = sum(1 for _ in takewhile(self._is_header, self._rows))
        if count == len(self._rows):  # Where every cell is marked as a header, the marks tell nothing.
            return min(count, 1)
        while count > 1 and len(self._rows[count - 1].cells) == 1 < len(self._rows[count - 2].cells):
            count -= 1  # The label of the first group of rows.
        return count or int(self._starts_with_names())

    def _is_header(self, row: Row) -> bool:
        others = [cell for cell in row.cells if cell.role != "columnheader"]
        return len(others) < len(row.cells) and all(self._name(cell) in ("", "checked") for cell in others)

    def _starts_with_names(self) -> bool:
        """Whether an unmarked first row is a header all the same."""
        if len(self._rows) < _LEAST_JUDGED_ROWS or self.grid.holds_table or self._rows[0].cells[0].role == "rowheader":
            return False
        below = [self._texts(number) for number in range(1, min(len(self._rows), JUDGED_ROWS))]
        return judge(self._texts(0), below) is Verdict.HEADER

    def _why_no_row(self, number: int, texts: Sequence[str]) -> str:
        row = self._rows[number]
        if len(row.cells) == 1 < self.width and (not self._knows_spans or "colspan" in row.cells[0].state):
            return "one cell across"
        if row.cells[-1].role == "columnheader" and [text.strip(_SORT_MARKS) for text in texts] == self.names:
            return "the header again"
        if row.box.parent and FOOTER in row.box.parent.state:
            return "footer"
        is_last = number == len(self._rows) - 1
        return "totals" if is_last and is_totals(texts) else ""

    @cached_property
    def _column_kinds(self) -> list[set[bool]]:
        """Whether each column holds figures, words or both, going by the complete rows."""
        complete = (self._texts(n) for n in self.row_numbers.values() if len(self._slots[n]) == self.width)
        return [{bool(looks_numeric(text)) for text in column if text} for column in zip(*complete, strict=True)]

    def _fitted(self, texts: Sequence[str]) -> list[str]:
        """A cell is put where it must stand, whether the row is packed to the left or to the right."""
        left, right = _packed(texts, self._column_kinds), _packed(texts[::-1], self._column_kinds[::-1])
        cells = [""] * self.width
        if len(left) == len(right) == len(texts):
            for text, column, mirrored in zip(texts, left, reversed(right), strict=True):
                if column == self.width - 1 - mirrored:
                    cells[column] = text
        return cells


def _packed(texts: Sequence[str], kinds: Sequence[set[bool]]) -> list[int]:
    """The first columns that take these cells in order. Fewer, if not all find one."""
    columns: list[int] = []
    for column, held in enumerate(kinds):
        if len(columns) < len(texts) and (not (text := texts[len(columns)]) or bool(looks_numeric(text)) in held):
            columns.append(column)
    return columns


def _spread(rows: Sequence[Row]) -> list[_Slots]:
    """Each row with a merged cell in every column that it covers."""
    spread: list[_Slots] = []
    hanging: dict[int, tuple[Box, int]] = {}  # By column: a cell from above, and the row before which it ends.
    for number, row in enumerate(rows):
        if number and row.box.parent is not rows[number - 1].box.parent:
            hanging.clear()
        above = {column: cell for column, (cell, stop) in hanging.items() if stop > number}
        slots: _Slots = []
        for cell in row.cells:
            while len(slots) in above:
                slots.append(above[len(slots)])
            if not cell.state:
                slots.append(cell)
                continue
            across = max(min(number_in(cell.state, "colspan", 1), _MOST_COLUMNS - len(slots)), 1)
            down = number_in(cell.state, "rowspan", 1) or len(rows)
            if down > 1 and len(slots) < _MOST_COLUMNS:
                hanging |= dict.fromkeys(range(len(slots), len(slots) + across), (cell, number + down))
            # A value is counted once, but a header names each of its columns.
            slots += [cell, *[cell if cell.role == "columnheader" else None] * (across - 1)]
        spread.append(slots + [above.get(column) for column in range(len(slots), max(above, default=-1) + 1)])
    return spread
