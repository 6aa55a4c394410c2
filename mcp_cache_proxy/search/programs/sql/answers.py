"""From statements to pages of rows, or to an error that says how to mend them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import duckdb
from msgspec import Raw
from msgspec.structs import replace

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.documents.schema import columns_of, sql_name, why_text
from mcp_cache_proxy.documents.table import Table, encode, unique_names
from mcp_cache_proxy.search.page import MOST_COUNTED, Hit, Measure, Page, Request, fill_page
from mcp_cache_proxy.search.programs.sql.catalog import Catalog, listing_of
from mcp_cache_proxy.search.programs.sql.database import Database
from mcp_cache_proxy.search.programs.sql.notices import Notices
from mcp_cache_proxy.search.programs.sql.rows import CellSource, csv_line, spelled
from mcp_cache_proxy.search.programs.sql.statement import Statement
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

_MOST_STATEMENTS = 20
_MOST_NOTICES = 8
_ERROR_CHARS, _NAME_CHARS = 400, 80
_ROWS = Measure("row", "rows", usual_hits=200, usual_chars=6000, chars_each=1000, least_chars=1500)
_LIMITED_ROWS = _ROWS._replace(usual_hits=2000, usual_chars=20_000)
"""A statement with a LIMIT has said how many rows it wants."""

_HINTS = (
    (r"invalid timestamp field format: \"\d\d?:", "For a time of day, cast the column: time::time > '10:41'."),
    (r"invalid (?:date|timestamp) field format", "Write a whole date, '2026-03-01', or use year() and month()."),
    (
        r"Could not convert string|(?:compare|matches).*VARCHAR",
        "try_cast(replace(x, ',', '') as double) reads text as a number, and is NULL where it is none.",
    ),
)
"""For DuckDB's messages, the first that fits."""
_NEEDS_TEXT = r"No function matches.*\b(?:DATE|TIME|TIMESTAMP|BIGINT|DOUBLE)\b(?s:.*)VARCHAR"

_databases: WeakKeyDictionary[Document, Database] = WeakKeyDictionary()
_catalogs: WeakKeyDictionary[Document, Catalog] = WeakKeyDictionary()


