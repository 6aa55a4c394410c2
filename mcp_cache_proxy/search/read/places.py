"""Finding what stands at a place, or what is nearest to it."""

import difflib
import re
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from mcp_cache_proxy.documents.address import Address, Handle, InPart, JsonPath, Lines, Name, TimeSpan
from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.documents.part import Part, Passage
from mcp_cache_proxy.search.read.spellings import readings, unquoted
from mcp_cache_proxy.support import cancellation
from mcp_cache_proxy.support.wording import clip

QUOTED_CHARS = 80

_NEAREST, _NAME_CHARS = 8, 120
_COMPARED_NAMES, _COMPARED_CHARS = 20_000, 80
"""Likeness takes quadratic time in the length of a name, and the proxy's own process waits for it."""


class Located(NamedTuple):
    address: Address
    passages: list[tuple[Part, Passage]]


class Places:
    def __init__(self, document: Document, context_lines: int = 0) -> None:
        self._document, self._context_lines = document, context_lines

    def find(self, typed: str) -> Located | None:
        addresses = self._readings(typed)
        for address in addresses:
            cancellation.check()
            if passages := self._document.read(address):
                return Located(address, passages)
        for address in addresses:
            if isinstance(address, Name) and (passages := self._loosely(address.text)):
                return Located(address, passages)
        return None

    def instead(self, typed: str) -> str:
        """Why there is nothing at a place, and what there is."""
        quoted = f'"{clip(typed, QUOTED_CHARS)}"'
        for address in self._readings(typed):
            match address:
                case Lines():
                    return f"There is no line {address.first}: the last is {self.line_count}."
                case InPart(number) if number > len(self._document.parts):
                    return f"There is no part {number}: the last is {len(self._document.parts)}."
                case TimeSpan():
                    return f"No entry of a log is in {quoted}. For records with a column of times, use sql:."
                case Handle():
                    return f"There is no {address} in this result."
                case JsonPath(keys) if typed.startswith("$") and keys:
                    return f"There is nothing at {quoted}. Without read:, the query says what is there."
        if typed.startswith(("$.", "$[")):
            return f"{quoted} is not one plain path. Without read:, it runs as JSONPath."
        if nearest := self._nearest(unquoted(typed)):
            return f"Nothing is called {quoted}. Nearest: {' | '.join(nearest)}"
        return f"Nothing is called {quoted}. Search for it without read:, or read lines 1-{self.line_count}."

    @cached_property
    def line_count(self) -> int:
        text = self._document.numbered_text
        return text.count("\n") + (not text.endswith("\n"))

    def _readings(self, typed: str) -> list[Address]:
        return [*map(self._widened, dict.fromkeys(readings(typed, lambda: self.line_count)))]

    def _widened(self, address: Address) -> Address:
        match address:
            case Lines(first, last):
                return Lines(max(first - self._context_lines, 1), last + self._context_lines)
            case InPart(number, Lines() as lines):
                return InPart(number, self._widened(lines))
        return address

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        """By their loose spelling."""
        names: dict[str, list[str]] = {}
        for name in dict.fromkeys(self._document.names()):
            names.setdefault(_loose(name), []).append(name)
        return names

    def _loosely(self, typed: str) -> list[tuple[Part, Passage]]:
        """By a name in another case or cut short with an ellipsis, perhaps after the names above it."""
        *above, last = map(_loose, re.split(" [›>] ", typed))
        names = self._names.get(last, [])
        if len(start := last.removesuffix("…")) < len(last) and start:
            names = [name for loose, alike in self._names.items() if loose.startswith(start) for name in alike]
        found = (found for name in names[:_NEAREST] for found in self._document.read(Name(name)))
        return [(part, passage) for part, passage in found if _is_under(part, passage, above)]

    def _nearest(self, typed: str) -> list[str]:
        wanted = _loose(typed)[:_COMPARED_CHARS]
        holding = sorted((loose for loose in self._names if wanted in loose), key=len)
        short = (loose for loose in self._names if len(loose) <= _COMPARED_CHARS)
        alike = difflib.get_close_matches(wanted, list(islice(short, _COMPARED_NAMES)), _NEAREST)
        return [clip(self._names[loose][0], _NAME_CHARS) for loose in islice(dict.fromkeys(holding + alike), _NEAREST)]


def _loose(name: str) -> str:
    return " ".join(name.replace("`", "").casefold().split())


def _is_under(part: Part, passage: Passage, above: list[str]) -> bool:
    trail = [_loose(name) for name in (part.label, *passage.trail)]
    return all(any(name.startswith(wanted.removesuffix("…")) for name in trail) for wanted in above)
