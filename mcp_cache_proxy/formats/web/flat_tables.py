"""Finding tables in a DevTools snapshot, which lists their cells one after another and marks no row."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from mcp_cache_proxy.formats.web.grids import looks_numeric
from mcp_cache_proxy.formats.web.nodes import FIELDS, INFERRED, TEXT, TICKS, Node

LEAST_ROWS = 4
LEAST_CELLS = 2 * LEAST_ROWS

_WIDTHS = range(2, 80)
_MOST_MISSING = 3
"""Empty cells have no node. So many in a row are bridged."""
_NAME_CHARS = 60
_SAMPLED_CELLS = 1000

# A cell's kind is one letter, so that a run of cells is a string and a table is a repeat in it.
_WORDS, _FIGURE, _BLANK = "w", "n", "_"
_KINDS = {
    TEXT: _WORDS,
    "link": "l",
    "img": "i",
    "button": "b",
    **dict.fromkeys(TICKS, "t"),
    **dict.fromkeys(FIELDS, "f"),
}
_REPEAT = re.compile(
    rf"""
    ( (.)\2{{0,38}}+ (?!\2) .{{1,39}}? )  # A row, with two kinds of cell at least,
    \1{{{LEAST_ROWS - 1}}}                # and more of the same.
    """,
    re.VERBOSE,
)

type _Span = tuple[int, int]
"""The nodes of one cell."""


def with_tables(nodes: Sequence[Node]) -> Iterator[Node]:
    """The nodes, with tables, rows and cells put around those that follow a pattern."""
    done = 0
    for cells in _runs(nodes):
        openers = (nodes[start] for start, _ in cells)
        texts = [text or name for _, _, name, _, _, text in openers]
        kinds = "".join(_kind(nodes, cell, text) for cell, text in zip(cells, texts, strict=True))
        for header, rows in _tables(kinds, texts):
            first = cells[(header or rows[0])[0]][0]
            yield from nodes[done:first]
            depth, _, _, anchor, _, _ = nodes[first]
            yield depth, "table", "", anchor, INFERRED, ""
            for row in [header, *rows] if header else rows:
                yield from _row(nodes, [cells[number] for number in row], "columnheader" if row is header else "cell")
            done = cells[rows[-1][-1]][1]
    yield from nodes[done:]


def _row(nodes: Sequence[Node], cells: Sequence[_Span], role: str) -> Iterator[Node]:
    depth, _, _, anchor, _, _ = nodes[cells[0][0]]
    yield depth + 1, "row", "", anchor, "", ""
    for start, stop in cells:
        yield depth + 2, role, "", "", "", ""
        for below, inner, name, anchor, state, text in nodes[start:stop]:
            yield below + 3, inner, name, anchor, state, text


def _runs(nodes: Sequence[Node]) -> Iterator[list[_Span]]:
    """Siblings that could be cells. Those with a space between them are in one cell."""
    starts: list[int] = []
    level, spaced = -1, False
    for number, (depth, role, _, _, _, text) in enumerate([*nodes, (-1, "", "", "", "", "")]):
        if starts and depth > level:
            continue
        if starts and (depth < level or role not in _KINDS):
            if len(starts) >= LEAST_CELLS:
                yield list(zip(starts, [*starts[1:], number], strict=True))
            starts = []
        if role in _KINDS:
            if not starts or not (spaced or text.startswith(" ")):
                starts.append(number)
            level, spaced = depth, role == TEXT and text.endswith(" ")


def _kind(nodes: Sequence[Node], cell: _Span, text: str) -> str:
    start, stop = cell
    if (kind := _KINDS[nodes[start][1]]) != _WORDS:
        return kind
    if looks_numeric(text):
        return _FIGURE
    return _BLANK if text.isspace() and stop - start == 1 else _WORDS


def _tables(kinds: str, texts: Sequence[str]) -> Iterator[tuple[range | None, list[list[int]]]]:
    """The header and the rows of each table in a run, as numbers of its cells."""
    floor = 0

    def header_before(first: int, width: int) -> range | None:
        header = range(first - width, first)
        is_header = header.start >= floor and all(kinds[n] != _FIGURE and len(texts[n]) < _NAME_CHARS for n in header)
        return header if is_header else None

    while found := _REPEAT.search(kinds, floor):
        start = found.start()
        pattern = _pattern(kinds, start)
        before = _slots(kinds, range(start - 1, floor - 1, -1), pattern[::-1])
        slots = [*reversed(before), *_slots(kinds, range(start, len(kinds)), pattern)]
        width, first = len(pattern), start - sum(slot is not None for slot in before)
        # A header's last cells fit the pattern too, as may what follows the table. So where does a row start?
        *_, lead = max(
            (bool(header_before(first + lead, width)), gain, first + lead - width == floor, lead)
            for lead, gain in enumerate(_gains(slots, width, texts))
        )
        whole = (slots[at : at + width] for at in range(lead, len(slots) - width + 1, width))
        rows = [[slot for slot in row if slot is not None] for row in whole]
        header = header_before(rows[0][0], width)
        # Without figures or a header, it is more likely a menu, or a list of links with their descriptions.
        if _FIGURE in pattern or (header and width > 2):
            yield header, rows
        floor = rows[-1][-1] + 1


def _pattern(kinds: str, start: int) -> str:
    """The kinds of a row's cells. The first repeat may lie inside one row, but the true row goes on for longest."""

    def reach(row: str) -> int:
        offsets = range(0, _SAMPLED_CELLS, len(row))
        return next((offset for offset in offsets if not kinds.startswith(row, start + offset)), _SAMPLED_CELLS)

    rows = (kinds[start : start + width] for width in _WIDTHS)
    return max((row for row in rows if len(set(row)) > 1 and kinds.startswith(row * LEAST_ROWS, start)), key=reach)


def _slots(kinds: str, cells: range, pattern: str) -> list[int | None]:
    """The cells for as long as they follow the pattern, with None where one is missing."""
    slots: list[int | None] = []
    width = len(pattern)

    def fits(cell: int, slot: int) -> bool:
        return kinds[cell] == pattern[slot % width] or _BLANK in (kinds[cell], pattern[slot % width])

    def goes_on(at: int, slot: int) -> bool:
        ahead = cells[at : at + 2 * width]
        return len(ahead) >= width and all(fits(cell, slot + step) for step, cell in enumerate(ahead))

    for at, cell in enumerate(cells):
        if not fits(cell, len(slots)) and not goes_on(at + 1, len(slots) + 1):  # One odd cell, such as `n/a`, is fine.
            gaps = range(1, min(_MOST_MISSING + 1, width))
            if (missing := next((gap for gap in gaps if goes_on(at, len(slots) + gap)), None)) is None:
                break
            slots += [None] * missing
        slots.append(cell)
    return slots


def _gains(slots: Sequence[int | None], width: int, texts: Sequence[str]) -> Iterator[int]:
    """For each number of the spare slots that are left out at the start: how much likelier that makes the rows."""
    spare = len(slots) % width

    def likeness(at: int) -> int:
        """Whether the cell's text, and its shape, recur in its column."""
        column = [texts[cell] for cell in slots[at % width : _SAMPLED_CELLS : width][1:-1] if cell is not None]
        text = "" if (cell := slots[at]) is None else texts[cell]
        return (text in column) + (_shape(text) in map(_shape, column))

    return accumulate((likeness(len(slots) - spare + at) - likeness(at) for at in range(spare)), initial=0)


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", text[:_NAME_CHARS]))
