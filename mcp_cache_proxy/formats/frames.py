"""What servers put around their payloads: names of files, code fences, tags and closing notices."""

import re
from collections.abc import Iterator
from typing import NamedTuple

NOTE_CHARS = 1500
"""Text up to this long beside the data is a note, which the summary repeats."""

SEVERAL_SHARE = 0.8
"""Several pieces of data that make up less of a text than this are examples in it."""
PROSE_CHARS = 4000
"""How far into a text its data may start."""

_DATA_LANGUAGES = {"json", "jsonl", "ndjson", "csv", "tsv", "toon", "yaml", "yml", "xml"}
_NEARLY_ALL = 0.95
_NOTICE_PARAGRAPHS = 4

_UNTRUSTED_TAG = re.compile(r"<(?=[\w-]{0,30}(?i:untrusted))([\w-]{1,100}+)(?: [^<>\n]{0,300}+)?>\n?")
_PATH = r"(?:[^\n:]{0,200}/[^\n:/]{1,100}|[\w .()-]{1,100}\.[A-Za-z]\w{0,7})"
_FILE_HEADS = (
    # The filesystem server's `read_multiple_files`. What follows a key of YAML is indented, or a list.
    (rf"((?:[A-Z]:)?{_PATH}):(?:\n(?![ \t]|- )| Error - )", "\n---\n"),
    (r"==> ([^\n]{1,300}) <==\n", "\n"),  # `head` and `tail`.
)
_FENCE = re.compile(r"(`{3,}+)([^\n`]*+)\n")
_NOTICE = r"""(?x)
    <error> | <system
  | [\[(*_]* (?: (?:[A-Z]+[ ])? IMPORTANT:[ ] | Showing[ ]\d )
    # Or a sentence that speaks of the reply itself.
  | (?= [\[(*_]*+ (?: [A-Z]++ (?:[ ][A-Z]++)? :[ ] | Note:[ ] | Warning:[ ] | [A-Z][a-z]*[ ] ) (?:[^\s,;]++,?[ ]){3} )
    .{0,300}? \b
    (?i: truncated | next[ ]page | more[ ](?:results|rows|items) | cursor | start_index | important | showing[ ]\d
       | must[ ]be )
"""


class Framed(NamedTuple):
    """Where a payload lies in a text."""

    start: int
    end: int
    name: str = ""


def framed(text: str) -> list[Framed]:
    """The payloads in the outermost kind of frame that the text has, in order; none if it has no frame."""
    return _files(text) or _untrusted(text) or _fences(text) or _before_notice(text)


def untrusted_tag(text: str) -> str:
    found = _UNTRUSTED_TAG.search(text, 0, PROSE_CHARS)
    return found[1] if found and text.rfind(f"</{found[1]}>") > 0 else ""


def _untrusted(text: str) -> list[Framed]:
    """Tags inside JSON are left to the string that holds them."""
    if not (tag := untrusted_tag(text)) or re.search(r'(?m)^[\[{"]', text[: text.find(f"<{tag}")]):
        return []
    # The server's warnings name the tag too, so the one that counts is the last before the closing one.
    spans, at = [], 0
    while (end := text.find(f"</{tag}>", at)) >= 0:
        if (start := text.rfind(f"<{tag}", at, end)) >= 0 and (opening := _UNTRUSTED_TAG.match(text, start, end)):
            spans.append(Framed(opening.end(), end))
        at = end + 1
    # A warning may name both.
    return [span for span in spans if "\n" in text[span.start : span.end] or text[span.start] in "[{"]


def _files(text: str) -> list[Framed]:
    for head, separator in _FILE_HEADS:
        if (first := re.match(head, text)) and (others := list(re.finditer(separator + head, text))):
            ends = [following.start() for following in others] + [len(text)]
            return [Framed(found.end(), end, found[1]) for found, end in zip([first, *others], ends, strict=True)]
    return []


def _fences(text: str) -> list[Framed]:
    """Code fences that are the point of the text, unlike the examples in a manual."""
    large = [fence for fence in _all_fences(text) if fence.end - fence.start > min(NOTE_CHARS, len(text) // 2)]
    sizes = [fence.end - fence.start for fence in large]
    data = sum(size for size, fence in zip(sizes, large, strict=True) if fence.name in _DATA_LANGUAGES)
    if (
        2 * max(sizes, default=0) > len(text)
        or data > SEVERAL_SHARE * len(text)
        or sum(sizes) > _NEARLY_ALL * len(text)
    ):
        return [Framed(fence.start, fence.end) for fence in large]
    return []


def _all_fences(text: str) -> Iterator[Framed]:
    """Each is named by its language."""
    at = text.find("`")
    while at >= 0:
        if (at and text[at - 1] != "\n") or not (opening := _FENCE.match(text, at)):
            following = text.find("\n```", at)
        else:
            closing = re.compile(rf"\n{opening[1]}`*+ *+(?![^\n])").search(text, opening.end() - 1)
            if not closing:
                return
            yield Framed(opening.end(), max(closing.start(), opening.end()), opening[2].strip().lower())
            following = text.find("\n```", closing.end())
        at = following + 1 if following >= 0 else -1


def _before_notice(text: str) -> list[Framed]:
    """All but the closing paragraphs in which the server itself speaks."""
    floor = max(len(text) - NOTE_CHARS, len(text) // 2)
    if "\nCommit: " in text[floor:] or "\ncommit " in text[floor:]:
        return []
    paragraphs = [found.start() for found in re.compile(r"\n\n(?=\S)").finditer(text, floor)]
    ends = [at for at in paragraphs[-_NOTICE_PARAGRAPHS:] if re.compile(_NOTICE).match(text, at + 2)]
    return [Framed(0, end) for end in ends[:1]]
