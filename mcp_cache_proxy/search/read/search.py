"""The page of a `read`: each place under its address, in pieces, so that a page may end anywhere."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from mcp_cache_proxy.documents.address import InPart, Lines, Name
from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.documents.part import Part, Passage
from mcp_cache_proxy.search.links import Links
from mcp_cache_proxy.search.page import Hit, Measure, Page, Request, fill_page
from mcp_cache_proxy.search.read.places import QUOTED_CHARS, Located, Places
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

_MOST_PLACES = 50
_PIECE_CHARS = 300
"""Small enough for the smallest client. An offset counts pieces."""
_SHOWN_UNASKED_CHARS = 2500
"""The places that one name fits are shown, not only listed, if together they are no longer than this."""
_LISTING_CHARS = 2000


class _Text(NamedTuple):
    where: str
    text: str
    first_line: int | None = None
    """Of text that is whole lines of the document, but does not show their numbers."""


def search(document: Document, request: Request, links: Links) -> Page:
    gathering = _Gathering(document, links, request.context_lines or 0)
    gathering.read(request.query)
    whole = Measure(
        "piece",
        "pieces",
        usual_hits=request.most_chars,
        usual_chars=request.most_chars,
        chars_each=0,
        least_chars=_PIECE_CHARS,
    )
    pieces = _pieces(gathering.texts, request)
    page = fill_page(replace(request, limit=None), pieces, lambda piece, room: piece, whole)
    page.headline, page.notice = "", stack(*gathering.remarks)
    page.total = page.total or gathering.listed
    return page


class _Gathering:
    def __init__(self, document: Document, links: Links, context_lines: int) -> None:
        self._document, self._links, self._places = document, links, Places(document, context_lines)
        self.texts: list[_Text] = []
        self.remarks: list[str] = []
        self.listed = 0
        """How many places were listed instead of shown."""

    def read(self, query: str) -> None:
        several = _split(query, r"\|")
        if len(several) > 1 and (located := self._places.find(query)) and located.address == Name(query):
            self._take(query, located)  # A heading may have a bar in it.
            return
        for typed in several:
            if self._read_one(typed):
                continue
            listed = _split(typed, ",")
            if len(listed) > 1 and all(map(self._places.find, listed)):
                for each in listed:
                    self._read_one(each)
            else:
                self.remarks.append(self._places.instead(typed))

    def _read_one(self, typed: str) -> bool:
        located = None if typed == "all" else self._places.find(typed)
        if typed.lower() == "changes" and (typed.islower() or not located):
            try:
                self.texts.append(_Text("", self._links.changes()))
                return True
            except UserError as error:
                self.remarks.append(str(error))
        if located:
            self._take(typed, located)
        elif typed.lower() == "all":
            self.texts += [_Text("", part.read_all()) for part in self._document.parts[:1]]
            self.texts += [_whole(part) for part in self._document.parts[1:]]
        return bool(located) or typed.lower() in ("all", "changes")

    def _take(self, typed: str, located: Located) -> None:
        asked, passages = located
        if isinstance(asked, InPart) and asked.inner:
            asked = asked.inner
        if isinstance(asked, Name) and len(passages) > 1 and not re.search(r"[*?]|/$", asked.text):
            label = f'"{clip(typed, QUOTED_CHARS)}" fits {plural(len(passages), "place")}'
            if sum(len(passage.text) for _, passage in passages) > _SHOWN_UNASKED_CHARS:
                places = (part.where(passage) for part, passage in passages)
                self.remarks.append(listing(f"{label}. Read one", places, len(passages), _LISTING_CHARS, "\n"))
                self.listed += len(passages)
                return
            self.remarks.append(f"{label}.")
        for part, passage in passages:
            text = stack(passage.header, passage.text.removesuffix("\n"))
            if not isinstance(lines := passage.address, Lines):
                self.texts.append(_Text(part.where(passage), text))
            elif isinstance(asked, Lines):
                self.texts.append(_Text(part.where(passage), _numbered(passage, lines)))
                if lines.last < asked.last:
                    self.remarks.append(f"The text ends at line {lines.last}.")
            else:
                self.texts.append(_Text(part.where(passage), text, None if passage.header else lines.first))


def _split(query: str, separator: str) -> list[str]:
    """Not inside brackets, where a key of a JSON path may hold anything."""
    pieces = re.findall(rf"(?:\[[^\[\]]*+\]|[^{separator}])++", query)
    if len(pieces) > _MOST_PLACES:
        raise UserError(f"Read at most {_MOST_PLACES} places at once.")
    return list(dict.fromkeys(filter(None, map(str.strip, pieces)))) or [query]


def _whole(part: Part) -> _Text:
    passage = Passage(InPart(part.number), part.read_all())
    return _Text(part.where(passage), passage.text)


def _numbered(passage: Passage, lines: Lines) -> str:
    return "\n".join(f"{number}: {line}" for number, line in enumerate(passage.text.split("\n"), lines.first))


def _pieces(texts: list[_Text], request: Request) -> Iterator[Hit]:
    offset = 0
    for where, text, first_line in texts:
        if request.as_json:
            yield Hit(where, text)
            continue
        start, header = 0, where and f"▸ {where}"
        while start < len(text) or not start:
            if start and offset == request.offset:
                line = "" if first_line is None else f" at line {first_line + text.count('\n', 0, start)}"
                header = f"▸ {where} (continued{line})" if where else ""
            end = start + _PIECE_CHARS
            end = end if end >= len(text) else (text.rfind("\n", start, end) + 1 or end)
            yield Hit("", text[start:end], header=header, runs_on=start > 0 and offset != request.offset)
            start, offset = end, offset + 1
