"""Mode `regex`. Runs in the worker."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import regex

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.documents.excerpt import lines_around, marked
from mcp_cache_proxy.documents.part import NoFocus, Part
from mcp_cache_proxy.documents.plain import Plain
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.formats.text.markdown import Markdown
from mcp_cache_proxy.search.composing import Respelled, composed
from mcp_cache_proxy.search.page import MOST_COUNTED, Hit, Measure, Page, Request, fill_page
from mcp_cache_proxy.search.query import regex_literal
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import dumps
from mcp_cache_proxy.support.wording import clip, listing

_FEW, _CONTEXT_OF_FEW = 3, 2
"""So few matches are shown with lines around them."""
_ALL_AT_ONCE = Measure("match", "matches", usual_hits=60, usual_chars=8000, chars_each=400, least_chars=0)
"""A list that nearly fits is worth its length, since the rest would cost a call."""
_A_SAMPLE = _ALL_AT_ONCE._replace(usual_hits=12, usual_chars=2000)
_SHARED_CHARS = 4000
"""What the lines of a list share out. Each gets between the narrowest and the widest."""
_NARROWEST, _WIDEST = 60, 260
_CONTEXT_LINE_CHARS = 200
_BESIDE_MATCH_CHARS, _LONGEST_MATCH = 40, 1500
_CAPTURED_CHARS, _CAPTURE_CHARS = 2500, 200
_FLAGS = {"s": regex.DOTALL, "x": regex.VERBOSE}


class _Match(NamedTuple):
    part: Part
    readable: Respelled
    found: regex.Match[str]


def search(document: Document, request: Request) -> Page:
    source, letters = regex_literal(request.query) or _loose_literal(request.query) or (request.query, "i")
    pattern = _compile(source, letters, request.case_sensitive)
    visible = [] if "r" in letters else [_fuller(pattern, part) for part in document.parts]
    # What the parts do not show may be in their markup, across two of them, or in base64.
    for parts in (visible, [_source(part) for part in document.parts], [document.exact]):
        matches = _matches(pattern, parts)
        if first := list(islice(matches, _ALL_AT_ONCE.usual_hits + 1)):
            break
    else:
        return Page("0 matches.", advice=_instead(pattern, document))
    captures = _Captures()
    counted = chain(first, matches)
    measure = _ALL_AT_ONCE if len(first) <= _ALL_AT_ONCE.usual_hits else _A_SAMPLE
    excerpts = _Excerpts(request, min(len(first), request.limit or measure.usual_hits), few=len(first) <= _FEW)
    page = fill_page(request, map(captures.add, counted) if pattern.groups else counted, excerpts.show, measure)
    has_markup = parts is visible and not all(part.verbatim for part in parts)
    if has_markup and (in_source := _count(pattern, [*map(_source, parts)])) > page.total:
        page.headline += f" With markup and link targets, {in_source:,}: for those, add the flag r, as in /…/r."
    if visible and parts is not visible:
        page.headline += " Only in the source, not in the text as it reads."
    if not request.offset:
        page.overview = captures.listed(min(_CAPTURED_CHARS, request.most_chars // 3))
    return page


def _source(part: Part) -> Part:
    return part if part.verbatim else Plain(part.text).in_place_of(part)


def _fuller(pattern: regex.Pattern[str], part: Part) -> Part:
    """Markdown is read with its markup as well as without, so the one with more matches serves."""
    if not isinstance(part, Markdown):
        return part
    return max(part, _source(part), key=lambda each: _count(pattern, [each]))


def _compile(source: str, letters: str, case_sensitive: bool | None) -> regex.Pattern[str]:
    if case_sensitive is None:
        case_sensitive = "i" not in letters
    flags = regex.MULTILINE
    if not case_sensitive:
        flags |= regex.IGNORECASE
    for letter in letters:
        flags |= _FLAGS.get(letter, 0)
    try:
        return regex.compile(composed(source), flags)
    except (regex.error, OverflowError, ValueError, KeyError) as error:
        raise UserError(f"Not a valid regular expression: {error}. To find it as written, put text: first.") from None


def _loose_literal(query: str) -> tuple[str, str] | None:
    """Where the mode is named, the slashes inside a literal need no escape."""
    found = regex.fullmatch(r"(?s)/(.+)/([gimrsuxy]*)", query)
    return (found[1], found[2]) if found else None


def _matches(pattern: regex.Pattern[str], parts: Sequence[Part]) -> Iterator[_Match]:
    for part in parts:
        readable = Respelled(part.readable(), composed)
        yield from (_Match(part, readable, found) for found in pattern.finditer(readable.text))


def _count(pattern: regex.Pattern[str], parts: Sequence[Part]) -> int:
    return sum(1 for _ in islice(_matches(pattern, parts), MOST_COUNTED))


def _instead(pattern: regex.Pattern[str], document: Document) -> str:
    uncased = regex.compile(pattern.pattern, pattern.flags | regex.IGNORECASE)
    if uncased.flags != pattern.flags and (count := _count(uncased, document.parts)):
        return f"{count:,} if case is ignored, as in /…/i."
    return "Try a shorter pattern, or plain keywords."


class _Excerpts:
    """Shows each match in its line, once."""

    def __init__(self, request: Request, hits: int, few: bool) -> None:
        usual = _CONTEXT_OF_FEW if few else 0
        self._unasked = request.context_lines is None
        self._context = usual if request.context_lines is None else request.context_lines
        share = _WIDEST if request.is_paging else min(max(_SHARED_CHARS // hits, _NARROWEST), _WIDEST)
        self._size, self._most_chars = share + _CONTEXT_LINE_CHARS * self._context, request.most_chars
        self._part: Part | None = None
        self._shown_to = -1

    def show(self, match: _Match, room: int) -> Hit | None:
        part, text, (start, end) = match.part, match.readable.text, match.found.span()
        if part is self._part and end <= self._shown_to:
            return None
        original = match.readable.original_offset
        header = part.header_at(original(start))
        context = 0 if header and self._unasked else self._context  # A row's neighbours say nothing about it.
        size = min(max(self._size, min(end - start + _BESIDE_MATCH_CHARS, _LONGEST_MATCH)), self._most_chars)
        # A line is worth more whole, so one that is only a little too long is not cut.
        low, high = lines_around(text, start, end, context, max(size, _WIDEST))
        if high - low > size * 3 // 2:
            low, high = lines_around(text, start, end, context, size)
        if part is self._part and low < self._shown_to <= start:
            low = self._shown_to + (text[self._shown_to] == "\n")
        self._part, self._shown_to = part, max(end, high)
        if isinstance(part, Sectioned) and part.readable() is part.body:  # With its refs.
            shown = part.excerpt(original(low), original(high), NoFocus())
        else:
            shown = marked(text, low, high)
        if high < end and not shown.endswith("…"):
            shown += "…"
        return Hit(part.place(part.address_at(original(start))), shown, header=header)


class _Captures:
    def __init__(self) -> None:
        self._counts = Counter[tuple[str | None, ...]]()

    def add(self, match: _Match) -> _Match:
        self._counts[match.found.groups()] += 1
        return match

    def listed(self, room: int) -> str:
        """The commonest first, and equals in the order of the text."""
        spelled = (
            _spelled(groups) + (f" ×{count:,}" if count > 1 else "") for groups, count in self._counts.most_common(room)
        )
        return listing(f"Captured, {len(self._counts):,} distinct", spelled, len(self._counts), room, ", ")


def _spelled(groups: tuple[str | None, ...]) -> str:
    """Bare where that cannot be mistaken."""
    texts = [clip(group, _CAPTURE_CHARS) for group in groups if group is not None] or [""]
    values = [text if regex.fullmatch(r'[^\s,"()×]+', text) else dumps(text) for text in texts]
    return values[0] if len(values) == 1 else f"({', '.join(values)})"
