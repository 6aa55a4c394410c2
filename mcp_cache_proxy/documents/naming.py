"""Which sections a name stands for."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from mcp_cache_proxy.documents.part import Trail

_JOINERS = (" › ", " > ", "::", ".", "/", "#")
_QUALIFIER_ENDS = " ./:"


def fitting(name: str, trails: Sequence[Trail]) -> list[int]:
    """The trails that the name fits, in the strictest way in which it fits any."""
    loose = _loose(name)
    ways: tuple[Callable[[Trail], bool], ...] = (
        lambda trail: _spells(name, trail, str),
        lambda trail: "*" in name and fnmatchcase(trail[-1], name),
        lambda trail: _spells(loose, trail, _loose),
        lambda trail: _is_qualified(_loose(trail[-1]), loose),
    )
    for fits in ways if loose or "*" in name else ways[:1]:
        if found := [number for number, trail in enumerate(trails) if fits(trail)]:
            return found
    return []


def _spells(name: str, trail: Trail, spelling: Callable[[str], str]) -> bool:
    """Whether the name is the trail's last, perhaps led by those above it: `power` or `Context.power`."""
    for step in map(spelling, reversed(trail)):
        if name == step:
            return True
        joiner = next((joiner for joiner in _JOINERS if name.endswith(joiner + step)), None)
        if joiner is None:
            return False
        name = name.removesuffix(joiner + step)
    return False


def _is_qualified(title: str, name: str) -> bool:
    """Whether the title is the name after a qualifier: `str.strip`, `src/app.py` or `4.2 Refunds`."""
    return len(title) > len(name) and title.endswith(name) and title[-len(name) - 1] in _QUALIFIER_ENDS


def _loose(name: str) -> str:
    """Without case, parameters, or the marks around it."""
    return re.split(r"[(;=]", name, maxsplit=1)[0].strip(" `\"':.").casefold()
