"""Logs, test output, and any other text with one entry a line."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator

from mcp_cache_proxy.documents.part import Focus, Passage, Trail
from mcp_cache_proxy.documents.sections import Sectioned
from mcp_cache_proxy.formats.looks import HEAD_CHARS, head_lines, share
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, one_line, stack

_TIME = r"(?:\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d?/\w{3}/\d{4}:|[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d"
_STAMPED = rf"[^\s].{{0,45}}?{_TIME}|{_TIME}|\W?(?:INFO|DEBUG|WARN|WARNING|ERROR|TRACE)\b"
_TEST_LINE = r".*\b(?:PASS(?:ED)?|FAIL(?:ED)?|SKIP(?:PED)?|ok)\b|\s*[✓✔✕✗]|=== RUN|\S+ [.sxFE]+ +\[ *\d+%\]"
# What continues an entry: indentation, the lines of a traceback, and PostgreSQL's stamped details.
_CONTINUES = r"[\s>]|E  |Traceback |Caused by|During handling|The above exception|[\w.$]+(?:Error|Exception)\b"
_DETAILS = ("DETAIL:  ", "HINT:  ", "CONTEXT:  ", "STATEMENT:  ")
_REPORT = r"\n(?:_{3,} (\S.*) _{3,}|={3,} .* ={3,})\r?(?=\n)"
_ALARMS = (b"fatal", b"panic", b"critical", b"severe", b"error", b"exception", b"fail", b"warn", b'" 50')
_ALARM = (
    r"\b(?:FATAL|PANIC|CRITICAL|SEVERE|ERROR|FAIL(?:ED|URE)?|WARN(?:ING)?)\b|\b\w+(?:Error|Exception)(?::|$)"
    r"|\b(?:[Ee]rror|[Ff]atal|panic|[Ww]arning)[:\]\[]|level\W{1,3}(?:error|fatal|warn)|HTTP/[\d.]+\" 5\d\d "
)
_COUNTED_LINES = 20_000
_KINDS = 1000
_ALARMS_READ = 2000
_AMPLE_ROOM = 800


class Log(Sectioned):
    name = "log"

    @classmethod
    def start_in(cls, text: str) -> int | None:
        lines = [line for start in (0, len(text) // 2) for line in head_lines(text, start) if not line[0].isspace()]
        if len(lines) < 8:
            return None
        if share(_STAMPED, lines) > 0.4 or share(_TEST_LINE, lines) > 0.3:
            return 0
        openings = {_template(line)[:4] for line in lines}
        return 0 if len(openings) <= len(lines) // 8 and len(re.findall(r"\n\r?\n", text[:HEAD_CHARS])) < 3 else None

    def sections(self) -> Iterable[tuple[int, Trail]]:
        text = self.text
        stamps = {line[:2] for line in head_lines(text) if re.match(r"\W?\d\d", line) and re.match(_STAMPED, line)}
        entry = r"\n(?=\W?\d)" if stamps and len(stamps) < 3 else rf"\n(?!{_CONTINUES})"
        details = {text.rfind("\n", 0, at) + 1 for detail in _DETAILS for at in _places(text, detail)}
        starts = [found.end() for found in re.finditer(entry, text)]
        reports = {found.start() + 1: found[1] for found in re.finditer(_REPORT, text)}
        report = None
        for start in sorted({*starts, *reports} - details):
            # A test's failure report is one entry, down to the next banner.
            if start in reports or not report:
                report = reports.get(start)
                yield start, (report,) if report else ()

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        hit = super().show(index, focus, room, taken)
        first = next(number for number in range(index, -1, -1) if self.opens(number))
        opening = self.passages[first].partition("\n")[0]
        if not self.trail(index) and opening[:40] not in hit.text:
            return hit._replace(text=f"{clip(opening, 200)}\n{hit.text}")
        # Where hits are few and the entry is short, what happened around it is worth its room.
        text, first, last = hit.text, hit.covers[0], hit.covers[-1]
        if room > _AMPLE_ROOM and first and self.opens(first) and first - 1 not in taken:
            first -= 1
            text = f"{clip(self.passages[first].rstrip().rpartition(chr(10))[2], 160)}\n{text}"
        while room > _AMPLE_ROOM and last + 1 < len(self.passages) and last + 1 not in taken and last < index + 4:
            if len(text) + len(self.passages[last + 1]) > room // 2:
                break
            text, last = f"{text}\n{self.passages[last + 1].rstrip()}", last + 1
        return hit._replace(text=text, covers=range(first, last + 1))

    def outline(self, room: int) -> str:
        total = self.text.count("\n") + (not self.text.endswith("\n"))
        times = re.findall(_TIME, self.text[:1000])[:1] + re.findall(_TIME, self.text[-3000:])[-1:]
        closing = [clip(line, 160) for line in self.text[-3000:].splitlines() if line.strip()][-2:]
        alarms = self._alarms()
        return stack(
            plural(total, "line") + (f", {times[0]} to {times[1]}." if len(times) == 2 else "."),
            self._repeated(total, room // 4) or f"Starts: {one_line(self.text, room // 4)}",
            listing("Errors and warnings, rarest first", alarms, len(alarms), room * 3 // 5, "\n"),
            stack("Ends:", *closing),
        )

    def _repeated(self, total: int, room: int) -> str:
        step = len(self.text) // 20 + 1
        size = min(step * _COUNTED_LINES // max(total, 1), step)
        sample = "".join(self.text[at : at + size] for at in range(0, len(self.text), step))
        lines = Counter(sample.encode().translate(_ZEROS).split(b"\n"))
        counts: Counter[str] = Counter()
        for line, count in lines.most_common(_KINDS):
            counts[_template(line.decode())] += count
        scale, about = total / lines.total(), "~" * (size < step or len(lines) > _KINDS)
        common = [
            (line, n) for line, n in counts.most_common(8) if n > max(lines.total() / 100, 2) and line.strip("# ")
        ]
        # What all of them start with is the logger's prefix.
        shared = min((_shared(common[0][0], line) for line, _ in common[1:4]), default=0)
        start = common[0][0].rfind(" ", 0, shared) + 1 if shared > 12 else 0
        items = (
            f"{about}{count * scale if about else count:,.0f}× "
            + ("…" + clip(line[start:], 70) if start and line[:start] == common[0][0][:start] else clip(line, 100))
            for line, count in common
        )
        return listing("Most repeated (# is any number)", items, 0, room + 60, "\n")

    def _alarms(self) -> list[str]:
        data, alarm = self.text.encode(), re.compile(_ALARM)
        lowered, kinds = data.lower(), dict[str, list[str]]()
        places = [[found.start() for found in re.finditer(word, lowered)] for word in _ALARMS]
        # Of a word that is everywhere, the first and last lines stand for the rest.
        read = [at[:_ALARMS_READ] + at[_ALARMS_READ:][-_ALARMS_READ:] for at in places]
        for start in sorted({lowered.rfind(b"\n", 0, at) + 1 for places_read in read for at in places_read}):
            line = data[start : start + 400].partition(b"\n")[0].decode(errors="ignore").strip()
            if found := alarm.search(line):
                message = line[_stamp_end(line, found.start()) :]
                kinds.setdefault(_template(message), []).append(message)
        rarest = sorted(kinds.values(), key=lambda lines: ("warn" in lines[0][:40].lower(), len(lines)))
        more = "+" * (read != places)
        return [(f"{len(lines):,}{more}× " if lines[1:] else "") + clip(lines[0], 200) for lines in rarest]


_ZEROS = bytes.maketrans(b"123456789", b"000000000")


def _template(line: str) -> str:
    """The line with its numbers and ids masked, and without a leading time."""
    return re.sub(r"-?\b(?:0x)?[a-f]*\d[\da-f]*(?:[-:.,T/]\d+)*Z?|\d+", "#", line[:300]).lstrip("# ")


def _stamp_end(line: str, alarm_start: int) -> int:
    """Where a line's message starts: at its level, if only a time and ids come before."""
    return alarm_start if alarm_start < 70 and re.match(_STAMPED, line) and line[alarm_start + 1].isupper() else 0


def _shared(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), 0)


def _places(text: str, word: str) -> Iterator[int]:
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        yield at
