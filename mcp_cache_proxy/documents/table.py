"""Rows and columns, whatever format they came in. The outline, jq and SQL all read this, so they cannot disagree."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any, TypedDict, Unpack

import msgspec

from mcp_cache_proxy.documents.address import Address
from mcp_cache_proxy.documents.cells import EXACT_DIGITS
from mcp_cache_proxy.documents.column import ColumnType, Kind, type_of
from mcp_cache_proxy.support.jsontext import Buffer, flatten, repair

_SAMPLE_CELLS = 2000
_SAMPLE_BYTES = 40_000
"""A summary reads about so much of a table, which takes a millisecond or two."""
_LEAST_SAMPLE_ROWS, _MOST_SAMPLE_ROWS = 20, 250
_GOLDEN_RATIO = 0.6180339887
"""Its multiples spread evenly, and do not fall into step with rows that repeat."""

# A Decimal keeps a number's spelling: 12.50 stays 12.50.
_decode = msgspec.json.Decoder(list[Any], float_hook=Decimal).decode
encode = msgspec.json.Encoder(decimal_format="number").encode


class Details(TypedDict, total=False):
    title: str
    """What the result calls the table, or where it stands."""
    address_of: Callable[[int], Address] | None
    """The place of a row, counted from 0."""
    left_out: Sequence[str]
    """Which lines are no rows, and why: `line 715 (totals: Total,,2139)`."""
    caveats: Sequence[str]
    """Which rows may have been misread, in sentences: `line 7 has 5 cells for 4 columns.`"""
    types: Mapping[str, Kind]
    """What the format knows: a `text` column stays text, and any other kind is for a column without values."""
    split_off: Mapping[str, str]
    """For a column that seems to hold all of a row's text, the one that has the rest."""
    decimal_comma: bool
    """Whether the table is known to write 1.234,5."""


class Table:
    """Nothing is read before it is asked for, so a table costs nothing to make."""

    empty_is_null = True
    """Whether an empty cell is a gap. Only JSON can tell the two apart."""

    def __init__(self, names: Sequence[str], rows: Sequence[Any], **details: Unpack[Details]) -> None:
        """A row is a sequence of cells. A cell is its text as the result spells it, a JSON value, or None."""
        self._given_names, self.rows, self._details = names, rows, details
        self.title, self.address_of = details.get("title", ""), details.get("address_of")
        self.left_out, self.caveats = details.get("left_out", ()), details.get("caveats", ())
        self.split_off = details.get("split_off", {})
        self._types: dict[int, ColumnType] = {}

    @cached_property
    def names(self) -> list[str]:
        """None is empty, and no two differ only in case."""
        return unique_names(self._spelled_names)

    def namesakes(self, column: int) -> list[str]:
        """The later columns that were numbered because they have this one's name."""
        pairs = zip(self._spelled_names, self.names, strict=True)
        return [name for spelled, name in pairs if spelled.lower() == self.names[column].lower() != name.lower()]

    def cells(self, column: int) -> Sequence[Any]:
        """A whole column, as it is spelled."""
        return self._columns[column] if column < len(self._columns) else [None] * len(self.rows)

    def read(self, columns: Iterable[int]) -> None:
        """Says which columns will be asked for. A table that can spare itself the others does."""

    def type(self, column: int) -> ColumnType:
        if column not in self._types:
            declared = self._details.get("types", {}).get(self.names[column])
            self._types[column] = type_of(self.cells(column), declared, self._details.get("decimal_comma", False))
        return self._types[column]

    @cached_property
    def sample(self) -> Table:
        """Evenly spread rows, few enough for a summary. A small table is its own sample.

        It serves for names, types and cells. The addresses of its rows are not the table's.
        """
        wanted, total = self._sample_size(), len(self.rows)
        if total <= 2 * wanted:
            return self
        picked = sorted({int(number * _GOLDEN_RATIO % 1 * total) for number in range(wanted)})
        return self._of_rows([self.rows[at] for at in picked])

    @property
    def size(self) -> int:
        """How many cells it has."""
        return len(self.rows) * len(self.sample.names)

    def json(self) -> bytes:
        """For jq and JSONPath: an array with an object for each row. Numbers keep their digits."""
        columns = map(self._json_values, range(len(self.names)))
        return encode([dict(zip(self.names, row, strict=True)) for row in zip(*columns, strict=True)])

    def is_text_in_json(self, column: int) -> bool:
        """Also true of whole numbers so long that jq's arithmetic would round them."""
        kind = self.type(column).kind
        if kind == "integer":
            return any(
                isinstance(cell, str) and len(cell) > EXACT_DIGITS and cell.isdecimal() for cell in self.cells(column)
            )
        return kind not in ("number", "boolean")

    @property
    def _spelled_names(self) -> Sequence[str]:
        return self._given_names

    def _json_values(self, column: int) -> Sequence[Any]:
        cells, plain = self.cells(column), self.type(column).plain
        if self.is_text_in_json(column):
            gaps = {cell for cell, value in plain.items() if value is None}
            return [None if cell in gaps else cell for cell in cells] if gaps else cells
        return [msgspec.Raw(plain.get(cell, cell) or "null") if isinstance(cell, str) else cell for cell in cells]

    @cached_property
    def _columns(self) -> Sequence[Sequence[Any]]:
        return list(zip_longest(*self.rows))

    def _sample_size(self) -> int:
        return min(max(_SAMPLE_CELLS // max(len(self.names), 1), _LEAST_SAMPLE_ROWS), _MOST_SAMPLE_ROWS)

    def _of_rows(self, rows: list[Any]) -> Table:
        return Table(self.names, rows, **self._details)


class Records(Table):
    """Rows that are still JSON text. Only a sample is decoded before a query asks for more."""

    empty_is_null = False

    def __init__(self, rows: Sequence[Buffer], names: Sequence[str] = (), **details: Unpack[Details]) -> None:
        """Each row is an object or, given the `names` of its cells, an array. Any other value is in column `value`."""
        super().__init__(names, rows, **details)

    @property
    def _spelled_names(self) -> Sequence[str]:
        return self._given_names or self._keys

    def cells(self, column: int) -> Sequence[Any]:
        if self._given_names:
            return super().cells(column)
        key = self._keys[column]
        return [record.get(key) for record in self._records]

    def _every_row(self) -> Sequence[Buffer]:
        return self.rows

    @cached_property
    def _decoded(self) -> list[Any]:
        array = b"[%b]" % b",".join(self._every_row())
        try:
            return _decode(array)
        except ValueError, RecursionError:  # A number of thousands of digits, or as many levels.
            return _decode(flatten(repair(array.decode(errors="replace"))))

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        return [value if type(value) is dict else {"value": value} for value in self._decoded]

    @cached_property
    def _keys(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self._records)))

    @cached_property
    def _columns(self) -> Sequence[Sequence[Any]]:
        return list(zip_longest(*(row if type(row) is list else [row] for row in self._decoded)))

    def _sample_size(self) -> int:
        return _SAMPLE_BYTES * len(self.rows) // max(sum(map(len, self.rows)), 1) + 1

    def _of_rows(self, rows: list[Any]) -> Table:
        return Records(rows, self._given_names, **self._details)


def unique_names(names: Iterable[str]) -> list[str]:
    unique: list[str] = []
    copies: dict[str, int] = {}
    for number, given in enumerate(names, 1):
        name = first = given.replace("\0", "").strip() or f"column_{number}"
        while name.lower() in copies:
            copies[first.lower()] += 1
            name = f"{first}_{copies[first.lower()]}"
        copies[name.lower()] = 1
        unique.append(name)
    return unique
