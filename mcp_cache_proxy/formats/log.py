"""Logs, test output, and any other text with one entry a line."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import islice

from mcp_cache_proxy.formats.base import Focus, Hit, Trail, clip, head_lines, listing, one_line, share, stack
from mcp_cache_proxy.formats.flow import Flow
from mcp_cache_proxy.units import plural

_TIME = r"(?:\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d?/\w{3}/\d{4}:|[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d"
_STAMPED = rf"[^\s].{{0,45}}?{_TIME}|{_TIME}|\W?(?:INFO|DEBUG|WARN|WARNING|ERROR|TRACE)\b"
_TEST_LINE = r".*\b(?:PASS(?:ED)?|FAIL(?:ED)?|SKIP(?:PED)?|ok)\b|\s*[✓✔✕✗]|=== RUN|\S+ [.sxFE]+ +\[ *\d+%\]"
# What continues an entry: indentation, the lines of a traceback, and PostgreSQL's stamped details.
_CONTINUES = r"[\s>]|E  |Traceback |Caused by|During handling|The above exception|[\w.$]+(?:Error|Exception)\b"
_DETAILS = ("DETAIL:  ", "HINT:  ", "CONTEXT:  ", "STATEMENT:  ")
_REPORT = r"\n(?:_{3,} (\S.*) _{3,}|={3,} .* ={3,})\r?(?=\n)"
_ALARMS = ("fatal", "panic", "critical", "error", "exception", "fail", "warn")
_ALARM = (
    r"\b(?:FATAL|PANIC|CRITICAL|SEVERE|ERROR|FAIL(?:ED|URE)?|WARN(?:ING)?)\b|\b\w+(?:Error|Exception)(?::|$)"
    r"|\b(?:[Ee]rror|[Ff]atal|panic|[Ww]arning)[:\]\[]|level\W{1,3}(?:error|fatal|warn)"
)
_COUNTED_LINES = 20_000
_ALARMS_READ = 2000


class Log(Flow):
    name = "log"

    @classmethod
    def start_in(cls, text: str) -> int | None:
        lines = [line for start in (0, len(text) // 2) for line in head_lines(text, start) if not line[0].isspace()]
        if len(lines) < 8:
            return None
        if share(_STAMPED, lines) > 0.4 or share(_TEST_LINE, lines) > 0.3:
            return 0
        openings = {_template(line)[:4] for line in lines}
        return 0 if len(openings) <= len(lines) // 8 and text.count("\n\n", 0, 12_000) < 3 else None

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

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Hit:
        hit = super().show(index, focus, room, taken)
        first = next(number for number in range(index, -1, -1) if self.opens(number))
        if self.trail(index) or (first in hit.covers and not hit.text.startswith(("…", " ", "\t"))):
            return hit
        opening = self.passages[first].partition("\n")[0]
        return hit if opening[:40] in hit.text else hit._replace(text=f"{clip(opening, 200)}\n{hit.text}")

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
        step = max(len(self.text) // 20, len(self.text) * _COUNTED_LINES // max(total, 1) // 20)
        sampled = total > _COUNTED_LINES
        size = len(self.text) * _COUNTED_LINES // total // 20
        text = "".join(self.text[at : at + size] for at in range(0, len(self.text), step)) if sampled else self.text
        lines = text.encode().translate(_ZEROS).split(b"\n")
        counts: Counter[str] = Counter()
        for line, count in Counter(lines).most_common(500):
            counts[_template(line.decode())] += count
        common = [(line, count) for line, count in counts.most_common(8) if count > 2 and line.strip("# ")]
        scale = total / len(lines) if sampled else 1
        about = "~" if sampled or len(set(lines)) > 500 else ""
        items = (f"{about}{count * scale:,.0f}× {_ends(line, 90)}" for line, count in common)
        return listing("Most repeated", items, 0, room + 40, "\n")

    def _alarms(self) -> list[str]:
        lowered, alarm = self.text.encode().lower(), re.compile(_ALARM)
        starts = {
            lowered.rfind(b"\n", 0, found.start()) + 1
            for word in _ALARMS
            for found in islice(re.finditer(word.encode(), lowered), _ALARMS_READ)
        }
        data, kinds = self.text.encode(), dict[str, list[str]]()
        for start in sorted(starts):
            line = data[start : start + 400].partition(b"\n")[0].decode(errors="ignore").strip()
            if found := alarm.search(line):
                kinds.setdefault(_template(line[found.start() :]), []).append(line[_stamp_end(line, found.start()) :])
        rarest = sorted(kinds.items(), key=lambda kind: (kind[0].lower().startswith("warn"), len(kind[1])))
        more = "+" * (len(starts) >= _ALARMS_READ)
        return [(f"{len(lines):,}{more}× " if lines[1:] else "") + clip(lines[0], 200) for _, lines in rarest]


_ZEROS = bytes.maketrans(b"123456789", b"000000000")


def _template(line: str) -> str:
    """The line with its numbers and ids masked, and without a leading time."""
    return re.sub(r"-?\b(?:0x)?[a-f]*\d[\da-f]*(?:[-:.,T/]\d+)*Z?|\d+", "#", line[:300]).lstrip("# ")


def _stamp_end(line: str, alarm_start: int) -> int:
    """Where a line's message starts: at its level, if only a time and ids come before."""
    return alarm_start if alarm_start < 70 and re.match(_STAMPED, line) and line[alarm_start + 1].isupper() else 0


def _ends(line: str, room: int) -> str:
    return line if len(line) <= room else f"{line[: room // 4]}…{line[-room * 3 // 4 :]}"


def _places(text: str, word: str) -> Iterator[int]:
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        yield at
