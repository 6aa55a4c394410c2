"""The one query string: which mode it asks for, and which it may have meant."""

import re
from typing import NamedTuple

from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.wording import clip

MODES = ("text", "regex", "jsonpath", "jq", "sql", "css", "read", "semantic")
MAX_QUERY_CHARS = 10_000

_REGEX_LITERAL = r"""(?sx)
    / (?P<source> (?: \\. | \[ (?: \\. | [^\]\\] ){0,200}+ \] | [^/\\] )++ )  # A path has a bare slash inside.
    / (?P<flags> [gimrsuxy]* )
"""
_BAR = r"""(?x)
      " (?: [^"\\] | \\. ){0,500}+ "  # What is quoted is not split.
    | (?P<bar> \\?\|+ )
"""
_LOOKS = {
    "sql": r"""(?isx)
          (?: select | with ) \s (?= .* \b from \s+ (?: \( | "? (?: t\d* | lines | controls | resp_\w+ ) \b ) )
        | (?: from | describe | summarize ) \s+ (?: t\d* | lines | controls | resp_\w+ ) \b
    """,
    "jq": r"""(?sx)
          [\[({]{0,3} \s* \. (?: \[ | [A-Za-z_]\w*+ (?: [.\[?,\]}] | \s*[|=<>!+*] ) | \.?\s*\| )
        | [\[(]{0,3} (?: map | map_values | select | with_entries | has | del | limit | first | [a-z]+_by ) \(
        | (?: keys | to_entries | paths | unique | flatten ) (?: \[\] )? \s*\|\s* (?: \. | length$ | \w+\( )
        | \{ \s* \w+ \s* : \s* \(? \.
    """,
    "read": r"(?ix) (?: lines? \s* | L ) \d+ \s* (?: - | – | \.\. | to ) \s* L? \d+ $ | line \s \d+ $",
    "regex": r"(?sx) .*? (?: \.[*+] | \\[bdsw] | \[\^ | \[\w-\w | \(\?[:i] | \( \w+ \| [\w|]+ \) )",
}


class Query(NamedTuple):
    mode: str
    text: str
    """Without its prefix."""


def parse(query: str, named: str | None = None) -> Query:
    """A mode that is `named` wins over the look of the query. Raises UserError."""
    if len(query) > MAX_QUERY_CHARS:
        raise UserError(f"The query is longer than {MAX_QUERY_CHARS:,} characters. Search for a part of it.")
    mode = (named or "").strip().lower()
    if mode and mode not in MODES:
        raise UserError(f'There is no mode "{clip(mode, 40)}". The modes are {", ".join(MODES)}.')
    prefix, colon, rest = query.partition(":")
    prefix = prefix.strip().lower()
    if colon and prefix in MODES and mode in ("", prefix) and not rest.startswith(":"):
        mode, query = prefix, rest.strip()
    if not query.strip():
        raise UserError("The query is empty. Give keywords, a /regex/, a $.jsonpath, or read: and a place.")
    if mode:
        return Query(mode, query)
    if re.match(r"\s*\$(?:\[|\.(?!\d+$))", query):  # $.99 is a price.
        return Query("jsonpath", query.strip())
    return Query("regex", query.strip()) if regex_literal(query.strip()) else Query("text", query)


def regex_literal(query: str) -> tuple[str, str] | None:
    """The source and the flags of `/source/flags`."""
    found = re.fullmatch(_REGEX_LITERAL, query)
    return (found["source"], found["flags"]) if found and len(set(found["flags"])) == len(found["flags"]) else None


def may_be_a_path(query: str) -> bool:
    """Whether a regex literal, such as /bin/su, has nothing in it that only a regex would."""
    return re.fullmatch(r"/\.?[\w@-]+(?:\.[\w-]+)*/[a-z]*", query) is not None


def program_in(query: str) -> str | None:
    """The mode of which a query without a prefix plainly is a program."""
    return next((mode for mode, look in _LOOKS.items() if re.match(look, query.strip())), None)


def as_program(query: str, mode: str) -> str:
    """A regex that came as alternatives does not mean the spaces around its bars."""
    return "|".join(map(str.strip, query.split(" | "))) if mode == "regex" else query


def alternatives(query: str) -> list[str]:
    """The pieces of `a | b`, also as grep spells it; each once."""
    pieces, start = [], 0
    for found in re.finditer(_BAR, query):
        if found["bar"]:
            pieces.append(query[start : found.start()])
            start = found.end()
    return list(dict.fromkeys(filter(None, map(str.strip, [*pieces, query[start:]]))))
