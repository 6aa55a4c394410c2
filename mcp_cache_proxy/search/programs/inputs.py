"""What jq and JSONPath run on: the data of each part, or else each of its tables as an array of records."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from msgspec import Raw

from mcp_cache_proxy.documents.address import JsonPath, Key
from mcp_cache_proxy.documents.document import Document, Note
from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.json.nodes import Node
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Buffer, loads
from mcp_cache_proxy.support.wording import clip, listing, one_line

_TITLE_CHARS = 80
_CAUSE_CHARS = 200


class Input:
    def __init__(self, part: Part, content: Buffer | Table, table_name: str = "") -> None:
        self.part, self._content = part, content
        self.is_incidental = part.incidental
        self.table = content if isinstance(content, Table) else None
        about = one_line((self.table and self.table.title) or part.label or part.name, _TITLE_CHARS)
        self.title = f"{table_name or f'part {part.number}'} ({about})"

    @cached_property
    def json(self) -> bytes:
        return self._content.json() if isinstance(self._content, Table) else bytes(self._content)

    @cached_property
    def root(self) -> Node:
        return Node(self.json)

    @cached_property
    def value(self) -> Any:
        return loads(self.json, object)

    @property
    def is_remark(self) -> bool:
        """Whether it is a short note without records, such as a paging cursor."""
        return self.is_incidental and isinstance(self.part, Note) and not self.part.tables

    def place(self, keys: tuple[Key, ...]) -> str:
        """A table's row may have an address of another kind."""
        if self.table and self.table.address_of and keys and isinstance(keys[0], int):
            row = self.table.address_of(keys[0])
            return self.part.place(JsonPath((*row.keys, *keys[1:])) if isinstance(row, JsonPath) else row)
        return self.part.place(JsonPath(keys))


class Inputs:
    def __init__(self, document: Document) -> None:
        """Raises UserError if there is no data."""
        self._unseen: list[str] = []
        self._refusal: UserError | None = None
        self.all = [found for part in document.parts for found in self._of(part, document)] or [self._bare(document)]
        if all(isinstance(one.part, Note) for one in self.all):
            for one in self.all:
                one.is_incidental = False

    @property
    def unseen(self) -> str:
        """Says which parts no program sees, if there are any."""
        return listing("Not seen, as it is no data", self._unseen, len(self._unseen), 2 * _CAUSE_CHARS)

    def _of(self, part: Part, document: Document) -> Iterator[Input]:
        cause = part.name
        try:
            if (data := part.data()) is not None:
                yield Input(part, data)
                return
        except UserError as error:
            cause = clip(str(error), _CAUSE_CHARS)
            if not part.incidental:
                self._refusal = error
        for table in part.tables:
            yield Input(part, table, f"t{document.tables.index(table) + 1}" if len(part.tables) > 1 else "")
        if not part.tables and not part.incidental and not any(_holds(other, part) for other in document.parts):
            self._unseen.append(f"part {part.number} ({cause})")

    def _bare(self, document: Document) -> Input:
        """A result that is only a number, a word or a string."""
        main = document.main
        cause = f"This result is {main.name}, not JSON or a table"
        self._unseen.clear()
        try:
            return Input(main, loads(document.text.encode(), Raw))
        except ValueError:
            if self._refusal:
                raise self._refusal from None
        if start := re.compile(r'(?m)^[ \t]*+(?:\[\s{0,20}+)?\{\s{0,20}+"').search(main.text, 0, 2 * _CAUSE_CHARS):
            try:
                loads(main.text[start.start() :].encode(), Raw)
            except ValueError as error:
                cause = f"This result starts like JSON but does not parse ({error})"
        other = ", or select elements with css: …" if main.name == "HTML" else ""
        raise UserError(f"{cause}. Search it by keywords or /regex/{other}.")


def _holds(wrapper: Part, payload: Part) -> bool:
    """A program sees the payload in a field as that field's string."""
    return wrapper.incidental and not isinstance(wrapper, Note) and payload.label.startswith("$")


_inputs: WeakKeyDictionary[Document, Inputs] = WeakKeyDictionary()


def inputs_of(document: Document) -> Inputs:
    """Built once for a document that the worker keeps."""
    if document not in _inputs:
        _inputs[document] = Inputs(document)
    return _inputs[document]
