"""A stretch of text that is mostly tables. A hit is its row, under its own table's header."""

from bisect import bisect_right
from collections.abc import Container, Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Self

from mcp_cache_proxy.documents.address import Address, InPart, JsonPath, Lines, Name
from mcp_cache_proxy.documents.excerpt import LEAST_ROW_CHARS, excerpt
from mcp_cache_proxy.documents.part import Focus, Part, Passage, Trail
from mcp_cache_proxy.documents.schema import left_out_of, main_table
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.tables.finding import layouts_in
from mcp_cache_proxy.formats.tables.layout import Layout
from mcp_cache_proxy.formats.tables.outline import values_of
from mcp_cache_proxy.support.wording import clip, one_line, stack

_LONG_CHARS, _HEAD_CHARS = 500_000, 200_000
"""A long text is not split into lines unless its head has a table."""
_OWNER_CHARS = 60
_LEAST_SHARE, _LEAST_SHARE_AMONG_HEADINGS = 0.5, 0.85
"""Of the text, that its tables must make up. A document with headings is better read by its sections."""
_MOST_FACTS = 10
"""A table of two columns and no more rows, above another, only says what that one is: `Exported,2026-03-02`."""


class TextTables(Part):
    """A passage is a line, or a row of several lines followed by empty passages."""

    name = "table"
    folds = False

    def __init__(self, text: str, lines: list[str], top: int, layouts: list[Layout]) -> None:
        """`text` is a stretch of these lines, from line `top` to the end of the last table."""
        super().__init__(text)
        self._lines, self._layouts, self._top = lines, layouts, top

    @classmethod
    def recognise(cls, text: str) -> tuple[int, int, Self] | None:
        if len(text) > _LONG_CHARS and not any(layouts_in(text[:_HEAD_CHARS].split("\n")[:-1])):
            return None
        lines = text.split("\n")
        layouts = list(layouts_in(lines))
        top = layouts[0].first if layouts else 0
        while len(layouts) > 1 and _is_preamble(*layouts[:2]):
            del layouts[0]
        if not any(layout.rows for layout in layouts):
            return None
        above, below = lines[:top], lines[layouts[-1].end :]
        between = (lines[one.end : other.first] for one, other in pairwise(layouts))
        outside = [line for stretch in (above, below, *between) for line in stretch]
        least = _LEAST_SHARE_AMONG_HEADINGS if any(line.startswith("## ") for line in outside) else _LEAST_SHARE
        if _chars(outside) > (1 - least) * len(text):
            return None
        start, end = _chars(above), len(text) - _chars(below)
        end = len(text) if text[end:].isspace() else end
        return start, end, cls(text[start:end], lines, top, layouts)

    @cached_property
    def tables(self) -> Sequence[Table]:
        return [
            layout.table(self._lines, lambda line: self.place(self._span(line)), partial(self._row_address, layout))
            for layout in self._layouts
        ]

    @cached_property
    def passages(self) -> Sequence[str]:
        passages = self._lines[self._top : self._layouts[-1].end]
        for layout in (layout for layout in self._layouts if layout.has_multiline_rows):
            for start, row in zip(layout.starts, layout.rows, strict=True):
                if breaks := row.count("\n"):
                    passages[start - self._top : start - self._top + breaks + 1] = [row, *[""] * breaks]
        return passages

    def outline(self, room: int) -> str:
        table = main_table(self.tables)
        layout = self._layouts[self.tables.index(table)]
        name = "the table" if len(self.tables) == 1 else "the largest table"
        first_row = layout.splitter.compact(layout.rows[0]) if layout.rows else ""
        return stack(
            one_line("; ".join(filter(None, self._lines[self._top : self._layouts[0].first])), room // 4),
            "" if layout.header else "There is no header: the first line is a row.",
            first_row and f"First row of {name}: {clip(first_row, room // 4)}",
            values_of(table, room * 2 // 3),
            left_out_of(name, table),
        )

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        passage = self._passage(index)
        return passage._replace(text=excerpt(passage.text, focus, max(room, LEAST_ROW_CHARS)))

    def show_lines(self, index: int, focus: Focus, count: int, room: int) -> Passage:
        layout, row = self._row_at(index)
        if row is None or not count or len(layout.rows[row]) * (2 * count + 1) > 2 * room:
            return self.show(index, focus, room)
        last = min(row + count, len(layout.rows) - 1)
        start, end = layout.starts[max(row - count, 0)], layout.starts[last] + layout.rows[last].count("\n") + 1
        if len(text := "\n".join(self._lines[start:end])) > max(room, LEAST_ROW_CHARS):
            return self.show(index, focus, room)
        covered = range(start - self._top, end - self._top)
        return Passage(self._span(start, end - start - 1), text, covered, layout.header, self.trail(index))

    def address(self, index: int, focus: Focus) -> Address:
        return self._passage(index).address

    def header_at(self, offset: int) -> str:
        line = self._top + self._line_breaks.before(offset)
        layout = self._row_at(line - self._top)[0]
        return layout.header if layout.starts and layout.starts[0] <= line < layout.end else ""

    def trail(self, index: int) -> Trail:
        title = self._row_at(index)[0].title
        return (title,) if title and len(self._layouts) > 1 else ()

    def opens(self, index: int) -> bool:
        return index + self._top == self._row_at(index)[0].first

    def read(self, address: Address) -> Sequence[Passage]:
        only = self._layouts[0]
        match address:
            case JsonPath(()) if len(self._layouts) == 1:
                return [self._whole(only)]
            case JsonPath((int(row), *keys)) if len(self._layouts) == 1 and row < len(only.rows):
                if not keys:
                    return [self._passage(only.starts[row] - self._top)]
                cells = zip(self.tables[0].names, only.splitter.cells(only.rows[row]), strict=False)
                return [Passage(address, cell or "") for name, cell in cells if [name] == keys]
            case Name(name) if name:
                titled = [self._whole(layout) for layout in self._layouts if layout.title == name]
                return titled or list(self._rows_named(name))
        return ()

    def names(self) -> Iterable[str]:
        return (layout.title for layout in self._layouts if layout.title)

    def units(self) -> Sequence[str]:
        """One longer value changes the padding of every row, and the length of every rule."""
        if "  " not in self.text:
            return self.passages
        return [" ".join(line.split()) if line.strip("-+| ─┌┬┐├┼┤└┴┘") else "" for line in self.passages]

    def owner(self, unit: int) -> str:
        layout, row = self._row_at(unit)
        if row is None:
            return ""
        name, cell = layout.names[0], layout.splitter.cells(layout.rows[row])[0] or ""
        return one_line(" ".join(filter(None, (*self.trail(unit), name and f"{name}:", cell))), _OWNER_CHARS)

    def _rows_named(self, name: str) -> Iterable[Passage]:
        """Those that have the name in their first cell."""
        return (
            self._passage(start - self._top)
            for layout in self._layouts
            for start, row in zip(layout.starts, layout.rows, strict=True)
            if name in row and layout.splitter.cells(row)[0] == name
        )

    def _row_at(self, index: int) -> tuple[Layout, int | None]:
        """The table in or after which a passage lies, and the row that it is."""
        line = self._top + index
        layout = self._layouts[max(bisect_right(self._layouts, line, key=lambda layout: layout.first) - 1, 0)]
        row = bisect_right(layout.starts, line) - 1
        return layout, row if row >= 0 and layout.starts[row] == line else None

    def _passage(self, index: int) -> Passage:
        (layout, row), line, text = self._row_at(index), self._top + index, self.passages[index]
        if row is None:
            return Passage(self._span(line), text, header=layout.header if line in layout.left_out else "")
        address = JsonPath((row,)) if len(self._layouts) == 1 else self._span(line, text.count("\n"))
        return Passage(address, layout.splitter.compact(text), header=layout.header, trail=self.trail(index))

    def _whole(self, layout: Layout) -> Passage:
        text = "\n".join(self._lines[layout.first : layout.end])
        return Passage(self._span(layout.first, layout.end - layout.first - 1), text)

    def _row_address(self, layout: Layout, row: int) -> Address:
        address = self._passage(layout.starts[row] - self._top).address
        return address if self.place(address) == str(address) else InPart(self.number, address)

    def _span(self, line: int, more: int = 0) -> Lines:
        first = self.first_line + line - self._top
        return Lines(first, first + more)


def _chars(lines: Sequence[str]) -> int:
    return sum(map(len, lines)) + len(lines)


def _is_preamble(layout: Layout, following: Layout) -> bool:
    return (
        len(layout.names) == 2 < len(following.names) and len(layout.rows) <= _MOST_FACTS and "|" not in layout.header
    )
