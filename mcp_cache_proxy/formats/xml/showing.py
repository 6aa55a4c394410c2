"""An element as a hit shows it: without layout, with the comments that describe it, and pruned around a query."""

import re
from collections import Counter

from mcp_cache_proxy.documents.excerpt import excerpt
from mcp_cache_proxy.documents.part import Focus
from mcp_cache_proxy.documents.pruning import Child, share_out
from mcp_cache_proxy.formats.xml.elements import NAMING, Element, XmlSource
from mcp_cache_proxy.support.wording import clip

_COMMENT_CHARS = 600
"""How far from an element the comments reach that belong to it."""
_CHILDREN_READ = 240
_CHILD_CHARS = 20_000
_OPENING_CHARS = 400
_LEAST_TEXT_CHARS = 80
_REST_CHARS = len("<!-- 999 more -->")
_LAYOUT_FACTOR = 20
"""Markup this many times longer than the room will not fit once its layout is gone."""

_LINE_COMMENT = re.compile(r"[ \t]*+<!--[^\n]{0,300}?-->(?=[ \t]*+\n)")


def span_of(element: Element) -> tuple[int, int]:
    """With a comment after it on its line, and those before it: they often name it."""
    text, start = element.source.text, element.start
    if not element.source.has_skipped:
        return start, element.end
    floor = max(start - _COMMENT_CHARS, element.parent.body if element.parent else 0)
    while text[floor:start].rstrip().endswith("-->") and (opening := text.rfind("<!--", floor, start)) >= 0:
        line = text[floor:opening].rpartition("\n")[2]
        if line.strip() and _LINE_COMMENT.match(text, opening):
            break
        start = opening
    after = _LINE_COMMENT.match(text, element.end)
    return start, after.end() if after else element.end


def without_layout(source: XmlSource, start: int, end: int) -> str:
    """Its text keeps its line breaks."""
    return source.unescaped(re.sub(r">[ \t]*+\n\s*+<", "><", source.text[start:end]))


def compact(source: XmlSource, start: int, end: int) -> str:
    return " ".join(without_layout(source, start, end).split())


def pruned(element: Element, focus: Focus, room: int) -> str:
    source, (start, end) = element.source, span_of(element)
    if end - start <= _LAYOUT_FACTOR * room and len(whole := compact(source, start, end)) <= room:
        return whole
    opening = clip(compact(source, start, element.body), max(room, _OPENING_CHARS))
    closing = compact(source, element.close, end)
    room -= len(opening) + len(closing)
    if _is_text(element):
        words = compact(source, element.body, element.close)
        return opening + excerpt(words, focus, max(room, _LEAST_TEXT_CHARS)) + closing
    seen: Counter[str] = Counter()
    children = []
    for child in element.children[:_CHILDREN_READ]:
        low, high = span_of(child)
        written = compact(source, low, min(high, low + _CHILD_CHARS))
        seen[child.tag] += 1
        # The fiftieth translation says less than the first element of another kind.
        children.append(Child(len(written), focus.score(written), -1 if child.tag in NAMING else seen[child.tag] - 1))
    rooms = share_out(children, room - _REST_CHARS)
    shown = "".join(pruned(element.children[at], focus, size) for at, size in sorted(rooms.items()))
    left = len(element.children) - len(rooms)
    return opening + shown + (f"<!-- {left:,} more -->" if left else "") + closing


def _is_text(element: Element) -> bool:
    """Whether it has words of its own, around any children."""
    if not (children := element.children[:_CHILDREN_READ]):
        return True
    text = element.source.text
    starts = [element.body, *(child.end for child in children)]
    ends = [*(child.start for child in children), element.close]
    gaps = (text[start:end] for start, end in zip(starts, ends[: _CHILDREN_READ - 1], strict=False))
    return any(re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", gap).strip() for gap in gaps)
