"""Mode `css`. Runs in the worker."""

from selectolax.lexbor import LexborNode, SelectolaxError

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.formats.web.html import Html
from mcp_cache_proxy.formats.web.html_pieces import Parsed
from mcp_cache_proxy.formats.web.selectors import matching
from mcp_cache_proxy.search.page import Hit, Measure, Page, Request, fill_page
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.wording import clip, stack

_MEASURE = Measure("element", "elements", usual_hits=20, usual_chars=2500, chars_each=600, least_chars=500)
_CODE = ("script", "style")


def search(document: Document, request: Request) -> Page:
    pages = [(part, part.parsed_whole()) for part in document.parts if isinstance(part, Html)]
    if not pages:
        raise UserError(f"This result is {document.main.name}, not HTML. Search it by keywords or /regex/.")
    try:
        found = [(page, parsed, element) for page, parsed in pages for element in matching(parsed.tree, request.query)]
    except SelectolaxError:
        raise UserError('Not a valid CSS selector. Examples: form, h2 > a, input[name="email"]') from None
    shown = max(min(len(found) - request.offset, request.limit or _MEASURE.usual_hits), 1)
    room = max(request.room(_MEASURE.usual_chars, _MEASURE.chars_each) // shown, _MEASURE.least_chars)
    shortened = set()

    def show(item: tuple[Html, Parsed, LexborNode], _: int) -> Hit:
        page, parsed, element = item
        place, markup = page.place(page.selector(parsed, element)), " ".join((element.html or "").split())
        if len(markup) > room:
            markup = f"{clip(markup[: markup.find('>') + 1], room // 2)} {clip(_text(element), room)}"
            shortened.add(place)
        return Hit(place, markup)

    page = fill_page(request, found, show, _MEASURE)
    if first := next((hit.where for hit in page.hits if hit.where in shortened), None):
        advice = f"Long elements are given as their start tag and text. Select inside them, or read: {first}"
        page.advice = stack(page.advice, advice)
    return page


def _text(element: LexborNode) -> str:
    if element.tag not in _CODE:
        element = element.clone()
        element.strip_tags(list(_CODE))
    return " ".join(element.text(separator=" ").split())
