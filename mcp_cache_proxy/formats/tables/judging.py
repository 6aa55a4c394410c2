"""Telling rows from the lines that only look like rows: headers, units, totals and cursors."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise, zip_longest

from mcp_cache_proxy.documents.column import MISSING
from mcp_cache_proxy.formats.tables.layout import JUDGED_ROWS, Cells, Layout

_DECIDING_SHARE = 0.8
"""The share of a column's cells that decides what it holds. The others may be slips."""
_LEAST_ROWS = 3
"""Among fewer, no row stands out."""
_REPEATS = 3
"""In a category, each value stands in so many rows, on average."""
_LAST_ROWS = 4
"""Sums and means stand among so many."""
_MOST_TOTALS = 5000
"""More rows with that word are not looked at one by one."""

_AMOUNT = re.compile(r"[-+−(]?[$€£¥]? ?-?[\d.][\d,.'’ \xa0\u202f]{0,30}(?:[eE][-+]?\d+)?\)? ?[%$€£¥]?")
_TIME = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b|\d\d?:\d\d|\d{4}-\d\d$")
_YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT = re.compile(
    r"""(?x) [(\[] .{1,20} [)\]] | [%$€£¥] | °.? | deg.{0,8} | \w{1,4} / \w{1,4}
    | [kMGmµcn]? (?: [mgslLBWVAJN] | Wh | Hz | Pa ) [23²³]? | USD | EUR | GBP | min | h | pcs | count | units?"""
)
_TOTAL = re.compile(r"(?i)(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|totaal|average|mean|合计|合計")
_PART_TOTAL = re.compile(r"(?i)(?:grand |sub-? ?)?totals?\b.*|.* (?:sub-?)?totals?")
_CURSOR = re.compile(r"(?i)cursor|next|token|continuation")


class Verdict(Enum):
    HEADER = auto()
    """A name stands above numbers or times."""
    MAY_BE_HEADER = auto()
    ROW = auto()


def judge(cells: Cells, rows: Sequence[Cells]) -> Verdict:
    """What a line is, by how it differs from these rows of a table."""
    columns = _columns(row for row in rows if row != cells)
    pairs = [(cell, column) for cell, column in zip(cells, columns, strict=False) if _is_filled(cell) and column]
    named = sum(_column_kind(column) not in ("text", _cell_kind(cell)) for cell, column in pairs if cell)
    # Columns may be named 1, 2, 3.
    numbers = [cell for cell in cells if cell and re.fullmatch("[0-9]{1,4}", cell)]
    are_counted = len(numbers) > 2 and all(int(a) + 1 == int(b) for a, b in pairwise(numbers))
    alike = sum(_is_like(cell, column) for cell, column in pairs if cell and not (are_counted and cell in numbers))
    if named and named >= alike:
        return Verdict.HEADER
    return Verdict.ROW if alike else Verdict.MAY_BE_HEADER


def starts_another_table(cells: Cells, above: Sequence[Cells], below: Sequence[Cells], follows_a_gap: bool) -> bool:
    """Whether a line is the header of a table that is as wide as the one above."""
    verdicts = (judge(cells, above), judge(cells, below))
    if Verdict.ROW in verdicts or not all(map(_is_filled, cells[1:])):
        return False
    columns = zip(_columns(above), _columns(below), strict=False)
    rows_differ = any(
        _column_kind(old) != _column_kind(new) or (_is_category(old) and _is_category(new) and set(old).isdisjoint(new))
        for old, new in columns
        if old and new
    )
    return sum((follows_a_gap, verdicts[1] is Verdict.HEADER, rows_differ)) >= 2


def is_totals(cells: Cells) -> bool:
    """For a table's last rows: whether this one is a label such as Total, and figures."""
    filled = [cell.strip("*_: ") for cell in cells if cell and _is_filled(cell)]
    words = [cell for cell in filled if _cell_kind(cell) != "number"]
    return len(words) == 1 < len(filled) and _TOTAL.fullmatch(words[0]) is not None


def has_figures(rows: Sequence[Cells]) -> bool:
    return any(_column_kind(column) != "text" for column in _columns(rows))


def set_aside_what_is_no_row(layout: Layout) -> None:
    rows = layout.rows
    if len(rows) < _LEAST_ROWS:
        return
    columns = _columns(layout.splitter.rows(rows[1 : min(len(rows) - 1, JUDGED_ROWS)]))
    kinds = [_column_kind(column) if column else "" for column in columns]
    found = dict.fromkeys(_totals(layout, kinds), "totals")
    if layout.header and _is_units(layout.splitter.cells(rows[0]), kinds):
        found[0] = "units"
    filled = [name for name, cell in zip(layout.names, layout.splitter.cells(rows[-1]), strict=False) if cell]
    if len(filled) == 1 and _CURSOR.search(filled[0]):
        found[len(rows) - 1] = "a cursor"
    layout.leave_out(found)


