"""Tables with commas, semicolons, tabs or bars between the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from mcp_cache_proxy.documents.address import JsonPath
from mcp_cache_proxy.documents.excerpt import excerpt
from mcp_cache_proxy.documents.part import Example, Focus, Part, Passage
from mcp_cache_proxy.formats.tables import columns
from mcp_cache_proxy.support import jsontext
from mcp_cache_proxy.support.jsontext import Buffer

_HEAD_CHARS = 60_000
_TITLE_LINES = 12


class _Dialect(NamedTuple):
    width: int
    delimiter: str
    start: int
    has_header: bool


class Table(Part):
    name = "table"
    folds = False

    def __init__(self, text: str) -> None:
        super().__init__(text)
        if not (dialect := _dialect(text)):
            raise ValueError("no table")
        self._delimiter = dialect.delimiter
        records = self._records()
        first = next(self._cells(records[:1]))
        self._header = records.pop(0) if dialect.has_header else ""
        self._names = _unique(first if dialect.has_header else [""] * len(first))
        self._rows = records

    @classmethod
    def start_in(cls, text: str) -> int | None:
        return dialect.start if (dialect := _dialect(text)) else None

    @classmethod
    def end_in(cls, text: str, start: int) -> int:
        """Before a footer such as `(12 rows)`, which would be counted as a row."""
        dialect, floor = _dialect(text), max(len(text) - 1000, start)
        last = max(text.rfind(mark, floor) for mark in (dialect.delimiter if dialect else "\n", '"'))
        return end if last >= 0 and (end := text.find("\n", last)) >= 0 and text[end:].strip() else len(text)

    @property
    def passages(self) -> Sequence[str]:
        return self._rows

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        return Passage(JsonPath((index,)), excerpt(self._rows[index], focus, max(room, 600)), header=self._header)

    def outline(self, room: int) -> str:
        return columns.outline(self._names, self._profiled, len(self._rows), "".join(self._rows[:1]), room)

    def example(self) -> Example:
        return columns.example(self._names, self._profiled)

    def data(self, query: str = "") -> Buffer:
        table = {name: columns.as_queried(name, cells, query) for name, cells in self._named_columns.items()}
        return jsontext.dumps(
            [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        ).encode()

    def pitfalls(self, query: str) -> list[str]:
        named = ((name, cells) for name, cells in self._named_columns.items() if name in query)
        found = ((name, columns.pitfall(cells)) for name, cells in named)
        return [f"Column {name} {pitfall}" for name, pitfall in found if pitfall]

    @cached_property
    def _named_columns(self) -> dict[str, list[str]]:
        cells = self._columns(self._rows)
        named = zip(_unique([*self._names, *[""] * (len(cells) - len(self._names))]), cells, strict=False)
        # A delimiter at the end of every line makes a column without name or values.
        return {name: column for name, column in named if any(column) or not name.startswith("column_")}

    @cached_property
    def _profiled(self) -> list[Sequence[Any]]:
        step = columns.profiled_step(len(self._rows), len(self._names))
        return [*map(columns.typed, self._columns(self._rows[::step]))]

    def _columns(self, rows: list[str]) -> list[list[str]]:
        # Cells beyond the header share one more column, or one long row would widen all the others.
        width, rest = len(self._names), self._delimiter.join
        cells = (row if len(row) <= width else [*row[:width], rest(row[width:])] for row in self._cells(rows))
        return [[*map(str.strip, column)] for column in zip_longest(*cells, fillvalue="")]

    def _cells(self, records: Iterable[str]) -> Iterator[list[str]]:
        return _cells(records, self._delimiter)

    def _records(self) -> list[str]:
        """The rows as written, each with the line breaks in its quoted cells. Empty rows and rules are left out."""
        lines = re.split("\r\n?|\n", self.text) if "\r" in self.text else self.text.split("\n")
        if self._delimiter != "|" and any(line.count('"') % 2 for line in lines if '"' in line):
            reader = csv.reader(lines, delimiter=self._delimiter)
            ends = [reader.line_num for _ in reader]
            lines = ["\n".join(lines[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
        filler = ' \t"' + self._delimiter + "-+:" * (self._delimiter == "|")
        return [line for line in lines if line.strip(filler)]


def _cells(records: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    if delimiter == "|":
        bare = (record.strip().removeprefix("|").removesuffix("|") for record in records)
        return ([cell.strip() for cell in re.split(r"(?<!\\)\|", record)] for record in bare)
    csv.field_size_limit(2**31 - 1)
    return csv.reader(records, delimiter=delimiter, skipinitialspace=True)


def _dialect(text: str) -> _Dialect | None:
    """The delimiter that gives the widest regular rows, and where they start."""
    lines = list(islice(io.StringIO(text[:_HEAD_CHARS], newline=""), 120))
    lines = lines[:-1] if len(text) > _HEAD_CHARS else lines
    found = []
    for delimiter in "\t;|,":
        if sum(delimiter in line for line in lines) < max(len(lines) // 4, 2):
            continue
        rows = [row for row in _cells(lines, delimiter) if any(row)]
        width, regular = Counter(map(len, rows[len(rows) // 4 :]) or [0]).most_common(1)[0] if rows else (0, 0)
        if width < 2 or regular < 0.8 * (len(rows) - len(rows) // 4):
            continue
        for number, line in enumerate(lines[:_TITLE_LINES]):
            cells = [cell.strip() for cell in next(_cells([line], delimiter), [])]
            kind = _row_kind(cells, rows[-1]) if len(cells) == width else None
            if kind is not None:
                found.append(_Dialect(width, delimiter, sum(map(len, lines[:number])), kind))
                break
    return max(found, key=lambda dialect: (dialect.has_header, dialect.width), default=None)


def _row_kind(cells: list[str], later: list[str]) -> bool | None:
    """True for a header, False for the first row of a table without one, None for a title or prose."""
    filled = [cell for cell in cells if cell]
    if len(filled) < max(2, len(cells) * 0.6) or sum(cell.count(" ") for cell in filled) > 4 * len(filled):
        return None
    numbers = sum(re.fullmatch(r"[-+]?[\d.,]+", cell) is not None for cell in filled)
    years = sum(re.fullmatch(r"(?:19|20)\d\d", cell) is not None for cell in filled)
    if numbers > (years if years > 1 else 0):
        return False if len(cells) > 2 else None
    like_data = re.sub(r"\d+", "0", cells[0]) == re.sub(r"\d+", "0", later[0].strip()) != ""
    return (
        None
        if like_data or any(re.search(r"[{}<>]|\d:\d\d", cell[:1] + cell[1:].replace(">", "")) for cell in filled)
        else True
    )


def _unique(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for number, cell in enumerate(names, 1):
        seen[name := cell.strip() or f"column_{number}"] += 1
        unique.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return unique
