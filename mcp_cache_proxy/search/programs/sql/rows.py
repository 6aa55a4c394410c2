"""The rows of an answer as text. A value that is a cell of the result is spelled as that cell is."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cached_property
from typing import Any

from msgspec import Raw

from mcp_cache_proxy.documents.cells import EXACT_DIGITS
from mcp_cache_proxy.documents.column import MISSING, ColumnType, members_of
from mcp_cache_proxy.documents.table import encode
from mcp_cache_proxy.support.wording import clip

_READERS: dict[str, Callable[[str], Any]] = {
    "date": date.fromisoformat,
    "timestamp": lambda text: datetime.fromisoformat(text.removesuffix("Z")),
    "time": time.fromisoformat,
}
_KINDS = {float: "number", date: "date", datetime: "timestamp", time: "time"}

# Adding a million floats leaves an error from the thirteenth digit on: 5037.499999999971.
_SURE_DIGITS, _RELATIVE_NOISE, _LARGEST_NOISE = 12, 1e-13, 1e-5
_LEAST_CELL_CHARS = 40
_MOST_NULL_FIELDS = 5


class CellSource:
    """A column that a statement read, or a field or the items inside one."""

    def __init__(self, path: tuple[str, ...], column: ColumnType, cells: Callable[[], Sequence[Any]]) -> None:
        self.path, self.column, self.cells = path, column, cells

    @cached_property
    def members(self) -> list[CellSource]:
        def member(name: str, column: ColumnType) -> CellSource:
            path = (*self.path, name.lower()) if name else self.path
            return CellSource(path, column, lambda: members_of(self.cells(), self.column.kind, name))

        return [member(name, column) for name, column in self.column.members.items()]

    def leaves(self) -> Iterator[CellSource]:
        if not self.members:
            yield self
        for member in self.members:
            yield from member.leaves()

    @cached_property
    def spellings(self) -> dict[Any, str]:
        """For each value, how its cells spell it. Numbers are in plain digits."""
        plain = self.column.plain
        if self.column.kind == "number":
            cells = map(str, self.cells())
            numbers = (plain.get(cell, cell) or "" for cell in cells) if plain else cells
            # The others come out as they are spelled anyway.
            return {float(each): each for each in numbers if each[-1:] == "0" or len(each) > _SURE_DIGITS}
        spellings: dict[Any, str] = {}
        for cell in set(self.cells()) - {None, *MISSING}:
            value = _READERS[self.column.kind](plain.get(cell) or cell)
            # One moment in two zones: either spelling could be that of another row.
            spellings[value] = "" if value in spellings else cell
        return spellings


def spelled(value: Any, sources: Sequence[CellSource]) -> Any:
    """A value of DuckDB's as one for JSON. The first source that has it as a cell gives its spelling."""
    match value:
        case None | str() | int():
            return value
        case list() | tuple():
            return [spelled(item, sources) for item in value]
        case dict():
            filled = {key: item for key, item in value.items() if item is not None}
            # A struct has every field that any row has.
            value = filled if len(value) - len(filled) > _MOST_NULL_FIELDS else value
            return {_text(spelled(key, ())): spelled(item, _nearest(sources, key)) for key, item in value.items()}
        case Decimal():
            return Raw(f"{value:f}")
        case float() if math.isfinite(value):
            return Raw(f"{Decimal(_cell(value, sources) or _without_noise(value)):f}")
        case datetime() if value.tzinfo:
            moment = value.astimezone(UTC).replace(tzinfo=None)
            return _cell(moment, sources) or f"{moment}Z"
        case bytes():
            return value.decode(errors="backslashreplace")
    return _cell(value, sources) or str(value)


def csv_line(values: Sequence[Any], room: int) -> tuple[str, bool]:
    """In about `room` characters, and whether a cell was cut for that. NULL is nothing, and empty text is `""`."""
    texts = [None if value is None else _text(value) for value in values]
    lengths = sorted(len(text or "") for text in texts)
    each = room
    for at, length in enumerate(lengths):  # The long cells share what the short ones leave.
        if length > (each := max((room - len(texts)) // (len(lengths) - at), _LEAST_CELL_CHARS)):
            break
        room -= length
    line = ",".join("" if text is None else _csv_cell(clip(text, each)) for text in texts)
    return line or "NULL", lengths[-1] > each


def _csv_cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if not text or re.search(r'[,"\r\n]', text) else text


def _text(value: Any) -> str:
    return value if isinstance(value, str) else encode(value).decode()


def _nearest(sources: Sequence[CellSource], key: object) -> list[CellSource]:
    return sorted(sources, key=lambda source: source.path[-1] != str(key).lower())


def _cell(value: object, sources: Sequence[CellSource]) -> str:
    of_its_kind = (source for source in sources if source.column.kind == _KINDS.get(type(value)))
    return next((source.spellings[value] for source in of_its_kind if value in source.spellings), "")


def _without_noise(number: float) -> str:
    if number.is_integer():
        return repr(number).removesuffix(".0")
    short = f"{number:.{_SURE_DIGITS}g}"
    if abs(float(short) - number) <= min(abs(number) * _RELATIVE_NOISE, _LARGEST_NOISE):
        return short
    return f"{number:.{EXACT_DIGITS}g}" if abs(number) < 10**_SURE_DIGITS else repr(number)
