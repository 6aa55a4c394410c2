"""Markdown, reStructuredText, manual pages, and prose with underlined or numbered headings."""

import re
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from mcp_cache_proxy.documents.address import Address, Lines
from mcp_cache_proxy.documents.contents import headings_outline
from mcp_cache_proxy.documents.part import Focus, Passage, Trail
from mcp_cache_proxy.documents.sections import Aside, Nesting, Sectioned
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.tables.finding import tables_in
from mcp_cache_proxy.support.wording import clip, one_line, stack

_MARKER = re.compile(
    r"""(?x) \n(?:
      (?P<fence> [ ]{0,3} (?: `{3,}+(?![^\n]*`) | ~{3,}+ ) ) (?P<language>[^\n]*+)
    | [ ]{0,3} (?P<hashes>\#{1,6}) [ \t]++ (?P<title>[^\n]{1,2000})
    | (?P<comment> <!-- )
    | (?P<rule>[=~^*-]) (?P=rule){2,}+ (?=\n)
    | (?<=\n\n) (?P<number> \d{1,2}(?:\.\d{1,2})++\.? | \d{1,2}\. ) [ \xa0]++ [A-Z][^\n.]{1,70} (?=\n\n)
    | (?<=\n\n) (?P<capitals> [A-Z][A-Z /&-]{2,50} ) (?=\n[ ]{3,8}\S)
    )"""
)
_TARGET = re.compile(
    r'\](?P<whole>\((?P<address>[^\s()]{1,2000}+(?:\([^\s()]{0,200}\)[^\s()]{0,200})?)(?: "[^"\n]{0,300}")?\))'
)
_FRONT_MATTER = re.compile(r"---\n(?:[\w#-].*\n|\s.*\n){1,100}?---(?=\n)")
_OPENING = re.compile(r"(?m)^(?!Contents of )[^\W\d_].{40}(?:.|\n(?![\n#])){0,400}")
_RECOGNISED_WITHIN, _OPENING_WITHIN = 200_000, 4000
_LONGEST_TITLE = 300
_LAST_HASH_LEVEL, _NO_LEVEL = 6, sys.maxsize

type _Heading = tuple[int, int, str]
"""Offset, level and title."""


