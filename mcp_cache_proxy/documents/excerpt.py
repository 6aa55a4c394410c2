"""Cutting text at natural breaks."""

import re
from collections.abc import Iterator

from mcp_cache_proxy.documents.part import Focus

SNIPPET_CHARS = 480
"""Around a match in an endless line, which has no paragraph or record to show."""
LEAST_ROW_CHARS = 600
"""A row is worth showing whole up to this length, whatever the room."""

_BREAKS = ("\n\n", "\n\r\n", "\n+\n", "\n \n", "\n-\n", ".\n", "\n", ". ", "。", "},", ", ", " ", ";", ",")
_SHORTEST_PASSAGE, _LONGEST_PASSAGE = 350, 1000
_SHORTEST_LAST_PASSAGE = 100
_LEAD_SHARE = 0.3
"""Of the room around a match, so much goes before it."""
_BREAK_SHARE = 0.125
"""So much of the room may be given up to end at a break."""
_BLANK_TO_THE_END = re.compile(r"\s*+\Z")

WHOLE_PASSAGE_CHARS = 2 * _SHORTEST_PASSAGE
"""A stretch up to this long is not split."""


def passage_starts(text: str, start: int, end: int) -> Iterator[int]:
    """Split a stretch of text into passages of a paragraph or a few."""
    while True:
        yield start
        if end - start <= WHOLE_PASSAGE_CHARS:
            return
        limit = min(start + _LONGEST_PASSAGE, end - _SHORTEST_LAST_PASSAGE)
        for mark in _BREAKS:
            if (found := text.find(mark, start + _SHORTEST_PASSAGE, limit)) >= 0:
                start = found + len(mark)
                break
        else:
            start = limit


def frame(text: str, start: int, end: int, room: int) -> tuple[int, int]:
    """Widen a span to about `room` characters. What follows a match says more than what precedes it."""
    end = min(end, start + room)
    spare = room - (end - start)
    low = max(start - max(int(spare * _LEAD_SHARE), spare - (len(text) - end)), 0)
    if low:
        low = next((at + len(mark) for mark in _BREAKS if (at := text.find(mark, low, start)) >= 0), low)
    high = low + room
    if high < len(text):
        least = max(end, high - int(room * _BREAK_SHARE))
        high = next((at + len(mark) for mark in _BREAKS if (at := text.rfind(mark, least, high)) >= 0), high)
    return low, min(high, len(text))


def cut_marks(text: str, low: int, high: int) -> tuple[str, str]:
    """What goes before and after a slice: an ellipsis where it cuts a line."""
    ends_line = "\n" in text[max(high - 1, 0) : high + 1] or text.startswith("\r\n", high)
    return (
        "…" if low and text[low - 1] != "\n" else "",
        "" if ends_line or _BLANK_TO_THE_END.match(text, high) else "…",
    )


def marked(text: str, low: int, high: int) -> str:
    lead, tail = cut_marks(text, low, high)
    return lead + text[low:high].strip("\r\n").rstrip() + tail


def excerpt(text: str, focus: Focus, room: int) -> str:
    if len(text) <= room:
        return text
    return marked(text, *frame(text, *focus.window(text, room * 2 // 3), room))


def lines_around(text: str, start: int, end: int, count: int, room: int) -> tuple[int, int]:
    """The lines of a span and `count` more on each side; where those exceed the room, the span's surroundings."""
    low, high = start + 1, max(end - 1, start) - 1
    for _ in range(min(count, room) + 1):
        low = text.rfind("\n", max(start - room, 0), max(low - 1, 0)) + 1 or max(start - room, 0)
        high = found if (found := text.find("\n", high + 1, end + room)) >= 0 else min(end + room, len(text))
    if high - low <= room:
        return low, high
    low = max(low, min(start - max(room - (end - start), 0) // 2, high - room))
    return low, low + room
