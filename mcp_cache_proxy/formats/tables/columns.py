"""What a table's columns hold: their types, ranges and common values."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mcp_cache_proxy.documents.part import Example
from mcp_cache_proxy.formats.json.records import count_by
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

_PROFILED_CELLS = 100_000
_MISSING = frozenset(("", "NA", "N/A", "n/a", "NULL", "null", "None", "NaN", "nan", "\\N", "-", "#N/A", "#DIV/0!"))

# At most 15 digits and no leading zero: anything else is an id, which a number would round or respell.
_WHOLE = r"[-+]?(?:0|[1-9]\d{0,14})"
_PLAIN = rf"(?:{_WHOLE}(?:\.\d+)?|-?\.\d+)(?:[eE][-+]?\d{{1,2}})?"
# Spellings of numbers: a pattern for all of a column, one that proves it is not ambiguous, and the way to plain.
_SPELLINGS: tuple[tuple[str, str, dict[str, str]], ...] = (
    (_PLAIN, "", {}),
    (
        rf"{_WHOLE}(?:,\d+)?|-?[1-9]\d{{0,2}}(?:\.\d{{3}})+(?:,\d+)?",
        r"(?m),(?:\d\d?|\d{4,})$|\.\d+,",
        {".": "", ",": "."},
    ),
    (rf"{_PLAIN}|-?[1-9]\d{{0,2}}(?:,\d{{3}}){{1,4}}(?:\.\d+)?", r"\.\d|,\d+,", {",": ""}),
    (
        r"-?[1-9]\d{0,2}(?:[ \xa0\u202f'’]\d{3}){1,4}(?:[.,]\d+)?|-?(?:0|[1-9]\d{0,2})(?:[.,]\d+)?",
        r"\d[ \xa0\u202f'’]\d",
        {",": "."},
    ),
)


def typed(cells: Sequence[str]) -> Sequence[Any]:
    """A column as numbers if all of it reads as numbers in one way only; else as it is."""
    spellings = set(cells)
    distinct = spellings - _MISSING
    for pattern, proof, changes in _SPELLINGS:
        if distinct and all(map(re.compile(pattern).fullmatch, distinct)) and re.search(proof, "\n".join(distinct)):
            plain = str.maketrans(dict.fromkeys(" \xa0\u202f'’", "") | changes) if proof else None
            numbers = {cell: _number(cell.translate(plain) if plain else cell) for cell in spellings}
            return [numbers[cell] for cell in cells]
    return cells


def as_queried(name: str, cells: Sequence[str], query: str) -> Sequence[Any]:
    """A column as a query expects it. The model has seen rows, not types, and may ask for `"NA"` or `"2004"`."""
    column = rf"""[."']{re.escape(name)}(?:["']\]?)?\s*"""
    literals = set(re.findall(rf"""{column}[=!]=\s*["']([^"']*)""", query))
    if literals - _MISSING or re.search(rf"{column}\|\s*(?:startswith|endswith|test|match|split|ltrimstr)\b", query):
        return cells
    values = typed(cells)
    return (
        [cell if cell in literals else value for cell, value in zip(cells, values, strict=True)] if literals else values
    )


def _number(cell: str) -> float | None:
    if cell in _MISSING:
        return None
    return float(cell) if "." in cell or "e" in cell or "E" in cell else int(cell)


def pitfall(column: Sequence[str]) -> str:
    """Why a column that looks like numbers or dates would compare wrongly, if it would."""
    if typed(column) is not column:
        return ""
    filled, plain = [(row, cell) for row, cell in enumerate(column) if cell not in _MISSING], re.compile(_PLAIN)
    others = [(row, cell) for row, cell in filled if not plain.fullmatch(cell)]
    if not others:
        return ""
    row, cell = others[0]
    if len(others) * 4 <= len(filled):
        why = "is no plain number"
    elif all(re.fullmatch(r"[-+$€£]?\d{1,3}(?:[,.]\d{3})*(?:[,.]\d+)? ?[%€]?", cell) for _, cell in others[:100]):
        why = "has a unit, or can be read as more than one number"
    elif all(
        re.match(r"\d\d?[./-]\d\d?[./-]\d\d|\d\d? \w{3,9} \d{4}|\w{3,9} \d\d?,? \d{4}", c) for _, c in others[:100]
    ):
        why = "is a date that does not start with its year"
    else:
        return ""
    return f'is text, and is compared and sorted as text: "{clip(cell, 40)}" in $[{row}] {why}.'


def profiled_step(rows: int, columns: int) -> int:
    """Every how many rows to read for an outline."""
    return -(-rows * columns // _PROFILED_CELLS) or 1


def outline(names: Sequence[str], columns: Sequence[Sequence[Any]], rows: int, first: str, room: int) -> str:
    read = len(columns[0]) if columns else 0
    label = f"{plural(rows, 'row')}, {plural(len(names), 'column')}"
    label += f" (values from a sample of {read:,} rows)" if read < rows else ""
    each = room * 4 // 5 // max(len(names), 1)
    profiles = [
        f"{clip(name, 40)}{_profile(column, each - len(name))}" for name, column in zip(names, columns, strict=False)
    ]
    if sum(map(len, profiles)) > room * 4 // 3:  # The names matter most: no query can be written without them.
        described = listing(label, (clip(name, 40) for name in names), len(names), 2 * room, ", ")
    else:
        described = stack(f"{label}:", *profiles)
    return stack(described, f"First row: {clip(first, room // 4)}")


def example(names: Sequence[str], columns: Sequence[Sequence[Any]]) -> Example:
    for name, column in zip(names, columns, strict=False):
        if isinstance(column[0], str) and 1 < len(set(column[:2000])) <= min(60, len(column) // 4):
            return Example("Count or group", count_by(name), "jq")
    return Example("Count or filter", "length", "jq")


def _profile(column: Sequence[Any], room: int) -> str:
    counts = Counter(column)
    empty = counts.pop(None, 0) + counts.pop("", 0)
    blanks = f", {empty:,} empty" if empty else ""
    if not counts:
        return ": empty"
    if all(type(value) in (int, float) for value in counts):
        return f": number, {min(counts)} to {max(counts)}{blanks}"
    told = f": text, {len(counts):,} distinct{blanks}"
    if len(counts) * 3 > counts.total():
        low, high = min(map(str, counts)), max(map(str, counts))
        return f"{told}, {clip(low, 25)} to {clip(high, 25)}" if re.match(r"\d{4}-\d\d", low) else told
    common = [
        f"{clip(str(value), 25)} {count:,}" for value, count in counts.most_common(4) if count * 100 > counts.total()
    ]
    while common and len(told) + sum(map(len, common)) > room:
        common.pop()
    return f"{told} ({', '.join(common)})" if common else told