class Markdown(Sectioned):
    name = "Markdown"
    verbatim = False

    @classmethod
    def start_in(cls, text: str) -> int | None:
        return 0 if any(_headings_in(text[:_RECOGNISED_WITHIN])) else None

    @cached_property
    def body(self) -> str:
        return self._without_targets[0]

    @property
    def asides(self) -> Sequence[Aside]:
        return self._without_targets[1]

    def sections(self) -> Iterable[tuple[int, Trail]]:
        nesting = Nesting()
        rows = ((start, _NO_LEVEL, "") for start in self._row_edges)
        return [(start, nesting.open(level, title)) for start, level, title in sorted([*self._headings, *rows])]

    @property
    def title(self) -> str:
        return self._headings[0][2] if self._headings else ""

    @cached_property
    def tables(self) -> Sequence[Table]:
        return tables_in(self.text, self.first_line)

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        start, end = self.layout.starts[index : index + 2]
        if not (header := self._row_edges.get(start)):
            return super().show(index, focus, room, taken)
        row = self.excerpt(start, end, focus)
        return Passage(self.locator(self.line_at(start)), row, [index], header, self.trail(index))

    def readable(self) -> str:
        return self._without_links

    def address_at(self, offset: int) -> Address:
        return self.locator(self._without_links.count("\n", 0, offset))

    def outline(self, room: int) -> str:
        first_line = self.text[:_LONGEST_TITLE].partition("\n")[0]
        opening = _OPENING.search(self.body, 0, _OPENING_WITHIN)
        return stack(
            clip(first_line, room // 3) if first_line.startswith("Contents of ") else "",
            f"Starts: {one_line(_plain(opening[0]), room // 5)}" if opening else "",
            headings_outline([(level, title) for _, level, title in self._headings], room * 3 // 4),
        )

    @cached_property
    def _headings(self) -> list[_Heading]:
        return [(start, level, _plain(title)) for start, level, title in _headings_in(self.body)]

    @cached_property
    def _row_edges(self) -> dict[int, str]:
        """Where each row of a table starts, with the table's header, and where each table ends. A row is a passage."""
        starts = [0, *(found.end() for found in re.finditer("\n", self.body)), len(self.body)] if self.tables else []
        edges: dict[int, str] = {}
        for table in self.tables:
            header = f"| {' | '.join(table.names)} |"
            for row in map(table.address_of, range(len(table.rows))) if table.address_of else ():
                if isinstance(row, Lines):
                    edges[starts[row.first - self.first_line]] = header
                    edges.setdefault(starts[row.last - self.first_line + 1], "")
        return edges

    @cached_property
    def _without_links(self) -> str:
        """The body without the brackets around its links."""
        body = self.body
        ends = (at for aside in self.asides for at in (aside.link_start or 0, aside.at - 1) if body[at] in "[]")
        return "".join(body[after + 1 : before] for after, before in pairwise([-1, *ends, len(body)]))

    @cached_property
    def _without_targets(self) -> tuple[str, list[Aside]]:
        """Links' targets are set aside, so that a sentence is found across them."""
        pieces, asides, copied, length = [], [], 0, 0
        for link in _TARGET.finditer(self.text):
            # Code such as `handlers[kind](event)` looks like a link, but for the marks of an address.
            if _is_address(link["address"]):
                pieces.append(before := self.text[copied : link.start("whole")])
                asides.append(Aside(length + len(before), link["whole"], length + max(before.rfind("["), 0)))
                copied, length = link.end(), length + len(before)
        return "".join([*pieces, self.text[copied:]]), asides


def _headings_in(text: str) -> Iterator[_Heading]:
    # Offsets in the padded text are one ahead, so that a match starts where its line does in the text.
    padded, fence, rules = "\n" + text, "", ["="]
    front_matter = _FRONT_MATTER.match(text)
    at, last_comment_end = front_matter.end() if front_matter else 0, padded.rfind("-->")
    while found := _MARKER.search(padded, at):
        at = found.end()
        marks = (found["fence"] or "").strip()
        if fence:
            if marks.startswith(fence) and not found["language"].strip():
                fence = ""
        elif found["comment"]:
            at = padded.find("-->", at) if at <= last_comment_end else at
        elif found["hashes"]:
            yield found.start(), len(found["hashes"]), found["title"]
        elif found["capitals"]:
            yield found.start(), 1, found["capitals"]
        elif found["number"]:
            yield found.start(), _LAST_HASH_LEVEL + found["number"].rstrip(".").count("."), found[0]
        elif (found["rule"] or _is_tilde_rule(found)) and (title := _underlined(padded, found.start())):
            rule = found["rule"] or "~"
            if rule not in rules:
                rules.append(rule)
            yield found.start() - len(title) - 1, 1 + rules.index(rule), title
        elif marks and not _is_tilde_rule(found):
            fence = marks


def _is_tilde_rule(found: re.Match[str]) -> bool:
    """reStructuredText underlines with more tildes than a fence is given."""
    return (found["fence"] or "").startswith("~~~~~") and not found["language"]


def _underlined(padded: str, rule_start: int) -> str:
    """The line above a rule, if it stands alone."""
    start = padded.rfind("\n", max(rule_start - _LONGEST_TITLE, 0), rule_start)
    title = padded[start + 1 : rule_start] if start >= 0 else ""
    return title if title[:1].strip() and title[0] != "#" and padded[start - 1 : start] in "\n=~^*-" else ""


def _is_address(target: str) -> bool:
    return "/" in target or "#" in target or ".htm" in target or target.endswith(".md")


def _plain(title: str) -> str:
    return " ".join(re.sub(r"[\[\]`*¶]|\\(?=_)|\{#[\w-]+\}", "", title).split()).strip("# ")
