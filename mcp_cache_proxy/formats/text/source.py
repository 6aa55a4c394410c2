"""Source code, in any language that indents or braces its definitions."""

import re
import sys
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from mcp_cache_proxy.documents.part import Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.formats.looks import head_lines, share, spread_lines
from mcp_cache_proxy.formats.text.definitions import Definition, definitions
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import listing, one_line, stack

_CODE_LINE = r"""(?x) \s*+ (?:
      \#(?:include|define|if|endif) | // | /\* | \*\  | @\w | [})\]] | <[A-Za-z/]
    | (?:import|from\ [\w.]+\ import|return|def|class|if|else|self\.)\b | end$
    | [\w.\[\]]++\ [-+|]?=\  | .*(?:[;{(]|\):?)$
)"""
_NUMBER = re.compile(r"(?m)^ {0,9}+L?\d{1,9}+(?:[\t→]|: ?| ?[|│] ?|$)")
"""What editors' tools and `cat -n` put before each line."""
_LEAST_CODE_SHARE, _NUMBERED_SHARE = 0.3, 0.9
_FEWEST_NAMED = 5
"""Code that is wrapped in one function or class has its outline a level further in."""


class Source(Sectioned):
    name = "source code"

    @classmethod
    def start_in(cls, text: str) -> int | None:
        lines = spread_lines(text)
        if _is_numbered(text):
            lines = [bare for line in lines if (bare := _NUMBER.sub("", line))]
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
        found = _behind_numbers(self.text) if _is_numbered(self.text) else definitions(self.text)
        return list(self._nested([*found, Definition(len(self.text), 0, "")]))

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


def _is_numbered(text: str) -> bool:
    return share(_NUMBER.pattern, head_lines(text)) > _NUMBERED_SHARE


def _behind_numbers(text: str) -> list[Definition]:
    bare = _NUMBER.sub("", text)
    starts, bare_starts = ([0, *accumulate(len(line) + 1 for line in each.split("\n"))] for each in (text, bare))

    def in_text(offset: int) -> int:
        return min(starts[bisect_left(bare_starts, offset)], len(text))

    return [Definition(in_text(start), in_text(end), name) for start, end, name in definitions(bare)]
