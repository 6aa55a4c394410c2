"""What may make the answer to one statement mean something else than it seems to."""

import re
from collections.abc import Iterator

from mcp_cache_proxy.documents.column import MISSING, ColumnType
from mcp_cache_proxy.documents.schema import left_out_of, odd_text, sql_name, why_text
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.search.programs.sql.statement import Statement
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import listing, one_line

_SHOWN_CHARS = 60
_UNIT_CHARS = {"day": len("2026-03-02"), "month": len("2026-03"), "year": len("2026")}
_FEW_VALUES = 8
"""A column with no more is a category, such as a level or a status: its values are worth listing."""
_CASTS_TO_A_NUMBER = re.compile(r"[-+]?[0-9]*+\.?[0-9]*+(?:[eE][-+]?[0-9]++)?")
_WRITTEN_GAPS = ("NULL", "null", "None", "\\N", "N/A", "n/a", "NA", "NaN", "<none>")


class Notices:
    def __init__(self, statement: Statement) -> None:
        self._names, self._equalities = statement.names, list(statement.equalities())
        self._compared = statement.ranked_names() | {name for name, _, is_string in self._equalities if not is_string}
        self._time_units, self._cast = statement.time_units, statement.names_tried_as_numbers()
        self._tested_for_null, self._searches = statement.names_tested_for_null(), list(statement.searches())

    def about(self, table_name: str, table: Table, columns: list[int]) -> Iterator[str]:
        """`columns` are those that the statement read."""
        yield left_out_of(table_name, table)
        sample = table.sample
        in_sample = {each: at for at, each in enumerate(sample.names)}
        for column in columns:
            name, column_type = table.names[column], table.type(column)
            told = sample.type(in_sample[name]) if name in in_sample else column_type
            for path, found, expected in self._named_types((name,), column_type, told):
                shown = one_line(".".join(map(sql_name, path)), _SHOWN_CHARS)
                is_other = found.kind != expected.kind and {found.kind, expected.kind} != {"struct", "map"}
                if is_other:
                    yield f"By all its cells, {shown} is {found.kind}, where the sample had {expected.kind}."
                if found.odd_cell and (is_other or path[-1].lower() in self._compared):
                    yield why_text(table, column) or odd_text(shown, found.odd_cell, found.reason)
                if found.local_days:
                    yield _moved_by_utc(shown, found, self._time_units(path[-1].lower()))
            others = table.namesakes(column) if name.lower() in self._names else []
            if others and self._names.isdisjoint(map(str.lower, others)):
                first, second = (one_line(sql_name(each), _SHOWN_CHARS) for each in (name, others[0]))
                yield f"{first} is the first of several columns of that name. The next is {second}."
            if column_type.kind == "text":
                yield from self._about_text(table, column)

    def _named_types(
        self, path: tuple[str, ...], found: ColumnType, told: ColumnType
    ) -> Iterator[tuple[tuple[str, ...], ColumnType, ColumnType]]:
        """Of a column, and of what the statement names inside it; each with the type that the summary gave."""
        yield path, found, told
        for name, member in found.members.items():
            if not name or name.lower() in self._names:
                yield from self._named_types((*path, name) if name else path, member, told.members.get(name, member))

    def _about_text(self, table: Table, column: int) -> Iterator[str]:
        name, shown = table.names[column].lower(), one_line(sql_name(table.names[column]), _SHOWN_CHARS)
        if name in self._cast and table.type(column).odd_cell:
            yield _lost_in_a_cast(table, column, shown)
        if name in self._tested_for_null:
            gap = next((gap for gap in _WRITTEN_GAPS if gap in table.cells(column)), "")
            yield gap and f"Some cells of {shown} are the text '{gap}', which is not null."
        if (rest := table.split_off.get(name)) and rest not in self._names:
            for word in (word for searched, word in self._searches if searched == name):
                if count := sum(word in (cell or "").lower() for cell in table.cells(table.names.index(rest))):
                    yield f"'{word[:_SHOWN_CHARS]}' is also in the column {rest}, in {plural(count, 'row')}."
        if constants := [constant for other, constant, is_string in self._equalities if other == name and is_string]:
            yield from _near_misses(table, column, shown, constants)


def _moved_by_utc(name: str, found: ColumnType, units: set[str]) -> str:
    """Only where a time falls in another year, month or day than it is spelled with, as far as that is asked."""
    if "clock" in units:
        return f"{name} has several time zones, so it is compared and taken apart in UTC."

    def as_asked(day: str) -> list[object]:
        return [day[: _UNIT_CHARS[unit]] if unit in _UNIT_CHARS else day < unit for unit in units]

    days = (found.local_days or {}).items() if units else ()
    moved = [cell for cell, day in days if as_asked(day) != as_asked(str(found.plain[cell])[: len(day)])]
    return listing(f"{name} is taken in UTC, where these count for another day", moved, len(moved), 2 * _SHOWN_CHARS)


def _lost_in_a_cast(table: Table, column: int, name: str) -> str:
    """Where most cells are plain numbers, and a sum would silently lack the others."""
    cells = [str(cell) for cell in table.cells(column) if cell is not None and cell not in MISSING]
    lost = [cell for cell in cells if not _CASTS_TO_A_NUMBER.fullmatch(cell)]
    if not 0 < len(lost) < len(cells):
        return ""
    return f'try_cast makes NULL of {plural(len(lost), "cell")} of {name}, such as "{one_line(lost[0], _SHOWN_CHARS)}".'


def _near_misses(table: Table, column: int, name: str, constants: list[str]) -> Iterator[str]:
    """For constants that equal no cell, but would if they were written a little differently."""
    cells = table.cells(column)
    if "" in constants and table.empty_is_null and "" in cells:
        yield f"Empty cells are NULL: write {name} is null."
    if not (absent := [constant for constant in constants if constant and constant not in cells]):
        return
    values = {cell.strip().casefold(): cell for cell in dict.fromkeys(cells) if cell and isinstance(cell, str)}
    is_category = len(values) <= _FEW_VALUES
    for constant in absent:
        folded, lacking = constant.strip().casefold(), f"No {name} is '{constant[:_SHOWN_CHARS]}'"
        longer = (cell for key, cell in values.items() if key.startswith(folded) or folded.startswith(key))
        near = values.get(folded) or (next(longer, None) if is_category else None)
        if near and near not in constants:
            yield f"{lacking}, but some are '{near[:_SHOWN_CHARS]}'."
        elif is_category and constants == [constant]:
            others = ", ".join(f"'{one_line(cell, _SHOWN_CHARS)}'" for cell in values.values())
            yield f"{lacking}. Its values: {others or 'only NULL'}."
