"""A search's request, and the one loop that makes a page of any mode's hits."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sized
from itertools import islice
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from mcp_cache_proxy.support import cancellation
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, stack

MOST_COUNTED = 1_000_000
"""Hits that come one by one may be endless, so counting stops here."""
LINE_CHARS = 240
"""What a line of context on each side is expected to take."""

_HITS_WITH_CONTEXT = 4
"""How many hits a page makes room for when only more lines were asked for."""
_INLINE_LABEL_CHARS = 40
_SHORTEST_CUT = 20

type Progress = Callable[[float], None]
"""Is told how much of long work is done, from 0 to 1."""


class Request(Struct, frozen=True):
    query: str
    mode: str | None = None
    """None leaves it to the query string. A mode is given the query without its prefix, and its own name here."""
    limit: int | None = None
    offset: int = 0
    context_lines: int | None = None
    case_sensitive: bool | None = None
    most_chars: int = 20_000
    """No page needs to be longer than this, since the reader would not take it."""
    as_json: bool = False
    """Whether a program reads the hits. A mode that has values then gives each as JSON."""

    @property
    def is_paging(self) -> bool:
        """Whether the reader goes through the hits, instead of wanting the best."""
        return self.limit is not None or self.offset > 0

    def room(self, usual_chars: int, chars_each: int) -> int:
        each = chars_each + LINE_CHARS * (self.context_lines or 0)
        asked = each * (self.limit or _HITS_WITH_CONTEXT) if self.limit or self.context_lines else 0
        return min(max(usual_chars, asked), self.most_chars)


class Hit(Struct, omit_defaults=True):
    where: str
    text: str
    offset: int = -1
    """Its place among all hits, which `fill_page` sets: a page with this offset starts with it."""
    match: str = ""
    """How a hit falls short of the exact query, if it does."""
    header: str = ""
    """Said once above the hits in a row that share it."""
    alike: str = ""
    """Near-identical hits that this one stands for."""
    runs_on: bool = False
    """Whether the text continues that of the hit before."""

    def spelled(self, cut: Callable[[str], str] = str) -> str:
        label = " ".join(filter(None, (self.where, self.match and f"({self.match})")))
        if label and "\n" not in self.text and len(label) < _INLINE_LABEL_CHARS:
            return stack(f"{label}: {cut(self.text)}", cut(self.alike))
        return stack(label and cut(f"▸ {label}"), cut(self.text), cut(self.alike))


class Measure(NamedTuple):
    """What a mode's hits are called, and how large its pages are."""

    noun: str
    nouns: str
    usual_hits: int
    usual_chars: int
    chars_each: int
    """What each hit adds to the page when the request has a limit."""
    least_chars: int
    """No hit is squeezed into less. One that needs more than is left starts the next page."""


def repeat_with(offset: int) -> str:
    return f"More: repeat with offset={offset}."


class Page(Struct):
    headline: str
    hits: list[Hit] = field(default_factory=list)
    next_offset: int | None = None
    advice: str = ""
    total: int = 0
    """The hits on all pages."""
    at_least: bool = False
    """Whether counting stopped before the end."""
    mode: str = ""
    """The mode that answered."""
    notice: str = ""
    """Goes first: how the query was understood, where that is not evident."""
    earlier: list[Page] = field(default_factory=list)
    """The answers that go before this one, where a query asks several things."""
    overview: str = ""
    """Goes before the hits, and is made of the result's own text as they are."""
    mark: Callable[[str], str] = str
    """Puts the result's own text between the tags in which the server sent it, if it did."""

    @property
    def found(self) -> bool:
        """Whether the query had any hit, on this page or another."""
        return self.total > 0 or any(page.found for page in self.earlier)

    def render(self, fits: Callable[[str], bool] = lambda _: True, more: Callable[[int], str] = repeat_with) -> str:
        """As many of the hits as fit. `more` spells how to go on from an offset."""
        most = max(len(page.hits) for page in (*self.earlier, self))
        if fits(text := self._text(most, more)):
            return text
        count = bisect_left(range(1, most), True, key=lambda count: not fits(self._text(count, more))) or 1
        room = len(text := self._text(count, more))
        while not fits(text) and room > _SHORTEST_CUT:
            room = room * 3 // 4
            text = stack(self._text(count, more, room), "Cut to fit the client: narrow the query.")
        while not fits(text) and len(text) > 2 * _SHORTEST_CUT:
            text = clip(text, len(text) * 3 // 4)
        return text

    def _text(self, count: int, more: Callable[[int], str], room: int | None = None) -> str:
        """With up to `count` hits of each answer, and no piece longer than `room`."""

        def cut(text: str) -> str:
            return text if room is None else clip(text, room)

        shown = ["", cut(self.overview)] if self.overview else []
        header = ""
        for hit in self.hits[:count]:
            if hit.header and hit.header != header:
                shown += ["\n", cut(hit.header)]
            header = hit.header
            shown += ["" if hit.runs_on else "\n", hit.spelled(cut)]
        earlier = (replace(page, mark=self.mark)._text(count, _ask_alone, room) for page in self.earlier)
        lines = [cut(self.notice), *earlier, cut(self.headline), self.mark("".join(shown[1:]).removesuffix("\n"))]
        if (following := self.hits[count].offset if count < len(self.hits) else self.next_offset) is not None:
            lines.append(_ask_alone(following) if self.earlier else more(following))
        return stack(*lines, cut(self.advice))


def _ask_alone(offset: int) -> str:
    return f"More: ask for this one alone, with offset={offset}."


def fill_page[T](
    request: Request,
    items: Iterable[T],
    show: Callable[[T, int], Hit | None],
    measure: Measure,
    *,
    total: int | None = None,
    worth: int | None = None,
) -> Page:
    """Count the items, and show those from the request's offset on. The headline is the count.

    `show` is given an item and the room that is left, and returns None for one that an earlier hit has shown.
    `total` spares the counting, so that `items` need only reach one past the page. The page ends early at the
    offset `worth`, from which on the items are not worth reading unasked.
    """
    if total is None and isinstance(items, Sized):
        total = len(items)
    numbered = enumerate(islice(items, MOST_COUNTED) if total is None else items)
    page, room, seen = Page(""), request.room(measure.usual_chars, measure.chars_each), 0
    for offset, item in numbered:
        seen = offset + 1
        if offset < request.offset:
            continue
        cancellation.check()
        if (hit := show(item, max(room, measure.least_chars))) is None:
            continue
        is_full = len(page.hits) >= (request.limit or measure.usual_hits) or len(hit.text) > room
        if page.hits and (is_full or (worth is not None and offset >= worth)):
            page.next_offset = offset
            break
        hit.offset = offset
        room -= len(hit.spelled()) + (0 if page.hits and page.hits[-1].header == hit.header else len(hit.header))
        page.hits.append(hit)
    page.total = seen + sum(1 for _ in numbered) if total is None else total
    page.at_least = total is None and page.total == MOST_COUNTED
    page.headline = f"{'At least ' if page.at_least else ''}{plural(page.total, measure.noun, measure.nouns)}."
    if request.offset >= page.total > 0:
        page.advice = f"offset={request.offset} is past the last of them; start from offset=0."
    return page
