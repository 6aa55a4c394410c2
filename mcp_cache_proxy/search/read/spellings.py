"""A place as a model writes it: copied with what stood around it, or in the spelling of another tool."""

import re
from collections.abc import Callable, Iterator

from mcp_cache_proxy.documents.address import Address, Handle, InPart, Lines, Name, parse

_TO_THE_END = 10**15

_QUOTES = ('""', "''", "``", "“”", "[]", "<>")
_NUMBER = r"(?: \d{1,3} (?: ,\d{3} ){1,3} (?!\d) | \d{1,15} )"
_LINES = rf"""(?ix)
    (?: lines? \s?[:=]?\s? )? \#? L? (?P<first> {_NUMBER} )
    (?: \s? (?: [-–—:,] | \.\.\.? | to | through ) \s? (?: lines?\s )? L? (?P<last> {_NUMBER} | end | \$ | ) )?
"""
_ENDS = r"(?ix) (?P<end> first | head | last | tail ) \s -? (?P<count> \d{1,15} ) (?: \s lines? )?"
_HANDLE = r"""(?ix)
      (?P<kind> ref | uid ) \s?[=:\s]\s? ["']? (?P<value> [\w-]+ ) ["']?
    | [@\#]? (?P<ref> (?: [fs]\d+ )? e\d+ )
    | (?P<uid> \d+_\d+ )
"""
_AROUND_A_NAME = r"""(?x)
      ^ (?: \#{1,6} | (?: async\s )? (?: def | function ) | class | func | fn | method | commit | section | file ) \s
    | \( [^()]{0,200} \) :? $
"""


def readings(typed: str, line_count: Callable[[], int]) -> Iterator[Address]:
    """All that the text may stand for, the likeliest first."""
    for text in dict.fromkeys(_peeled(typed.strip())):
        if found := re.fullmatch(r"(?is)part (\d{1,9})[:,]? (.+)", text):
            yield from (InPart(int(found[1]), inner) for inner in _respelled(found[2], line_count))
        yield from _respelled(text, line_count)


def unquoted(text: str) -> str:
    return text[1:-1].strip() if len(text) > 2 and text[0] + text[-1] in _QUOTES else text


def _peeled(text: str) -> Iterator[str]:
    """The text, and then with less and less of what a reply prints around a place."""
    yield text
    yield (text := unquoted(unquoted(text).removeprefix("▸").strip()))
    yield (text := text.partition(" · ")[0].removesuffix(":"))
    if text.endswith(")") and " (" in text:
        yield (text := text.partition(" (")[0])
    if found := re.match(r"(?:part \d+ )?(?:lines? [\d-]+|(?:ref|uid)=\w+)(?=[: ])", text):
        yield found[0]
    if found := re.search(r"\[(ref=\w+)\]", text):
        yield found[1]


def _respelled(text: str, line_count: Callable[[], int]) -> Iterator[Address]:
    yield from parse(text)
    spaced = " ".join(text.split())
    if found := re.fullmatch(_LINES, spaced):
        first, last = (number and number.replace(",", "") for number in found.group("first", "last"))
        end = int(first) if last is None else int(last) if last.isdecimal() else _TO_THE_END
        yield Lines(*sorted((int(first), end)))
    elif found := re.fullmatch(_ENDS, spaced):
        count, at_start = int(found["count"]), found["end"].lower() in ("first", "head")
        yield Lines(1, count) if at_start else Lines(max(line_count() - count + 1, 1), line_count())
    elif found := re.fullmatch(_HANDLE, spaced):
        kind = (found["kind"] or str(found.lastgroup)).lower()
        yield Handle(kind, (found["value"] or found[kind]).lower())
    elif re.match(r"[$.\[]|[\w-]+[.\[]", spaced):
        yield parse(_as_json_path(spaced))[0]
    if (bare := re.sub(_AROUND_A_NAME, "", spaced)) != text:
        yield Name(bare)
    if " > " in spaced:
        yield parse(spaced.replace(" > ", ">"))[-1]


def _as_json_path(text: str) -> str:
    """From jq's `.a[3]`, from `a[3]`, and from `$['a']` and `$.shop-name`."""
    steps = re.sub(r"^\$|^\.(?=\[|$)|^(?=\w)", lambda found: "" if found[0] else ".", text)
    return "$" + re.sub(
        r"""(?x) \[" (?: [^"\\] | \\. ){0,500}+ "\] | \[' ([^'"\\]{0,500}+) '\] | \. ([^.\["\\]++)""",
        lambda found: found[0] if found.lastindex is None else f'["{found[found.lastindex]}"]',
        steps,
    )
