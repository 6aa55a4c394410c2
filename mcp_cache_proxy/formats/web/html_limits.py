"""HTML that would take the parser more than linear time. Such a page is read as plain text."""

import re

MAX_DEPTH = 2000
HARMLESS_TAGS = 10_000
"""However so few are nested, they are parsed in a blink."""
FORMATTING_TAGS = ("b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
"""One that is never closed is copied into every later block, unless three just like it have been."""

_MAX_UNCLOSED = 100
_MAX_ATTRIBUTES = 5000
"""Each is compared with all before it."""
_FORMATTING = re.compile(rf"<(?=[a-zA-Z]++\s)(?i:{'|'.join(FORMATTING_TAGS)})\s[^<>]*+>")
_FORMATTING_END = re.compile(rf"</(?:{'|'.join(FORMATTING_TAGS)})>", re.IGNORECASE)
_LONG_TAG = re.compile(rf"<[a-zA-Z][^<>]{{{2 * _MAX_ATTRIBUTES},}}+")
_VALUE = re.compile(r"""=\s*+(?:"[^"]*+"?|'[^']*+'?)""")


def refuse_if_slow(text: str) -> None:
    """Raises ValueError. The depth is known only while parsing, so it is checked there."""
    kinds = len(set(_FORMATTING.findall(text)))
    if kinds > _MAX_UNCLOSED and kinds - len(_FORMATTING_END.findall(text)) > _MAX_UNCLOSED:
        raise ValueError("too many formatting tags are never closed")
    # A long tag covers a whole block, and most pages show at a glance that none does.
    blocks = range(0, len(text) - _MAX_ATTRIBUTES + 1, _MAX_ATTRIBUTES)
    long_tags = _LONG_TAG.findall(text) if any(text.find("<", at, at + _MAX_ATTRIBUTES) < 0 for at in blocks) else ()
    if any(len(_VALUE.sub(" ", tag).split()) > _MAX_ATTRIBUTES for tag in long_tags):
        raise ValueError("a tag has too many attributes")
