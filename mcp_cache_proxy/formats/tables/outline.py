"""What a table's columns hold: their ranges and their common values. Their names and types are told elsewhere."""

from collections import Counter

from mcp_cache_proxy.documents.column import MISSING, spelling_of
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.support.wording import listing, one_line

_NAME_CHARS, _VALUE_CHARS = 40, 25
_COMMON_VALUES = 4


def values_of(table: Table, room: int) -> str:
    sample = table.sample
    label = "Values" if sample is table else f"Values in a sample of {len(sample.rows):,} rows"
    each = room // max(len(sample.names), 1)
    told = (f"{one_line(name, _NAME_CHARS)} {_profile(sample, at, each)}" for at, name in enumerate(sample.names))
    return listing(label, told, len(sample.names), room)


def _profile(table: Table, column: int, room: int) -> str:
    column_type, counts = table.type(column), Counter(table.cells(column))
    gaps = MISSING if column_type.kind != "text" else {""}
    empty = sum(counts.pop(gap, 0) for gap in (None, *gaps))
    blanks = f", {empty:,} empty" if empty else ""
    if not counts:
        return "empty"
    if column_type.kind not in ("text", "boolean"):
        is_number = column_type.kind in ("integer", "number")

        def value(cell: str) -> float | str:
            plain = column_type.plain.get(cell) or cell
            return float(plain) if is_number else plain

        return f"{min(counts, key=value)} to {max(counts, key=value)}{blanks}"
    if len(counts) == 1:
        return f"only {one_line(spelling_of(*counts), _VALUE_CHARS)}{blanks}"
    told = f"{len(counts):,} distinct{blanks}"
    if len(counts) * 3 > counts.total():
        return told
    common = [
        f"{one_line(spelling_of(cell), _VALUE_CHARS)} {count:,}" for cell, count in counts.most_common(_COMMON_VALUES)
    ]
    while len(common) > 1 and len(told) + sum(map(len, common)) > room:
        common.pop()
    return f"{told} ({', '.join(common)})"
