"""Finding the tables among lines of text."""

import re
from collections.abc import Iterator, Sequence

from mcp_cache_proxy.documents.address import Lines
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.tables import aligned, delimited, ruled, toon
from mcp_cache_proxy.formats.tables.judging import set_aside_what_is_no_row
from mcp_cache_proxy.formats.tables.layout import Layout

_MOST_LINES_BETWEEN = 30
"""A table is looked for so far below the top, and below the one before. Blank lines do not count."""
_MOST_LINES_TO_EVIDENT_ROWS = 1000
_EVIDENT_ROWS = 5

_FINDERS = (toon.table_at, ruled.table_at, delimited.table_at, aligned.table_at)
_TITLE_CHARS = 80
_TITLE_LINES = 3


def layouts_in(lines: Sequence[str]) -> Iterator[Layout]:
    at = floor = passed = 0
    most_passed = _MOST_LINES_TO_EVIDENT_ROWS if _has_rows_inside(lines) else _MOST_LINES_BETWEEN
    while at < len(lines) and passed <= most_passed:
        if not lines[at].strip():
            at += 1
        elif layout := next(filter(None, (table_at(lines, at) for table_at in _FINDERS)), None):
            yield _finished(layout, lines, floor)
            at, floor, passed = layout.end, layout.end, 0
        else:
            at, passed = at + 1, passed + 1


def _has_rows_inside(lines: Sequence[str]) -> bool:
    """Whether some lines in the second half of the text have the same delimiters, as rows do."""
    stretches = (lines[at : at + _EVIDENT_ROWS] for at in (len(lines) // 2, len(lines) * 3 // 4))
    return any(
        len(counts := {line.count(mark) for line in stretch}) == 1 and min(counts) > 1
        for stretch in stretches
        for mark in ",;\t|│"
    )


def tables_in(text: str, first_line: int) -> list[Table]:
    """The tables with bars and a rule in a longer text, such as a Markdown document. A row's address is its line."""
    if "|" not in text and "│" not in text:
        return []
    lines, layouts, floor = text.split("\n"), [], 0
    for rule in [at for at, line in enumerate(lines) if ("-" in line or "─" in line) and ruled.is_rule(line)]:
        starts = (start for start in (rule - 1, rule) if start >= floor)
        if layout := next(filter(None, (ruled.table_at(lines, start) for start in starts)), None):
            layouts.append(_finished(layout, lines, floor))
            floor = layout.end
    return [_by_lines(layout, lines, first_line) for layout in layouts if layout.rows]


def _by_lines(layout: Layout, lines: Sequence[str], first_line: int) -> Table:
    def address_of(line: int) -> Lines:
        return Lines(first_line + line, first_line + line)

    return layout.table(lines, lambda line: str(address_of(line)), lambda row: address_of(layout.starts[row]))


def _finished(layout: Layout, lines: Sequence[str], floor: int) -> Layout:
    if not isinstance(layout.splitter, toon.Toon):  # There, the header has counted the rows.
        set_aside_what_is_no_row(layout)
    layout.title = layout.title or _title(lines[floor : layout.first])
    return layout


def _title(above: Sequence[str]) -> str:
    """The nearest heading, or else a short line right above the table."""
    if heading := next((line for line in reversed(above) if re.match("#{1,6} ", line)), ""):
        return heading.strip("# ")
    last = next((line.strip(' \t,;"*:=-') for line in reversed(above[-_TITLE_LINES:]) if line.strip(' \t,;"')), "")
    return last if len(last) <= _TITLE_CHARS and not re.search(r"^\(?\d+ rows?|^```|^sep=|://", last) else ""
