"""Source code, in any language that indents or braces its definitions."""

import sys
from collections.abc import Iterator
from functools import cached_property

from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.formats.looks import head_lines, share
from mcp_cache_proxy.formats.text.definitions import Definition, definitions
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import listing, one_line, stack

_CODE_LINE = r"""(?x) \s*+ (?:
      \#(?:include|define|if|endif) | // | /\* | \*\  | @\w | [})\]] | <[A-Za-z/]
    | (?:import|from\ [\w.]+\ import|return|def|class|if|else|self\.)\b | end$
    | [\w.\[\]]++\ [-+|]?=\  | .*(?:[;{(]|\):?)$
)"""
_LEAST_CODE_SHARE = 0.3
_FEWEST_NAMED = 5
"""Code that is wrapped in one function or class has its outline a level further in."""


class Source(Sectioned):
    name = "source code"

    @classmethod
    def start_in(cls, text: str) -> int | None:
        places = (0, len(text) // 3, len(text) * 2 // 3)
        lines = [line for start in places for line in head_lines(text, start)]
        return 0 if share(_CODE_LINE, lines) > _LEAST_CODE_SHARE and not share("```", lines) else None

    def sections(self) -> list[tuple[int, Trail]]:
        return self._sections

    def outline(self, room: int) -> str:
        trails = {id(trail): trail for _, trail in self._sections if trail}.values()
        depths = sorted(map(len, trails)) or [0]
        depth = depths[:_FEWEST_NAMED][-1]
        names = [*dict.fromkeys(trail[-1] for trail in trails if len(trail) <= depth)]
        names.sort(key=lambda name: name.startswith("_"))
        label = plural(len(trails), "definition") + (", the outer ones" if depth < depths[-1] else "")
        return stack(
            f"{plural(self.text.removesuffix('\n').count('\n') + 1, 'line')}. Starts: {one_line(self.text, room // 6)}",
            listing(label, names, len(names), room * 2 // 3, ", "),
        )

    @cached_property
    def _sections(self) -> list[tuple[int, Trail]]:
        return list(self._nested([*definitions(self.text), Definition(len(self.text), 0, "")]))

    def _nested(self, found: list[Definition]) -> Iterator[tuple[int, Trail]]:
        """Each definition, and after it the rest of the one around it. The last that was found only closes."""
        around: list[tuple[int, Trail]] = [(sys.maxsize, ())]
        for start, end, name in found:
            while around[-1][0] <= start:
                closed = around.pop()[0]
                if self.text[closed : min(start, around[-1][0])].strip():
                    yield closed, around[-1][1]
            if name:
                around.append((end, (*around[-1][1], name)))
                yield start, around[-1][1]
