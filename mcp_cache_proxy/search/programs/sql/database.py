"""DuckDB, shut off from the machine, and the columns that have been loaded into it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from mcp_cache_proxy.documents.column import ColumnType, spelling_of
from mcp_cache_proxy.documents.schema import quoted
from mcp_cache_proxy.documents.table import Table, encode
from mcp_cache_proxy.search.programs.sql.statement import READ_ONLY, Statement
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Json, dumps, loads

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    # With more, groups come in another order each time, and pages would overlap.
    "threads": 1,
}
_LOCK = """
    set global TimeZone = 'UTC';
    set enable_external_access = false;
    set allowed_configs = ['old_implicit_casting', 'memory_limit', 'max_memory'];
    set lock_configuration = true;
"""
_MEMORY_BYTES, _BYTES_PER_CHAR = 400_000_000, 20
_CELLS_AT_ONCE = 2000
"""DuckDB reads many short arrays four times as fast as one long one."""
_SQL_TYPES = {"text": "VARCHAR", "integer": "BIGINT", "number": "DOUBLE"}


class Database:
    """A column is loaded when a statement first needs it, and stays."""

    def __init__(self) -> None:
        self._connection = duckdb.connect(config=_SETTINGS)
        with suppress(duckdb.Error):  # Models write `x -> x + 1`, which DuckDB means to drop along with this setting.
            _run(self._connection, "set global lambda_syntax = 'ENABLE_SINGLE_ARROW'")
        _run(self._connection, _LOCK)
        self._loaded: dict[Table, dict[int, str]] = {}
        """For each column, the table of DuckDB's that holds it."""
        self._numbers = count()

    def make_room(self, chars: int) -> None:
        """For results of this length. It is about half of the worker's limit: the results themselves need the rest."""
        _run(self._connection, f"set memory_limit = '{_MEMORY_BYTES + _BYTES_PER_CHAR * chars}B'")

    def split(self, query: str) -> list[str]:
        return [statement.query for statement in self._connection.extract_statements(query)]

    def parse(self, text: str) -> Statement:
        """Raises UserError for all but a SELECT."""
        tree = loads(_run(self._connection, "select json_serialize_sql(?)", text)[0][0].encode(), Json)
        if tree["error"]:
            is_pivot = "pivot" in text.lower()
            raise UserError("List the values of a PIVOT here: on state in ('open', 'paid')." if is_pivot else READ_ONLY)
        return Statement(text, tree["statements"][0]["node"])

    def keep_only(self, tables: Collection[Table]) -> None:
        for table in [table for table in self._loaded if table not in tables]:
            for holder in set(self._loaded.pop(table).values()):
                _run(self._connection, f"drop table {holder}")

    def load(self, table: Table, columns: Collection[int]) -> None:
        loaded = self._loaded.setdefault(table, {})
        if not (wanted := [column for column in columns if column not in loaded]):
            return
        table.read(wanted)
        holder = f"loaded_{next(self._numbers)}"
        shapes = {column: _literal(dumps([_sql_type(table.type(column))])) for column in wanted}
        cells = ", ".join(f"unnest(from_json_strict(c{at}, {shape})) as c{at}" for at, shape in shapes.items())
        arrays = ", ".join(f"unnest(?::varchar[]) as c{column}" for column in wanted)
        arguments = (_json_arrays(table, column) for column in wanted)
        _run(self._connection, f"create table {holder} as select {cells} from (select {arrays})", *arguments)
        loaded |= dict.fromkeys(wanted, holder)

    @contextmanager
    def showing(self, tables: Mapping[tuple[str, ...], Table], loosely: bool) -> Iterator[DuckDBPyConnection]:
        """A connection that knows the loaded columns of these tables by these names. Nothing done on it lasts.

        `loosely` lets a function for text take a date or a number.
        """
        _run(self._connection, f"set global old_implicit_casting = {loosely}")
        with self._connection.cursor() as cursor:  # Closing it rolls back.
            cursor.begin()
            for path, table in tables.items():
                if len(path) > 1:
                    _run(cursor, f"create schema if not exists {quoted(path[0])}")
                _run(cursor, f"create view {'.'.join(map(quoted, path))} as {self._select(table)}")
            yield cursor

    def _select(self, table: Table) -> str:
        if not (loaded := self._loaded.get(table)):  # As for count(*).
            return f'select null as " " from range({len(table.rows)})'
        columns = ", ".join(f"c{column} as {quoted(table.names[column])}" for column in sorted(loaded))
        return f"select {columns} from {' positional join '.join(f'main.{holder}' for holder in set(loaded.values()))}"


def _run(connection: DuckDBPyConnection, statement: str, *arguments: object) -> list[Any]:
    return connection.execute(statement, arguments).fetchall()


def _json_arrays(table: Table, column: int) -> list[str]:
    column_type, cells = table.type(column), table.cells(column)
    is_all_text = column_type.kind == "text" and set(map(type, cells)) <= {str, type(None)}
    if not is_all_text and (plain := _converter(column_type)):
        cells = list(map(plain, cells))
    if table.empty_is_null and column_type.kind == "text" and "" in cells:
        cells = [cell or None for cell in cells]
    return [encode(cells[at : at + _CELLS_AT_ONCE]).decode() for at in range(0, len(cells), _CELLS_AT_ONCE)]


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _sql_type(column: ColumnType) -> str:
    match column.kind:
        case "struct":
            return f"STRUCT({', '.join(f'{quoted(name)} {_sql_type(each)}' for name, each in column.members.items())})"
        case "list":
            return f"{_sql_type(column.item)}[]"
        case "map":
            return f"MAP(VARCHAR, {_sql_type(column.item)})"
    return "TIMESTAMPTZ" if column.local_days else _SQL_TYPES.get(column.kind, column.kind.upper())


def _converter(column: ColumnType) -> Callable[[Any], Any] | None:
    """What turns a cell into JSON that DuckDB casts to its type. None if it is that already."""
    members = {name: _converter(member) or _same for name, member in column.members.items()}
    item, plain = members.get("", _same), column.plain
    match column.kind:
        case "struct":
            return lambda cell: None if cell is None else {name: each(cell.get(name)) for name, each in members.items()}
        case "list":
            return lambda cell: cell and list(map(item, cell))
        case "map":
            return lambda cell: cell and {key: item(value) for key, value in cell.items()}
        case "text":
            return lambda cell: None if cell is None else spelling_of(cell)
    return (lambda cell: plain.get(cell, cell)) if plain else None


def _same(cell: Any) -> Any:
    return cell
