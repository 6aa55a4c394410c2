"""Logs, test output, a browser's console, and any other text with one entry a line."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from itertools import groupby

from mcp_cache_proxy.documents.address import Address, TimeSpan
from mcp_cache_proxy.documents.lazy import Lazy
from mcp_cache_proxy.documents.part import Focus, Passage, Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.documents.table import Table
from mcp_cache_proxy.formats.looks import HEAD_CHARS, head_lines, share, spread_lines
from mcp_cache_proxy.formats.text import log_outline
from mcp_cache_proxy.formats.text.log_entries import TIME, LogEntry, console_entry_of, entry_of, is_within, time_in
from mcp_cache_proxy.formats.text.requests import before_next_heading
from mcp_cache_proxy.formats.text.source import Source
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, one_line, stack

_STAMPED = rf"(?:\S.{{0,45}}?)??{TIME}|\W?(?:INFO|DEBUG|WARN|WARNING|ERROR|FATAL|CRITICAL|TRACE)\b"
_TEST_LINE = r".*\b(?:PASS(?:ED)?|FAIL(?:ED)?|SKIP(?:PED)?|ok)\b|\s*[✓✔✕✗]|=== RUN|\S+ [.sxFE]+ +\[ *\d+%\]"
_LEADING_TIME = r"\[?(?:\d{4}[-/]\d\d|\d\d:\d\d|\d\d?[./]\d\d?[./])"
# Indentation, and the lines of a traceback.
_CONTINUES = r"[\s>]|E  |Traceback |Caused by|During handling|The above exception|[\w.$]{1,200}(?:Error|Exception)\b"
_DETAIL = re.compile(r":  (?:(?<=DETAIL:  )|(?<=HINT:  )|(?<=CONTEXT:  )|(?<=STATEMENT:  ))")
"""PostgreSQL stamps the later lines of an entry too."""
_BANNER = re.compile(r"\n(?:_{3,}+ (\S.*) _{3,}|={3,}+ .* ={3,})(?=\n)")
_REQUEST = re.compile(r'"(?P<method>[A-Z]{3,7}) (?P<url>\S++) HTTP/[\d.]++" (?P<status>\d{3})\b')
_CONSOLE_LINE = r"(?:msgid=\d++ \[\w++|(?:\[ *+\d++ms\] )?\[(?:LOG|DEBUG|INFO|ERROR|WARNING|[A-Z]++(?=\].* @ )))\] "
_FEWEST_LINES = 8
_STAMPED_SHARE, _TEST_SHARE, _USUAL_SHARE = 0.4, 0.3, 0.5
_OPENING_CHARS, _FEWEST_PARAGRAPHS = 4, 3
_COUNTED_ENTRIES = 2000
"""Up to so many, an outline counts the levels."""
_AMPLE_ROOM, _FOLLOWING_ENTRIES = 800, 4
_LINE_CHARS = 160


class Log(Sectioned):
    name = "log"

    @classmethod
    def start_in(cls, text: str) -> int | None:
        lines = _unindented(head_lines(text) + head_lines(text, len(text) // 2))
        if len(lines) < _FEWEST_LINES:
            return None
        if share(_STAMPED, lines) > _STAMPED_SHARE or share(_TEST_LINE, lines) > _TEST_SHARE:
            return 0
        openings = {log_outline.template(line)[:_OPENING_CHARS] for line in lines}
        is_regular = len(openings) <= len(lines) // _FEWEST_LINES
        has_paragraphs = text.count("\n\n", 0, HEAD_CHARS) >= _FEWEST_PARAGRAPHS or "\n\n## " in text
        return 0 if is_regular and not has_paragraphs and Source.start_in(text) is None else None

    @cached_property
    def tables(self) -> Sequence[Table]:
        """Text that merely has regular lines gives none: SQL has `lines` for that."""
        lines = _unindented(spread_lines(self.text))
        entries = list(map(self.parse, lines))
        if not any(entry.time or entry.level for entry in entries):
            return ()
        fields = LogEntry._fields if any(entry.source for entry in entries) else LogEntry._fields[:-1]
        is_access_log = sum(map(bool, map(_REQUEST.search, lines))) > _USUAL_SHARE * len(lines)

        def row(number: int) -> tuple[object, ...]:
            entry = self._entry(number)
            request = _REQUEST.search(entry.message) if is_access_log else None
            line = self.line_at(self._starts[number]) + self.first_line
            return line, *entry[: len(fields)], *(request.groups() if request else ())

        table = Table(
            ["line", *fields, *(_REQUEST.groupindex if is_access_log else ())],
            Lazy(len(self._starts) - 1, row),
            address_of=lambda number: self._stretch(number, number).address,
            types={"level": "text", "message": "text", "source": "text", "url": "text", "time": "timestamp"},
            split_off={"message": "source"} if "source" in fields else {},
        )
        return [table]

    def parse(self, entry: str) -> LogEntry:
        return entry_of(entry, self._is_level_usual)

    @cached_property
    def _is_level_usual(self) -> bool:
        entries = [entry_of(line) for line in _unindented(spread_lines(self.text))]
        stamped = [entry for entry in entries if entry.time] or entries
        return sum(entry.level is not None for entry in stamped) > _USUAL_SHARE * len(stamped)

    def entry_start(self) -> str:
        """A pattern for the line feed before an entry."""
        lines = [line for line in head_lines(self.text) if not re.match(_CONTINUES, line)]
        if share(_LEADING_TIME, lines) > _USUAL_SHARE:  # Another logger may write to the same stream.
            return rf"\n(?={_LEADING_TIME}|(?!{_CONTINUES})(?:{_STAMPED}))"
        return rf"\n(?!{_CONTINUES}|\Z)"

    def sections(self) -> Iterable[tuple[int, Trail]]:
        starts = self._starts[:-1]
        return [(start, (name,) if (name := self._reports.get(start)) else ()) for start in starts]

    def read(self, address: Address) -> Sequence[Passage]:
        if not isinstance(address, TimeSpan):
            return super().read(address)
        inside, marks = False, []
        for start in self._starts[:-1]:
            if time := time_in(self.text, start):  # An entry without a time goes with the one before it.
                inside = is_within(time[0], address.start, address.end)
            marks.append(inside)
        runs = (list(run) for wanted, run in groupby(range(len(marks)), key=marks.__getitem__) if wanted)
        return [self._stretch(run[0], run[-1]) for run in runs]

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        hit = super().show(index, focus, room, taken)
        first = next(number for number in range(index, -1, -1) if self.opens(number))
        opening = self.passages[first].partition("\n")[0]
        if not self.trail(index) and opening[: _LINE_CHARS // 4] not in hit.text:
            return hit._replace(text=f"{clip(opening, _LINE_CHARS)}\n{hit.text}")
        return self._with_neighbours(hit, room // 2, taken) if room > _AMPLE_ROOM else hit

    def outline(self, room: int) -> str:
        line_count = self.text.count("\n", 0, -1) + 1
        closing = [clip(line, _LINE_CHARS) for line in self.text[-HEAD_CHARS:].splitlines() if line.strip()][-2:]
        return stack(
            f"{plural(line_count, 'line')}{self._period()}.",
            log_outline.alarms(self.text, room * 3 // 5),
            self._levels(room // 4),
            log_outline.repeated(self.text, line_count, room // 3) or f"Starts: {one_line(self.text, room // 4)}",
            stack("Ends:", *closing),
        )

    def _period(self) -> str:
        ends = (self._starts[:_FEWEST_LINES], self._starts[: -_FEWEST_LINES - 1 : -1])
        first, last = (next(filter(None, (time_in(self.text, start) for start in end)), None) for end in ends)
        return f", the first at {first[0]}, the last at {last[0]}" if first and last else ""

    def _levels(self, room: int) -> str:
        if (count := len(self._starts) - 1) > _COUNTED_ENTRIES:
            return ""
        levels = Counter(self._entry(number).level for number in range(count))
        del levels[None]
        return listing("Levels", (f"{level} {n:,}" for level, n in levels.most_common()), len(levels), room, ", ")

    def _with_neighbours(self, hit: Passage, room: int, taken: Container[int]) -> Passage:
        """Where hits are few and the entry is short, what happened around it is worth its room."""
        text, first, last = hit.text, hit.covers[0], hit.covers[-1]
        if first and self.opens(first) and first - 1 not in taken:
            text = f"{clip(self.passages[first - 1].rstrip().rpartition('\n')[2], _LINE_CHARS)}\n{text}"
        for following in range(last + 1, min(last + _FOLLOWING_ENTRIES, len(self.passages))):
            if following in taken or not self.opens(following) or len(text) + len(self.passages[following]) > room:
                break
            text, last = f"{text}\n{self.passages[following].rstrip()}", following
        return hit._replace(text=text, covers=range(first, last + 1))

    def _entry(self, number: int) -> LogEntry:
        return self.parse(self.text[self._starts[number] : self._starts[number + 1]])

    def _stretch(self, first: int, last: int) -> Passage:
        start = self._starts[first]
        text = self.text[start : self._starts[last + 1]].rstrip()
        return Passage(self.section_address(start, start + len(text)), text)

    @cached_property
    def _reports(self) -> dict[int, str | None]:
        """Where each of a test runner's banners starts, with the name of the failed test if it gives one."""
        has_any = "\n___" in self.text or "\n===" in self.text
        return {found.start() + 1: found[1] for found in _BANNER.finditer(self.text)} if has_any else {}

    @cached_property
    def _starts(self) -> list[int]:
        """Where each entry starts, and where the last ends."""
        text = self.text
        starts = [0, *(found.end() for found in re.finditer(self.entry_start(), text))]
        if details := {text.rfind("\n", 0, found.start()) + 1 for found in _DETAIL.finditer(text)} - {0}:
            starts = [start for start in starts if start not in details]
        if self._reports:
            in_report, every, starts = False, sorted({*starts, *self._reports}), []
            for start in every:  # A failed test's report is one entry, down to the next banner.
                if start in self._reports or not in_report:
                    in_report = bool(self._reports.get(start))
                    starts.append(start)
        return [*starts, len(text)]


class Console(Log):
    name = "console messages"

    @classmethod
    def start_in(cls, text: str) -> int | None:
        lines = _unindented(head_lines(text))
        is_browsers = any(" @ " in line or line.startswith(("msgid=", "Total messages: ")) for line in lines)
        if not is_browsers or share(_CONSOLE_LINE, lines) < _STAMPED_SHARE:
            return None
        first = re.search(rf"(?m)^(?:{_CONSOLE_LINE}|\w*Error\b)", text)
        return first.start() if first else None

    @classmethod
    def end_in(cls, text: str, start: int) -> int:
        return before_next_heading(text, start)

    def parse(self, entry: str) -> LogEntry:
        return console_entry_of(entry)

    def entry_start(self) -> str:
        return rf"\n(?={_CONSOLE_LINE}|\w{{0,60}}Error\b)"


def _unindented(lines: Iterable[str]) -> list[str]:
    return [line for line in lines if not line[0].isspace()]
