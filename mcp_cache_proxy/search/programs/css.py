"""Mode `css`. Runs in the worker."""

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.formats.web.html import Html
from mcp_cache_proxy.search.page import Found, Page, Request, past_the_end
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, one_line

_USUAL_HITS = 20


def search(document: Document, request: Request) -> Page:
    pages = [part for part in document.parts if isinstance(part, Html)]
    if not pages:
        raise UserError(f"This result is {document.main.name}, not HTML. Search it by keywords or /regex/.")
    try:
        # An element comes back once for each selector of a list that it matches.
        nodes = list({node.mem_id: (page, node) for page in pages for node in page.tree.css(request.query)}.values())
    except SelectolaxError:
        raise UserError('Not a valid CSS selector. Examples: form, h2 > a, input[name="email"]') from None
    headline = plural(len(nodes), "element") + "."
    if not nodes:
        return Page(headline, advice=f"What is there:\n{pages[0].outline(600)}")
    wanted = nodes[request.offset : request.offset + (request.limit or _USUAL_HITS)]
    if not wanted:
        return past_the_end(headline, request)
    room, page = request.room(2500, request.most_chars), Page(headline)
    size = max(room // len(wanted), 500)
    for offset, (part, node) in enumerate(wanted, request.offset):
        if room < 0:
            break
        markup = " ".join((node.html or "").split())
        if len(markup) > size:
            inner = LexborHTMLParser(markup)
            inner.strip_tags([] if node.tag in ("script", "style") else ["script", "style"])
            markup = clip(markup[: markup.find(">") + 1], size // 2) + " " + one_line(inner.text(separator=" "), size)
            page.advice = "Long elements are given as their start tag and text. Select inside them for the markup."
        page.hits.append(Found(part.selector(node), markup, offset))
        room -= len(markup) + len(page.hits[-1].where)
    following = request.offset + len(page.hits)
    page.next_offset = following if following < len(nodes) else None
    return page
