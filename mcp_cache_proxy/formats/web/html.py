"""HTML pages and fragments."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING

from mcp_cache_proxy.documents.address import Address, Name, Selector
from mcp_cache_proxy.documents.part import Example, Passage
from mcp_cache_proxy.formats.looks import HEAD_CHARS
from mcp_cache_proxy.formats.web import outline, selectors
from mcp_cache_proxy.formats.web.html_limits import HARMLESS_TAGS, refuse_if_slow
from mcp_cache_proxy.formats.web.html_nodes import Reader
from mcp_cache_proxy.formats.web.html_pieces import ANCHORS_A_PIECE, Parsed, Piece, count_ids, in_pieces
from mcp_cache_proxy.formats.web.nodes import FIELDS, TICKS, Anchor, Node
from mcp_cache_proxy.formats.web.page import WebPage
from mcp_cache_proxy.formats.web.rendering import Rendering
from mcp_cache_proxy.formats.web.stretches import WHOLE_CHARS
from mcp_cache_proxy.formats.web.writer import Box
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import listing, one_line, stack

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_OPENING = re.compile(
    r"""
    ^[ \t\ufeff]*+ <
    (?: (?P<page> !doctype\ html|html|head|body ) | div|section|main|table|ul|article|p|h1|form|nav ) [\s>]
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_CODE = re.compile(r"(?m)^(?:```|import |export |def |function )")
_LEAD_CHARS = 1500
"""How much prose may stand before the first tag."""
_KEPT_TREES = 4
_TITLE_CHARS, _FORM_CHARS = 150, 110
_FORMS_READ = 50
"""From each end of the page."""


class Html(WebPage):
    name = "HTML"
    outlined_marks = (("dialog", '"alert"'), ("aria-invalid",), (" checked",), ("<form",))
    stretches: Sequence[Piece]

    def __init__(self, text: str) -> None:
        """Raises ValueError for a page that would take too long to parse."""
        super().__init__(text)
        refuse_if_slow(text)
        is_large = len(text) > WHOLE_CHARS
        if is_large or text.count("<") > HARMLESS_TAGS:
            self.stretches, self._ids = in_pieces(text)
        if not is_large:
            self.stretches = [Piece(text, 0, len(text))]
        parsed = lru_cache(_KEPT_TREES)(Piece.parse)
        for piece in self.stretches:
            piece.parsed = partial(parsed, piece)
        if not is_large:
            self._ids = count_ids(self.stretches[0].parsed().tree)

    @classmethod
    def start_in(cls, text: str) -> int | None:
        head = text[:HEAD_CHARS]
        first = _OPENING.search(head, 0, _LEAD_CHARS)
        if not first or _CODE.search(head, 0, first.start()):
            return None
        if first["page"]:
            return first.start()
        is_bare = "<" not in head[: first.start()] and not re.search(r"\n#+ ", head)
        return first.start() if is_bare and text[-_LEAD_CHARS:].rstrip().endswith(">") else None

    @cached_property
    def title(self) -> str:
        title = self.stretches[0].parsed().tree.css_first("head > title")
        return one_line(title.text(), _TITLE_CHARS) if title else ""

    def parsed_whole(self) -> Parsed:
        """A large page's tree is not kept, for its size."""
        return self.stretches[0].parsed() if len(self.stretches) == 1 else Parsed(self.text)

    def address_of(self, anchor: Anchor, text: str) -> Address:
        if not isinstance(anchor, int):
            return Selector(("body",))
        parsed = self._parsed_at(anchor)
        return self.selector(parsed, parsed.element(anchor))

    def selector(self, parsed: Parsed, element: LexborNode) -> Selector:
        return selectors.selector(parsed.steps_up(element), self._ids)

    def read(self, address: Address) -> Sequence[Passage]:
        """What we print for an element is no name: `body` is not the section "Request body"."""
        return () if isinstance(address, Name) and selectors.is_ours(address.text) else super().read(address)

    def select(self, address: Address) -> Iterable[tuple[Address, Sequence[Node]]]:
        if not isinstance(address, Selector) or not selectors.is_path(str(address)):
            return
        parsed = self.parsed_whole()
        elements = selectors.matching(parsed.tree, str(address))
        reader, chosen = Reader(parsed.tree), {element.mem_id for element in elements}
        for element in elements:
            if not _is_inside(element, chosen):
                yield self.selector(parsed, element), list(reader.nodes(element))

    def describe(self, seen: Rendering, room: int) -> str:
        forms = [box for box in seen.written.regions if box.role == "form"]
        kinds: dict[str, list[str]] = {}
        for form in forms[:_FORMS_READ] + forms[_FORMS_READ:][-_FORMS_READ:]:
            told = self._form(seen, form)
            kinds.setdefault(re.sub(r"\d+", "", told), []).append(told)
        rarest = (first + (" and more like it" if others else "") for first, *others in sorted(kinds.values(), key=len))
        return stack(
            self.title and f"Title: {self.title}",
            outline.state(seen, room),
            outline.headings(seen, room // 2),
            listing(plural(len(forms), "form"), rarest, len(kinds), room * 2 // 5),
            outline.link_count(seen),
        )

    def example(self) -> Example | None:
        tree = self.stretches[0].parsed().tree
        query = next((query for query in ("form", "h2", "table", "a[href]") if tree.css_first(query)), None)
        return Example("Select elements", query, "css") if query else None

    def _parsed_at(self, anchor: int) -> Parsed:
        return self.stretches[anchor // ANCHORS_A_PIECE].parsed()

    def _form(self, seen: Rendering, form: Box) -> str:
        assert isinstance(form.anchor, int)
        action = self._parsed_at(form.anchor).element(form.anchor).attributes.get("action")
        fields = (box for box in seen.controls_in(form.start, form.end) if box.role in FIELDS or box.role in TICKS)
        names = dict.fromkeys(box.state.partition("[name=")[2].partition("] [")[0].removesuffix("]") for box in fields)
        told = f"{f'→ {action} ' if action else ''}({', '.join(filter(None, names))})"
        return f"{seen.place_of(form)} {one_line(told, _FORM_CHARS)}"


def _is_inside(element: LexborNode, others: set[int]) -> bool:
    above = element.parent
    while above is not None and above.mem_id not in others:
        above = above.parent
    return above is not None
