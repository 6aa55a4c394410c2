"""Source code, in any language that indents or braces its definitions."""

import re
from collections.abc import Iterable, Iterator

from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.documents.sections import Nesting, Sectioned
from mcp_cache_proxy.formats.looks import head_lines, share
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import listing, one_line, stack

_MODIFIERS = r"(?:(?:export|default|public|private|protected|internal|static|final|abstract|async|pub(?:\(\w+\))?) )*+"
_NOT_CONTROL = (
    r"(?!(?:if|for|while|switch|catch|return|else|do|with|function|new|await|throw|case|typedef|func|go|defer|var)\b)"
    r"(?!const \()"
)
_PARAMETERS = r"(?:[^;{}()]++|\([^;{}()]*+\))*+"
_DEFINITION = (
    rf"\n(?P<indent>[ \t]*+){_MODIFIERS}(?:"
    r"(?:def|class|function\*?|func(?: \([^)\n]*\))?|fn|fun|interface|struct|enum|trait|impl|module|sub|type) "
    r"(?P<keyword>[A-Za-z_$][\w$.]*+)(?= ?[({<:=\[\r\n]| (?:extends|implements|for|struct|interface)\b)"
    r"|(?:(?:const|let|var) )?(?P<assigned>[\w$.]++) ?[=:] (?:async )?(?:function\b|\([^()\n]*\) =>)"
    rf"|{_NOT_CONTROL}(?:[\w:<>\[\],*&]++ ){{0,6}}\**+(?P<typed>[A-Za-z_][\w:]*+) ?\({_PARAMETERS}\)"
    r"(?: const| throws [\w, ]+|: [\w<>\[\]| ]+)?\s{0,40}\{"
    r"|(?:(?<=\n\n)|(?<=\n\r\n))(?=[A-Za-z_]))"
)
_CODE_LINE = (
    r"\s*(?:#(?:include|define|if|endif)|//|/\*|\* |@\w|[})\]]|(?:import|return|def|class|if|else|self\.)\b"
    r"|[\w.\[\]]+ [-+|]?= |<[A-Za-z/]|.*(?:[;{(]|\):?)$)"
)
_LEADS = ("#", "//", "/*", "*", "@", "[")


class Source(Sectioned):
    name = "source code"

    @classmethod
    def start_in(cls, text: str) -> int | None:
        places = (0, len(text) // 3, len(text) * 2 // 3)
        lines = [line for start in places for line in head_lines(text, start)]
        return 0 if share(_CODE_LINE, lines) > 0.3 and not share("```", lines) else None

    def sections(self) -> Iterable[tuple[int, Trail]]:
        nesting, previous = Nesting(), 0
        for start, indent, name in self._definitions():
            if name or nesting.trail:
                yield self._with_comments(start, previous), nesting.open(indent, name)
                previous = start + 1

    def outline(self, room: int) -> str:
        found = [(indent, name) for _, indent, name in self._definitions() if name]
        # Code that is wrapped in one function or class has its outline a level further in.
        depths = sorted(indent for indent, _ in found)
        depth = depths[min(4, len(depths) - 1)] if depths else 0
        names = list(dict.fromkeys(name for indent, name in found if indent <= depth))
        names.sort(key=lambda name: name.startswith("_"))
        label = plural(len(found), "definition") + (", the outer ones" if depth < max(depths, default=0) else "")
        return stack(
            f"{plural(self.text.count(chr(10)) + 1, 'line')}. Starts: {one_line(self.text, room // 6)}",
            listing(label, names, len(names), room * 2 // 3, ", "),
        )

    def _definitions(self) -> Iterator[tuple[int, int, str]]:
        """Offset, indentation and name. A statement at the margin has no name, and ends the definition before it."""
        for found in re.finditer(_DEFINITION, "\n" + self.text):
            yield found.start(), len(found["indent"]), found["keyword"] or found["assigned"] or found["typed"] or ""

    def _with_comments(self, start: int, floor: int) -> int:
        """Comments and decorators belong to the definition below them."""
        while start > floor:
            above = self.text.rfind("\n", floor, start - 1) + 1
            if above < floor or not self.text[above:start].lstrip().startswith(_LEADS):
                break
            start = above
        return start
