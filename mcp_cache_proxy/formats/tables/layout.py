"""One table as it is written in lines of text, and the `Table` that reads its cells from them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any, Unpack

from mcp_cache_proxy.documents.address import Address
from mcp_cache_proxy.documents.cells import show_a_decimal_comma
from mcp_cache_proxy.documents.table import Details, Table
from mcp_cache_proxy.support.wording import one_line

type Cells = Sequence[str | None]

JUDGED_ROWS = 30
"""So many rows are looked at to tell what a line above or below them is."""

_QUOTED_CHARS = 60
_ROWS_AT_ONCE = 1000
"""So many are taken apart together: their cells fit in the processor's cache."""


class Splitter:
    """How a row is taken apart."""

    def cells(self, row: str) -> Cells:
        raise NotImplementedError

    def rows(self, rows: Sequence[str]) -> list[Cells]:
        return list(map(self.cells, rows))

    def columns(self, rows: Sequence[str], wanted: Sequence[int]) -> list[Cells]:
        columns = list(zip_longest(*self.rows(rows), fillvalue=""))
        return [columns[at] if at < len(columns) else [""] * len(rows) for at in wanted]

    def compact(self, row: str) -> str:
        """Without padding that tells a reader nothing."""
        return row


@dataclass
class Layout:
    """Lines are counted from 0, in the text that the table was found in."""

    first: int
    header: str
    """As it is written. Empty if there is none."""
    names: list[str]
    splitter: Splitter
    end: int = 0
    title: str = ""
    rows: list[str] = field(default_factory=list)
    """As they are written. One may span several lines."""
    starts: list[int] = field(default_factory=list)
    """The line on which each row starts."""
    left_out: dict[int, str] = field(default_factory=dict)
    """The lines that a reader might take for rows, each with what it is instead."""
    caveats: dict[int, str] = field(default_factory=dict)
    """The lines that were read in a way that may be wrong, each with how."""
    has_multiline_rows: bool = False

    def add(self, start: int, row: str) -> None:
        self.rows.append(row)
        self.starts.append(start)
        self.end = start + row.count("\n") + 1
        self.has_multiline_rows |= self.end > start + 1

    def add_lines(self, lines: Sequence[str], start: int, end: int) -> None:
        if start < end:
            self.rows += lines[start:end]
            self.starts += range(start, end)
            self.end = end

    def leave_out(self, rows: dict[int, str]) -> None:
        """These rows, each with what it is instead."""
        self.left_out |= {self.starts[row]: reason for row, reason in rows.items()}
        if len(rows) > JUDGED_ROWS:
            kept = [row for row in range(len(self.rows)) if row not in rows]
            self.rows, self.starts = [self.rows[row] for row in kept], [self.starts[row] for row in kept]
            return
        for row in sorted(rows, reverse=True):
            del self.rows[row], self.starts[row]

    def table(self, lines: Sequence[str], place: Callable[[int], str], address_of: Callable[[int], Address]) -> Table:
        """`place` prints the place of a line, and `address_of` gives that of a row."""
        left_out = [
            f"{place(line)} ({reason}: {one_line(lines[line], _QUOTED_CHARS)})"
            for line, reason in sorted(self.left_out.items())
        ]
        counts = Counter(self.caveats.values())
        firsts = {caveat: line for line, caveat in reversed(self.caveats.items())}
        caveats = [
            f"{place(firsts[caveat])} {caveat}{f', and so do {count - 1:,} more' if count > 1 else ''}."
            for caveat, count in counts.items()
        ]
        details = Details(title=self.title, address_of=address_of, left_out=left_out, caveats=caveats)
        first_cells = chain.from_iterable(self.splitter.rows(self.rows[:JUDGED_ROWS]))
        details["decimal_comma"] = show_a_decimal_comma(filter(None, first_cells))
        return _Written(self.names, self.rows, self.splitter, **details)


class _Written(Table):
    def __init__(self, names: list[str], rows: Sequence[str], splitter: Splitter, **details: Unpack[Details]) -> None:
        super().__init__(names, rows, **details)
        self._splitter = splitter
        self._read: dict[int, list[str | None]] = {}

    def cells(self, column: int) -> Sequence[Any]:
        if column not in self._read:
            self.read(range(len(self.names)))
        return self._read[column]

    def read(self, columns: Iterable[int]) -> None:
        wanted: dict[int, list[str | None]] = {column: [] for column in columns if column not in self._read}
        for start in range(0, len(self.rows) if wanted else 0, _ROWS_AT_ONCE):
            some = self._splitter.columns(self.rows[start : start + _ROWS_AT_ONCE], list(wanted))
            for cells, more in zip(wanted.values(), some, strict=True):
                cells += more
        self._read |= wanted

    def _of_rows(self, rows: list[Any]) -> Table:
        return Table(self.names, self._splitter.rows(rows), **self._details)
