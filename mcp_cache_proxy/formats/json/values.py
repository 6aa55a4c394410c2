"""Showing JSON in little room: a value pruned around a query."""

import json
import re
from collections.abc import Iterable
from typing import Any

from msgspec import Raw

from mcp_cache_proxy.documents.excerpt import excerpt
from mcp_cache_proxy.documents.part import Focus
from mcp_cache_proxy.documents.pruning import Child, share_out
from mcp_cache_proxy.formats.decoding import without_terminal_codes
from mcp_cache_proxy.support.jsontext import Buffer, dumps, flatten
from mcp_cache_proxy.support.wording import clip

NAMING_KEYS = ("name", "title", "filename", "path", "key", "label", "id")
MAP_KEYS = 12
"""An object with more keys than this, all for objects, is a list of records by name."""

_MAX_DEPTH = 40
_MEMBERS_READ = 2000
_LEAST_EXCERPT = 40
_REST_CHARS = 20
"""What `…7 more` and the brackets take."""
_MOST_NAMED = 6
_NAMED_CHARS = 80
_EXACT_DIGITS = 18


class RepeatedKey(str):
    """A key that its object has had before. It equals no other, so a dict keeps both."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def with_repeats[T](pairs: Iterable[tuple[str, T]]) -> dict[str, T]:
    members: dict[str, T] = {}
    for key, value in pairs:
        members[RepeatedKey(key) if key in members else key] = value
    return members


def _integer(digits: str) -> int | Raw:
    return int(digits) if len(digits) <= _EXACT_DIGITS else Raw(digits)


_decode = json.JSONDecoder(parse_float=Raw, parse_int=_integer, object_pairs_hook=with_repeats).decode


def decode(raw: Buffer) -> Any:
    """For showing: fractions keep the digits that the server wrote, and objects their repeated keys."""
    text = str(raw, "utf-8")
    return _decode(flatten(text) if "[" * _MAX_DEPTH in text else text)


def pruned(value: Any, focus: Focus, room: int, depth: int = 0) -> str:
    """Compact JSON, with `…` where something is left out."""
    whole = dumps(value)
    if len(whole) <= room:
        return whole
    if isinstance(value, str):
        # Escapes will take a little of the room.
        return dumps(excerpt(value, focus, max(room * 15 // 16, _LEAST_EXCERPT)))
    if not (value and isinstance(value, dict | list)) or depth > _MAX_DEPTH:
        return excerpt(whole, focus, room)
    is_object = isinstance(value, dict)
    members = list(value.items() if isinstance(value, dict) else enumerate(value))[:_MEMBERS_READ]
    labels = [dumps(str(key)) + ":" if is_object else "" for key, _ in members]
    texts = [label + dumps(member) for label, (_, member) in zip(labels, members, strict=True)]
    scores = [focus.score(unescaped(text)) for text in texts]
    if not is_object or (len(members) > MAP_KEYS and all(isinstance(member, dict) for _, member in members)):
        best = scores.index(max(scores))
        ranks = [1 + abs(at - best) for at in range(len(members))]
    else:
        ranks = [-1 if not at or key in NAMING_KEYS else 0 for at, (key, _) in enumerate(members)]
    children = [Child(len(text) + 1, score, rank) for text, score, rank in zip(texts, scores, ranks, strict=True)]
    rooms = share_out(children, room - _REST_CHARS)
    shown = [
        labels[at] + pruned(members[at][1], focus, size - len(labels[at]), depth + 1)
        for at, size in sorted(rooms.items())
    ]
    if left := len(value) - len(rooms):
        names = " ".join(str(key) for at, (key, _) in enumerate(members) if at not in rooms)
        named = f": {clip(names, _NAMED_CHARS)}" if is_object and left <= _MOST_NAMED else ""
        shown.append(f"…{left:,} more{named}")
    return ",".join(shown).join("{}" if is_object else "[]")


def unescaped(text: str) -> str:
    """JSON text as a reader would take it, so that an escape neither hides a word nor joins two."""
    if "\\" not in text:
        return text
    if "\\\\" in text:
        return "\\".join(map(unescaped, text.split("\\\\")))
    for escape, character in (('\\"', '"'), ("\\n", "\n"), ("\\t", "\t"), ("\\r", ""), ("\\/", "/")):
        text = text.replace(escape, character)
    return without_terminal_codes(re.sub(r"(?:\\u[0-9a-fA-F]{4})++", _characters, text)) if "\\u" in text else text


def _characters(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")
