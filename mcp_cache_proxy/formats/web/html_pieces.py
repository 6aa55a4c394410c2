"""Parsing HTML in pieces, while keeping count of where each element stands in the whole page.

A parsed page takes fifteen times the memory of its text, and the parser's time grows with the square of the nesting.
So a large page is parsed a piece at a time, each after the start tags of the elements that are open where it begins.
"""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from mcp_cache_proxy.formats.web import nodes
from mcp_cache_proxy.formats.web.html_limits import FORMATTING_TAGS, MAX_DEPTH
from mcp_cache_proxy.formats.web.html_nodes import READ_AT_ONCE, Reader
from mcp_cache_proxy.formats.web.nodes import HEADING_LEVELS, TERM_LEVEL, Node
from mcp_cache_proxy.formats.web.selectors import Step
from mcp_cache_proxy.formats.web.stretches import STRETCH_CHARS, Stretch

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

ANCHORS_A_PIECE = 2**32

_REOPENED = "data-mcp-cache-reopened"
_END = "mcp-cache-end"
_CUTS = [
    re.compile(rf"<(?:{tags})[\s>]", re.IGNORECASE) for tags in ("tr|article|section", "li|option", "div|p|h[1-6]")
]
"""Where a piece may start, the best first."""
_LINK = re.compile(r"<a\s")
"""For a page of cards that are links, where every block starts inside one."""
_CUT_WINDOW_CHARS = 4000
_UNBROKEN = {*READ_AT_ONCE, *FORMATTING_TAGS, "a"}
"""No piece ends inside these. The parser mends misplaced formatting tags by moving what came before."""
_DOCTYPE = re.compile(r"\s*+<!doctype", re.IGNORECASE)
_TAGS = re.compile(r"<[^<>]*+>(?:<[^<>]*+>)*+")
_ADDED_WORDS = " ".join((*nodes.CONTROLS, *nodes.REGIONS))
"""Reading may add these to the page's own."""


class _Open(NamedTuple):
    """An element that is open at the end of a piece."""

    step: Step
    children: Counter[str]
    """Those that have started so far, by tag."""


def parse(text: str) -> LexborHTMLParser:
    from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

    # With events, each option of a list makes the parser look at all the others.
    return LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)


class Parsed:
    """One piece's tree, or the whole page's."""

    def __init__(self, text: str, first_anchor: int = 1, opened: Sequence[_Open] = (), is_last: bool = True) -> None:
        self.tree = parse(text)
        self._first_anchor, self._opened = first_anchor, opened
        self.reopened = self.tree.css(f"[{_REOPENED}]") if opened else []
        self._levels = {node.mem_id: level for level, node in enumerate(self.reopened)}
        self.still_open = [] if is_last else _last_descendants(self.tree)
        self._still_open_ids = {node.mem_id for node in self.still_open}
        self._steps: dict[int, Step] = {}
        self._reader: Reader | None = None

    def nodes(self) -> Iterator[Node]:
        reader = Reader(self.tree, self._first_anchor)
        if self.tree.root:
            heads = {self.tree.head.mem_id} if self._opened and self.tree.head else set()
            yield from reader.nodes(self.tree.root, self._levels.keys() | heads)
        self._reader = reader

    def element(self, anchor: int) -> LexborNode:
        if not self._reader:
            for _ in self.nodes():
                pass
        assert self._reader
        return self._reader.elements[anchor - self._first_anchor]

    def steps_up(self, element: LexborNode | None) -> Iterator[Step]:
        while element is not None and element.is_element_node:
            if (level := self._levels.get(element.mem_id)) is not None:
                yield from (each.step for each in reversed(self._opened[: level + 1]))
                return
            yield self.step(element)
            element = element.parent

    def step(self, element: LexborNode) -> Step:
        if (level := self._levels.get(element.mem_id)) is not None:
            return self._opened[level].step
        if element.mem_id not in self._steps:
            if (parent := element.parent) is None or not parent.is_element_node:
                return Step("html", "", 0)
            self.count_children(parent)
        return self._steps[element.mem_id]

    def count_children(self, parent: LexborNode) -> Counter[str]:
        """By tag, with those in earlier pieces. Each child's step is noted on the way."""
        level = self._levels.get(parent.mem_id)
        counts = Counter[str]() if level is None else self._opened[level].children.copy()
        numbered = []
        for child in parent.iter():
            if child.is_element_node and child.mem_id not in self._levels:
                counts[tag := child.tag or ""] += 1
                numbered.append((child, tag, counts[tag]))
        goes_on = parent.mem_id in self._still_open_ids
        for child, tag, number in numbered:
            self._steps[child.mem_id] = Step(tag, child.id or "", number if counts[tag] > 1 or goes_on else 0)
        return counts


