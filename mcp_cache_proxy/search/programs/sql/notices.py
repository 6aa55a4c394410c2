"""What may make the answer to one statement mean something else than it seems to."""

import re
from collections.abc import Iterator

from mcp_cache_proxy.documents.column import MISSING
from mcp_cache_proxy.documents.schema import left_out_of, sql_name, type_name, why_text
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.search.programs.sql.statement import Statement
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import one_line

_SHOWN_CHARS = 60
_CASTS_TO_A_NUMBER = re.compile(r"[-+]?[0-9]*+\.?[0-9]*+(?:[eE][-+]?[0-9]++)?")
_WRITTEN_GAPS = ("NULL", "null", "None", "\\N", "N/A", "n/a", "NA", "NaN", "<none>")


def notices(statement: Statement, table_name: str, table: Table, columns: list[int]) -> Iterator[str]:
    """`columns` are those that the statement read."""
    yield left_out_of(table_name, table)
    ranked, equalities, sample = statement.ranked_names(), list(statement.equalities()), table.sample
    told = {name: sample.type(at).kind for at, name in enumerate(sample.names)} if sample is not table else {}
    for column in columns:
        name, column_type = table.names[column], table.type(column)
        shown = one_line(sql_name(name), _SHOWN_CHARS)
        constants = [(text, is_string) for other, text, is_string in equalities if other == name.lower()]
        if told.get(name, column_type.kind) != column_type.kind:
            yield f"By all its cells, {shown} is {type_name(column_type, 0)}, where the sample had {told[name]}."
            yield column_type.odd_cell and why_text(table, column)
        elif column_type.odd_cell and (name.lower() in ranked or any(not is_string for _, is_string in constants)):
            yield why_text(table, column)
        if column_type.odd_cell and name.lower() in statement.names_tried_as_numbers():
            yield _lost_in_a_cast(table, column, shown)
        if column_type.in_utc and name.lower() in statement.computed_names():
            yield f"{shown} has several time zones, so it is compared and taken apart in UTC."
        if column_type.kind == "text" and name.lower() in statement.names_tested_for_null():
            gap = next((gap for gap in _WRITTEN_GAPS if gap in table.cells(column)), "")
            yield gap and f"Some cells of {shown} are the text '{gap}', which is not null."
        if column_type.kind == "text":
            yield from (_near_miss(table, column, shown, text) for text, is_string in constants if is_string)


def _lost_in_a_cast(table: Table, column: int, name: str) -> str:
    """Where most cells are plain numbers, and a sum would silently lack the others."""
    cells = [str(cell) for cell in table.cells(column) if cell is not None and cell not in MISSING]
    lost = [cell for cell in cells if not _CASTS_TO_A_NUMBER.fullmatch(cell)]
    if not 0 < len(lost) < len(cells):
        return ""
    return f'try_cast makes NULL of {plural(len(lost), "cell")} of {name}, such as "{one_line(lost[0], _SHOWN_CHARS)}".'


def _near_miss(table: Table, column: int, name: str, constant: str) -> str:
    """For a constant that equals no cell, but would if it were written a little differently."""
    cells = table.cells(column)
    if not constant:
        return f"Empty cells are NULL: write {name} is null." if table.empty_is_null and "" in cells else ""
    if constant in cells:
        return ""
    folded = constant.strip().casefold()
    near = next((cell for cell in cells if isinstance(cell, str) and cell.strip().casefold() == folded), None)
    return "" if near is None else f"No {name} is '{constant[:_SHOWN_CHARS]}', but some are '{near[:_SHOWN_CHARS]}'."
