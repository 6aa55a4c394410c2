"""A page's outline: first its state, then what is on it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from mcp_cache_proxy.documents.contents import headings_outline
from mcp_cache_proxy.formats.web.nodes import (
    CONTROLS,
    DIALOGS,
    DOTS,
    FIELDS,
    LANDMARKS,
    NOTICES,
    TICKS,
    names_password,
    quoted_in,
)
from mcp_cache_proxy.formats.web.rendering import Rendering
from mcp_cache_proxy.formats.web.writer import Box
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, one_line, stack

_SECRET = re.compile(r"(?i)secret|token|(?:api|access|private).?key|(?:security|recovery).?code|card.?number")
"""Not passwords, so a search shows them; but nobody asked for them here."""
_NAME_CHARS, _STATE_NAME_CHARS, _MESSAGE_CHARS, _DIALOG_CHARS = 40, 80, 100, 260


def link_count(page: Rendering) -> str:
    links = sum(box.role == "link" for box in page.written.controls)
    return plural(links, "link") if links else ""


def state(page: Rendering, room: int) -> str:
    """What is open, wrong, ticked and filled in."""
    controls, regions = page.written.controls, page.written.regions
    names = Counter(box.name for box in controls if box.role in TICKS)

    def region(box: Box) -> str:
        opening = page.whole(box.start, min(box.end, box.start + 2 * _DIALOG_CHARS))
        return f"[{page.place_of(box)}] {one_line(opening, _DIALOG_CHARS)}"

    def ticked(box: Box) -> str:
        about = page.context(box) if names[box.name] > 1 or not box.name else ""
        return _named(page, box, _STATE_NAME_CHARS) + (f" in {clip(about, _STATE_NAME_CHARS)}" if about else "")

    def filled(box: Box) -> str:
        label = f"{box.name or page.context(box)} {box.state}"
        is_secret = _SECRET.search(label) or names_password(label)
        return f"{_named(page, box)}: {DOTS if is_secret else clip(page.value_of(box), _NAME_CHARS)}"

    def invalid(box: Box) -> str:
        message = quoted_in(box.state, "description") or _text_after(page, box)
        return _named(page, box) + (f": {clip(message, _MESSAGE_CHARS)}" if message else "")

    def group(label: str, boxes: Sequence[Box], spelled: Callable[[Box], str]) -> str:
        return listing(label, map(spelled, boxes), len(boxes), room * 2 // 3)

    selected = [box for box in controls if box.role in ("tab", "treeitem") and "[selected]" in box.state]
    speaking = [box for box in regions if box.role in NOTICES and page.body[box.start : box.end].partition(": ")[2]]
    return stack(
        group("Dialogs", [box for box in regions if box.role in DIALOGS], region),
        group("Alerts", speaking, region),
        group("Invalid", [box for box in controls if "[invalid" in box.state], invalid),
        group("Ticked", [box for box in controls if "[checked]" in box.state or "[pressed]" in box.state], ticked),
        group("Filled", [box for box in controls if box.role in FIELDS and page.value_of(box)], filled),
        group("Selected", selected, ticked),
    )


def headings(page: Rendering, room: int) -> str:
    """A page without any is told by how it starts."""
    return headings_outline(page.written.headings, room) or f"Starts: {one_line(page.body, room * 2 // 3)}"


def handles(page: Rendering, room: int) -> str:
    """Of a snapshot: what else can be read or acted on, each with its handle."""
    controls = page.written.controls
    unused = (
        box
        for box in controls
        if (box.role in FIELDS and not page.value_of(box)) or (box.role in TICKS and "[checked]" not in box.state)
    )
    return stack(
        _kinds(page, "Landmarks", (box for box in page.written.regions if box.role in LANDMARKS), room // 4),
        _kinds(page, "Empty fields", unused, room * 3 // 10),
        _kinds(page, "Buttons", (box for box in controls if box.role == "button"), room // 4),
    )


def _kinds(page: Rendering, label: str, boxes: Iterable[Box], room: int) -> str:
    """Those whose names differ only in a closing number are counted as one kind."""
    kinds: dict[tuple[str, str], list[Box]] = {}
    for box in boxes:
        kinds.setdefault((box.role, box.name.rstrip("0123456789")), []).append(box)
    items = (_named(page, first) + (f" ×{len(others) + 1:,}" if others else "") for first, *others in kinds.values())
    return listing(label, items, len(kinds), room, ", ")


def _named(page: Rendering, box: Box, room: int = _NAME_CHARS) -> str:
    name = f'"{clip(box.name, room)}"' if box.name else ""
    return " ".join(filter(None, (box.role, name, f"[{page.place_of(box)}]" if box.anchor else "")))


def _text_after(page: Rendering, field: Box) -> str:
    """The first line between a field and the next control, which is where its message stands if it has one."""
    end = field.end + 2 * _MESSAGE_CHARS
    following = (box.start for box in page.controls_in(field.end, end + _DIALOG_CHARS) if box.role in CONTROLS)
    line = page.body[field.end : min(next(following, end), end)].strip("\n |").partition("\n")[0]
    return "" if line.startswith("#") else line.removeprefix("alert: ")
