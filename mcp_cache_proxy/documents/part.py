"""What a format provides, and what it may ask of a query."""

import re
from collections.abc import Container, Iterable, Sequence
from typing import ClassVar, NamedTuple, Protocol, Self

from mcp_cache_proxy.support.jsontext import Buffer

Trail = tuple[str, ...]
"""The headings, keys or definitions above a passage, outermost first."""

HEAD_CHARS = 12_000
"""How much of a text is read to recognise it."""


class Focus(Protocol):
    """A query, as far as a format needs it to choose what to show."""

    def score(self, text: str) -> float:
        """How much of the query the text holds; zero for nothing."""

    def window(self, text: str, size: int) -> tuple[int, int]:
        """The span of the best cluster of matches that is at most `size` long."""


class NoFocus:
    def score(self, text: str) -> float:
        return 0

    def window(self, text: str, size: int) -> tuple[int, int]:
        return 0, 0


class Passage(NamedTuple):
    where: str
    text: str
    covers: Sequence[int] = ()
    """The passages that the text shows, at least in part."""
    header: str = ""
    """Said once above all hits that share it, such as a table's columns."""


class Example(NamedTuple):
    """A query that works as written."""

    purpose: str
    query: str
    mode: str


class Part:
    """One part of a result, read as one format. Only `__init__` and `outline` run before the first search."""

    name = "text"
    verbatim: ClassVar[bool] = True
    """Whether the passages hold all of the text. If not, a search without an exact match also reads the text."""
    folds: ClassVar[bool] = True
    """Whether hits that differ only in numbers may be shown as one."""
    handles: ClassVar[str] = ""
    """A regex for marks that are given afresh in each result: they are no change to it, and they go stale."""

    def __init__(self, text: str) -> None:
        """Raises ValueError where the text turns out not to be of this format."""
        self.text = text
        self.label = ""
        """Where in the result this part lies, if there is a name for it."""
        self.first_line = 1

    @classmethod
    def start_in(cls, text: str) -> int | None:
        """Where this format begins, after any lines of prose; None if the text is something else."""
        raise NotImplementedError

    @classmethod
    def end_in(cls, text: str, start: int) -> int:
        """Where this format ends, before any lines of prose."""
        return len(text)

    @classmethod
    def recognise(cls, text: str) -> tuple[int, int, Self] | None:
        """The span that is in this format, and its view."""
        if (start := cls.start_in(text)) is None:
            return None
        end = cls.end_in(text, start)
        return start, end, cls(text[start:end])

    @property
    def passages(self) -> Sequence[str]:
        """The units that a search ranks, as plain text."""
        raise NotImplementedError

    def joined(self, start: int, stop: int) -> str:
        """These passages, with a NUL between them."""
        return "\0".join(self.passages[start:stop])

    def outline(self, room: int) -> str:
        """What is in here, in about `room` characters."""
        raise NotImplementedError

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        """A passage with as much of its surroundings as `room` holds, short of the passages already `taken`."""
        raise NotImplementedError

    def show_lines(self, index: int, focus: Focus, count: int, room: int) -> Passage:
        """The matching lines with `count` more on each side. A format without lines just shows more."""
        return self.show(index, focus, room)

    def key(self, index: int, focus: Focus) -> str:
        """The shortest way to tell this hit from a near-identical one."""
        return self.show(index, focus, 80).where

    def trail(self, index: int) -> Trail:
        return ()

    def opens(self, index: int) -> bool:
        """Whether the passage is what the last name of its trail stands for, not a later piece of it."""
        return True

    def runs_on(self, index: int) -> bool:
        """Whether a phrase may continue in the next passage."""
        return False

    def rough_cuts(self) -> list[int]:
        """The passages that had to end where there is no space, perhaps inside a word."""
        return []

    def weight(self, index: int) -> float:
        """Below 1 for what readers skip, such as menus; zero for what they never see, such as scripts."""
        return 1

    def data(self, query: str = "") -> Buffer | None:
        """The content as JSON, for this JSONPath or jq query. May be slow: it runs in the worker."""
        return None

    def pitfalls(self, query: str) -> list[str]:
        """What in the data would make this query give a wrong answer without failing."""
        return []

    def example(self) -> Example | None:
        return None

    def readable(self) -> str:
        """What a regular expression runs over."""
        return self.text

    def units(self) -> Sequence[str]:
        """What is compared to tell how two results differ."""
        return self.text.split("\n")


def head_lines(text: str, start: int = 0) -> list[str]:
    """Whole lines from one place in the text, without the blank ones."""
    lines = text[start : start + HEAD_CHARS].split("\n")
    whole = lines[bool(start) : -1 if start + HEAD_CHARS < len(text) else None]
    return [line.rstrip() for line in whole[:200] if line and not line.isspace()]


def share(pattern: str, lines: Sequence[str]) -> float:
    """The part of the lines whose start matches."""
    matches = re.compile(pattern).match
    return sum(matches(line, 0, 300) is not None for line in lines) / max(len(lines), 1)


def clip(text: str, room: int) -> str:
    return text if len(text) <= room else text[: max(room - 1, 0)].rstrip() + "…"


def one_line(text: str, room: int) -> str:
    return clip(" ".join(text[: 8 * room].split()), room)


def listing(label: str, items: Iterable[str], total: int, room: int, separator: str = "; ") -> str:
    """`label: a; b; … 7 more`, or nothing if there are no items."""
    shown: list[str] = []
    room -= len(label) + 12
    for item in items:
        room -= len(item) + len(separator)
        if room < 0 and shown:
            break
        shown.append(item)
    if not shown:
        return ""
    rest = [f"… {total - len(shown):,} more"] if total > len(shown) else []
    return label + (":\n" if separator == "\n" else ": ") + separator.join(shown + rest)


def stack(*lines: str) -> str:
    return "\n".join(filter(None, lines))
