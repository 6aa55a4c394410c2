"""Mode `regex`. Runs in the worker."""

from collections.abc import Iterator, Sequence
from itertools import islice

import regex

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.documents.excerpt import lines_around, marked
from mcp_cache_proxy.documents.part import Part
from mcp_cache_proxy.documents.plain import Plain
from mcp_cache_proxy.search.page import Found, Page, Request, past_the_end
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.units import plural

_COUNTED = 1_000_000
_USUAL_HITS = 10


def search(document: Document, request: Request) -> Page:
    pattern = _compile(request)
    parts = [(part, part.readable()) for part in document.parts]
    total = _count(pattern, parts)
    if not total:  # It may lie across two parts, or in base64.
        parts = [(Plain(document.text), document.text)]
        total = _count(pattern, parts)
    headline = ("At least " if total == _COUNTED else "") + plural(total, "match", "matches") + "."
    if not total:
        uncased = _count(regex.compile(pattern.pattern, pattern.flags | regex.IGNORECASE), parts)
        hint = f"{uncased:,} with caseSensitive=false." if uncased else "Try a shorter pattern, or plain keywords."
        return Page(headline, advice=hint)
    if request.offset >= total:
        return past_the_end(headline, request)
    context = request.context_lines if request.context_lines is not None else 2 * (total <= 3)
    room, hits = request.room(2000, 400), list[Found]()
    current, shown_to, counted_to, line = None, 0, 0, 0
    for offset, (part, text, found) in islice(enumerate(_matches(pattern, parts)), request.offset, _COUNTED):
        if part is not current:
            current, shown_to, counted_to, line = part, -1, 0, part.first_line
        if found.end() <= shown_to:
            continue
        if len(hits) >= (request.limit or _USUAL_HITS) or room < 0:
            return Page(headline, hits, offset)
        size = min(max(260 + 200 * context, min(len(found[0]) + 60, 1500)), request.most_chars)
        low, high = lines_around(text, *found.span(), context, size)
        line += text.count("\n", counted_to, found.start())
        counted_to, shown_to = found.start(), max(found.end(), min(high, _line_end(text, found.end(), high)))
        hits.append(Found(f"{part.label} line {line}".strip(), marked(text, low, high), offset))
        room -= high - low + 15
    return Page(headline, hits)


def _compile(request: Request) -> regex.Pattern[str]:
    literal = regex.fullmatch(r"(?s)/(.+)/([gimsuxy]*)", request.query)
    source, letters = literal.groups() if literal else (request.query, "i")
    uncased = "i" in letters if request.case_sensitive is None else not request.case_sensitive
    flags = (
        regex.MULTILINE
        | regex.IGNORECASE * uncased
        | regex.DOTALL * ("s" in letters)
        | regex.VERBOSE * ("x" in letters)
    )
    try:
        return regex.compile(source, flags)
    except (regex.error, OverflowError, ValueError, KeyError) as error:
        raise UserError(f'Not a valid regular expression: {error}. To find it as written, use mode="text".') from None


def _matches(
    pattern: regex.Pattern[str], parts: Sequence[tuple[Part, str]]
) -> Iterator[tuple[Part, str, regex.Match[str]]]:
    return ((part, text, found) for part, text in parts for found in pattern.finditer(text))


def _count(pattern: regex.Pattern[str], parts: Sequence[tuple[Part, str]]) -> int:
    return sum(1 for _ in islice(_matches(pattern, parts), _COUNTED))


def _line_end(text: str, start: int, limit: int) -> int:
    return end if (end := text.find("\n", start, limit)) >= 0 else limit
