"""Accessibility snapshots from Playwright and Chrome DevTools."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from mcp_cache_proxy.documents.address import Address, parse
from mcp_cache_proxy.documents.part import Focus
from mcp_cache_proxy.formats.looks import HEAD_CHARS
from mcp_cache_proxy.formats.text.markdown import headings_outline
from mcp_cache_proxy.formats.web.page import Page, Writer
from mcp_cache_proxy.formats.web.snapshot_text import DIALOGS, FIELDS, LANDMARKS, DevToolsWalk, Walk, heading_level
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

_PLAYWRIGHT_NODE = r"""\n( *+)- '?([\w/]++)(?: "([^"\\\n]*+(?:\\.[^"\\\n]*+)*+)")?((?: \[[^\]\n]*+\])*+)'?:? ?(.*)"""
# DevTools does not escape the quotes in a name, so its end is known by what follows.
_AFTER_NAME = r'\s*$| [a-z]+(?:="|\s*$| [a-z]+(?:[= ]|\s*$))'
_DEVTOOLS_NODE = rf'(?s)(\S+) ?(\w*) ?(?:"([^"]*+(?:"(?!{_AFTER_NAME})[^"]*+)*+)")?(.*)'

Node = tuple[int, str, str, str, str, str]
"""Depth, role, name, handle (`ref=e5`), state (`[checked]`) and text."""


class Snapshot(Page[str]):
    name = "browser snapshot"
    handles = r" \[ref=\w+\]|uid=\S+ "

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
        walk = DevToolsWalk(writer) if self._devtools else Walk(writer)
        for node in self._nodes(self.text):
            walk.visit(*node)
        walk.close(0)

    def locator(self, line: int) -> Address:
        return parse(self.written.anchors[line])[0]

    def address(self, index: int, focus: Focus) -> Address:
        piece = self.passages[index]
        start = focus.window(piece, 80)[0]
        handle = re.search(r"\x02\[([^\x03]*)\]\x03", piece[start:].partition("\n")[0])
        return parse(handle[1])[0] if handle else super().address(index, focus)

    def weight(self, index: int) -> float:
        return 0.5 if any(name.startswith("navigation") for name in self.trail(index)) else super().weight(index)

    def outline(self, room: int) -> str:
        roles = "|".join((*DIALOGS, *LANDMARKS, *FIELDS, "button", "heading", "RootWebArea"))
        # A heading with markup in it has its text in the lines below.
        pattern = (
            rf"uid=\S+ (?:{roles})\b.*" if self._devtools else rf"- '?(?:heading \[.*:(?:\n.*){{1,6}}|(?:{roles})\b.*)"
        )
        found = re.findall(pattern, self.text)
        nodes = list(self._nodes("\n".join(_with_title(line) if "\n" in line else line for line in found)))

        def group(label: str, wanted: Sequence[str], part: float, name_chars: int = 40) -> str:
            kinds: dict[tuple[str, str], list[str]] = {}
            for _, role, name, handle, _, text in (node for node in nodes if node[1] in wanted):
                shown = (
                    role + f' "{clip(name or text, name_chars)}"' * bool(name or text) + f" [{handle}]" * bool(handle)
                )
                kinds.setdefault((role, (name or text).rstrip("0123456789")), []).append(shown)
            items = (alike[0] + f" ×{len(alike):,}" * (len(alike) > 1) for alike in kinds.values())
            return listing(label, items, len(kinds), int(room * part), ", ")

        title = next((f"Title: {name}" for _, role, name, *_ in nodes if role == "RootWebArea"), "")
        address = re.search(r'RootWebArea .* url="([^"]*)"', self.text[:2000])
        links = self.text.count(' link "')
        headings = [
            (heading_level(state), name or text) for _, role, name, _, state, text in nodes if role == "heading"
        ]
        return stack(
            f"{plural(self.text.count(chr(10)) + 1, 'node')}, {plural(links, 'link')}. {title}".strip(),
            f"URL: {clip(address[1], 200)}" if address else "",
            group("Dialogs", DIALOGS, 0.4, name_chars=140),
            group("Landmarks", LANDMARKS, 0.25),
            headings_outline(headings, int(room * 0.45)),
            group("Fields", FIELDS, 0.3),
            group("Buttons", ("button",), 0.22),
        )

    def _nodes(self, text: str) -> Iterator[Node]:
        return _devtools_nodes(text) if self._devtools else _playwright_nodes(text)


def _with_title(lines: str) -> str:
    heading, *below = _playwright_nodes(lines)
    inside = takewhile(lambda node: node[0] >= below[0][0], below)
    title = " ".join(name or text for _, role, name, _, _, text in inside if role != "/url")
    return f"- heading{heading[4]}: {title}"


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
