"""A search's request, and one page of its hits as the model reads it."""

from collections.abc import Callable

from msgspec import Struct, field

from mcp_cache_proxy.support.wording import clip, stack

MAX_QUERY_CHARS = 10_000


class Request(Struct, frozen=True):
    query: str
    mode: str = "text"
    limit: int | None = None
    offset: int = 0
    context_lines: int | None = None
    case_sensitive: bool | None = None
    most_chars: int = 20_000
    """No page needs to be longer than this, since the reader would not take it."""

    def room(self, usual_chars: int, chars_each: int) -> int:
        """A page's length: short by default, and longer when more hits or lines are asked for."""
        each = chars_each + 240 * (self.context_lines or 0)
        asked = self.limit is not None or self.context_lines
        return min(max(usual_chars, each * (self.limit or 4)) if asked else usual_chars, self.most_chars)


class Found(Struct, omit_defaults=True):
    where: str
    text: str
    offset: int
    """The hit's place among all hits: a page with this offset starts with it."""
    match: str = ""
    """How a hit falls short of the exact query, if it does."""
    header: str = ""
    alike: str = ""
    """Near-identical hits that this one stands for."""


class Page(Struct):
    headline: str
    hits: list[Found] = field(default_factory=list)
    next_offset: int | None = None
    advice: str = ""

    def render(self, fits: Callable[[str], bool] = lambda _: True) -> str:
        """As many of the hits as fit, and how to get the rest."""
        count = len(self.hits)
        while not fits(text := self._text(count)) and count > 1:
            count = count * 3 // 4
        room = len(text)
        while not fits(text) and room > 20:
            room = room * 3 // 4
            text = self._text(count, room)
        while not fits(text) and len(text) > 40:
            text = clip(text, len(text) * 3 // 4)
        return text

    def _text(self, count: int, room: int | None = None) -> str:
        def cut(text: str, part: int) -> str:
            return text if room is None else clip(text, max(room // part, 20))

        lines, header = [cut(self.headline, 1)], ""
        for hit in self.hits[:count]:
            if hit.header != header:
                lines.append(cut(header := hit.header, 3))
            label = " ".join(filter(None, (cut(hit.where, 3), hit.match and f"({hit.match})")))
            short = "\n" not in hit.text and len(label) < 40
            text = cut(hit.text, 1)
            lines += [f"{label}: {text}" if label and short else stack(label and f"▸ {label}", text), cut(hit.alike, 4)]
        following = self.hits[count].offset if count < len(self.hits) else self.next_offset
        lines.append("" if following is None else f"More: repeat with offset={following}.")
        lines.append("" if room is None else "Cut to fit the client: narrow the query.")
        return stack(*lines, cut(self.advice, 2))


def past_the_end(headline: str, request: Request) -> Page:
    return Page(headline, advice=f"offset={request.offset} is past the last of them; start from offset=0.")
