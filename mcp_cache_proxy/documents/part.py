"""What a format provides, and what it may ask of a query."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol, Self

from mcp_cache_proxy.documents.address import Address, InPart, Lines
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.documents.tally import Tally
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.wording import clip

_NAME_CHARS = 90

Trail = tuple[str, ...]
"""The headings, keys or definitions above a passage, outermost first."""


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
    """A piece of a part, as it is shown."""

    address: Address
    text: str
    covers: Sequence[int] = ()
    """The passages that the text shows, at least in part."""
    header: str = ""
    """Said once above all hits that share it, such as a table's columns."""
    trail: Trail = ()


class Example(NamedTuple):
    """A query that works as written."""

    purpose: str
    query: str
    mode: str


@dataclass(eq=False)
class Origin:
    """A text whose lines are numbered: the result's own, or a payload in it. Parts are stretches of one."""

    text: str
    embedded: bool = False
    """Whether it came inside a JSON string or in base64."""


class Part:
    """One part of a result, read as one format. Only `__init__` and `outline` run before the first search."""

    name = "text"
    verbatim: ClassVar[bool] = True
    """Whether the passages hold all of the text. If not, a search without an exact match also reads the text."""
    folds = True
    """Whether hits that differ only in numbers may be shown as one."""
    handles: ClassVar[str] = ""
    """A regex for marks that are given afresh in each result: they are no change to it, and they go stale."""
    trail_steps: ClassVar[int] = 3
    """How many names of a trail a hit gives: the outermost, and the innermost ones."""
    incidental = False
    """Whether it only accompanies the data, as a note or a wrapper does."""

    # Where the part lies. Unwrapping and the document set these, after `__init__`.
    label = ""
    """The field or file that it came from, if that has a name."""
    first_line = 1
    number = 0
    shares_lines = True
    """Whether a bare line number counts in its origin."""
    stands_alone = True
    """Whether any other bare address means this part."""

    def __init__(self, text: str) -> None:
        """Raises ValueError where the text turns out not to be of this format."""
        self.text = text
        self.origin = Origin(text)

    def in_place_of(self, other: Part) -> Self:
        """This part, printing its places as the other does."""
        self.origin, self.first_line, self.label = other.origin, other.first_line, other.label
        self.number, self.shares_lines, self.stands_alone = other.number, other.shares_lines, other.stands_alone
        return self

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
        """The span that is in this format, and its part."""
        if (start := cls.start_in(text)) is None:
            return None
        end = cls.end_in(text, start)
        return start, end, cls(text[start:end])

    @property
    def passages(self) -> Sequence[str]:
        """The units that a search ranks, as plain text."""
        raise NotImplementedError

    def narrowed(self, needles: Sequence[str], fold: Callable[[str], str]) -> Part:
        """This part, or a stand-in that lacks only passages in whose folded text no needle stands."""
        return self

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

    def place(self, address: Address) -> str:
        """An address in this part, as a reply prints it. `Document.read` finds it again."""
        bare = isinstance(address, InPart) or (self.shares_lines if isinstance(address, Lines) else self.stands_alone)
        return str(address if bare else InPart(self.number, address))

    def where(self, passage: Passage) -> str:
        """The place of a passage, and the names above it."""
        trail = passage.trail[:1] + passage.trail[1:][1 - self.trail_steps :]
        if self.label and not self.stands_alone:
            trail = (self.label, *trail)
        return " · ".join(
            filter(None, (self.place(passage.address), " › ".join(clip(name, _NAME_CHARS) for name in trail)))
        )

    def address(self, index: int, focus: Focus) -> Address:
        """The place of the match in a passage, without the cost of showing it."""
        return self.show(index, focus, _NAME_CHARS).address

    def read(self, address: Address) -> Sequence[Passage]:
        """All that stands at an address, whole, as a person would read it. Empty if the address is not in this part.

        A name may fit several places. Lines are the document's to read.
        """
        return ()

    def read_all(self) -> str:
        """The whole part, as a person would read it."""
        return self.text

    def names(self) -> Iterable[str]:
        """The names that `read` knows, for offering the nearest."""
        return ()

    @property
    def tables(self) -> Sequence[Table]:
        """In order. Built once, whatever is asked."""
        return ()

    @property
    def glimpsed_table(self) -> Table | None:
        """Where the `tables` take too long for a summary to read: some rows of one that lies halfway."""
        return None

    @property
    def controls(self) -> Table | None:
        """Of a page: `ref`, `role`, `name`, `value`, `state`."""
        return None

    def named_controls(self, index: int) -> Iterable[tuple[str, str]]:
        """The role and the name of each control, links included, that starts in a passage."""
        return ()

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

    def data(self) -> Buffer | None:
        """The content as JSON, for jq and JSONPath; without it, they see the `tables`. It runs in the worker."""
        return None

    @property
    def left_out(self) -> Sequence[str]:
        """The lines that are not in `data()`, each with its place."""
        return ()

    @property
    def title(self) -> str:
        """What it calls itself: a page's title, a first heading."""
        return ""

    def example(self) -> Example | None:
        return None

    def readable(self) -> str:
        """What a regular expression runs over."""
        return self.text

    def address_at(self, offset: int) -> Address:
        """The place of a character of `readable()`."""
        return self.line_address(self._line_breaks.before(offset))

    def line_address(self, line: int) -> Lines:
        """The place of a line of the text, counted from 0."""
        return Lines(self.first_line + line, self.first_line + line)

    def header_at(self, offset: int) -> str:
        """The header of the table that a character of `readable()` is in, if it is in a row of one."""
        return ""

    @cached_property
    def _line_breaks(self) -> Tally:
        return Tally(self.text, "\n")

    def owner(self, unit: int) -> str:
        """The row, record or section that one of the `units` belongs to, as a report of changes names it."""
        return ""

    @property
    def has_slow_units(self) -> bool:
        """Whether they take too long for a summary to wait for."""
        return False

    def units(self) -> Sequence[str]:
        """What is compared to tell how two results differ."""
        return self.text.split("\n")
