"""Rejoining a snapshot's nodes into the sentences that a reader sees, with the handles needed to act on them."""

from msgspec import Struct

from mcp_cache_proxy.documents.sections import aside
from mcp_cache_proxy.formats.web.page import TERM_LEVEL, Writer
from mcp_cache_proxy.support.wording import clip

DIALOGS = ("dialog", "alertdialog", "alert")
LANDMARKS = ("banner", "navigation", "main", "complementary", "contentinfo", "search", "form", "region")
FIELDS = ("textbox", "searchbox", "combobox", "listbox", "checkbox", "radio", "switch", "slider", "spinbutton")

_CONTROLS = frozenset((*FIELDS, "button", "tab", "menuitem", "menuitemcheckbox", "menuitemradio", "option", "treeitem"))
_REGIONS = frozenset((*DIALOGS, *LANDMARKS, "article", "tabpanel")) - {"main"}
_CELLS = frozenset(("cell", "gridcell", "columnheader", "rowheader"))
_INLINE = frozenset(
    ("", "text", "StaticText", "code", "emphasis", "strong", "superscript", "subscript", "img", "image", "mark", "time")
)
_SENTENCES = ("paragraph", "term", "heading")


class _Open(Struct, gc=False):
    depth: int
    role: str
    anchor: str
    in_sentence: bool = False
    """Inside a sentence, a container is a span, not a new line."""
    named: bool = False
    """Its name is made of its children's text, which would else stand twice."""
    level: int = 0
    handle: str = ""
    """Of a link, written after its text."""


class Walk:
    def __init__(self, writer: Writer[str]) -> None:
        self._writer, self._words = writer, writer.words
        self._open = [_Open(-1, "", "")]

    def visit(self, depth: int, role: str, name: str, handle: str, state: str, text: str) -> None:
        if self._open[-1].depth >= depth:
            self.close(depth)
        above = self._open[-1]
        label = "" if above.named else f"{name}: {text}" if name and text else name or text
        if role in _INLINE:
            self._say(label, handle)
        elif role == "/url":
            above.handle = aside(f"({text})") + above.handle
        elif role == "link":
            self._say(label, handle)
            named = above.named or bool(name)
            self._open.append(_Open(depth, role, above.anchor, True, named, 0, handle and aside(f"[{handle}]")))
        elif role in _CONTROLS or ("pointer" in state and role == "generic" and above.role != "link"):
            if name and self._words and self._words[-1].strip() == name:  # Its label.
                self._words.pop()
            shown = role + (name and f' "{name}"') + state.replace(" [cursor=pointer]", "")
            self._say(f" {shown}{handle and aside(f'[{handle}]')}{text and ': '}{text} ", handle)
            self._open.append(_Open(depth, "link", above.anchor, True, bool(name) and role not in FIELDS))
        elif role in _CELLS:
            self._words.append(f" | {label}" if self._words else label)
            self._open.append(_Open(depth, "link", above.anchor, True, bool(name)))
        elif above.in_sentence and role != "heading" and role != "row" and role not in _REGIONS:
            self._say(label, handle)
        else:
            self._block(depth, role, name, handle, state, label)

    def close(self, depth: int) -> None:
        while self._open[-1].depth >= depth:
            closed = self._open.pop()
            if closed.role == "link":
                self._words.append(closed.handle)
                continue
            if self._words:
                self._end_line(closed.anchor, closed.level)
            self._writer.block_starts.pop()
            if closed.role in _REGIONS:
                self._writer.leave()
        if not depth:
            self._end_line("")

    def _block(self, depth: int, role: str, name: str, handle: str, state: str, label: str) -> None:
        above = self._open[-1]
        if self._words:
            self._end_line(above.anchor)
        if role in _REGIONS:
            self._writer.enter(f'{role} "{clip(name, 60)}"' if name else role)
            label = label and f"{role}: {label}"
        self._writer.block_starts.append(self._writer.length)
        level = TERM_LEVEL if role == "term" else heading_level(state) if role == "heading" else 0
        named = above.named or bool(name and level)
        self._open.append(_Open(depth, role, handle or above.anchor, role in _SENTENCES, named, level))
        if label and role != "row":
            self._words.append(label)

    def _say(self, text: str, handle: str) -> None:
        """Playwright trims each node, so the spaces have to be put back."""
        if text:
            self._words.append(text if text[0] in ".,;:)" else " " + text)

    def _end_line(self, anchor: str, level: int = 0) -> None:
        self._writer.end_line(anchor, level)


class DevToolsWalk(Walk):
    """DevTools keeps the spaces but flattens the tree, so a line ends where two nodes meet without one."""

    _first_handle = _last = ""

    def _say(self, text: str, handle: str) -> None:
        if text:
            last, self._last = self._last if self._words else " ", text[-1]
            ends, starts = last.isalnum() or last in ".:)]>", text[0].isalnum() or text.startswith(("--", "\\"))
            if ends and starts and not self._open[-1].in_sentence and text[:2] not in ("s", "s ", "s.", "s,"):
                self._end_line("")
            self._first_handle = self._first_handle or handle
            self._words.append(text)

    def _end_line(self, anchor: str, level: int = 0) -> None:
        self._writer.end_line(self._first_handle or anchor, level)
        self._first_handle = ""


def heading_level(state: str) -> int:
    digit = state.partition("level=")[2].lstrip('"')[:1]
    return int(digit) if digit and digit in "123456" else 2
