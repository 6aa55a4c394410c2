"""What JSONPath and jq share: the data that they see, and a page of values."""

import re
from collections.abc import Iterable

from msgspec import Raw

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.documents.part import NoFocus
from mcp_cache_proxy.formats.json.values import decode, pruned
from mcp_cache_proxy.search.page import Found, Page, Request, past_the_end
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Buffer, loads
from mcp_cache_proxy.support.wording import stack

_USUAL_CHARS = 4000
_USUAL_VALUES = 50


def data_of(document: Document, query: str) -> Buffer:
    """The largest part that is data. A JSON object stays the root, even where one of its fields is a part too."""
    for part in sorted(document.parts, key=lambda part: (part.label.startswith("$"), -len(part.text))):
        if (data := part.data()) is not None:
            return data
    cause = f"This result is {document.main.name}, not JSON or a table"
    for text in sorted(document.texts, key=len, reverse=True):  # A small block beside the text, or a bare value.
        try:
            return loads(text.encode(), Raw)
        except ValueError as error:
            if re.match(r'\s*(?:\[\s*)?\{\s*"', document.main.text) and text in document.main.text:
                cause = f"This result starts like JSON but does not parse ({error})"
    other = ', or select elements with mode="css"' if document.main.name == "HTML" else ""
    raise UserError(f"{cause}. Search it by keywords or /regex/{other}.")


def pitfalls(document: Document, request: Request) -> list[str]:
    return []


def page_of(document: Document, headline: str, values: Iterable[tuple[str, str]], total: int, request: Request) -> Page:
    """`values` are a place and JSON text each, from the request's offset on."""
    if request.offset >= total:
        return past_the_end(headline, request)
    room, page = request.room(_USUAL_CHARS, request.most_chars), Page(headline)
    for offset, (where, json) in enumerate(values, request.offset):
        if page.hits and (len(page.hits) >= (request.limit or _USUAL_VALUES) or min(len(json), 600) > room):
            page.next_offset = offset
            break
        size = room if page.hits or total == 1 or request.limit == 1 else room // 2
        if len(json) > size:
            page.advice = (
                f"… marks what is left out of a value of {len(json):,} characters. Select inside it or slice it "
                "([10:20]); limit=1 gives one value all the room."
            )
            json = pruned(decode(json), NoFocus(), size)
        page.hits.append(Found(where, json, offset))
        room -= len(where) + len(json) + 3
    page.advice = stack(page.advice, *pitfalls(document, request))
    return page