class Piece(Stretch):
    def __init__(self, page: str, start: int, end: int, number: int = 0, opened: Sequence[_Open] = ()) -> None:
        super().__init__(page, start, end)
        self._number, self._opened = number, opened
        self._least_depth, self._top_level, self._has_rows = 0, TERM_LEVEL, True
        self.parsed: Callable[[], Parsed] = self.parse

    def parse(self) -> Parsed:
        opening = ""
        if self._opened:  # Without a doctype, tables nest otherwise.
            opening = "<!doctype html>" if _DOCTYPE.match(self._page) else ""
            opening += "".join(f"<{each.step.tag} {_REOPENED}>" for each in self._opened)
        is_last = self.end == len(self._page)
        text = f"{opening}{self.source}{'' if is_last else f' <!--{_END}-->'}"
        return Parsed(text, self._number * ANCHORS_A_PIECE + 1, self._opened, is_last)

    def nodes(self) -> Iterable[Node]:
        return self.parsed().nodes()

    def words(self) -> str:
        return html.unescape(f"{_TAGS.sub('', source := self.source)} {source} {_ADDED_WORDS}")

    def reaches_above(self, depth: int) -> bool:
        return self._least_depth < depth

    @property
    def top_level(self) -> int:
        return self._top_level

    def may_hold_rows(self) -> bool:
        return self._has_rows

    def survey(self, parsed: Parsed) -> None:
        """Note what is asked of a stretch, while its tree is there."""
        tree = parsed.tree
        self._top_level = next((level for level in HEADING_LEVELS if tree.tags(f"h{level}")), TERM_LEVEL)
        self._has_rows = bool(tree.tags("tr")) or self.holds(('"row"', "'row'", "=row"))
        pairs = enumerate(zip_longest(parsed.reopened, parsed.reopened[1:]), 1)
        growing = [depth for depth, (node, inner) in pairs if _has_new_child(node, inner)]
        self._least_depth, self.first_depth = min(growing, default=0), max(growing, default=0)


def in_pieces(page: str) -> tuple[list[Piece], Counter[str]]:
    """The pieces, and how often each id occurs. Raises ValueError past `MAX_DEPTH`."""
    pieces: list[Piece] = []
    ids = Counter[str]()
    opened: list[_Open] = []
    start, size = 0, STRETCH_CHARS
    while start < len(page):
        piece = Piece(page, start, _cut(page, start + size, is_retry=size > STRETCH_CHARS), len(pieces), opened)
        parsed = piece.parse()
        chain = parsed.still_open or _last_descendants(parsed.tree)
        if len(chain) > MAX_DEPTH:
            raise ValueError("nested too deeply")
        if len(parsed.reopened) != len(opened):  # Tags so tangled that the parser mends them by copying.
            return [Piece(page, 0, len(page))], count_ids(parse(page))
        if piece.end < len(page):
            *elements, end = chain
            tags = [element.tag for element in elements]
            if end.comment_content != _END or "body" not in tags or not _UNBROKEN.isdisjoint(tags):
                size = 2 * (piece.end - start)  # The cut was in a script, a comment or the like.
                continue
            children = [parsed.count_children(element) for element in elements]
            opened = [_Open(parsed.step(each), counts) for each, counts in zip(elements, children, strict=True)]
        piece.survey(parsed)
        pieces.append(piece)
        ids.update(count_ids(parsed.tree))
        start, size = piece.end, STRETCH_CHARS
    return pieces, ids


def count_ids(tree: LexborHTMLParser) -> Counter[str]:
    """In lower case, as a page without a doctype matches them."""
    return Counter((node.id or "").lower() for node in tree.css("[id]"))


def _cut(page: str, least: int, is_retry: bool) -> int:
    for cut in (_LINK, *_CUTS) if is_retry else _CUTS:
        if found := cut.search(page, least, least + _CUT_WINDOW_CHARS):
            return found.start()
    following = re.compile(r"<[a-zA-Z]").search(page, least)
    return following.start() if following else len(page)


def _last_descendants(tree: LexborHTMLParser) -> list[LexborNode]:
    chain, node = [], tree.root
    while node is not None:
        chain.append(node)
        fragments = node.template_fragments() if node.tag == "template" else None
        node = fragments[0] if fragments else node.last_child
    return chain


def _has_new_child(parent: LexborNode, reopened: LexborNode | None) -> bool:
    last = parent.last_child
    return last is not None and (reopened is None or last.mem_id != reopened.mem_id)
