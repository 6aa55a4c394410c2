"""Short texts for a reader with little room."""

from collections.abc import Iterable

_MOST_SHRINKING = 8
"""Joining white space seldom makes a text this many times shorter, so no more of a long one is read."""
_REST_CHARS = 12
"""Kept free in a listing for the count of what is left out."""


def clip(text: str, room: int) -> str:
    return text if len(text) <= room else text[: max(room - 1, 0)].rstrip() + "…"


def one_line(text: str, room: int) -> str:
    return clip(" ".join(text[: _MOST_SHRINKING * room].split()), room)


def listing(label: str, items: Iterable[str], total: int, room: int, separator: str = "; ") -> str:
    """`label: a; b; … 7 more`, or nothing if there are no items."""
    shown: list[str] = []
    room -= len(label) + _REST_CHARS
    for item in items:
        room -= len(item) + len(separator)
        if room < 0 and shown:
            break
        shown.append(item)
    if not shown:
        return ""
    rest = [f"… {total - len(shown):,} more"] if total > len(shown) else []
    return label + (":\n" if separator == "\n" else ": ") + separator.join(shown + rest)


def stack(*lines: str) -> str:
    return "\n".join(filter(None, lines))
