"""A parsed config: its data, and where a value stands in its text."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

KeyPath = tuple[str | int, ...]


class ParseError(Exception):
    """The text is not valid in its format. The message names the line and does not quote it."""

    def __init__(self, language: str, line: int, problem: str) -> None:
        super().__init__(f"line {line} is not valid {language}: {problem}")


class NotEditable(Exception):
    """An entry cannot be changed safely. The message says why."""


class Span(NamedTuple):
    """A stretch of the text, in characters."""

    start: int
    end: int


@dataclass(frozen=True)
class Field:
    """A key and its value."""

    key: Span
    value: Span
    items: list[Span]
    """The value's items, if it is a list."""
    in_braces: bool
    """Whether commas, rather than line ends, part this field from its neighbours."""


class ConfigText(ABC):
    """The constructor of each format raises `ParseError`."""

    text: str
    data: Any

    @abstractmethod
    def __init__(self, text: str) -> None: ...

    @abstractmethod
    def field(self, path: KeyPath) -> Field:
        """Locate a key that `data` has at `path`, or raise `NotEditable`."""

    def spell(self, word: str, like: str, *, in_brackets: bool) -> str:
        """Write `word` as a string, quoted in the manner of the source text `like` where the format has a choice."""
        # JSON's escapes are valid in TOML's and YAML's double quotes too.
        return json.dumps(word, ensure_ascii=False).replace("\x7f", "\\u007f")

    def spell_field(self, key: str, value: object) -> str:
        """On one line."""
        return f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"

    def move(self, word: str, source: str, like: str, *, in_brackets: bool) -> str:
        """Write `word`, now spelled `source`, in another place, so that moving it back restores `source`."""
        return source

    def source(self, span: Span) -> str:
        return self.text[span.start : span.end]
