"""The CSS selectors by which replies name elements: writing them, and finding their elements again."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from mcp_cache_proxy.documents.address import Selector

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_ROOT_TAGS = ("html", "head", "body")

_TAG = r"[a-zA-Z] (?: [\w-] | \\[^\w>] )*+"
_NAME = r"[A-Za-z_] [\w-]{0,80}+"
_QUOTED_ID = r"[\w.:-]{1,80}+"
_FIRST_STEP = re.compile(rf"""(?=.) (?:{_TAG})? (?: [#.]{_NAME} | \[id="{_QUOTED_ID}"\] )*+""", re.VERBOSE)
_LATER_STEP = re.compile(rf"(?P<tag>{_TAG}) (?: :nth-of-type\( (?P<number>[1-9][0-9]{{0,8}}) \) )?", re.VERBOSE)


class Step(NamedTuple):
    """An element, as its parent tells it from the others."""

    tag: str
    id: str
    number: int
    """Among its siblings of that tag; 0 if it has none."""


def selector(steps_up: Iterable[Step], ids: Counter[str]) -> Selector:
    """One that selects only this element: the way down from the nearest whose id no other has."""
    steps: list[str] = []
    for tag, name, number in steps_up:
        spelled = re.sub(r"([^\w-])", r"\\\1", tag)
        if ids[name.lower()] == 1 and (by_id := _by_id(name)):
            return Selector((spelled + by_id, *reversed(steps)))
        if tag in _ROOT_TAGS:
            return Selector((tag, *reversed(steps)))
        steps.append(f"{spelled}:nth-of-type({number})" if number else spelled)
    return Selector(tuple(reversed(steps)))


def is_path(selector: str) -> bool:
    """Whether it is of the kind that we write, which is always quick to match."""
    first, *later = map(str.strip, selector.split(">"))
    return bool(_FIRST_STEP.fullmatch(first)) and all(map(_LATER_STEP.fullmatch, later))


def is_ours(text: str) -> bool:
    """Whether it starts as those that we write do: at the root, or at an id."""
    first = text.partition(">")[0]
    return is_path(text) and (first in _ROOT_TAGS or re.match(r"[a-z]++(?:#|\[id=)", first) is not None)


def matching(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    """In the order of the page, each once. Raises SelectolaxError for what is no selector."""
    if not (is_path(selector) and ":nth-of-type" in selector):
        return list({element.mem_id: element for element in tree.css(selector)}.values())
    # The parser would count from the first sibling for each of them, which takes seconds in a long table.
    first, *later = map(str.strip, selector.split(">"))
    elements = tree.css(first)
    for step in filter(None, map(_LATER_STEP.fullmatch, later)):
        tag = step["tag"].replace("\\", "").lower()
        wanted = slice(int(step["number"]) - 1, int(step["number"])) if step["number"] else slice(None)
        alike = ([child for child in parent.iter() if (child.tag or "").lower() == tag] for parent in elements)
        elements = [child for children in alike for child in children[wanted]]
    return elements


def _by_id(name: str) -> str:
    if re.fullmatch(_NAME, name, re.VERBOSE):
        return f"#{name}"
    return f'[id="{name}"]' if re.fullmatch(_QUOTED_ID, name) else ""
