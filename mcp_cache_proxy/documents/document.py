"""A result as a reader sees it: all its parts, each in its own format."""

from collections.abc import Sequence
from functools import cached_property

from mcp_cache_proxy.documents.binary import Blob
from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.documents.plain import Plain
from mcp_cache_proxy.documents.table import Table


class Document:
    def __init__(self, texts: Sequence[str], parts: Sequence[Part], blobs: Sequence[Blob] = ()) -> None:
        self.texts, self.parts, self.blobs = texts, parts, blobs

    @cached_property
    def text(self) -> str:
        return "\n".join(self.texts)

    @cached_property
    def tables(self) -> list[Table]:
        """Of all parts, in order."""
        return [table for part in self.parts for table in part.tables]

    @cached_property
    def main(self) -> Part:
        """The part that the result is about."""
        wrappers = [part for part in self.parts if isinstance(part, Note) or getattr(part, "elsewhere", None)]
        return max(self.parts, key=lambda part: (part not in wrappers, len(part.text)), default=Plain(""))

    @cached_property
    def sources(self) -> list[Part]:
        """What the parts leave out, such as markup, as plain text."""
        if self.blobs:
            return [Plain(self.text)]
        return [placed(Plain(part.text), part.first_line, part.label) for part in self.parts if not part.verbatim]


class Note(Plain):
    """Short text around the data: a page's address, a warning, a paging notice."""


def placed(view: Part, line: int, label: str) -> Part:
    view.first_line, view.label = line, label
    return view
