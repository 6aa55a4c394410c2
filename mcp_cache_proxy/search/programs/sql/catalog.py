"""The names by which a statement knows the tables of stored results."""

import re
from collections.abc import Iterable, Mapping

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.documents.schema import describe, describe_tables, main_table
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.support.wording import stack

_LISTING_CHARS = 1500
_NO_GUESS = r"t\d++|controls|(?:resp|sqlite|duckdb|pg)_.*|.*[./].*"
"""Names that mean something else: another table, a database's own catalogue, or a file."""


class _LinesTable(Table):
    empty_is_null = False

    def __init__(self, text: str) -> None:
        super().__init__(("n", "text"), text.removesuffix("\n").split("\n"), types={"text": "text"})

    def cells(self, column: int) -> list[object]:
        return list(self.rows if column else range(1, len(self.rows) + 1))

    def _sample_size(self) -> int:
        return len(self.rows)


class Catalog:
    """The tables of one result. It does not keep the document alive."""

    def __init__(self, document: Document) -> None:
        self._parts, self._text, self.tables = document.parts, document.numbered_text, document.tables
        self.named: dict[str, Table] = {f"t{number}": table for number, table in enumerate(self.tables, 1)}
        """Those that have been asked for, and the result's own."""

    def table(self, name: str) -> Table | None:
        if name not in self.named and (table := self._made(name)) is not None:
            self.named[name] = table
        return self.named.get(name)

    def meant_by(self, name: str) -> str | None:
        """The table that a made-up name evidently stands for: the only one, or the only one with that title."""
        if re.fullmatch(_NO_GUESS, name):
            return None
        if len(self.tables) == 1:
            return "t"
        titled = [n for n, table in enumerate(self.tables, 1) if table.title.lower().rpartition(".")[2] == name]
        return f"t{titled[0]}" if len(titled) == 1 else None

    def every_table(self) -> Iterable[tuple[str, Table]]:
        names = [*(f"t{number}" for number in range(1, len(self.tables) + 1)), "controls", "lines"]
        return ((name, table) for name in names if (table := self.table(name)) is not None)

    def listing(self, room: int) -> str:
        controls = self.table("controls")
        return stack(
            describe_tables(self.tables, room),
            describe("controls", controls, room) if controls else "",
            "lines: n integer, text text",
        )

    def _made(self, name: str) -> Table | None:
        if name == "lines":
            return _LinesTable(self._text)
        if name == "t" and self.tables:
            return main_table(self.tables)
        if name == "controls" and (pages := [table for part in self._parts if (table := part.controls) is not None]):
            names = pages[0].names
            rows = [row for page in pages for row in page.rows]
            return pages[0] if len(pages) == 1 else Table(names, rows, types=dict.fromkeys(names, "text"))
        return None


def listing_of(catalogs: Mapping[str, Catalog]) -> str:
    """Every table with its columns, for an error about a name."""
    room = _LISTING_CHARS // len(catalogs)
    return stack(
        *(
            f"Tables{name and f' of {name}, as {name}.t and so on'}:\n{each.listing(room)}"
            for name, each in catalogs.items()
        )
    )
