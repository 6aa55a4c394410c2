"""A document's tables as the model is told of them: their names in SQL, their columns and types, a first statement."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from mcp_cache_proxy.documents.column import ColumnType
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, one_line, stack

_KEYWORDS = """
    all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check
    collate collation column columns concurrently constraint create cross default deferrable desc describe distinct
    do else end except false fetch for foreign freeze from full generated glob group having ilike in initially inner
    intersect into is isnull join lambda lateral leading left like limit map natural not notnull null offset on only
    or order outer overlaps pivot pivot_longer pivot_wider placing positional primary qualify references returning
    right select semi show similar some struct summarize symmetric table tablesample then to trailing true try_cast
    tuple union unique unpack unpivot using variadic verbose when where window with
"""
RESERVED = frozenset(_KEYWORDS.split())
"""The words that DuckDB takes for a column's name only in quotes."""

_NAME_CHARS = 80
_LEAST_ROOM = 160
"""A table is described in no less, or not at all."""
_SPARE_CHARS = 60
"""So much more is taken for the fields of structs, such as `name.common`."""
_MOST_GROUPS = 60
"""A column with more distinct values is no category."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_name(name: str) -> str:
    """As it must be written in a statement."""
    return name if name.isascii() and name.isidentifier() and name.lower() not in RESERVED else quoted(name)


def main_table(tables: Sequence[Table]) -> Table:
    """The one that SQL calls `t`."""
    return tables[0] if len(tables) == 1 else max(tables, key=lambda table: table.size)


def describe_tables(tables: Sequence[Table], room: int) -> str:
    """A line for each table, `t` first, in about `room` characters. Empty if there is none."""
    if len(tables) < 2:
        return describe("t", tables[0], room) if tables else ""
    main = main_table(tables)
    lines = [describe(f"t = t{tables.index(main) + 1}", main, max(room // 2, _LEAST_ROOM))]
    others = [(number, table) for number, table in enumerate(tables, 1) if table is not main]
    room -= len(lines[0])
    each = max(room // len(others), _LEAST_ROOM)
    for shown, (number, table) in enumerate(others):
        if room < _LEAST_ROOM // 2 and shown < len(others) - 1:
            return "\n".join([*lines, f"… {len(others) - shown} more, up to t{len(tables)}: `sql: show tables`"])
        lines.append(describe(f"t{number}", table, each))
        room -= len(lines[-1])
    return "\n".join(lines)


def describe(name: str, table: Table, room: int) -> str:
    """`t (713 rows): id integer, "first name" text, tags text[]`. Reads only the table's sample."""
    sample = table.sample
    facts = [one_line(table.title, _NAME_CHARS), plural(len(table.rows), "row")]
    if sample is not table:
        facts.append(f"columns as in a sample of {len(sample.rows):,}")
    label = f"{name} ({', '.join(filter(None, facts))})"
    columns = list(islice(columns_of(table, 0), room))
    # Every column's name matters more than the fields inside any one.
    spare = max(room - len(label) - len(", ".join(columns)), _SPARE_CHARS)
    for depth in (1, 2):
        for at, fuller in enumerate(islice(columns_of(table, depth), len(columns))):
            if (more := len(fuller) - len(columns[at])) <= spare:
                columns[at], spare = fuller, spare - more
    return listing(label, columns, len(sample.names), room + 2 * _SPARE_CHARS, ", ") or label


def columns_of(table: Table, depth: int) -> Iterator[str]:
    """Each with its type in the table's sample."""
    return (_column(name, table.sample.type(at), depth) for at, name in enumerate(table.sample.names))


def left_out_of(name: str, table: Table) -> str:
    """Says which lines are no rows of the table, and which rows may have been misread, if there are any."""
    return stack(
        listing(f"Not rows of {name}", table.left_out, len(table.left_out), 2 * _LEAST_ROOM),
        listing(f"In {name}", table.caveats, len(table.caveats), 2 * _LEAST_ROOM, " "),
    )


def first_statement(tables: Sequence[Table]) -> str:
    """One that works, and that a model may well want: a count by the first column of `t` that is a category."""
    sample = main_table(tables).sample
    for at, name in enumerate(sample.names):
        if sample.type(at).kind in ("text", "boolean") and re.fullmatch(r"[^\x00-\x1f]{1,40}", name):
            cells = [cell for cell in sample.cells(at) if cell not in (None, "")]
            if 1 < len(set(cells)) <= min(_MOST_GROUPS, len(cells) // 4):
                return f"select {sql_name(name)}, count(*) from t group by 1 order by 2 desc"
    return "select count(*) from t"


def type_name(column: ColumnType, depth: int) -> str:
    """With the fields of structs down to this depth."""
    match column.kind:
        case "list":
            return f"{type_name(column.item, depth)}[]"
        case "map":
            return f"map of {type_name(column.item, depth)}"
        case "struct" if depth:
            fields = (_column(name, member, depth - 1) for name, member in column.members.items())
            return "{" + listing("", fields, len(column.members), depth * _LEAST_ROOM, ", ").removeprefix(": ") + "}"
    return column.kind


def _column(name: str, column: ColumnType, depth: int) -> str:
    return f"{clip(sql_name(name), _NAME_CHARS)} {type_name(column, depth)}"


def why_text(table: Table, column: int) -> str:
    """For a column that looks like numbers or dates, but compares as text in JSON: a cell that shows why."""
    column_type = table.type(column)
    cell, reason = column_type.odd_cell, column_type.reason
    if column_type.kind in ("date", "timestamp"):
        spelled = (cell for cell, plain in column_type.plain.items() if plain and plain[:4] != cell[:4])
        cell, reason = min(spelled, default=""), "does not start with its year. SQL reads it as a date"
    if not cell:
        return ""
    cells = table.cells(column)
    place = f" in {table.address_of(cells.index(cell))}" if table.address_of and cell in cells else ""
    return odd_text(clip(sql_name(table.names[column]), _NAME_CHARS), cell, reason, place)


def odd_text(name: str, cell: str, reason: str, place: str = "") -> str:
    shown = one_line(cell, _NAME_CHARS // 2)
    return f'Column {name} is text, and is compared and sorted as text: "{shown}"{place} {reason}.'
