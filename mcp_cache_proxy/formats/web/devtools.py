"""The nodes of a Chrome DevTools snapshot, which keeps the spaces in texts but flattens paragraphs and tables."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from mcp_cache_proxy.formats.web.flat_tables import with_tables
from mcp_cache_proxy.formats.web.nodes import BREAK, CONTROLS, PHRASES, SPAN, TARGET, TEXT, Node

# Quotes inside a name or a value are not escaped, so its end is known by what follows.
_QUOTED = r"""
    "( [^"]*+ (?: "(?! \Z | \ [a-z]++ (?: =" | \Z | \ [a-z]++ (?:[=\ ]|\Z) ) ) [^"]*+ )*+ ) "?+
"""
_NODE = re.compile(rf"(\S{{0,40}}+) \ ?+ (\w*+) \ ?+ (?:{_QUOTED})? (.*)", re.VERBOSE | re.DOTALL)
_ATTRIBUTE = re.compile(rf"\ ?+ ([a-z]++) (?: = {_QUOTED} )?", re.VERBOSE)
_WITHOUT_UID = re.compile(r' *+(?:ignored|"([^"]*+)")')
_ROLES = {
    "": TEXT,
    "StaticText": TEXT,
    "ListMarker": TEXT,
    "image": "img",
    "ignored": SPAN,
    "InlineTextBox": "/repeat",
    "MenuListPopup": SPAN,
    "LineBreak": BREAK,
    "LabelText": "paragraph",
    "DisclosureTriangle": "button",
    **dict.fromkeys(("Date", "DateTime", "InputTime", "ColorWell"), "textbox"),
}
_STATES = frozenset(
    ("checked", "selected", "pressed", "expanded", "disabled", "required", "readonly", "invalid", "focused", "level")
)
_INLINE = PHRASES | {"link"}
_OPENINGS = ("--", "\\", *"$€£¥")
"""How prices start, and the terms in a manual."""
_PLURALS = ("s", "s ", "s.", "s,")
"""After a word in markup, these go on with it."""


def nodes(text: str, is_flat: bool) -> Iterator[Node]:
    """A verbose snapshot is not flat: it marks its tables."""
    parsed = _parsed(text)
    return _with_breaks(with_tables(list(parsed)) if is_flat else parsed)


def _parsed(text: str) -> Iterator[Node]:
    pieces = re.split(r"\n( *+)uid=", "\n" + text.rstrip())
    for indent, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        depth = len(indent)
        piece, others = _without_uid(piece) if "\n" in piece else (piece, ())
        uid, role, name, rest = _NODE.match(piece).groups("")  # type: ignore[union-attr]
        role = _ROLES.get(role, role)
        if role in PHRASES:
            yield depth, role, "", uid, "", f" {name} " if role == "img" else name
        elif role == "link":
            rest, _, target = rest.partition(' url="')
            yield depth, role, name.strip(), uid, _state(rest)[0] if rest else "", ""
            yield depth + 1, TARGET, "", "", "", target.partition('"')[0]
        else:
            state, value = _state(rest)
            yield depth, role, name.strip(), uid, state, value if role in CONTROLS else " " if role == BREAK else ""
        yield from others


def _without_uid(piece: str) -> tuple[str, list[Node]]:
    """Splits off the nodes that follow a node without a uid of their own, such as text that a style sheet adds."""
    lines = piece.split("\n")
    others: list[Node] = []
    while len(lines) > 1 and (found := _WITHOUT_UID.fullmatch(lines[-1])):
        others.append((len(lines[-1]) - len(lines.pop().lstrip(" ")), TEXT, "", "", "", found[1] or ""))
    return "\n".join(lines), others[::-1]


@lru_cache(256)
def _state(attributes: str) -> tuple[str, str]:
    """As Playwright spells it, and the value."""
    told = dict(_ATTRIBUTE.findall(attributes))
    states = (key if value in ("", "true") else f"{key}={value}" for key, value in told.items() if key in _STATES)
    state = "".join(f" [{each}]" for each in states if not each.endswith("=false"))
    if "[invalid" in state and (message := told.get("description")):
        state += f' [description="{message}"]'
    return state, told.get("value", "")


def _with_breaks(stream: Iterable[Node]) -> Iterator[Node]:
    """A line ends where two nodes meet without a space between them, unless one is the other's label."""
    last = " "
    for node in stream:
        depth, role, name, anchor, _, text = node
        if role in _INLINE:
            if text := text or name:
                if _may_end(last) and (text[0].isalnum() or text.startswith(_OPENINGS)) and text[:2] not in _PLURALS:
                    yield depth, BREAK, "", anchor, "", ""
                last = text
        elif role != TARGET:
            if role in CONTROLS and _may_end(last) and last != name:
                yield depth, BREAK, "", anchor, "", ""
            last = " "
        yield node


def _may_end(text: str) -> bool:
    return text[-1].isalnum() or text[-1] in ".:)]>?!"
