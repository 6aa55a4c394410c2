"""What a table's columns hold: their ranges and their common values. Their names and types are told elsewhere."""

from collections import Counter
from decimal import Decimal

from mcp_cache_proxy.documents.column import MISSING, ColumnType
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.support.wording import listing, one_line

_NAME_CHARS, _VALUE_CHARS = 40, 25
_COMMON_VALUES = 4
_REPEATS = 3
"""Values are worth naming where each stands in so many rows, on average."""


def values_of(table: Table, room: int) -> str:
    """Of a sample, no counts are given: they would be taken for the table's."""
    sample = table.sample
    label = "Values" if sample is table else f"Values in a sample of {len(sample.rows):,} rows"
    profiles = ((name, _profile(sample, at, sample is table)) for at, name in enumerate(sample.names[:room]))
    told = [f"{one_line(name, _NAME_CHARS)}: {profile}" for name, profile in profiles if profile]
    return listing(label, told, len(told), room)


def _profile(table: Table, column: int, is_whole: bool) -> str:
    column_type, counts = table.type(column), Counter(table.cells(column))
    empty = sum(counts.pop(gap, 0) for gap in (None, *(MISSING if column_type.kind != "text" else [""])))
    if not counts:
        return "empty"
    if column_type.kind not in ("text", "boolean"):
        told = _range(list(counts), column_type)
    elif len(counts) * _REPEATS > counts.total():
        told = f"{len(counts):,} distinct" if is_whole else ""
    else:
        common = [(one_line(cell, _VALUE_CHARS), count) for cell, count in counts.most_common(_COMMON_VALUES)]
        named = [f"{cell} {count:,}" if is_whole else cell for cell, count in common]
        rest = len(counts) - len(common)
        told = ", ".join(named) + ((f", {rest:,} more" if is_whole else ", …") if rest else "")
    return told + (f" ({empty:,} empty)" if empty and is_whole else "")


def _range(cells: list[str], column_type: ColumnType) -> str:
    def value(cell: str) -> Decimal | str:
        plain = column_type.plain.get(cell) or cell
        return Decimal(plain) if column_type.kind in ("integer", "number") else plain

    return " to ".join(one_line(end(cells, key=value), _NAME_CHARS) for end in (min, max))
