"""The nodes of a Playwright snapshot: YAML, one node a line, with the spaces between texts trimmed."""

import re
from collections.abc import Iterator

from mcp_cache_proxy.formats.web.nodes import TARGET, Node

_NODE = re.compile(
    r"""
    \n(\ *+)-\ ('?+)([\w/-]++)                       # - role, in single quotes if YAML needs them
    (?:\ "([^"\\\n]*+(?:\\.[^"\\\n]*+)*+)"           # "name"
      |\ (/.*?/)(?=\ \[|'?:|'?$))?+                  # /name/, which has no quotes
    ((?:\ \[(?!ref=)[^\]\n]*+\])*+)                  # [checked]
    (?:\ \[ref=(\w{1,40}+)\])?+
    ((?:\ \[[^\]\n]*+\])*+)                          # [cursor=pointer]
    '?+:?+\ ?+(.*)                                   # : text
    """,
    re.VERBOSE | re.MULTILINE,
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)")
_BRACKETS = ("(", "()", "([")
_SURROGATES = range(0xD800, 0xE000)
_CLOSING, _OPENING = ".,;:)]!?", ("(", "[")


def nodes(text: str) -> Iterator[Node]:
    last_role = last_text = ""
    for indent, quote, role, name, slashed, before, ref, after, said in _NODE.findall("\n" + text):
        if said and said[0] == '"':
            said = said.rstrip()[1:-1]
            if "\\" in said:
                said = _ESCAPE.sub(_unescaped, said)
        if name := name or slashed:
            if quote:
                name = name.replace("''", "'")
            if "\\" in name:
                name = _ESCAPE.sub(_unescaped, name)
            if role in ("img", "generic") and not said:  # Its name is all that it says.
                name, said = "", name
        if said and role != TARGET:
            is_joined = (
                (said[0] in _CLOSING and not said[1:2].isalnum())
                or last_text.endswith(_OPENING)
                # A signature is spans with nothing between them: `str.`, `strip`, `(`.
                or (last_role == "generic" and (said in _BRACKETS or (role == "generic" and _is_qualifier(last_text))))
            )
            last_role, last_text = role, said
            said = said if is_joined else " " + said
        elif role == "link":
            said = "" if last_text.endswith(_OPENING) else " "
            last_role, last_text = role, name
        yield len(indent), role, name, ref, before + after, said


def _is_qualifier(text: str) -> bool:
    return text.endswith(".") and " " not in text and text[0].islower()


def _unescaped(found: re.Match[str]) -> str:
    escape = found[1]
    if len(escape) > 1:
        return chr(code) if (code := int(escape[1:], 16)) not in _SURROGATES else "\ufffd"
    return " " if escape in "bfnrt" else escape
