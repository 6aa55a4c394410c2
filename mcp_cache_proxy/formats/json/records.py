"""JSON. Large values are split without being decoded, so a search builds only the records that it shows."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, overload

import msgspec
from msgspec import Raw

from mcp_cache_proxy.documents.address import Address, JsonPath, parse
from mcp_cache_proxy.documents.excerpt import passage_starts
from mcp_cache_proxy.documents.part import Example, Focus, NoFocus, Part, Passage, Trail
from mcp_cache_proxy.formats.json import shape
from mcp_cache_proxy.formats.json.values import (
    NAMING_KEYS,
    Key,
    decode,
    jq_path,
    json_path,
    pruned,
    unescaped,
    with_characters,
)
from mcp_cache_proxy.support.jsontext import Buffer, dumps
from mcp_cache_proxy.support.wording import clip, listing, stack

RECORD_BYTES = 3000
"""A value up to this size is one passage."""

_SHOWN_BYTES = 100_000
_MAX_DEPTH = 60
_NAME = rb'"(?:%s)":"([^"\\]{1,80})"' % "|".join(NAMING_KEYS).encode()

_split = msgspec.json.Decoder(list[Raw] | dict[str, Raw]).decode


class Node:
    """A value, still encoded, and the way to it."""

    def __init__(self, raw: Buffer | str, parent: Node | None = None, key: Key = "") -> None:
        self.raw, self.parent, self.key = Raw(raw), parent, key
        self.keys: tuple[Key, ...] = (*parent.keys, key) if parent else ()
        self.head = bytes(memoryview(self.raw)[:300])

    @cached_property
    def members(self) -> list[Raw] | dict[str, Raw]:
        return _split(self.raw) if self.head[:1] in b"[{" else []

    @cached_property
    def largest(self) -> Node | None:
        """The member that makes up most of this value, if one does."""
        if not 0 < len(self.members) < (200 if isinstance(self.members, dict) else 3):
            return None
        key, raw = max(_items(self.members), key=lambda item: len(item[1]))
        return Node(raw, self, key) if len(raw) > 0.6 * len(self.raw) and len(self.keys) < _MAX_DEPTH else None

    @cached_property
    def trail(self) -> Trail:
        """Keys, and for the items of arrays their own names."""
        if not self.parent:
            return ()
        if isinstance(self.key, str):
            return (*self.parent.trail, self.key)
        return (*self.parent.trail, self.name) if self.name else self.parent.trail

    @property
    def name(self) -> str:
        found = re.search(_NAME, self.head[1:].partition(b"{")[0])
        return found[1].decode(errors="ignore") if found else ""

    def sample(self, depth: int = 0) -> Any:
        """The value, with only some members of whatever has many."""
        if len(self.raw) < 20_000 or self.head[:1] not in b"[{":
            return decode(self.raw)
        if depth > 6:
            return {} if self.head[:1] == b"{" else []
        members = self.members
        if isinstance(members, list):
            picked = shape.spread(members)
            items = shape.Sample(Node(raw).sample(depth + 1 + len(picked) // 10) for raw in picked)
            items.length = len(members)
            return items
        keys = list(members) if len(members) < 100 else [*members][:3] + shape.spread(list(members))
        nodes = (self.largest if self.largest and self.largest.key == key else Node(members[key]) for key in keys)
        fields = shape.SampledObject(zip(keys, (node.sample(depth + 1) for node in nodes), strict=True))
        fields.length = len(members)
        return fields


class _Passages(Sequence[str]):
    """Kept as views into the text, and as runs, so that a million records cost no million objects of ours."""

    def __init__(self) -> None:
        self.raws: list[Buffer] = []
        self.rough_cuts: list[int] = []
        self._firsts: list[int] = []
        self._runs: list[tuple[Node, int | None]] = []

    def add(self, node: Node, raws: Sequence[Buffer], first_item: int | None = None) -> None:
        """Passages that are pieces of `node` or, given `first_item`, its items from that one on."""
        if raws:
            self._firsts.append(len(self.raws))
            self._runs.append((node, first_item))
            self.raws += raws

    def node(self, index: int) -> tuple[Node, bool]:
        """What the passage is or is part of, and whether it is its start."""
        run = bisect_right(self._firsts, index) - 1
        (node, first_item), offset = self._runs[run], index - self._firsts[run]
        return (node, not offset) if first_item is None else (Node(self.raws[index], node, first_item + offset), True)

    def __len__(self) -> int:
        return len(self.raws)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> list[str]: ...
    def __getitem__(self, at: int | slice) -> str | list[str]:
        if isinstance(at, int):
            return unescaped(str(self.raws[at], "utf-8"))
        return [unescaped(str(raw, "utf-8")) for raw in self.raws[at]]


class Json(Part):
    name = "JSON"

    def __init__(self, text: str, json: str | None = None) -> None:
        """`json` is the data where the text spells it another way."""
        super().__init__(text)
        json = text if json is None else json
        spaced = re.search(r'\n|": |, ["{\[]', json[:2000]) or json[:1].isspace()
        self.root = Node(msgspec.json.format(json, indent=-1) if spaced else json)
        if not self.root.members and len(self.root.raw) > 4:
            raise ValueError("no array or object")
        self.elsewhere: tuple[Key, ...] | None = None
        """A large text field that is searched as a part of its own."""

    @cached_property
    def core(self) -> Node:
        """The value that the rest is only a wrapper for."""
        node = self.root
        while node.largest:
            node = node.largest
        return node

    @cached_property
    def passages(self) -> _Passages:
        passages = _Passages()
        self._divide(self.root, passages)
        return passages

    def trail(self, index: int) -> Trail:
        return self.passages.node(index)[0].trail

    def opens(self, index: int) -> bool:
        return self.passages.node(index)[1]

    def runs_on(self, index: int) -> bool:
        return index + 1 < len(self.passages) and not self.opens(index + 1)

    def joined(self, start: int, stop: int) -> str:
        return unescaped(b"\0".join(self.passages.raws[start:stop]).decode())

    def rough_cuts(self) -> list[int]:
        return self.passages.rough_cuts

    def address(self, index: int, focus: Focus) -> Address:
        return JsonPath(tuple(self.passages.node(index)[0].keys))

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        node = self.passages.node(index)[0]
        record = _record(node)
        if len(record.raw) <= _SHOWN_BYTES:
            text = pruned(decode(record.raw), focus, room)
        elif record is not node and node.parent is record:
            siblings = {key: decode(raw) for key, raw in _items(record.members) if len(raw) < 200}
            text = pruned(siblings | {node.key: self._piece(node, index)}, focus, min(room, 700))
        else:
            record, text = node, pruned(self._piece(node, index), focus, room)
        names = "/".join(filter(None, (above.name for above in _ancestors(record) if isinstance(above.key, int))))
        where = json_path(record.keys) + (f" (in {clip(names, 120)})" if names else "")
        return Passage(parse(where)[0], stack(text, _surroundings(record, room - len(text))))

    def outline(self, room: int) -> str:
        shape, records = "Shape: $ = " + self.shape(room * 3 // 4), self._records
        is_map = isinstance(records.members, dict)
        if self.elsewhere or len(records.members) < (12 if is_map else 2):
            return shape
        key, first = next(_items(records.members))
        if is_map and not all(memoryview(raw)[0] == ord("{") for _, raw in _items(records.members)):
            return shape
        sample = pruned(Node(first).sample(), NoFocus(), max(min(room - len(shape), room // 2), 160))
        # The few items at the top of a tree are its outline.
        names = [Node(raw).name for _, raw in _items(records.members)] if len(records.members) < 100 else []
        left = room - len(shape) - len(sample)
        listed = listing("Items", names, len(names), left, ", ") if all(names) and left > 100 else ""
        return stack(shape, f"{json_path((*records.keys, key))} = {sample}", listed)

    def example(self) -> Example:
        records = self._records
        path = jq_path(records.keys)
        start = "" if path == "." else f"{path} | "
        if isinstance(records.members, dict):
            return Example("Count or list", f"{start}keys", "jq")
        rows = [decode(raw) for raw in shape.spread(records.members) if len(raw) < 20_000]
        rows = rows if all(isinstance(row, dict) for row in rows) else []
        for name in rows[0] if rows else ():
            if shape.categories([row.get(name) for row in rows]):
                return Example("Count or group", start + count_by(name), "jq")
        return Example("Count or filter", f"{start}length", "jq")

    def data(self, query: str = "") -> Buffer:
        return self.root.raw

    def readable(self) -> str:
        if self.elsewhere is None:
            return with_characters(self.text)
        return with_characters(bytes(self.root.raw).replace(bytes(self.core.raw), b'"..."').decode())

    def units(self) -> Sequence[str]:
        return self.passages[:]

    def shape(self, room: int) -> str:
        return shape.shape(self.root.sample(), room)

    @property
    def _records(self) -> Node:
        return self.core if self.core.members else self.core.parent or self.root

    def _piece(self, node: Node, index: int) -> Any:
        """One passage of a value too large to decode for a glance."""
        return decode(self.passages.raws[index]) if node.head[:1] == b"{" and node.members else self.passages[index]

    def _lists_records(self, node: Node) -> bool:
        """Even in a small document, the items of its main list are found one by one."""
        return (
            node.keys == self.core.keys[: len(node.keys)]
            and b'{"' in node.head
            and bool(node.largest or node.head[:2] == b"[{")
        )

    def _divide(self, node: Node, passages: _Passages) -> None:
        if node.keys == self.elsewhere:
            return
        if len(node.raw) <= RECORD_BYTES and not self._lists_records(node):
            passages.add(node, [_labelled(node)])
        elif node.head[:1] == b'"' or len(node.keys) > _MAX_DEPTH or _is_numbers(node):
            text = decode(node.raw) if node.head[:1] == b'"' else str(node.raw, "utf-8")
            cuts = pairwise([*passage_starts(text, 0, len(text)), len(text)])
            pieces = [dumps(text[start:end])[1:-1].encode() for start, end in cuts]
            passages.rough_cuts += (at for at, piece in enumerate(pieces[:-1], len(passages)) if piece[-1:] != b" ")
            passages.add(node, pieces)
        elif isinstance(node.members, list):
            start, items = 0, node.members
            large = [at for at, item in enumerate(items) if len(item) > RECORD_BYTES] if _has_large(items) else []
            for at in large:
                passages.add(node, items[start:at], start)
                self._divide(self._child(node, at, items[at]), passages)
                start = at + 1
            passages.add(node, items[start:], start)
        else:
            own: list[dict[str, Raw]] = [{}]
            nested, size = [], 0
            for key, raw in node.members.items():
                if (
                    len(raw) > RECORD_BYTES
                    or (len(raw) > 60 and memoryview(raw)[0] == ord("{"))
                    or (*node.keys, key) == self.core.keys
                ):
                    nested.append(self._child(node, key, raw))
                    if len(raw) <= RECORD_BYTES and not self._lists_records(nested[-1]):
                        continue
                    raw = Raw('"…"')  # Keeps the key searchable.
                if (size := size + len(key) + len(raw)) > RECORD_BYTES and own[-1]:
                    own.append({})
                    size = len(raw)
                own[-1][key] = raw
            passages.add(node, [msgspec.json.encode(fields) for fields in own if fields])
            for child in nested:
                self._divide(child, passages)

    @staticmethod
    def _child(node: Node, key: Key, raw: Raw) -> Node:
        return node.largest if node.largest and node.largest.key == key else Node(raw, node, key)


def count_by(field: str) -> str:
    """A jq program that counts records by one field."""
    path = jq_path([field])
    return (
        f"group_by({path}) | map([(.[0] | {path}), length])"
        if "[" in path
        else f"group_by({path}) | map([.[0]{path}, length])"
    )


def _items(members: list[Raw] | dict[str, Raw]) -> Iterator[tuple[Key, Raw]]:
    yield from members.items() if isinstance(members, dict) else enumerate(members)


def _has_large(items: list[Raw]) -> bool:
    return max(map(len, items), default=0) > RECORD_BYTES


def _is_numbers(node: Node) -> bool:
    """Coordinates or readings, where an item alone means nothing."""
    return node.head[:1] == b"[" and not re.search(rb'["{]', node.raw)


def _labelled(node: Node) -> Buffer:
    return msgspec.json.encode({node.key: node.raw}) if node.parent and isinstance(node.key, str) else node.raw


def _ancestors(node: Node) -> list[Node]:
    return [*_ancestors(node.parent), node.parent] if node.parent else []


def _record(node: Node) -> Node:
    """What to show for a hit in this value: the object around a field, or the array item around a small object."""
    record = node
    while record.head[:1] != b"{" and record.parent and (isinstance(record.key, str) or record.head[:1] != b"["):
        if isinstance(record.key, int) and len(record.parent.raw) > _SHOWN_BYTES:
            break
        record = record.parent
    above = record.parent
    if above and isinstance(record.key, str) and isinstance(above.key, int) and len(above.raw) <= _SHOWN_BYTES:
        return above
    return record


def _surroundings(record: Node, room: int) -> str:
    """For an item of a nested list: the names beside it, like the files of a folder, or the fields of its owner."""
    items, room = record.parent, min(room, 400)
    owner = items and items.parent
    if not (items and owner and owner.parent and isinstance(position := record.key, int)) or room < 80:
        return ""
    if record.name and len(record.raw) < 120 and isinstance(items.members, list):
        near = range(max(position - 30, 0), min(position + 31, len(items.members)))
        nearest = sorted(near, key=lambda at: abs(at - position))[1 : room // 18]
        names = ", ".join(filter(None, (Node(items.members[at]).name for at in sorted(nearest))))
        return names and f"beside: {names}" + ", …" * (len(nearest) < len(items.members) - 1)
    fields = {key: decode(raw) for key, raw in _items(owner.members) if len(raw) < 200 and isinstance(key, str)}
    return f"within: {pruned(fields, NoFocus(), room)}" if len(fields) > 2 else ""
