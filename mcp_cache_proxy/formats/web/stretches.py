"""A very large page is cut into stretches, so that only those which matter need to be read."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from mcp_cache_proxy.formats.web.nodes import GAP, TERM_LEVEL, Node

WHOLE_CHARS = 2_000_000
"""A page up to this long is one stretch. Reading it takes about a tenth of a second."""
STRETCH_CHARS = 64_000


class Stretch:
    first_depth = 0
    """Of its first node."""

    def __init__(self, page: str, start: int, end: int) -> None:
        self._page, self.start, self.end = page, start, end

    @property
    def source(self) -> str:
        return self._page[self.start : self.end]

    def holds(self, marks: Iterable[str]) -> bool:
        return any(self._page.find(mark, self.start, self.end) >= 0 for mark in marks)

    def words(self) -> str:
        """Text in which every word stands that reading the stretch would give, at far less cost."""
        return self.source

    def nodes(self) -> Iterable[Node]:
        raise NotImplementedError

    def reaches_above(self, depth: int) -> bool:
        """Whether it has a node that is less deep than this."""
        raise NotImplementedError

    @property
    def top_level(self) -> int:
        """Of its headings; `TERM_LEVEL` if it has none."""
        raise NotImplementedError

    def may_hold_rows(self) -> bool:
        raise NotImplementedError


def with_context(stretches: Sequence[Stretch], wanted: Collection[int]) -> list[int]:
    """With the earlier stretches in which their ancestors start, and those with the headings above them."""
    chosen: list[int] = []
    depth = level = 0
    for number in reversed(range(max(wanted, default=-1) + 1)):
        stretch = stretches[number]
        has_heading = level > 1 and stretch.top_level < level
        if number in wanted or has_heading or stretch.reaches_above(depth):
            if number not in wanted and chosen[-1] > number + 1 and stretches[number + 1].may_hold_rows():
                chosen.append(number + 1)  # A table's header may go on there.
            chosen.append(number)
            depth = stretch.first_depth
            level = TERM_LEVEL if number in wanted else min(level, stretch.top_level)
    return chosen[::-1]


def nodes_of(stretches: Sequence[Stretch], chosen: Iterable[int]) -> Iterator[Node]:
    following = 0
    for number in chosen:
        if skipped := stretches[following:number]:
            level = min(stretch.top_level for stretch in skipped)
            yield stretches[number].first_depth, GAP, "", "", f" [level={level}]", ""
        yield from stretches[number].nodes()
        following = number + 1
    if following < len(stretches):
        yield stretches[following].first_depth, GAP, "", "", "", ""
