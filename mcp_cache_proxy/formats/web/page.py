"""What HTML and browser snapshots share: reading one node, and reading no more of a large page than is needed."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from mcp_cache_proxy.documents.address import Address, Name
from mcp_cache_proxy.documents.part import Example, Part, Passage
from mcp_cache_proxy.documents.schema import main_table
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.web.nodes import Anchor, Node
from mcp_cache_proxy.formats.web.rendering import Rendering
from mcp_cache_proxy.formats.web.stretches import Stretch, nodes_of, with_context
from mcp_cache_proxy.formats.web.walk import UNSEEN_TRAIL
from mcp_cache_proxy.support.wording import stack

_OUTLINED_STRETCHES = 2
"""Of each kind that the outline of a large page looks for."""
_MOST_STRETCHES_OF_ROWS = 16
"""A summary reads the tables in so many: about a megabyte."""
_MOST_COMPARED_CHARS = 4_000_000
"""Rendering two such pages takes up to a second."""
_TOP_LEVELS = 2
_SOUGHT_CHARS = 40
_FEW_NODES = 20
"""Finding a node's context takes a scan of the page."""


class WebPage(Rendering):
    stretches: Sequence[Stretch]
    outlined_marks: Sequence[Sequence[str]]
    """What stands in the source of a dialog, a ticked control and so on: one group of spellings for each."""

    _last_narrowed: tuple[set[int], Rendering] | None = None

    def select(self, address: Address) -> Iterable[tuple[Address, Sequence[Node]]]:
        """Each node at this address, followed by those that it holds."""
        raise NotImplementedError

    def describe(self, seen: Rendering, room: int) -> str:
        """The outline of as much of this page as was read."""
        raise NotImplementedError

    def nodes(self) -> Iterable[Node]:
        first, *others = self.stretches
        return nodes_of(self.stretches, range(len(self.stretches))) if others else first.nodes()

    def outline(self, room: int) -> str:
        if self._is_read_whole:
            return self.describe(self, room)
        wanted = {0, len(self.stretches) - 1}
        wanted.update(islice(self._numbers(lambda each: each.top_level <= _TOP_LEVELS), 2 * _OUTLINED_STRETCHES))
        for marks in self.outlined_marks:
            holding = (number for number, stretch in enumerate(self.stretches) if stretch.holds(marks))
            wanted.update(islice(holding, _OUTLINED_STRETCHES))
        if (seen := self._only(wanted)) is self:
            return self.describe(self, room)
        share = max(100 * len(wanted) // len(self.stretches), 1)
        caveat = f"This outline and its counts are of about {share}% of the page; searches cover all of it."
        return stack(caveat, self.describe(seen, room))

    def narrowed(self, needles: Sequence[str], fold: Callable[[str], str]) -> Part:
        if self._is_read_whole:
            return self
        found = set(self._numbers(lambda each: any(map(fold(each.words()).__contains__, needles))))
        # A section may go on in the next stretch.
        wanted = found | {number + 1 for number in found if number + 1 < len(self.stretches)}
        if not self._last_narrowed or self._last_narrowed[0] != wanted:
            self._last_narrowed = wanted, self._only(wanted)
        return self._last_narrowed[1]

    @cached_property
    def tables(self) -> Sequence[Table]:
        if self._is_read_whole:
            return self.build_tables()
        return self._only(set(self._with_rows)).build_tables()

    @cached_property
    def glimpsed_table(self) -> Table | None:
        if self._is_read_whole or len(self._with_rows) <= _MOST_STRETCHES_OF_ROWS:
            return None
        tables = self._only({self._with_rows[len(self._with_rows) // 2]}).build_tables()
        return main_table(tables) if tables else None

    @cached_property
    def _with_rows(self) -> list[int]:
        return list(self._numbers(lambda each: each.may_hold_rows()))

    def read(self, address: Address) -> Sequence[Passage]:
        if isinstance(address, Name):
            return super().read(address) or self._regions_called(address.text)
        selected = list(self.select(address))
        return [self._node(place, nodes, in_context=len(selected) <= _FEW_NODES) for place, nodes in selected]

    def read_all(self) -> str:
        unseen = next((start for start, trail in self.sections() if trail == (UNSEEN_TRAIL,)), None)
        if unseen is None:
            return self.whole(0, len(self.body))
        return stack(self.whole(0, unseen), "(Left out: scripts and styles. css: script)")

    def example(self) -> Example | None:
        """The page's own words: its source is mostly roles and tags."""
        opening = self if self._is_read_whole else self._only({0})
        titles = (title for _, title in opening.written.headings[1:] if "|" not in title)
        if title := next((title for title in titles if len(title) <= _SOUGHT_CHARS and title[0].isalpha()), None):
            return Example("Read a section", title, "read") if self._is_read_whole else Example("Search", title, "text")
        word = re.search(r"\b[A-Z][a-z]{3,14}\b", opening.body)
        return Example("Search", word[0], "text") if word else None

    def names(self) -> Iterable[str]:
        return (name for name in super().names() if name != UNSEEN_TRAIL)

    @property
    def has_slow_units(self) -> bool:
        return len(self.text) > _MOST_COMPARED_CHARS

    @property
    def _is_read_whole(self) -> bool:
        return len(self.stretches) == 1 or "written" in vars(self)

    def _regions_called(self, name: str) -> list[Passage]:
        """By their role or their own name: `main`, `dialog`, `Cookies`."""
        regions = self.written.regions
        called = [box for box in regions if box.role == name] or [
            box for box in regions if box.name.casefold() == name.casefold()
        ]
        return [
            Passage(self.place_of(box), self.whole(box.start, box.end), trail=(f"{box.role} {box.name}".strip(),))
            for box in called
            if name and box.anchor
        ]

    def _numbers(self, is_wanted: Callable[[Stretch], bool]) -> Iterator[int]:
        return (number for number, stretch in enumerate(self.stretches) if is_wanted(stretch))

    def _only(self, wanted: Collection[int]) -> Rendering:
        """These stretches; or the whole page, which serves later searches too, if that is not much more."""
        chosen = with_context(self.stretches, wanted)
        if len(chosen) > len(self.stretches) // 2:
            return self
        return _Extract(self, lambda: nodes_of(self.stretches, chosen) if chosen else ())

    def _node(self, place: Address, nodes: Sequence[Node], in_context: bool) -> Passage:
        """In context a heading stands for its section, a row has its header, and a flat page's text has its line."""
        alone, role = _Extract(self, lambda: nodes), nodes[0][1] if nodes else ""
        first_line, _, others = alone.body.partition("\n")
        heads = role in ("heading", "term")
        if in_context and first_line and (heads or role == "row" or (self.is_flat and not others)):
            for start in self._lines_starting(first_line[:_SOUGHT_CHARS]):
                if self.locator(self.line_at(start)) == place:
                    found = self.section(self.passage_at(start)) if heads else self.around(start)
                    if found.address == place and len(found.text) >= len(alone.body) - 1:
                        return found
                    break
        return Passage(place, alone.whole(0, len(alone.body)))

    def _lines_starting(self, text: str) -> Iterator[int]:
        if self.body.startswith(text):
            yield 0
        start = 0
        while start := self.body.find("\n" + text, start) + 1:
            yield start


class _Extract(Rendering):
    """Some of a page's nodes, which print their places as the page does."""

    has_gaps = True

    def __init__(self, page: WebPage, nodes: Callable[[], Iterable[Node]]) -> None:
        super().__init__(page.text)
        self.in_place_of(page)
        self._page, self._nodes = page, nodes
        self.name, self.handle_kind, self.is_flat = page.name, page.handle_kind, page.is_flat

    def nodes(self) -> Iterable[Node]:
        return self._nodes()

    def address_of(self, anchor: Anchor, text: str) -> Address:
        return self._page.address_of(anchor, text)
