"""A table of contents for an outline."""

from collections.abc import Sequence

from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import listing, one_line

_FEWEST_TITLES = 4
"""With fewer, the next level is added even if it does not fit whole."""
_USUAL_TITLE_CHARS, _TITLE_CHARS = 22, 60


def headings_outline(headings: Sequence[tuple[int, str]], room: int) -> str:
    """Of these levels and titles, the top levels: as many as fit whole, so that the end is not left out."""
    shown: list[str] = []
    for depth in sorted({level for level, _ in headings}):
        deeper = [title for level, title in headings if level <= depth]
        if len(shown) >= _FEWEST_TITLES and len(deeper) * _USUAL_TITLE_CHARS > room:
            break
        shown = deeper
    label = plural(len(headings), "heading") + (", the top ones" if len(shown) < len(headings) else "")
    return listing(label, (one_line(title, _TITLE_CHARS) for title in shown), len(shown), room)
