"""Accessibility snapshots from Playwright and Chrome DevTools."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from mcp_cache_proxy.documents.address import Address, Handle, Lines, Name
from mcp_cache_proxy.documents.part import Passage
from mcp_cache_proxy.formats.looks import HEAD_CHARS
from mcp_cache_proxy.formats.web import devtools, outline, playwright
from mcp_cache_proxy.formats.web.flat_tables import LEAST_CELLS
from mcp_cache_proxy.formats.web.nodes import TERM_LEVEL, Anchor, Node
from mcp_cache_proxy.formats.web.page import WebPage
from mcp_cache_proxy.formats.web.rendering import Rendering
from mcp_cache_proxy.formats.web.stretches import STRETCH_CHARS, WHOLE_CHARS, Stretch
from mcp_cache_proxy.support.wording import clip, stack

_FIRST_NODE = re.compile(r"(?m)^ *+(?:uid=\S++ |- '?[a-z]++\b.*\[ref=\w++\])")
_NODE_WITHOUT_REF = re.compile(r" *+- '?[a-z/]")
_AFTER_THE_NODES = re.compile(r"\n(?:```|#{1,3} )")
_LEAST_HANDLES = 3
_ROOT = re.compile(r'uid=\S++ RootWebArea(?: "(?P<title>.*?)"(?= [a-z]|\n))?(?:.*? url="(?P<url>[^"\n]*+)")?')
_TITLE_CHARS = 200
_CUT_WINDOW_CHARS = 4000
"""A stretch ends before the shallowest node in so many characters: most likely between two cards or rows."""


class Snapshot(WebPage):
    name = "browser snapshot"
    handles = r" \[(?:ref|uid)=\w+\]|uid=\w+ "
    outlined_marks = (("dialog", "alert"), ("invalid",), ("checked",), ("textbox", "searchbox", "combobox"))

    def __init__(self, text: str) -> None:
        super().__init__(text)
        head = text[:HEAD_CHARS]
        self.handle_kind = "uid" if head.lstrip(" ").startswith("uid=") else "ref"
        self.is_flat = self.handle_kind == "uid" and not re.search(r"uid=\S++ (?:ignored|row)\b", head)
        self._root = _ROOT.match(head.lstrip(" "))
        self.stretches = list(self._cut())

    @classmethod
    def start_in(cls, text: str) -> int | None:
        head = text[:HEAD_CHARS]
        if head.count("uid=") + head.count("[ref=") < _LEAST_HANDLES or not (first := _FIRST_NODE.search(head)):
            return None
        start = first.start()
        while start and _NODE_WITHOUT_REF.match(head, above := head.rfind("\n", 0, start - 1) + 1):
            start = above
        return start

    @classmethod
    def end_in(cls, text: str, start: int) -> int:
        """Before what the server says after the last node."""
        last = max(text.rfind("[ref="), text.rfind(" uid="), start)
        if not (found := _AFTER_THE_NODES.search(text, last)):
            return len(text)
        is_in_quotes = text.startswith(" uid=", last) and text.count('"', last, found.start()) % 2
        return len(text) if is_in_quotes else found.start()

    @property
    def title(self) -> str:
        title = self._root and self._root["title"]
        return title or ""

    def address_of(self, anchor: Anchor, text: str) -> Address:
        if anchor:
            return Handle(self.handle_kind, str(anchor))
        words = re.search(r"\w[\w ]*", text)
        line = self.first_line + self.text.count("\n", 0, max(self.text.find(words[0]), 0) if words else 0)
        return Lines(line, line)

    def read(self, address: Address) -> Sequence[Passage]:
        """A handle may be given bare, as the column `ref` and the browser's tools have it."""
        found = super().read(address)
        if not found and isinstance(address, Name):
            return super().read(Handle(self.handle_kind, address.text))
        return found

    def select(self, address: Address) -> Iterable[tuple[Address, Sequence[Node]]]:
        if not isinstance(address, Handle):
            return []
        text, end = self.text, 0
        mark = f"uid={address.value}" if self.handle_kind == "uid" else f" [ref={address.value}]"
        while (found := text.find(mark, end)) >= 0:
            start, end = text.rfind("\n", 0, found) + 1, text.find("\n", found) + 1 or len(text)
            # The page's own text may hold what looks like a handle.
            for depth, _, _, anchor, _, _ in islice(self.nodes_in(text[start:end]), 1):
                if anchor == address.value:
                    held = text[start : self.next_no_deeper(depth, found, len(text)) or len(text)]
                    return [(Handle(self.handle_kind, address.value), list(self.nodes_in(held)))]
        return []

    def describe(self, seen: Rendering, room: int) -> str:
        title, url = (self._root and self._root[field] for field in ("title", "url"))
        return stack(
            f"Title: {clip(title, _TITLE_CHARS)}" if title else "",
            f"URL: {clip(url, _TITLE_CHARS)}" if url else "",
            state := outline.state(seen, room),
            outline.headings(seen, room * 9 // 20),
            outline.handles(seen, max(room - len(state) // 2, room // 2)),
            outline.link_count(seen),
        )

    def nodes_in(self, text: str) -> Iterator[Node]:
        return devtools.nodes(text, self.is_flat) if self.handle_kind == "uid" else playwright.nodes(text)

    def next_no_deeper(self, depth: int, start: int, end: int) -> int:
        """Where the next node starts that is indented no further than this; 0 if there is none."""
        opening = "uid=" if self.handle_kind == "uid" else "- "
        found = re.compile(rf"\n {{0,{depth}}}+{opening}").search(self.text, start, end) if depth >= 0 else None
        return found.start() + 1 if found else 0

    def _cut(self) -> Iterator[Stretch]:
        text, start = self.text, 0
        # In a flat page, only a heading is sure not to stand in the middle of a table's row.
        node = re.compile(r"\n( *+)" + (r"uid=\S++ heading" if self.is_flat else "(?:- |uid=)"))
        while len(text) > WHOLE_CHARS and (first := node.search(text, start + STRETCH_CHARS)):
            near = node.finditer(text, first.start(), first.end() + _CUT_WINDOW_CHARS)
            end = min(near, key=lambda found: len(found[1])).start() + 1
            yield _SnapshotStretch(self, start, end)
            start = end
        yield _SnapshotStretch(self, start, len(text))


class _SnapshotStretch(Stretch):
    def __init__(self, snapshot: Snapshot, start: int, end: int) -> None:
        super().__init__(snapshot.text, start, end)
        self._snapshot = snapshot
        self.first_depth = re.compile(" *").match(snapshot.text, start).end() - start  # type: ignore[union-attr]

    def reaches_above(self, depth: int) -> bool:
        return self.first_depth < depth or bool(self._snapshot.next_no_deeper(depth - 1, self.start, self.end))

    def nodes(self) -> Iterable[Node]:
        return self._snapshot.nodes_in(self.source)

    @cached_property
    def top_level(self) -> int:
        level, start = TERM_LEVEL, self.start
        while level > 1 and (found := re.compile(rf'level="?([1-{level - 1}])').search(self._page, start, self.end)):
            line = self._page[self._page.rfind("\n", 0, found.start()) + 1 : found.start()]
            if "heading" in line:
                level = int(found[1])
            start = found.end()
        return level

    def may_hold_rows(self) -> bool:
        if not self._snapshot.is_flat:
            return self.holds(("cell", "columnheader", "rowheader"))
        return any(run.count("\n") > LEAST_CELLS for run in self.source.split(" heading "))