def _totals(layout: Layout, kinds: list[str]) -> Iterator[int]:
    """The rows that sum up others. Those that only may do so get a caveat."""
    rows = layout.rows
    last_rows = range(max(len(rows) - _LAST_ROWS, 0), len(rows))
    labelled = [at for at, row in enumerate(rows) if "otal" in row or "OTAL" in row]
    are_too_many = len(labelled) > _MOST_TOTALS
    doubtful = {}
    for at in sorted({*labelled[:_MOST_TOTALS], *last_rows}):
        cells = [(cell or "").strip("*_: ") for cell in layout.splitter.cells(rows[at])]
        words = [cell for cell in cells if _is_filled(cell) and _cell_kind(cell) != "number"]
        lacks_text = any(kind not in ("", "number") and not cell for cell, kind in zip(cells, kinds, strict=False))
        is_labelled = bool(words and (_TOTAL.fullmatch(words[0]) or (lacks_text and _PART_TOTAL.fullmatch(words[0]))))
        if not any(_cell_kind(cell) == "number" for cell in cells):
            continue
        if is_labelled and lacks_text and len(words) == 1 and not are_too_many:
            yield at
        elif is_labelled or (lacks_text and not words and at == len(rows) - 1):
            doubtful[at] = cells
    # A label that stands in rows all over the table is a category, and a firm may be called Total.
    are_last = all(at in last_rows for at in doubtful)
    for at, cells in doubtful.items():
        if are_last and (is_totals(cells) or _adds_up(layout, at, cells)):
            yield at
        elif are_too_many:
            layout.caveats[layout.starts[at]] = "and many more may hold totals, but count as rows"
            return
        elif "otal" in rows[at].lower():
            layout.caveats[layout.starts[at]] = "may hold totals, but counts as a row"


def _adds_up(layout: Layout, row: int, cells: Sequence[str]) -> bool:
    """Whether a cell of this row is the sum of those above it."""
    for cell, column in zip(cells, _columns(layout.splitter.rows(layout.rows[:row])), strict=False):
        try:
            if float(cell) and math.isclose(float(cell), math.fsum(map(float, column))):
                return True
        except ValueError, OverflowError:
            continue
    return False


def _is_units(cells: Cells, kinds: list[str]) -> bool:
    filled = [(cell, kind) for cell, kind in zip(cells, kinds, strict=False) if cell and _is_filled(cell)]
    if not filled:  # Dashes, for figures without a unit.
        return "-" in cells
    units = [cell for cell, kind in filled if kind == "number"]
    if not units or any(_cell_kind(cell) != "text" for cell, _ in filled):
        return False
    return len(units) == len(filled) or any(map(_UNIT.fullmatch, units)) or len(set(units)) > 1


def _columns(rows: Iterable[Cells]) -> list[list[str]]:
    """Without their gaps."""
    return [[cell for cell in column if cell and cell not in MISSING] for column in zip_longest(*rows)]


def _is_category(column: Sequence[str]) -> bool:
    return len(set(column)) * _REPEATS <= len(column)


def _is_filled(cell: str | None) -> bool:
    return cell is not None and cell not in MISSING


def _cell_kind(cell: str) -> str:
    return "time" if _TIME.match(cell) else "number" if _AMOUNT.fullmatch(cell) else "text"


def _column_kind(column: Sequence[str]) -> str:
    kinds = list(map(_cell_kind, column))
    return next((kind for kind in ("number", "time") if kinds.count(kind) >= _DECIDING_SHARE * len(kinds) > 0), "text")


def _is_like(cell: str, column: Sequence[str]) -> bool:
    """Whether the cell would pass for one of the column's."""
    if _YEAR.fullmatch(cell):
        return sum(_YEAR.fullmatch(other) is not None for other in column) >= _DECIDING_SHARE * len(column)
    if _cell_kind(cell) != "text":
        return _cell_kind(cell) == _column_kind(column)
    shape = re.sub(r"\d+", "0", cell)
    is_numbered = shape != cell and any(re.sub(r"\d+", "0", other) == shape for other in column)
    return is_numbered or column.count(cell) > 1 or re.search(r"://|\w[@=]\w", cell) is not None