def answer(documents: Mapping[str, Document], missing: Mapping[str, str], request: Request) -> Page:
    """`documents` go by their ids, and the one that is asked by "". `missing` says why other ids have none."""
    own = documents[""]
    if own not in _databases:
        _databases[own] = Database()
    database = _databases[own]
    database.make_room(sum(len(text) for each in documents.values() for text in each.texts))
    catalogs = {name: _catalogs.setdefault(document, Catalog(document)) for name, document in documents.items()}
    database.keep_only({table for catalog in catalogs.values() for table in catalog.named.values()})
    try:
        texts = database.split(request.query)
    except duckdb.Error as error:
        raise UserError(f"Not valid SQL: {_cause(error)}") from None
    if not 0 < len(texts) <= _MOST_STATEMENTS:
        raise UserError(f"Give from 1 to {_MOST_STATEMENTS} statements.\n{listing_of(catalogs)}")
    share = replace(request, most_chars=request.most_chars // len(texts))
    pages, failures = [], []
    for number, text in enumerate(texts, 1):
        try:
            pages.append(_StatementRun(database, catalogs, missing, share).page(text))
        except UserError as error:
            failures.append(error)
            pages.append(Page(f"Statement {number} failed. {error}"))
    if len(failures) == len(texts) or (failures and request.as_json):
        raise failures[0]
    return replace(pages[-1], earlier=pages[:-1])


class _StatementRun:
    """One statement."""

    def __init__(
        self, database: Database, catalogs: Mapping[str, Catalog], missing: Mapping[str, str], request: Request
    ) -> None:
        self._database, self._catalogs, self._missing, self._request = database, catalogs, missing, request
        self._tables: dict[tuple[str, ...], Table] = {}
        self._columns: dict[Table, list[int]] = {}
        """Those that it reads."""
        self._guess = ""

    def page(self, text: str) -> Page:
        try:
            statement = self._database.parse(text)
            if statement.lists_tables:
                return self._all_tables()
            self._load(statement)
            try:
                page = self._rows(statement, loosely=False)
            except duckdb.BinderException as error:
                if not re.search(_NEEDS_TEXT, str(error)):
                    raise
                page = self._rows(statement, loosely=True)
                page.advice = stack(page.advice, self._how_taken_as_text())
        except duckdb.FatalException, duckdb.InternalException:
            _databases.clear()  # It answers nothing more.
            raise UserError("DuckDB failed on this statement. Write it another way.") from None
        except duckdb.OutOfMemoryException:
            raise MemoryError from None
        except (duckdb.Error, OverflowError) as error:
            raise UserError(self._explained(error, text)) from None
        notices = Notices(statement)
        found = (
            notice
            for path, table in self._tables.items()
            for notice in notices.about(".".join(path), table, self._columns[table])
        )
        page.advice = stack(page.advice, self._guess, self._beside_t(), *_first_of(found))
        return page

    def _load(self, statement: Statement) -> None:
        unknown = []
        for path in statement.tables:
            if (table := self._table(path)) is not None:
                self._tables[path] = table
            elif len(path) > 1 or path[0] not in statement.own_tables:
                unknown.append(path)
        for path in unknown:
            own, shown = self._catalogs[""], clip(".".join(path), _NAME_CHARS)
            meant = own.meant_by(path[0]) if len(path) == 1 == len(unknown) else None
            if not meant or (table := own.table(meant)) is None or table in self._tables.values():
                cause = self._missing.get(path[0]) or f"There is no table {shown}."
                raise UserError(f"{cause}\n{listing_of(self._catalogs)}")
            self._tables[path], self._guess = table, f"{shown} was taken for {meant}."
        needs_all = statement.reads_unnamed_columns
        for table in self._tables.values():
            named = (at for at, name in enumerate(table.names) if needs_all or name.lower() in statement.names)
            self._columns[table] = list(named)
            self._database.load(table, self._columns[table])

    def _table(self, path: tuple[str, ...]) -> Table | None:
        match path:
            case (response_id,) if response_id and response_id in self._catalogs:
                return self._catalogs[response_id].table("t")
            case (name,):
                return self._catalogs[""].table(name)
            case (response_id, name) if response_id and response_id in self._catalogs:
                return self._catalogs[response_id].table(name)
        return None

    def _rows(self, statement: Statement, loosely: bool) -> Page:
        sources = [
            leaf
            for table, columns in self._columns.items()
            for at in columns
            for leaf in CellSource((table.names[at].lower(),), table.type(at), partial(table.cells, at)).leaves()
        ]
        with self._database.showing(self._tables, loosely) as connection:
            relation = connection.sql(statement.text)
            names, types = list(map(_as_typed, relation.columns)), [str(each) for each in relation.types]
            if "INTERVAL" in types:  # Python's own would turn months into days.
                casts = (f"#{at}::varchar" if each == "INTERVAL" else f"#{at}" for at, each in enumerate(types, 1))
                relation = relation.project(", ".join(casts))
            likeliest = [_behind(sources, statement, at, name.lower()) for at, name in enumerate(names)]

            def values(row: Sequence[Any]) -> list[Any]:
                cells = zip(row, types, likeliest, strict=True)
                return [Raw(cell) if cell and each == "JSON" else spelled(cell, near) for cell, each, near in cells]

            rows = relation.limit(MOST_COUNTED).iter_rows()
            return self._page(names, rows, values, _LIMITED_ROWS if statement.has_limit else _ROWS)

    def _all_tables(self) -> Page:
        rows = (
            (name, table.title or None, len(table.rows), ", ".join(columns_of(table, 1)))
            for name, table in self._catalogs[""].every_table()
        )
        return self._page(["name", "title", "rows", "columns"], rows, list, _ROWS)

    def _page(
        self, names: Sequence[str], rows: Iterable[Any], values: Callable[[Any], list[Any]], measure: Measure
    ) -> Page:
        header, keys = csv_line(names, self._request.most_chars // 4)[0], unique_names(names)
        whole_room = self._request.room(measure.usual_chars, measure.chars_each)
        cut_lines = set()

        def show(row: Sequence[Any], room: int) -> Hit:
            if self._request.as_json:
                return Hit("", encode(dict(zip(keys, values(row), strict=True))).decode())
            # A row that has no room here starts the next page. Only one that no page would hold is cut.
            line, is_cut = csv_line(values(row), whole_room)
            if is_cut:
                cut_lines.add(line)
            return Hit("", line, header=header)

        page = fill_page(self._request, rows, show, measure)
        if any(hit.text in cut_lines for hit in page.hits):
            page.advice = (
                "… marks where a long value is cut. Select fewer columns, or a stretch: substr(x, 5000, 5000)."
            )
        return page

    def _beside_t(self) -> str:
        """A list may come in several tables, of which `t` is only the largest."""
        if list(self._tables) != [("t",)]:
            return ""
        names = self._tables["t",].sample.names
        spellings = (set(names), set(unique_names([""] * len(names))))  # The later ones may have no header.
        alike = [
            f"{name} ({clip(table.title, _NAME_CHARS)}{', ' if table.title else ''}{plural(len(table.rows), 'row')})"
            for name, table in self._catalogs[""].named.items()
            if name[1:].isdecimal() and set(table.sample.names) in spellings
        ]
        label = "t is only the largest of these tables with the same columns"
        return listing(label, alike, len(alike), _ERROR_CHARS, ", ") if len(alike) > 1 else ""

    def _how_taken_as_text(self) -> str:
        """Only where that is not how the cells are spelled."""
        types = (table.type(at) for table, columns in self._columns.items() for at in columns)
        if any(each.kind in ("timestamp", "number") or (each.kind == "date" and each.plain) for each in types):
            return "A time or a number taken as text is spelled like 2026-03-02 09:30:00 and 12.5."
        return ""

    def _explained(self, error: Exception, text: str) -> str:
        hint = next((hint for pattern, hint in _HINTS if re.search(pattern, str(error).partition("\n")[0])), "")
        if (column := re.search(r'Referenced column ("[^"]++")', str(error))) and column[1] in text:
            hint = "A name takes \"double quotes\", and a string 'single' ones."
        odd = (
            why_text(table, at) for table, columns in self._columns.items() for at in columns if table.type(at).odd_cell
        )
        is_about_text = "try_cast" in hint
        is_about_a_name = isinstance(error, (duckdb.BinderException, duckdb.CatalogException))
        return stack(
            f"SQL failed: {_cause(error)}",
            *(_first_of(odd) if is_about_text else ()),
            hint,
            listing_of(self._catalogs) if is_about_a_name or is_about_text else "",
            *(_rarer_columns(".".join(path), table) for path, table in self._tables.items() if is_about_a_name),
        )


def _rarer_columns(name: str, table: Table) -> str:
    """Those that are in no row of the sample, and so in no listing."""
    known = set(table.sample.names)
    rarer = [clip(sql_name(each), _NAME_CHARS) for each in table.names if each not in known]
    return listing(f"Some rows of {name} also have", rarer, len(rarer), _ERROR_CHARS, ", ")


def _as_typed(name: str) -> str:
    """DuckDB names a column by its expression, in its own spelling."""
    return re.sub(r'"(\w+)"\(', r"\1(", name).replace("count_star()", "count(*)")


def _behind(sources: Sequence[CellSource], statement: Statement, position: int, name: str) -> list[CellSource]:
    """Those that a column of the answer may have come from, the likeliest first."""
    if statement.is_computed(position):
        return []
    names = statement.names_behind(position)
    named = [source for source in sources if source.path[-1] in names]
    likely = named or [source for source in sources if name in source.path or names & set(source.path)]
    return sorted(likely or sources, key=lambda source: name not in source.path)


def _first_of(found: Iterator[str]) -> list[str]:
    distinct = list(dict.fromkeys(filter(None, found)))
    more = len(distinct) - _MOST_NOTICES
    return [*distinct[:_MOST_NOTICES], f"… and {more} more such notices."] if more > 0 else distinct


def _cause(error: Exception) -> str:
    """Without the statement, and without candidates: DuckDB knows only the columns that were loaded."""
    message = re.split(r"\n\s*(?:LINE \d|Candidate)", str(error), maxsplit=1)[0]
    return clip(" ".join(re.sub(r"^[A-Za-z ]{1,30} Error: ", "", message).split()), _ERROR_CHARS)
