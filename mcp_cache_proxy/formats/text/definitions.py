"""Where the definitions in source code start and end.

They are found by their first lines and their indentation, in any language. A parser would need a grammar for each, and
takes ten times as long.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_PYTHON = re.compile(r"\n(?P<indent>[ \t]*+)(?:def|class|async def) +(?P<name>\w++)")
_PYTHON_LINE = re.compile(r"^[ \t]*+(?:async )?def \w+[(\[].*(?:[:(,]|#.*)$|^class \w+(?:\(.*\))?:$", re.MULTILINE)
_OTHER = re.compile(
    r"""
    \n(?P<indent>[ \t]*+)
    (?= [^\n(={:]*+ (?<![;,]) [(={:] | (?:def|class|module|interface|struct|enum)\  | [^\n]*+\n[ \t]*+\{ )
    (?! (?:if|for|foreach|while|switch|catch|return|else|elif|do|with|new|await|throw|case|go|defer|match|using)\b )
    (?: (?:export|default|declare|public|private|protected|internal|static|final|abstract|sealed|partial|override|open
          |data|suspend|async|unsafe|const(?=\ fn)|pub(?:\(\w+\))?) \ )*+
    (?:
        func\ \( (?:\w++\ )? \*? (?P<receiver>\w++) [^)\n]*+ \)\ (?P<method>\w++)
      | impl (?:<[^\n{]{0,200}?>)? \ (?:[^\n{]{0,200}?\ for\ )? (?P<implemented>\w++)
      | (?:def|defp|class|function\*?|func|fn|fun|interface|struct|enum|trait|module|namespace|object|record|sub|type)
        \ \*? (?:<[^\n(]{1,100}?>\ )? (?:\w++<[^\n(]{1,100}?>\.)? (?P<keyword>[A-Za-z_$][\w$.]*+[?!]?)
        (?= \ ?[({<:=\[\n] | \ (?:extends|implements|struct|interface|do)\b )
      | (?:(?:const|let|var)\ )? (?P<assigned>[\w$.]++) (?::\ [\w.<>]++)? \ ?[=:]\ (?:async\ )?
        (?: function\b | \w++\ => | (?:<[^\n(]{1,100}+)? \( (?:[^()]{1,500}+|\([^()]{0,200}+\)){0,20}+ \)
          (?::\ [^=\n]{1,100}+|\ ) => )
      | (?:[\w:<>\[\],*&?]++\ ){0,6} [*&\#]*+ (?!func\b|function\b)
        (?P<typed>[A-Za-z_$~][\w:$~]*+) (?:<[^()\n]{0,100}>)?
        \ ?\( (?:[^;()]{1,1000}+|\([^;()]{0,200}+\)){0,20}+ \)
        (?: \ const | \ override | \ noexcept | \s++throws\ [\w,\ ]++ | :\ [^;{}\n]{1,200}+ )*+ \s{0,40}\{
    )""",
    re.VERBOSE,
)
_LONG_QUOTES = ('"""', "'''")
_CODE_BEFORE_QUOTE = re.compile(r"""(?:[^#"']++|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')*+""")
_LEADS = ("#", "//", "/*", "*", "@", "[")
"""What a comment, a decorator or an attribute starts with."""
_PYTHON_SAMPLE_CHARS = 100_000
_LONGEST_LINE = 1000
_DEEPEST_INDENT = 200


class Definition(NamedTuple):
    start: int
    """Of its first line, or of the comments and decorators above that."""
    end: int
    name: str


def definitions(text: str) -> list[Definition]:
    """In order. One that starts inside another also ends there."""
    padded = "\n" + text  # So that an offset of a line feed here is that of the next line in the text.
    is_python = _PYTHON_LINE.search(text, 0, _PYTHON_SAMPLE_CHARS) is not None
    strings = list(_long_strings(padded)) if is_python else []
    heads = [
        head
        for head in (_PYTHON if is_python else _OTHER).finditer(padded)
        if not (strings and _is_inside(strings, head.start()))
    ]
    floors = [0, *(head.start() + 1 for head in heads)]
    starts = [_with_comments(text, head.start(), floor) for head, floor in zip(heads, floors, strict=False)]
    found = []
    ends: list[int] = []
    for head, start, limit in zip(heads, starts, _limits(heads, starts, len(text)), strict=True):
        while ends and ends[-1] <= head.start():
            ends.pop()
        limit = min(limit, ends[-1]) if ends else limit
        ends.append(_python_end(padded, head, limit, strings) if is_python else _closed_end(padded, head, limit))
        found.append(Definition(start, ends[-1], _name(head)))
    return found


def _name(head: re.Match[str]) -> str:
    return f"{head['receiver']}.{head['method']}" if head.lastgroup == "method" else head[head.lastindex or 0]


def _limits(heads: list[re.Match[str]], starts: list[int], length: int) -> list[int]:
    """For each definition, where the next one starts that is not indented further."""
    limits = [length] * len(heads)
    waiting: list[tuple[int, int]] = []
    for number, head in enumerate(heads):
        indent = len(head["indent"])
        while waiting and waiting[-1][0] >= indent:
            limits[waiting.pop()[1]] = starts[number]
        waiting.append((indent, number))
    return limits


def _with_comments(text: str, start: int, floor: int) -> int:
    """Comments and decorators belong to the definition below them."""
    at = start
    while at > floor:
        above = text.rfind("\n", 0, at - 1) + 1
        line = text[above:at].lstrip()
        if above < floor or not line:
            break
        if line.startswith(_LEADS):
            if at != start and not line.startswith("@"):
                break
            start = above
        elif at == start and line.rstrip() not in (")", "})", "])"):  # These may close a decorator's arguments.
            break
        at = above
    return start


@cache
def _dedent(indent: int, unless: str) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]{{0,{min(indent, _DEEPEST_INDENT)}}}+(?![\s{unless}])")


def _python_end(padded: str, head: re.Match[str], limit: int, strings: list[int]) -> int:
    lines = _dedent(len(head["indent"]), r"#)\]}").finditer(padded, head.end(), limit + 1)
    end = next((line.start() for line in lines if not _is_inside(strings, line.start())), limit)
    # Blank lines, and comments that are not indented under it, introduce what follows.
    while (above := padded.rfind("\n", head.end(), end)) > 0:
        line = padded[above + 1 : end + 1]
        if line.strip() and not line[: len(head["indent"]) + 1].lstrip().startswith("#"):
            break
        end = above
    return end


def _closed_end(padded: str, head: re.Match[str], limit: int) -> int:
    """After the `}` or `end` under its first line. Without one, before the next line that is not indented further."""
    counted, depth, ticks, first_outside = head.start(), 0, 0, 0
    for found in _dedent(len(head["indent"]), "#/*").finditer(padded, head.start() + 1, limit + 1):
        line = padded[found.end() : found.end() + _LONGEST_LINE].partition("\n")[0].rstrip()
        passed, counted = padded[counted : found.start()], found.start()
        depth, ticks = depth + passed.count("{") - passed.count("}"), ticks + passed.count("`")
        if line.startswith(("{", ")", ">", "where", "rescue", "ensure", "else")) and not line.endswith(";"):
            continue
        if line.startswith(("}", ")")) or line == "end":
            if not line.endswith(("{", "(")) and not (ticks % 2 and depth > 1):
                return min(found.end() + len(line), limit)
        elif depth <= 0 and not ticks % 2:
            return found.start()
        else:  # A label, or a line of a long string, unless a brace in a string has misled the count.
            first_outside = first_outside or found.start()
    return first_outside or limit


def _long_strings(text: str) -> Iterator[int]:
    """Where each of Python's triple-quoted strings starts and ends, in turn."""
    at = closed = 0
    used = [mark for mark in _LONG_QUOTES if mark in text]  # One alone is found twice as fast.
    search = re.compile("|".join(used or _LONG_QUOTES)).search
    while quote := search(text, at):
        floor = max(closed, quote.start() - _LONGEST_LINE)
        line = max(text.rfind("\n", floor, quote.start()), floor)
        if not _CODE_BEFORE_QUOTE.fullmatch(text, line, quote.start()):  # It is in a comment or a short string.
            at = quote.start() + 1
            continue
        end = text.find(quote[0], quote.end())
        while end > 0 and text[end - 1] == "\\" != text[end - 2]:
            end = text.find(quote[0], end + 1)
        if end < 0:
            return
        at = closed = end + len(quote[0])
        yield from (quote.start(), closed)


def _is_inside(edges: list[int], offset: int) -> bool:
    return bisect_right(edges, offset) % 2 == 1
