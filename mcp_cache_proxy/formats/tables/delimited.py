"""Tables with commas, semicolons, tabs or bars between the cells, and no rule under the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from mcp_cache_proxy.formats.tables.judging import Verdict, has_figures, judge, starts_another_table
from mcp_cache_proxy.formats.tables.layout import JUDGED_ROWS, Cells, Layout, Splitter

_DELIMITERS = "\t;|,"
_MOST_LINES_OF_A_ROW = 5000
_MOST_STRAY_LINES = 20
"""After more lines in a row that are no rows, the table has ended."""
_MOST_LOOKS = 100
"""After so many, gaps or ragged rows are the way of this table, and no sign of another."""
_MOST_STRAY_SHARE = 0.15
_MOST_WORDS_OF_A_NAME = 5
_LEAST_NAMED = 0.6
"""A line with fewer of its cells filled is a title that a spreadsheet has padded."""
_LEAST_REGULAR = 0.7
_LEAST_ROWS = 2

# Source code, YAML and logs have regular commas too.
_NO_FIRST_LINE = re.compile(r"""(?x) \s* (?: [-*]\  | [\w.-]+ :\  | [{\[(<'] | // | "\ [^"]*$ | \#\ \  )""")
_CODE = re.compile(
    r"""(?x) ^\s\s | [{}] | \ =\  | </ | :\t | \);
    | \d:\d\d:\d\d ,\d{3} [\ \]]                                         # A time with its milliseconds.
    | \d:\d\d:\d\d [\w.:+-]{0,16} \  (?! [AP]M\b | [-+]\d | UTC ) [^\s,;|]  # A time, and a message after it.
    """
)
_LOG_LEVELS = frozenset(("DEBUG", "INFO", "WARN", "WARNING", "ERROR"))


class _Delimited(Splitter):
    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        self.width = 0
        """Set where some rows have more cells than this. Those share one column, or one row would widen all."""
        mark = re.escape(delimiter)
        self._cell = re.compile(rf'(?:\A|{mark})(?: *+"((?:[^"]++|"")*+)" *+(?={mark}|\Z)|([^{mark}]*+))')

    def cells(self, row: str) -> Cells:
        """A quote that does not enclose a whole cell is text."""
        if '"' not in row:
            return self._tidy(row.split(self.delimiter))
        return self._tidy([bare or quoted.replace('""', '"') for quoted, bare in self._cell.findall(" " + row)])

    def rows(self, rows: Sequence[str]) -> list[Cells]:
        try:  # The same, several times as fast, for rows that are sound.
            split = list(csv.reader(rows, delimiter=self.delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            return super().rows(rows)
        return list(map(self._tidy, split)) if len(split) == len(rows) else super().rows(rows)

    def columns(self, rows: Sequence[str], wanted: Sequence[int]) -> list[Cells]:
        quoted = iter(self.rows([row for row in rows if '"' in row]))
        delimiter, cuts = self.delimiter, max(wanted) + 1
        if not self.width:
            split: list[Any] = [next(quoted) if '"' in row else row.split(delimiter, cuts) for row in rows]
            with suppress(IndexError):
                return [[cells[at].strip() for cells in split] for at in wanted]
        return super().columns(rows, wanted)

    def count(self, row: str) -> int:
        """How many cells it has, given that its quotes come in pairs."""
        return _outside_quotes(row).count(self.delimiter) + 1

    def row_at(self, lines: Sequence[str], start: int, width: int) -> tuple[str, bool]:
        """With the further lines of a quoted cell; and whether it has a quote that opens a cell and is never closed."""
        line = lines[start]
        if line.count('"') % 2 == 0 or not any(cell and cell[0] == '"' for cell in self.cells(line)):
            return line, False
        later = range(start + 1, min(start + _MOST_LINES_OF_A_ROW, len(lines)))
        last = next((at for at in later if lines[at].count('"') % 2), start)
        spanned = lines[start : last + 1]
        row = "\n".join(spanned)
        cells = self.cells(row)
        # Two stray quotes may pair up, but then all lines between them are whole rows.
        are_rows = len(spanned) > 2 and all(each.count(self.delimiter) == width - 1 for each in spanned)
        is_closed = last > start and len(cells) == self.count(row) and (not width or len(cells) <= width)
        return (row, False) if is_closed and not are_rows else (line, True)

    def _tidy(self, cells: list[str]) -> Cells:
        if 0 < self.width < len(cells):
            cells[self.width :] = [self.delimiter.join(cells[self.width :])]
        return list(map(str.strip, cells))


def table_at(lines: Sequence[str], start: int) -> Layout | None:
    if not (layout := _opening(lines, start)):
        return None
    splitter = layout.splitter
    assert isinstance(splitter, _Delimited)
    _Reading(lines, layout, splitter).read()
    if len(layout.left_out) > 2 + len(layout.rows) * _MOST_STRAY_SHARE:
        return None
    # A delimiter at the end of every line makes a column without a name or values.
    if not layout.names[-1] and all(row.rstrip(' "').endswith(splitter.delimiter) for row in layout.rows):
        layout.names.pop()
    if splitter.width:
        layout.names.append("")
    return layout


def _opening(lines: Sequence[str], start: int) -> Layout | None:
    """Without its rows yet, by the delimiter that gives the widest regular rows under a header."""
    found = (_opening_by(delimiter, lines, start) for delimiter in _DELIMITERS if delimiter in lines[start])
    return max(filter(None, found), key=lambda layout: (bool(layout.header), len(layout.names)), default=None)


def _opening_by(delimiter: str, lines: Sequence[str], start: int) -> Layout | None:
    splitter = _Delimited(delimiter)
    first = splitter.row_at(lines, start, 0)[0]
    names = [cell or "" for cell in splitter.cells(first)]
    width, filled = len(names), [name for name in names if name]
    if len(filled) < max(2, width * _LEAST_NAMED) or _NO_FIRST_LINE.match(first):
        return None
    end = start + first.count("\n") + 1
    written = list(_rows_from(splitter, lines, end, width))
    rows = splitter.rows(written)
    # Some writers end each row with a delimiter, and some drop the empty cells at its end.
    widths = [width if len(row) == width + 1 and not row[-1] else len(row) for row in rows]
    if not rows or sum(max(width / 2, 2) <= each <= width for each in widths) < _LEAST_REGULAR * len(rows):
        return None
    verdict, are_even = judge(names, rows), widths.count(width) >= _LEAST_REGULAR * len(rows)
    is_wordy = sum(len(name.split()) for name in filled) > _MOST_WORDS_OF_A_NAME * len(filled)
    is_prose = delimiter in ",;" and sum(_is_prose(row, delimiter) for row in written) * 2 > len(rows)
    is_code = _CODE.search(_outside_quotes(first)) or any(name.count("(") != name.count(")") for name in filled)
    doubts = sum(map(bool, (is_wordy, is_prose, is_code, not are_even, width == 2, len(rows) < _LEAST_ROWS)))
    # Names above figures outweigh one doubt, or two of the milder ones.
    if verdict is Verdict.HEADER and doubts <= (1 if is_wordy or is_code or not are_even else 2):
        return Layout(start, first, names, splitter, end)
    # What goes on from the line above is no start.
    is_inside = start > 0 and splitter.count(lines[start - 1]) == width and all(splitter.cells(lines[start - 1])[:2])
    if is_wordy or is_prose or is_code or not are_even or is_inside or len(rows) < _LEAST_ROWS:
        return None
    if verdict is not Verdict.ROW:
        is_whole = all(names[1:-1]) and (width > 2 or widths.count(2) == len(rows))
        return Layout(start, first, names, splitter, end) if is_whole else None
    if not _LOG_LEVELS.isdisjoint(names) or (width == 2 and not has_figures(rows)):
        return None
    return Layout(start, "", [""] * width, splitter, start)


def _rows_from(splitter: _Delimited, lines: Sequence[str], at: int, width: int) -> Iterator[str]:
    """The first few, up to a gap."""
    found = 0
    for _ in range(2 * JUDGED_ROWS):  # A blank line may follow each.
        if at >= len(lines) or found == JUDGED_ROWS:
            return
        row = splitter.row_at(lines, at, width)[0]
        at += row.count("\n") + 1
        if not _is_blank(row, splitter.delimiter):
            found += 1
            yield row
        elif found > 1:
            return


def _is_blank(row: str, delimiter: str) -> bool:
    return not row.strip(f' \t\r"{delimiter}')


def _is_prose(row: str, delimiter: str) -> bool:
    """Whether a space follows each delimiter."""
    bare = _outside_quotes(row) + " "
    return bare.count(delimiter + " ") == bare.count(delimiter)


def _outside_quotes(row: str) -> str:
    return '"'.join(row.split('"')[::2])


class _Reading:
    """Goes through a table's lines, passing quickly over the regular ones."""

    def __init__(self, lines: Sequence[str], layout: Layout, splitter: _Delimited) -> None:
        self._lines, self._layout, self._splitter = lines, layout, splitter
        self._width = len(layout.names)
        self._strays: list[int] = []
        """Lines that are no rows, since the last row. They are in the table only if a row follows."""
        self._has_wide_row = False
        self._looks = Counter[bool]()
        """How often a line has been tried as another table's header: after a gap, and without one."""
        first_rows = splitter.rows(list(_rows_from(splitter, lines, layout.end, self._width)))
        # Among rows with figures, a line without any is blank or may be a header.
        self._looks_filled = re.compile(r"[0-9]" if has_figures(first_rows) else f'[^ "{splitter.delimiter}]').search

    def read(self) -> None:
        lines, layout, delimiter = self._lines, self._layout, self._splitter.delimiter
        at = layout.end
        while at < len(lines) and len(self._strays) <= _MOST_STRAY_LINES:
            if at == layout.end:
                layout.add_lines(lines, at, at := self._next_irregular(at))
                if at == len(lines):
                    break
            row, has_stray_quote = self._splitter.row_at(lines, at, self._width)
            if row == layout.header:
                self._strays.append(at)
            elif not _is_blank(row, delimiter):
                cells = self._splitter.cells(row)
                if self._opens_another(at, cells):
                    self._give_up_title(at)
                    break
                if self._is_row(at, row, cells):
                    self._add(at, row, cells, has_stray_quote)
                else:
                    self._strays.append(at)
            at += row.count("\n") + 1
        if self._has_wide_row:
            self._splitter.width = self._width

    def _next_irregular(self, start: int) -> int:
        lines, header, splitter = self._lines, self._layout.header, self._splitter
        delimiter, width = splitter.delimiter, self._width
        marks, looks_filled = width - 1, self._looks_filled
        for at in range(start, len(lines)):
            line = lines[at]
            if '"' in line:
                if line.count('"') % 2 or (line.count(delimiter) != marks and splitter.count(line) != width):
                    return at
            elif line.count(delimiter) != marks:
                return at
            if line == header or not looks_filled(line):
                return at
        return len(lines)

    def _opens_another(self, at: int, cells: Cells) -> bool:
        layout, follows_a_gap = self._layout, at > self._layout.end
        self._looks[follows_a_gap] += 1
        if len(layout.rows) < _LEAST_ROWS or self._looks[follows_a_gap] > _MOST_LOOKS:
            return False
        if len(cells) != self._width:
            other = _opening(self._lines, at)
            if not other or not other.header:
                return False
            following = _rows_from(self._splitter, self._lines, other.end, self._width)
            return follows_a_gap or all(
                self._splitter.count(row) != self._width for row in islice(following, _LEAST_ROWS)
            )
        if (cells[0] or "")[:1].isdigit() or len(set(cells)) < len(cells):
            return False
        below = self._splitter.rows(list(_rows_from(self._splitter, self._lines, at + 1, self._width)))
        above = self._splitter.rows(layout.rows[-JUDGED_ROWS:])
        return len(below) > 1 and starts_another_table(cells, above, below, follows_a_gap)

    def _give_up_title(self, header: int) -> None:
        """A spreadsheet pads the title of the next table until it looks like a row of this one."""
        layout = self._layout
        if layout.end == header and self._width > 2 and not any(self._splitter.cells(layout.rows[-1])[1:]):
            layout.rows.pop()
            layout.end = layout.starts.pop()

    def _is_row(self, at: int, row: str, cells: Cells) -> bool:
        layout, delimiter = self._layout, self._splitter.delimiter
        is_apart = at > layout.end and bool(layout.rows)
        is_prose = delimiter in ",;" and _is_prose(row, delimiter) and not _is_prose(layout.header or row, delimiter)
        if len(cells) == self._width:
            is_caption = sum(map(bool, cells)) == 1 and self._width > 2
            return not (is_apart and (is_prose or is_caption))
        return (
            len(cells) > 1
            and not is_prose
            and not row.startswith("#")
            and not (is_apart and len(cells) * 2 < self._width)
        )

    def _add(self, at: int, row: str, cells: Cells, has_stray_quote: bool) -> None:
        layout = self._layout
        for stray in self._strays:
            layout.left_out[stray] = "the header again" if self._lines[stray] == layout.header else "no cells"
        self._strays.clear()
        layout.add(at, row)
        if has_stray_quote:
            layout.caveats[at] = "has a quote that is never closed, which is kept as text"
        elif any(cells[self._width :]):
            self._has_wide_row = True
            layout.caveats[at] = f"has {len(cells)} cells for {self._width} columns, so they may be shifted"
        elif len(cells) < self._width:
            layout.caveats[at] = f"has {len(cells)} cells for {self._width} columns"
