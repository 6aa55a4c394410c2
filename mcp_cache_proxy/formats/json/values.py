"""Showing JSON in little room: a value pruned around a query, and the path to it."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from mcp_cache_proxy.documents.excerpt import excerpt
from mcp_cache_proxy.documents.part import Focus
from mcp_cache_proxy.documents.pruning import Child, share_out
from mcp_cache_proxy.support.jsontext import Buffer, dumps, loads

Key = str | int

NAMING_KEYS = ("name", "title", "filename", "path", "key", "label", "id")

_MAX_DEPTH = 40
_MEMBERS_READ = 2000

# Fractions keep the digits that the server wrote.
_decoder = msgspec.json.Decoder(float_hook=msgspec.Raw)


def decode(raw: Buffer | str) -> Any:
    try:
        return _decoder.decode(raw)
    except ValueError:  # An integer of thousands of digits.
        return loads(msgspec.Raw(raw), object)


def pruned(value: Any, focus: Focus, room: int, depth: int = 0) -> str:
    """Compact JSON, with `…` where something is left out."""
    whole = dumps(value)
    if len(whole) <= room:
        return whole
    if isinstance(value, str):
        return dumps(excerpt(value, focus, max(room * 15 // 16, 40)))
    if not (value and isinstance(value, dict | list)) or depth > _MAX_DEPTH:
        return excerpt(whole, focus, room)
    is_object = isinstance(value, dict)
    members = list(value.items() if isinstance(value, dict) else enumerate(value))[:_MEMBERS_READ]
    labels = [dumps(key) + ":" if is_object else "" for key, _ in members]
    texts = [label + dumps(member) for label, (_, member) in zip(labels, members, strict=True)]
    scores = [focus.score(unescaped(text)) for text in texts]
    best = scores.index(max(scores))
    listed = not is_object or (len(members) > 12 and all(isinstance(member, dict) for _, member in members))
    ranks = [1 + abs(at - best) if listed else -(not at or key in NAMING_KEYS) for at, (key, _) in enumerate(members)]
    rooms = share_out(
        [Child(len(text) + 1, score, rank) for text, score, rank in zip(texts, scores, ranks, strict=True)], room - 20
    )
    shown = [
        labels[at] + pruned(members[at][1], focus, size - len(labels[at]), depth + 1)
        for at, size in sorted(rooms.items())
    ]
    if left := len(value) - len(rooms):
        names = [str(key) for at, (key, _) in enumerate(members) if at not in rooms] if is_object and left < 7 else []
        shown.append(f"…{left:,} more" + (f": {' '.join(names)[:80]}" if names else ""))
    return ",".join(shown).join("{}" if is_object else "[]")


def unescaped(text: str) -> str:
    """JSON text as a reader would take it, so that an escape neither hides a word nor joins two."""
    if "\\" not in text:
        return text
    text = text.replace("\\\\", "\x01")
    for escape, character in (('\\"', '"'), ("\\n", "\n"), ("\\t", "\t"), ("\\r", ""), ("\\/", "/")):
        text = text.replace(escape, character)
    return with_characters(text).replace("\x01", "\\")


def with_characters(text: str) -> str:
    """Turn `\\u00e9` back into `é`."""

    def character(found: re.Match[str]) -> str:
        return found[1] or bytes.fromhex(found[0].replace("\\u", "")).decode("utf-16-be", "replace")

    return re.sub(r"(\\\\)|(?:\\u[0-9a-fA-F]{4})+", character, text) if "\\u" in text else text


def json_path(keys: Iterable[Key]) -> str:
    return "$" + "".join(f".{key}" if _is_name(key) else f"[{dumps(key)}]" for key in keys)


def jq_path(keys: Iterable[Key]) -> str:
    path = json_path(keys)[1:]
    return path if path.startswith(".") else "." + path


def _is_name(key: Key) -> bool:
    return isinstance(key, str) and key.isascii() and key.isidentifier()
