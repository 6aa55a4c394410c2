"""Accessibility snapshots from Playwright and Chrome DevTools."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from mcp_cache_proxy.formats.base import HEAD_CHARS, Focus, clip, listing, stack
from mcp_cache_proxy.formats.flow import aside
from mcp_cache_proxy.formats.markdown import headings_outline
from mcp_cache_proxy.formats.page import TERM_LEVEL, Page, Writer
from mcp_cache_proxy.units import plural

_DIALOGS = ("dialog", "alertdialog", "alert")
_LANDMARKS = ("banner", "navigation", "main", "complementary", "contentinfo", "search", "form", "region")
_FIELDS = ("textbox", "searchbox", "combobox", "listbox", "checkbox", "radio", "switch", "slider", "spinbutton")
_CONTROLS = frozenset(
    (*_FIELDS, "button", "tab", "menuitem", "menuitemcheckbox", "menuitemradio", "option", "treeitem")
)
_REGIONS = frozenset((*_DIALOGS, *_LANDMARKS, "article", "tabpanel")) - {"main"}
_CELLS = frozenset(("cell", "gridcell", "columnheader", "rowheader"))
_INLINE = frozenset(
    ("", "text", "StaticText", "link", "code", "emphasis", "strong", "superscript", "subscript", "img", "image")
) | {"mark", "time", "insertion", "deletion"}
# Inside these, an unnamed container is a span, not a division.
_SENTENCES = frozenset(("paragraph", "term", "heading", "link", "button", "code", "emphasis", "strong")) | _CELLS

_PLAYWRIGHT_NODE = r"""\n( *+)- '?([\w/]++)(?: "([^"\\\n]*+(?:\\.[^"\\\n]*+)*+)")?((?: \[[^\]\n]*+\])*+)'?:? ?(.*)"""
_DEVTOOLS_NODE = r'(?s)(\S+) ?(\w*) ?(?:"(.*?)"(?=\s*$| [a-z]+(?:="|\s*$| [a-z]+(?:[= ]|\s*$))))?(.*)'
_REF = r" ?\[ref=\w+\]|uid=\S+ "

Node = tuple[int, str, str, str, str, str]
"""Depth, role, name, handle (`ref=e5`), state (`[checked]`) and text."""


class Snapshot(Page[str]):
    name = "browser snapshot"

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._devtools = text.lstrip(" ").startswith("uid=")

    @classmethod
    def start_in(cls, text: str) -> int | None:
        head = text[:HEAD_CHARS]
        first = re.search(r"(?m)^ *(?:uid=\S+ |- '?[a-z]+\b.*\[ref=\w+\])", head)
        if not first or head.count("uid=") + head.count("[ref=") < 3:
            return None
        above = re.search(r"(?m)(?:^ *- [a-z/].*\n)*\Z", head[max(first.start() - 2000, 0) : first.start()])
        return first.start() - len(above[0] if above else "")

    def write(self, writer: Writer[str]) -> None:
        words = writer.words
        gap = "" if self._devtools else " "
        opened: list[tuple[int, str, str, int, bool]] = [(-1, "", "", 0, False)]
        """The blocks that enclose this node: depth, role, handle, heading level, and whether it is a sentence."""
        named, link_at = 10**9, 0

        for depth, role, name, handle, state, text in (*self._nodes(self.text), (0, "end", "", "", "", "")):
            while opened[-1][0] >= depth:
                _, closed, anchor, level, _ = opened.pop()
                if closed not in _CELLS:
                    writer.end_line(anchor, level)
                if closed in _REGIONS:
                    writer.leave()
            if role == "/url":
                if link_at <= len(words):
                    words.insert(link_at, aside(f"({text})"))
                continue
            # A node's name is made of its children's text, which would else stand twice.
            if depth > named and role not in _CONTROLS and role != "link":
                continue
            repeated, named = depth > named, named if depth > named else 10**9
            if role in _INLINE or (role == "generic" and opened[-1][4] and "pointer" not in state):
                label = "" if repeated else name or text
                if self._devtools and words and label[:1].isalnum() and words[-1][-1:] in ".:":
                    writer.end_line(opened[-1][2])
                words.append(gap + label if label[:1] not in ".,;:)" else label)
                if role == "link":
                    link_at, named = len(words), min(named, depth) if name else named
                    words.append(aside(f"[{handle}]") if handle else "")
                continue
            if role in _CELLS:
                words.append(f" | {name or text}" if words else name or text)
                opened.append((depth, role, opened[-1][2], 0, True))
                named = depth if name else named
                continue
            if role in _CONTROLS or "pointer" in state:
                shown = state.replace(" [cursor=pointer]", "")
                quoted = f' "{name}"' if name else ""
                words.append(f" {role}{quoted}{shown}{aside(f'[{handle}]') if handle else ''}{text and ': '}{text} ")
                named = min(named, depth) if name and role == "button" else named
                continue
            if not opened[-1][4]:
                writer.end_line(opened[-1][2])
            if role in _REGIONS:
                writer.enter(f'{role} "{clip(name, 60)}"' if name else role)
            level = TERM_LEVEL if role == "term" else _level(state) if role == "heading" else 0
            if opened[-1][4] and not level and role not in _REGIONS:
                words.append(f" {name or text}")
                continue
            opened.append((depth, role, handle or opened[-1][2], level, role in _SENTENCES))
            if role != "row":
                words.append(f"{name}: {text}" if name and text else name or text)
            named = depth if name and role in ("heading", "term") else named

    def locator(self, line: int) -> str:
        return self.written.anchors[line]

    def key(self, index: int, focus: Focus) -> str:
        piece = self._piece(index)
        start = focus.window(piece, 80)[0]
        handle = re.search(r"\x02\[([^\x03]*)\]\x03", piece[start:].partition("\n")[0])
        return handle[1] if handle else super().key(index, focus)

    def weight(self, index: int) -> float:
        return 0.5 if any(name.startswith("navigation") for name in self.trail(index)) else super().weight(index)

    def outline(self, room: int) -> str:
        roles = "|".join((*_DIALOGS, *_LANDMARKS, *_FIELDS, "button", "heading", "RootWebArea"))
        lead = r"uid=\S+ " if self._devtools else r"- '?"
        lines = re.findall(rf"{lead}(?:{roles})\b.*", self.text)
        nodes = list(self._nodes("\n".join(lines)))

        def group(label: str, wanted: Sequence[str], part: float) -> str:
            found = [node for node in nodes if node[1] in wanted]
            counts = Counter((role, name or text) for _, role, name, _, _, text in found)
            handles = {(role, name or text): handle for _, role, name, handle, _, text in reversed(found)}
            items = (
                kind[0] + f' "{clip(kind[1], 40)}"' * bool(kind[1]) + (f" ×{n}" if n > 1 else f" [{handles[kind]}]")
                for kind, n in counts.items()
            )
            return listing(label, items, len(counts), int(room * part), ", ")

        title = next((f"Title: {name}" for _, role, name, *_ in nodes if role == "RootWebArea"), "")
        address = re.search(r'RootWebArea .* url="([^"]*)"', self.text[:2000])
        links = self.text.count(' link "')
        headings = [(_level(state), name or text) for _, role, name, _, state, text in nodes if role == "heading"]
        return stack(
            f"{plural(self.text.count(chr(10)) + 1, 'node')}, {plural(links, 'link')}. {title}".strip(),
            f"URL: {clip(address[1], 200)}" if address else "",
            group("Dialogs", _DIALOGS, 0.3),
            group("Landmarks", _LANDMARKS, 0.25),
            headings_outline(headings, int(room * 0.45)),
            group("Fields", _FIELDS, 0.3),
            group("Buttons", ("button",), 0.22),
        )

    def _nodes(self, text: str) -> Iterator[Node]:
        return _devtools_nodes(text) if self._devtools else _playwright_nodes(text)


def without_refs(line: str) -> str:
    """Handles are numbered afresh for each snapshot, so they are no change to the page."""
    return re.sub(_REF, "", line)


def _playwright_nodes(text: str) -> Iterator[Node]:
    for indent, role, name, marks, value in re.findall(_PLAYWRIGHT_NODE, "\n" + text):
        before, _, rest = marks.partition(" [ref=")
        ref, _, after = rest.partition("]")
        if value[:1] == '"':
            value = value.rstrip()[1:-1]
        if "\\" in name or "\\" in value:
            name, value = (re.sub(r'\\(["\\])|\\n', lambda found: found[1] or " ", part) for part in (name, value))
        yield len(indent), role, name.replace("''", "'"), ref and "ref=" + ref, before + after, value


def _devtools_nodes(text: str) -> Iterator[Node]:
    pieces, node = re.split(r"\n( *)uid=", "\n" + text), re.compile(_DEVTOOLS_NODE)
    for indent, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if found := node.match(piece):
            uid, role, name, rest = found.groups("")
            state, _, address = rest.rstrip().partition(' url="')
            yield len(indent), role, name, "uid=" + uid, state, ""
            if address and role == "link":
                yield len(indent) + 1, "/url", "", "", "", address.partition('"')[0]


def _level(state: str) -> int:
    found = re.search(r'level="?([1-6])', state)
    return int(found[1]) if found else 2
