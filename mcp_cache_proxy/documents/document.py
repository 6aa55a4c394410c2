"""A result as a reader sees it: all its parts, each in its own format."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from mcp_cache_proxy.documents.address import Address, InPart, Lines, Name, TimeSpan
from mcp_cache_proxy.documents.binary import Blob
from mcp_cache_proxy.documents.part import Origin, Part, Passage
from mcp_cache_proxy.documents.plain import Plain
from mcp_cache_proxy.documents.table import Table


class Note(Plain):
    """Short text around the data: a page's address, a warning, a paging notice."""

    incidental = True


class Document:
    def __init__(
        self, texts: Sequence[str], parts: Sequence[Part], blobs: Sequence[Blob] = (), untrusted_tag: str = ""
    ) -> None:
        """`texts` are exact. `untrusted_tag` names the tags that the server put around data that it does not trust."""
        self.texts, self.parts, self.blobs, self.untrusted_tag = texts, parts, blobs, untrusted_tag
        self.main = max(parts, key=lambda part: (not part.incidental, len(part.text)), default=Plain(""))
        """The largest part that is no note or wrapper."""
        several = sum(not part.incidental for part in parts) > 1
        for number, part in enumerate(parts, 1):
            part.number = number
            part.shares_lines = part.origin is self.main.origin
            part.stands_alone = part is self.main and not several

    @cached_property
    def text(self) -> str:
        """Exactly what the server sent."""
        return "\n".join(self.texts)

    @property
    def numbered_text(self) -> str:
        """The text in which a bare `line 7` counts: the result's, or that of a payload that makes up most of it."""
        return self.main.origin.text

    @cached_property
    def tables(self) -> list[Table]:
        """Of all parts, in order."""
        return [table for part in self.parts for table in part.tables]

    @cached_property
    def exact(self) -> Part:
        """Part 0: the text as it was sent, with its escapes, colour codes and base64."""
        exact = Plain(self.text)
        exact.shares_lines = not self.main.origin.embedded
        return exact

    @cached_property
    def sources(self) -> list[Part]:
        """What the parts leave out, such as markup, as plain text."""
        if self.blobs:
            return [self.exact]
        return [Plain(part.text).in_place_of(part) for part in self.parts if not part.verbatim]

    def marked(self, text: str) -> str:
        """Text of the result, between the server's own tags if it marked its data as untrusted."""
        return f"<{self.untrusted_tag}>\n{text}\n</{self.untrusted_tag}>" if self.untrusted_tag and text else text

    def read(self, address: Address) -> list[tuple[Part, Passage]]:
        """All that stands at an address. `part.where(passage)` prints the place of each."""
        match address:
            case InPart(number, inner) if number <= len(self.parts):
                part = self.parts[number - 1] if number else self.exact
                return _read(part, inner) if inner is not None else [(part, Passage(address, part.read_all()))]
            case InPart():
                return []
            case Lines():
                return _read(self.main, address)
            case Name() | TimeSpan():
                return [found for part in self.parts for found in _read(part, address)]
        if self.main.stands_alone and (found := _read(self.main, address)):
            return found
        return [found for part in self.parts for found in _read(part, address)]

    def names(self) -> Iterator[str]:
        return (name for part in self.parts for name in part.names())


def _read(part: Part, address: Address) -> list[tuple[Part, Passage]]:
    passages = _lines(part.origin, address) if isinstance(address, Lines) else part.read(address)
    return [(part, passage) for passage in passages]


def _lines(origin: Origin, asked: Lines) -> list[Passage]:
    """As many of the lines as there are."""
    first = max(asked.first, 1)
    lines = origin.text.removesuffix("\n").split("\n", asked.last)[first - 1 : asked.last]
    return [Passage(Lines(first, first + len(lines) - 1), "\n".join(lines))] if lines else []
