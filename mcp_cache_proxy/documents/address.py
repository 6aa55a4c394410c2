"""Places in a document. Each prints itself, and `parse` reads that back."""

import contextlib
import re

from msgspec import Struct

from mcp_cache_proxy.support.jsontext import dumps, loads

type Key = str | int


class Address(Struct, frozen=True):
    pass


class Lines(Address, frozen=True):
    """Counted from 1, both ends included."""

    first: int
    last: int

    def __str__(self) -> str:
        return f"line {self.first}" if self.first == self.last else f"lines {self.first}-{self.last}"


class Handle(Address, frozen=True):
    """A snapshot's own name for a node: `ref=e42` or `uid=1_7`."""

    kind: str
    value: str

    def __str__(self) -> str:
        return f"{self.kind}={self.value}"


class JsonPath(Address, frozen=True):
    keys: tuple[Key, ...]

    def __str__(self) -> str:
        return "$" + "".join(f".{key}" if _is_plain(key) else f"[{dumps(key)}]" for key in self.keys)


class ElementPath(Address, frozen=True):
    """The way down to an XML element. A step is a tag, and its number among the siblings of that tag if it has any."""

    steps: tuple[tuple[str, int | None], ...]

    def __str__(self) -> str:
        return "".join(f"/{tag}" if number is None else f"/{tag}[{number}]" for tag, number in self.steps)


class Selector(Address, frozen=True):
    """The way down to an HTML element, each step a CSS selector for a child of the one before."""

    steps: tuple[str, ...]

    def __str__(self) -> str:
        return ">".join(self.steps)


class TimeSpan(Address, frozen=True):
    """Both ends as they were typed."""

    start: str
    end: str

    def __str__(self) -> str:
        return f"{self.start}..{self.end}"


class Name(Address, frozen=True):
    """A section, definition, file, commit or object."""

    text: str

    def __str__(self) -> str:
        return self.text


class InPart(Address, frozen=True):
    """An address that several parts could take for theirs. Parts are counted from 1."""

    number: int
    inner: Address | None = None

    def __str__(self) -> str:
        return f"part {self.number}" + ("" if self.inner is None else f" {self.inner}")


_JSON_STEP = r"""(?x)
      \. (?P<name> [^\W\d] \w* )
    | \[ (?P<key> [0-9]{1,18} | " (?: [^"\\] | \\. )*+ " ) \]
"""
_ELEMENT_STEP = r"/(?P<tag>[\w:.-]+)(?:\[(?P<number>\d{1,18})\])?"
_LONGEST_TIME = 50


def parse(text: str) -> list[Address]:
    """All that the text may stand for, the likeliest first: `/etc/hosts` is an element's path, or a file's name."""
    text = text.strip()
    if found := re.fullmatch(r"(?s)part (\d{1,9})(?: (.+))?", text):
        inner = _parse_in_part(found[2].strip()) if found[2] else [None]
        return [*(InPart(int(found[1]), address) for address in inner), Name(text)]
    return _parse_in_part(text)


def _parse_in_part(text: str) -> list[Address]:
    if found := re.fullmatch(r"lines? (\d{1,18})(?:-(\d{1,18}))?", text):
        return [Lines(*sorted((int(found[1]), int(found[2] or found[1]))))]
    if found := re.fullmatch(r"(ref|uid)=(\S+)", text):
        return [Handle(found[1], found[2])]
    if text.startswith("$") and (steps := _steps(_JSON_STEP, text[1:])) is not None:
        with contextlib.suppress(ValueError):  # A key with an escape that JSON does not have.
            return [JsonPath(tuple(step["name"] or _key(step["key"]) for step in steps))]
    if steps := _steps(_ELEMENT_STEP, text):
        numbered = tuple((step["tag"], int(step["number"]) if step["number"] else None) for step in steps)
        return [ElementPath(numbered), Name(text)]
    start, _, end = map(str.strip, text.partition(".."))
    if all(len(time) <= _LONGEST_TIME and re.search(r"\d:\d\d", time) for time in (start, end)):
        return [TimeSpan(start, end), Name(text)]
    return [Name(text), Selector(tuple(text.split(">")))]


def _steps(pattern: str, text: str) -> list[re.Match[str]] | None:
    """The matches that make up the whole text, if they do."""
    steps, at = [], 0
    while step := re.compile(pattern).match(text, at):
        steps.append(step)
        at = step.end()
    return steps if at == len(text) else None


def _key(spelled: str) -> Key:
    return int(spelled) if spelled.isdecimal() else loads(spelled.encode(), str)


def _is_plain(key: Key) -> bool:
    return isinstance(key, str) and key.isascii() and key.isidentifier()
