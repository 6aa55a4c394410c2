"""A column's one type, decided from all its cells."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any, Literal

from msgspec import Struct, field

from mcp_cache_proxy.documents import cells as spellings
from mcp_cache_proxy.documents.cells import Ambiguous

type Kind = Literal[
    "text", "integer", "number", "boolean", "date", "timestamp", "time", "list", "struct", "map", "json"
]

MISSING = frozenset(
    ("", "NA", "N/A", "n/a", "NULL", "null", "None", "NaN", "nan", "\\N", "-", "–", "—", "#N/A", "#DIV/0!", "<none>")
)
"""What stands for a gap among numbers or times. Among text it is text: NA is also Namibia."""

_BOOLEANS = frozenset(("true", "false", "True", "False", "TRUE", "FALSE"))
_MAX_DEPTH = 8
"""What is nested deeper stays JSON."""
_MAX_FIELDS = 100
"""Objects with more keys than this between them are maps: their keys are data."""
_GLANCE_CELLS = 200
"""So many cells tell prose from what is worth a closer look."""


class ColumnType(Struct, frozen=True):
    kind: Kind
    plain: dict[str, str | None] = field(default_factory=dict)
    """The cells that are not spelled as JSON and ISO 8601 would spell them, each with that spelling; None for a gap."""
    members: dict[str, ColumnType] = field(default_factory=dict)
    """A struct's fields. A list or a map has one, without a name."""
    odd_cell: str = ""
    """Of text that looks like numbers or times: a cell that keeps it text."""
    reason: str = ""
    """What is odd about that cell."""
    local_days: dict[str, str] | None = None
    """Where times of several zones were turned into UTC: each cell's day as it is spelled."""

    @property
    def item(self) -> ColumnType:
        return self.members[""]


_TEXT = ColumnType("text")


def type_of(
    cells: Sequence[Any], declared: Kind | None = None, decimal_comma: bool = False, depth: int = 0
) -> ColumnType:
    """`declared` is taken for a column without values, and `text` always.

    `decimal_comma` says that the table has shown elsewhere what 1.234 and 1,234 mean.
    """
    every_class = set(map(type, cells))
    classes = every_class - {type(None)}
    glance = cells[:: len(cells) // _GLANCE_CELLS + 1]
    if classes & {dict, list}:
        return _nested(cells, classes, depth)
    if declared == "text" or not classes:
        return ColumnType(declared or "text")
    if classes == {bool}:
        return ColumnType("boolean")
    if classes == {int}:
        return ColumnType("integer" if max(map(abs, filter(None, cells)), default=0) < 2**63 else "text")
    if classes <= {int, float, Decimal}:
        return ColumnType("number")
    seen = {spelling_of(cell) for cell in glance if cell is not None} - MISSING
    if len(glance) < len(cells) and seen and _spelled(set(seen), seen, None, decimal_comma) == _TEXT:
        return _TEXT
    if seen and every_class == {str} and not decimal_comma:
        are_whole = spellings.are_evidently_whole(cells, min(seen))
        if are_whole is not None:
            return ColumnType("integer" if are_whole else "number", {"": None} if "" in cells else {})
    distinct = set(cells) if classes == {str} else {spelling_of(cell) for cell in cells if cell is not None}
    distinct.discard(None)
    return _spelled(distinct, seen, declared, decimal_comma)


def spelling_of(cell: object) -> str:
    """Of a value that is not nested."""
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def members_of(cells: Sequence[Any], kind: Kind, name: str) -> list[Any]:
    """The cells one level down: a field of structs, or the items of lists or maps."""
    filled = filter(None, cells)
    if kind == "struct":
        return [cell.get(name) for cell in filled]
    return list(chain.from_iterable(map(dict.values, filled) if kind == "map" else filled))


def _nested(cells: Sequence[Any], classes: set[type], depth: int) -> ColumnType:
    if len(classes) > 1 or depth >= _MAX_DEPTH:
        return ColumnType("json")
    kind: Kind = "list"
    names = [""]
    if dict in classes:
        keys = list(dict.fromkeys(chain.from_iterable(filter(None, cells))))
        # SQL does not tell names apart by their case, and has no empty ones.
        is_struct = 0 < len(keys) == len({key.lower() for key in keys if key and "\0" not in key}) <= _MAX_FIELDS
        kind, names = ("struct", keys) if is_struct else ("map", names)
    return ColumnType(kind, members={name: type_of(members_of(cells, kind, name), depth=depth + 1) for name in names})


def _spelled(distinct: set[str], glance: set[str], declared: Kind | None, decimal_comma: bool) -> ColumnType:
    """`glance` is a few of the distinct cells, and no gap."""
    gaps: dict[str, str | None] = dict.fromkeys(distinct & MISSING)
    distinct -= MISSING
    if not distinct:
        return ColumnType(declared, gaps) if declared else _TEXT
    if distinct <= _BOOLEANS:
        return ColumnType("boolean", gaps | {cell: cell.lower() for cell in distinct})
    try:
        if numbers := spellings.read_numbers(distinct, decimal_comma):
            are_whole, plain = numbers
            if not are_whole and not plain:
                spellings.check_nothing_is_lost(distinct)
            return ColumnType("integer" if are_whole else "number", gaps | plain)
        if times := spellings.read_times(distinct):
            return ColumnType(times.kind, gaps | times.plain, local_days=times.local_days)
        _check_for_near_misses(distinct, glance or distinct)
    except Ambiguous as doubt:
        return ColumnType("text", odd_cell=doubt.cell, reason=doubt.reason)
    return _TEXT


_AMOUNT = r"[-+(]?[$€£¥]? ?-?\d[\d,. ]{0,24}\)? ?(?:%|[$€£¥]|[A-Za-z]{1,3})?"
_LIKE_A_DATE = r"\d{1,4}[./-]\d\d?[./-]\d\d|\d\d?[ -]\w{3,9}[ -]\d\d|\w{3,9} \d\d?,? \d{4}"


def _check_for_near_misses(distinct: Collection[str], glance: Collection[str]) -> None:
    """Raises Ambiguous for text that a reader would take for numbers or dates, and so would sort wrongly."""
    if sum(map(spellings.is_number, glance)) * 2 >= len(glance):
        odd = min((cell for cell in distinct if not spellings.is_number(cell)), default=None)
        raise Ambiguous(odd, "is no plain number") if odd else Ambiguous(max(sorted(distinct), key=len), "is too long")
    if spellings.all_match(_AMOUNT, glance):
        odd = min(cell for cell in distinct if not spellings.is_number(cell))
        raise Ambiguous(odd, "has a unit or a leading sign or zero, or can be read as more than one number")
    if sum(re.match(_LIKE_A_DATE, cell) is not None for cell in glance) * 2 >= len(glance):
        odd = min((cell for cell in distinct if not re.match(_LIKE_A_DATE, cell)), default=min(distinct))
        raise Ambiguous(odd, "is not a date in the one spelling that all cells would need")
