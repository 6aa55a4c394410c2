"""Tables with bars between the cells and a rule under the header: Markdown's, and those that database shells draw."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from mcp_cache_proxy.formats.tables.judging import Verdict, judge
from mcp_cache_proxy.formats.tables.layout import JUDGED_ROWS, Cells, Layout, Splitter

_BARS = "|│┃║┆"
_JOINTS = "+|┌┬┐├┼┤└┴┘╞╪╡╭╮╰╯┏┳┓┡╇┩╒╤╕╘╧╛╔╦╗╠╬╣╚╩╝"
_STROKES = "-─━═="
_RULE = re.compile(rf"[{re.escape(_JOINTS + _STROKES)}: ]+")
_MOST_HEADER_LINES = 3
"""DuckDB and Polars write the types under the names."""
_ELISIONS = ({"·"}, {"…"}, {"..."}, {"⋮"})


class _Barred(Splitter):
    def __init__(self, rule: str, header: str) -> None:
        self.is_markdown = "|" in rule and "+" not in rule
        self._is_drawn = not rule.isascii()
        self._is_framed = header.lstrip()[:1] in _BARS
        joints = [at for at, mark in enumerate(rule) if mark in _JOINTS]
        self._edges = joints if self._is_framed else [-1, *joints, None]
        self._rule_chars = len(rule)

    def cells(self, row: str) -> Cells:
        if self.is_markdown:
            bare = row.strip().removeprefix("|")
            if "\\|" not in bare:
                return list(map(str.strip, bare.removesuffix("|").split("|")))
            cells = re.split(r"(?<!\\)\|", bare)
            return [cell.strip().replace("\\|", "|") for cell in (cells if cells[-1] else cells[:-1])]
        if "\n" not in row:
            return [None if cell == "NULL" else cell for cell in map(str.strip, self._padded(row))]
        pieces = zip_longest(*map(self._padded, row.split("\n")), fillvalue="")
        return ["\n".join(piece.removesuffix("+").strip() for piece in cell).strip() for cell in pieces]

    def compact(self, row: str) -> str:
        return re.sub(rf"(?<=[{_BARS}]) {{2,}}+|(?<! ) {{2,}}+(?=[{_BARS}])", " ", row).strip()

    def runs_on(self, line: str) -> bool:
        """psql ends a cell with a plus, in place of its padding, where it goes on in the next line."""
        is_psql = not (self.is_markdown or self._is_framed)
        return is_psql and ("+|" in line or (line.endswith("+") and len(line) == self._rule_chars))

    def _padded(self, line: str) -> list[str]:
        cells = re.split(f"[{_BARS[1:]}]", line) if self._is_drawn else line.split("|")
        cells = cells[1:-1] if self._is_framed else cells
        if len(cells) < len(self._edges):
            return cells
        # A cell holds a bar. Places are the second choice, since wide characters shift them.
        return [line[(start or 0) + 1 : end] for start, end in pairwise(self._edges)]


def is_rule(line: str) -> bool:
    return (
        _RULE.fullmatch(line) is not None and any(mark in line for mark in _JOINTS) and bool(line.strip(_JOINTS + " :"))
    )


def table_at(lines: Sequence[str], start: int) -> Layout | None:
    is_boxed = is_rule(lines[start])
    top = start + 1 if is_boxed else start
    below = range(top + 1, min(top + 1 + (_MOST_HEADER_LINES if is_boxed else 1), len(lines)))
    rule = next((at for at in below if is_rule(lines[at])), None)
    if rule is None or not _has_bar(lines[top]) or is_rule(lines[top]):
        return None
    splitter = _Barred(lines[rule], lines[top])
    names = [(name or "").strip("*`") for name in splitter.cells(lines[top])]
    if len(names) != len(re.findall(rf"[{_STROKES}]+", lines[rule])):
        return None
    layout = Layout(start, splitter.compact(lines[top]), names, splitter, rule + 1)
    _read_rows(lines, layout, splitter, is_boxed)
    # Markdown needs a header, so converters put an empty one above the real one.
    first_rows = splitter.rows(layout.rows[:JUDGED_ROWS]) if not any(names) else []
    if first_rows[1:] and judge(first_rows[0], first_rows[1:]) is not Verdict.ROW:
        layout.names = [(name or "").strip("*`") for name in first_rows[0]]
        layout.header = splitter.compact(layout.rows.pop(0))
        del layout.starts[0]
    return layout


def _read_rows(lines: Sequence[str], layout: Layout, splitter: _Barred, is_boxed: bool) -> None:
    at, width = layout.end, len(layout.names)
    plain_bars = lines[at - 2].count("|") or None
    while at < len(lines) and (_has_bar(line := lines[at]) or (is_boxed and is_rule(line))):
        start, at = at, at + 1
        following = lines[at] if at < len(lines) else ""
        if is_rule(line) and not (splitter.is_markdown and not line.strip(" |-") and "--" not in line):
            layout.end = at
            if is_boxed and (is_rule(following) or not _has_bar(following)):
                return
            continue
        if not is_boxed and "--" in following and is_rule(following):
            if splitter.compact(line) != layout.header:
                return
            layout.left_out[start] = "the header again"
            continue
        while splitter.runs_on(lines[at - 1]) and at < len(lines):
            at += 1
        row = "\n".join(lines[start:at])
        is_usual = line.count("|") == plain_bars and line.strip(" |·….⋮")
        cells = () if is_usual else splitter.cells(row)
        if is_usual or (any(cells) and set(cells) - {""} not in _ELISIONS and not (is_boxed and len(cells) < width)):
            layout.add(start, row)
            if len(cells) > width:
                layout.caveats[start] = f"has {len(cells)} cells for {width} columns, so they may be shifted"
        elif any(cells):
            if lines[start - 1] != line:
                layout.left_out[start] = "a footer" if len(cells) < width else "stands for rows that were not sent"
            layout.end = at


def _has_bar(line: str) -> bool:
    return "|" in line or (not line.isascii() and any(bar in line for bar in _BARS))
