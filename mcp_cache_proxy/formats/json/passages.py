"""Dividing JSON into the passages that a search ranks: records, an object's own fields, and pieces of long strings."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import overload

import msgspec
from msgspec import Raw

from mcp_cache_proxy.documents.excerpt import passage_starts
from mcp_cache_proxy.formats.json.nodes import MAX_DEPTH, Node
from mcp_cache_proxy.support.jsontext import Buffer, dumps

RECORD_BYTES = 3000
"""A value up to this size is one passage."""

_FIELD_BYTES = 60
"""An object up to this size is just a field of the one around it."""


class Passages(Sequence[str]):
    """Kept as views into the text, and as runs, so that a million records cost no million objects of ours."""

    def __init__(self, root: Node, readable: Callable[[str], str], after: Sequence[str] = ()) -> None:
        """`readable` turns JSON into what is searched. The texts `after` are no JSON, and come last."""
        self.raws: list[Buffer] = []
        self.rough_cuts: list[int] = []
        self._readable, self._core = readable, root.core.keys
        self._firsts: list[int] = []
        self._runs: list[tuple[Node, int | None]] = []
        self._divide(root)
        self.json_count = len(self.raws)
        self._add(root, [dumps(text)[1:-1].encode() for text in after])

    def node(self, index: int) -> tuple[Node, bool]:
        """What the passage is or is part of, and whether it is its start."""
        run = bisect_right(self._firsts, index) - 1
        (node, first_item), offset = self._runs[run], index - self._firsts[run]
        if first_item is None:
            return node, not offset or index >= self.json_count
        return Node(self.raws[index], node, first_item + offset), True

    def joined(self, start: int, stop: int) -> str:
        return self._readable(b"\0".join(self.raws[start:stop]).decode())

    def __len__(self) -> int:
        return len(self.raws)

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> list[str]: ...
    def __getitem__(self, at: int | slice) -> str | list[str]:
        if isinstance(at, int):
            return self._readable(str(self.raws[at], "utf-8"))
        return [self._readable(str(raw, "utf-8")) for raw in self.raws[at]]

    def _add(self, node: Node, raws: Sequence[Buffer], first_item: int | None = None) -> None:
        """Passages that are pieces of `node` or, given `first_item`, its items from that one on."""
        if raws:
            self._firsts.append(len(self.raws))
            self._runs.append((node, first_item))
            self.raws += raws

    def _divide(self, node: Node) -> None:
        if self._is_one_passage(node):
            is_field = node.parent and isinstance(node.key, str)
            self._add(node, [msgspec.json.encode({node.key: node.raw}) if is_field else node.raw])
        elif len(node.keys) > MAX_DEPTH or node.kind not in b"[{" or self._is_readings(node):
            self._divide_text(node)
        elif isinstance(node.members, list):
            self._divide_array(node, node.members)
        else:
            self._divide_object(node, node.members)

    def _is_one_passage(self, node: Node) -> bool:
        """Even in a small document, the items of its main list are found one by one."""
        if len(node.raw) > RECORD_BYTES:
            return False
        holds_records = node.keys == self._core[: len(node.keys)] and (b'{"' in node.head or b"[[" in node.head)
        return not (holds_records and (node.largest or node.head[:2] in (b"[{", b"[[")))

    @staticmethod
    def _is_readings(node: Node) -> bool:
        """Numbers, of which one alone means nothing. Those in rows are left to their rows."""
        is_rows = node.head[:2] == b"[[" and node.head[:3] != b"[[["
        return node.kind == b"[" and not is_rows and not re.search(rb'["{]', node.raw)

    def _divide_text(self, node: Node) -> None:
        text = node.text()
        cuts = pairwise([*passage_starts(text, 0, len(text)), len(text)])
        pieces = [dumps(text[start:end])[1:-1].encode() for start, end in cuts]
        self.rough_cuts += (at for at, piece in enumerate(pieces[:-1], len(self)) if piece[-1:] != b" ")
        self._add(node, pieces)

    def _divide_array(self, node: Node, items: list[Raw]) -> None:
        start = 0
        if max(map(len, items), default=0) > RECORD_BYTES:
            for at in [at for at, item in enumerate(items) if len(item) > RECORD_BYTES]:
                self._add(node, items[start:at], start)
                self._divide(node.child(at))
                start = at + 1
        self._add(node, items[start:], start)

    def _divide_object(self, node: Node, members: dict[str, Raw]) -> None:
        own: list[dict[str, Raw]] = [{}]
        nested, size = [], 0
        for key, raw in members.items():
            is_record = len(raw) > _FIELD_BYTES and memoryview(raw)[0] == ord("{")
            if len(raw) > RECORD_BYTES or is_record or (*node.keys, key) == self._core:
                nested.append(node.child(key))
                if self._is_one_passage(nested[-1]):
                    continue
                raw = Raw('"…"')  # Keeps the key searchable.
            if (size := size + len(key) + len(raw)) > RECORD_BYTES and own[-1]:
                own.append({})
                size = len(raw)
            own[-1][key] = raw
        self._add(node, [msgspec.json.encode(fields) for fields in own if fields])
        for child in nested:
            self._divide(child)
