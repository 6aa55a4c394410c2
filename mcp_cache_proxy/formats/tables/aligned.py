"""Tables whose columns are lined up with spaces, as kubectl, docker, ps and pandas print them."""

import re
from collections.abc import Sequence
from itertools import pairwise

from mcp_cache_proxy.formats.tables.judging import Verdict, judge
from mcp_cache_proxy.formats.tables.layout import JUDGED_ROWS, Cells, Layout, Splitter

_MEASURED_ROWS = 200
_MOST_HEADER_CHARS = 2000
_NAME = re.compile(r"[%#]?[^\W\d][\w%/()#.+:-]*+(?<!:)|\(\S+\)|[#%]|(?:19|20)\d\d|1K-blocks")
_NUMBER_AND_MORE = re.compile(r" *+[\d.]++ ++\S")
_UNDERLINE = re.compile(r" *+[-=─]++(?: ++[-=─]++)++ *+")


class _Aligned(Splitter):
    def __init__(self, cuts: list[int]) -> None:
        """`cuts` are where the columns after the first start."""
        self._slices = [slice(*span) for span in pairwise([0, *cuts, None])]
        steps = (f".{{{after - before - 1}}} " for before, after in pairwise([0, *cuts]))
        self._in_line = re.compile("".join(steps)).match
        self._last_cut = cuts[-1]

    def cells(self, row: str) -> Cells:
        if self.is_in_line(row):
            return [row[each].strip() for each in self._slices]
        # A long value or a wide character has pushed the others aside.
        cells = re.split(r"  ++", row.strip())
        return cells if len(cells) == len(self._slices) else row.strip().split(None, len(self._slices) - 1)

    def is_in_line(self, row: str) -> bool:
        return self._in_line(row.ljust(self._last_cut)) is not None


class _Words(Splitter):
    """One word a cell, and the rest of the line in the last."""

    def __init__(self, width: int) -> None:
        self._width = width

    def cells(self, row: str) -> Cells:
        return row.strip().split(None, self._width - 1)


def table_at(lines: Sequence[str], start: int) -> Layout | None:
    header = lines[start].rstrip()
    words = header.split() if len(header) < _MOST_HEADER_CHARS else []
    is_underlined = start + 1 < len(lines) and _UNDERLINE.fullmatch(lines[start + 1]) is not None
    if len(words) < 2 or not (is_underlined or ("  " in header and all(map(_NAME.fullmatch, words)))):
        return None
    first = start + 2 if is_underlined else start + 1
    is_evident = is_underlined or header.isupper()
    # The first few rows decide, so that text that is no table costs little.
    if not _splitter(header, lines[first : _end(lines, first, first + JUDGED_ROWS)], is_evident):
        return None
    end = _end(lines, first, len(lines))
    measured = lines[first : end : (end - first) // _MEASURED_ROWS + 1]
    if not (found := _splitter(header, measured, is_evident)):
        return None
    layout = Layout(start, header, *found, first)
    _read_rows(lines, layout, end)
    return layout


def _end(lines: Sequence[str], first: int, limit: int) -> int:
    limit = min(limit, len(lines))
    return next((at for at in range(first, limit) if not lines[at] or lines[at].isspace()), limit)


def _splitter(header: str, rows: Sequence[str], is_evident: bool) -> tuple[list[str], Splitter] | None:
    """With the names, if these lines are a table."""
    rows = [row for row in rows if row.rstrip() != header]
    if not rows:
        return None
    words, cuts = header.split(), _cuts(header, rows)
    splitter: Splitter
    has_words = is_evident and _is_tight(header, rows)
    names = [header[start:end].strip() for start, end in pairwise([0, *cuts, None])]
    if cuts and not any("  " in name for name in names) and not (has_words and _are_run_together(names, rows, cuts)):
        splitter = _Aligned(cuts)
    elif has_words:
        names, splitter = words, _Words(len(words))
    else:
        return None
    cells = splitter.rows(rows[:JUDGED_ROWS])
    if is_evident or (len(rows) > 2 and len(names) > 2 and judge(names, cells) is Verdict.HEADER):
        return names, splitter
    return None


def _is_tight(header: str, rows: Sequence[str]) -> bool:
    """Whether the names are right-aligned or one space apart, and nearly all rows have a word for each."""
    words = header.split()
    # A name of two words has a single space too, but not every third does.
    is_close = header.startswith(" ") or len(re.findall(r"\S \S", header)) * 3 >= len(words) - 1
    return is_close and sum(len(row.split()) >= len(words) for row in rows) >= len(rows) - _slips(rows)


def _slips(rows: Sequence[str]) -> int:
    """So many lines may be something else, such as a footer: one in twenty, and one from five on."""
    return (len(rows) + 15) // 20


def _cuts(header: str, rows: Sequence[str]) -> list[int]:
    """Where a name starts a new column: after a gutter that runs through the header and nearly all rows."""
    slips, inked = _slips(rows), [0] * (len(header) + 1)
    for row in rows:
        for word in re.finditer(r"\S+", row[: len(inked)]):
            for at in range(*word.span()):
                inked[at] += 1
    cuts, previous_end = [], 0
    for name in re.finditer(r"\S+", header):
        gutter = [at for at in range(previous_end, name.start()) if inked[at] <= slips]
        # The first column of a pandas frame has no name.
        follows_a_column = previous_end or any(count > slips for count in inked[: max(gutter, default=0)])
        is_second_word = name.start() - previous_end == 1 and max(inked[slice(*name.span())]) <= slips
        if gutter and follows_a_column and not is_second_word:
            cuts.append(min(reversed(gutter), key=inked.__getitem__) + 1)
        previous_end = name.end()
    return cuts


def _are_run_together(names: list[str], rows: Sequence[str], cuts: list[int]) -> bool:
    """Whether `VSZ RSS` was taken for one name, only because some long values fill the gutter."""
    spans = zip(names, pairwise([0, *cuts, None]), strict=True)
    return any(
        " " in name and sum(_NUMBER_AND_MORE.match(row[start:end]) is not None for row in rows) * 2 > len(rows)
        for name, (start, end) in spans
    )


def _read_rows(lines: Sequence[str], layout: Layout, end: int) -> None:
    splitter, width, strays = layout.splitter, len(layout.names), {}
    is_in_line = splitter.is_in_line if isinstance(splitter, _Aligned) else lambda _: False
    for at in range(layout.end, end):
        line = lines[at]
        if line.startswith(layout.header):
            strays[at] = "the header again"
        elif line.lstrip().startswith("..") and not line.strip(". "):
            strays[at] = "stands for rows that were not sent"
        elif _UNDERLINE.fullmatch(line):
            continue
        elif _is_row(line, splitter, width, is_in_line(line)):
            layout.left_out |= strays
            strays.clear()
            layout.add(at, line)
        else:
            strays[at] = "not in line with the columns"


def _is_row(line: str, splitter: Splitter, width: int, is_in_line: bool) -> bool:
    if "  " not in line and not isinstance(splitter, _Words):  # A sentence, unless every cell is full.
        return is_in_line and len(line.split()) == width
    return is_in_line or len(splitter.cells(line)) == width
