"""Markdown, reStructuredText, manual pages, and prose with underlined or numbered headings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.documents.sections import Nesting, Sectioned, aside
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, one_line, stack

_MARKER = (
    r"\n(?:(?P<fence> {0,3}(?:```|~~~(?!~)))"
    r"|(?P<hashes>#{1,6})[ \t]+(?P<title>[^\n]{1,2000})"
    r"|(?P<rule>[=~^*-])(?P=rule){2,}\r?(?=\n)"
    r"|(?<=\n\n)(?P<number>\d{1,2}(?:\.\d{1,2})+\.?|\d{1,2}\.)[ \xa0]+[A-Z][^\n.]{1,70}(?=\n\n)"
    r"|(?<=\n\n)(?P<capitals>[A-Z][A-Z /&-]{2,50})(?=\n {3,8}\S))"
)
_TARGET = r'\]\(([^\s()]{1,2000}(?:\([^\s()]*\)[^\s()]*)?)(?: "[^"\n]{0,300}")?\)'


class Markdown(Sectioned):
    name = "Markdown"
    has_asides = True

    @classmethod
    def start_in(cls, text: str) -> int | None:
        return 0 if any(_headings(text[:200_000])) else None

    @cached_property
    def body(self) -> str:
        # Code such as `handlers[kind](event)` looks like a link, but for the marks of an address.
        return re.sub(_TARGET, lambda link: f"]{aside(f'({link[1]})')}" if _is_address(link[1]) else link[0], self.text)

    def sections(self) -> Iterable[tuple[int, Trail]]:
        nesting = Nesting()
        return [(start, nesting.open(level, _plain(title))) for start, level, title in _headings(self.body)]

    def outline(self, room: int) -> str:
        headings = [(level, title) for _, level, title in _headings(self.text)]
        opening = re.search(r"(?m)^(?!Contents of )[^\W\d_].{40}(?:.|\n(?![\n#])){0,400}", self.text[:4000])
        return stack(
            clip(self.text[:300].partition("\n")[0], 200) if self.text.startswith("Contents of ") else "",
            f"Starts: {one_line(_plain(opening[0]), room // 5)}" if opening else "",
            headings_outline(headings, room * 3 // 4),
        )


def headings_outline(headings: Sequence[tuple[int, str]], room: int) -> str:
    """The top levels of a table of contents: as many as fit whole, so that the end is not left out."""
    shown: list[tuple[int, str]] = []
    for depth in sorted({level for level, _ in headings}):
        deeper = [heading for heading in headings if heading[0] <= depth]
        if len(shown) >= 4 and len(deeper) * 22 > room:
            break
        shown = deeper
    titles = (one_line(_plain(title), 60) for _, title in shown)
    label = plural(len(headings), "heading") + (", the top ones" if len(shown) < len(headings) else "")
    return listing(label, titles, len(shown), room)


def _headings(text: str) -> Iterator[tuple[int, int, str]]:
    """Offset, level and title."""
    fenced, rules, text = False, ["="], "\n" + text
    for found in re.finditer(_MARKER, text):
        if found["fence"]:
            fenced = not fenced
        elif fenced:
            continue
        elif found["hashes"]:
            yield found.start(), len(found["hashes"]), found["title"]
        elif found["capitals"]:
            yield found.start(), 1, found["capitals"]
        elif found["number"]:
            yield found.start(), 6 + found["number"].rstrip(".").count("."), found[0]
        elif (start := text.rfind("\n", max(found.start() - 300, 0), found.start())) >= 0:
            title = text[start + 1 : found.start()].rstrip()
            if title[:1].strip() and text[start - 1 : start] in "\r\n=~^*-":
                rules += {found["rule"]} - set(rules)
                yield start, 1 + rules.index(found["rule"]), title


def _is_address(target: str) -> bool:
    return "/" in target or "#" in target or ".htm" in target or target.endswith(".md")


def _plain(title: str) -> str:
    title = re.sub(_TARGET + "|\x02[^\x03]*\x03", "", title)
    return " ".join(re.sub(r"[\[\]`*¶]|\\(?=_)", "", title).split()).strip("# ")
