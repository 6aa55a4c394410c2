"""A list of rows as Python prints it, which is how SQL servers answer."""

import csv
import io
from collections.abc import Container, Iterable
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Raw

from mcp_cache_proxy.documents.address import JsonPath
from mcp_cache_proxy.documents.excerpt import excerpt
from mcp_cache_proxy.documents.part import Example, Focus, Passage
from mcp_cache_proxy.formats.json.records import Json
from mcp_cache_proxy.formats.json.values import decode
from mcp_cache_proxy.formats.tables import columns
from mcp_cache_proxy.support.jsontext import dumps


class Rows(Json):
    name = "table of Python rows"
    folds = False

    def __init__(self, text: str, json: str) -> None:
        super().__init__(text, json)
        if not (isinstance(self.root.members, list) and self.root.head.startswith(b'[{"')):
            raise ValueError("no list of rows")
        self._rows: list[Raw] = self.root.members
        self._names = list(decode(self._rows[0]))
        if not all(isinstance(row, dict) and list(row) == self._names for row in self._profiled):
            raise ValueError("rows with different keys")

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        position = self.passages.node(index)[0].keys[0]
        row = decode(self._rows[int(position)])
        if not isinstance(row, dict) or list(row) != self._names:
            return super().show(index, focus, room, taken)
        text = excerpt(_line(row.values()), focus, max(room, 600))
        return Passage(JsonPath((position,)), text, header=_line(self._names))

    def outline(self, room: int) -> str:
        return columns.outline(self._names, self._columns, len(self._rows), _line(self._profiled[0].values()), room)

    def example(self) -> Example:
        return columns.example(self._names, self._columns)

    @cached_property
    def _profiled(self) -> list[Any]:
        step = columns.profiled_step(len(self._rows), len(self._names))
        return msgspec.json.decode(b"[%s]" % b",".join(self._rows[::step]), type=list)

    @cached_property
    def _columns(self) -> list[list[Any]]:
        cells = ([row[name] for row in self._profiled] for name in self._names)
        return [[dumps(cell) if type(cell) in (dict, list) else cell for cell in column] for column in cells]


def _line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cell if isinstance(cell, str) else dumps(cell) for cell in cells)
    return line.getvalue().rstrip("\r\n")
