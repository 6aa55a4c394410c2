"""JSON values that are still text. A large one is split without being decoded, and only as far as someone looks."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import msgspec
from msgspec import Raw

from mcp_cache_proxy.documents.address import JsonPath, Key
from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.formats.json.values import NAMING_KEYS, RepeatedKey, decode, with_repeats
from mcp_cache_proxy.support.jsontext import Buffer

MAX_DEPTH = 60
"""What lies deeper is not split."""
MOST_SHARE = 0.6
"""The share of a value that makes it most of the one around it."""

_HEAD_BYTES = 300
_WRAPPER_KEYS, _WRAPPER_ITEMS = 200, 3
"""A value with this many members is no mere wrapper."""
_MOST_KEPT, _KEEPING_BYTES = 200, 60_000
"""A value larger than the second keeps the members that make up more than one part in the first."""
_NAME = rb'"(?:%s)":"([^"\\]{1,80})"' % "|".join(NAMING_KEYS).encode()

_split = msgspec.json.Decoder(list[Raw] | dict[str, Raw]).decode


class Node:
    """A value, and the way to it. `kind` is its first byte."""

    def __init__(self, raw: Buffer | str, parent: Node | None = None, key: Key = "") -> None:
        self.raw, self.parent, self.key = Raw(raw), parent, key
        self.keys: tuple[Key, ...] = (*parent.keys, key if isinstance(key, int) else str(key)) if parent else ()
        self.head = bytes(memoryview(self.raw)[:_HEAD_BYTES])
        self.kind = self.head[:1]
        self._kept: dict[Key, Node] = {}

    @cached_property
    def members(self) -> list[Raw] | dict[str, Raw]:
        """Raises ValueError or RecursionError unless the whole value is sound JSON."""
        if self.kind not in (b"[", b"{"):
            return []
        members = _split(self.raw)
        if isinstance(members, dict) and len(self.raw) > _compact_size(members):
            return with_repeats(_pairs(str(self.raw, "utf-8")))
        return members

    @property
    def address(self) -> JsonPath:
        return JsonPath(self.keys)

    def items(self) -> Iterable[tuple[Key, Raw]]:
        return self.members.items() if isinstance(self.members, dict) else enumerate(self.members)

    def child(self, key: Key) -> Node:
        """A large one is kept, so that it is split only once."""
        if key in self._kept:
            return self._kept[key]
        members: Any = self.members
        node = Node(members[key], self, key)
        if len(node.raw) * _MOST_KEPT > len(self.raw) > _KEEPING_BYTES:
            self._kept[key] = node
        return node

    def at(self, keys: Sequence[Key]) -> Node | None:
        """Of repeated keys the last counts, as in jq."""
        node = self
        for key in keys:
            members = node.members
            if isinstance(members, dict) and key in members:
                node = node.child(node.repeats.get(str(key), [key])[-1])
            elif isinstance(members, list) and isinstance(key, int) and -len(members) <= key < len(members):
                node = node.child(key % len(members))
            else:
                return None
        return node

    @cached_property
    def repeats(self) -> dict[str, list[Key]]:
        """Each key that the object has more than once, and what stands for it in `members`."""
        repeats: dict[str, list[Key]] = {}
        for key, _ in self.items():
            if isinstance(key, RepeatedKey):
                repeats.setdefault(str(key), [str(key)]).append(key)
        return repeats

    def value(self) -> Any:
        return decode(self.raw)

    def text(self) -> str:
        """What a string says, and any other value as it is spelled."""
        return self.value() if self.kind == b'"' else str(self.raw, "utf-8")

    def holds_only_objects(self) -> bool:
        return all(memoryview(raw)[0] == ord("{") for _, raw in self.items())

    def lineage(self) -> list[Node]:
        """From the root down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    @cached_property
    def largest(self) -> Node | None:
        """The member that makes up most of this value, if one does."""
        if not self._may_wrap:
            return None
        key, raw = max(self.items(), key=lambda item: len(item[1]))
        return self.child(key) if len(raw) > MOST_SHARE * len(self.raw) else None

    @cached_property
    def core(self) -> Node:
        """The value that the rest is only a wrapper for."""
        return self.largest.core if self.largest else self

    def strings(self, least_bytes: int) -> Iterator[Node]:
        """The strings of at least this size that are fields of wrappers, not of one record among many."""
        if self.kind == b'"':
            yield self
        elif self._may_wrap:
            for key, raw in self.items():
                if len(raw) >= least_bytes:
                    yield from self.child(key).strings(least_bytes)

    @cached_property
    def trail(self) -> Trail:
        """Keys, and for the items of arrays their own names."""
        if not self.parent:
            return ()
        if isinstance(self.key, str):
            return (*self.parent.trail, str(self.key))
        return (*self.parent.trail, self.name) if self.name else self.parent.trail

    @property
    def name(self) -> str:
        found = re.search(_NAME, self.head[1:].partition(b"{")[0])
        return found[1].decode(errors="ignore") if found else ""

    def after_commas(self, count: int) -> Node:
        """The innermost value that stands after so many commas. Unlike an offset, that is the same in any layout."""
        node = self
        while node.members and len(node.keys) < MAX_DEPTH:
            keys, starts = node._comma_starts
            position = bisect_right(starts, count, hi=len(keys)) - 1
            node, count = node.child(keys[position]), count - starts[position]
            count = max(count - str(node.key).count(","), 0)
        return node

    @cached_property
    def _comma_starts(self) -> tuple[Sequence[Key], list[int]]:
        counts = (bytes(raw).count(b",") + str(key).count(",") + 1 for key, raw in self.items())
        keys = list(self.members) if isinstance(self.members, dict) else range(len(self.members))
        return keys, [0, *accumulate(counts)]

    @property
    def _may_wrap(self) -> bool:
        limit = _WRAPPER_KEYS if self.kind == b"{" else _WRAPPER_ITEMS
        return 0 < len(self.members) < limit and len(self.keys) < MAX_DEPTH


def _compact_size(members: dict[str, Raw]) -> int:
    """Of an object without spaces, needless escapes or repeated keys."""
    return len(msgspec.json.encode(list(members))) + len(members) + sum(map(len, members.values()))


def _pairs(text: str) -> Iterator[tuple[str, Raw]]:
    """The members of a sound object, the slow way."""
    scan, gap = json.JSONDecoder(parse_int=str).raw_decode, re.compile(r"[\s,:]*+").match
    at = 1
    while (found := gap(text, at)) and text[found.end()] != "}":
        key, at = scan(text, found.end())
        start = found.end() if (found := gap(text, at)) else at
        at = scan(text, start)[1]
        yield key, Raw(text[start:at])
