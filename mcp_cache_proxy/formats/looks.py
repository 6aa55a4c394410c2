"""Telling a format by the look of its first lines."""

import re
from collections.abc import Sequence

HEAD_CHARS = 12_000
"""How much of a text is read to recognise it."""

_HEAD_LINES = 200
_LINE_CHARS = 300
"""No pattern sees more of a line, so none can be slow."""


def head_lines(text: str, start: int = 0) -> list[str]:
    """Whole lines from one place in the text, without the blank ones."""
    lines = text[start : start + HEAD_CHARS].split("\n")
    whole = lines[1 if start else 0 : -1 if start + HEAD_CHARS < len(text) else None]
    return [line.rstrip() for line in whole[:_HEAD_LINES] if line and not line.isspace()]


def spread_lines(text: str) -> list[str]:
    """Lines from the top and from further down, for a text that may open with something else."""
    starts = dict.fromkeys((0, len(text) // 3, len(text) * 2 // 3))
    return [line for start in starts for line in head_lines(text, start)]


def share(pattern: str, lines: Sequence[str]) -> float:
    """The part of the lines whose start matches."""
    matches = re.compile(pattern).match
    return sum(matches(line, 0, _LINE_CHARS) is not None for line in lines) / max(len(lines), 1)
