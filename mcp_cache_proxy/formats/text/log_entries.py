"""Reading one entry of a log: its time, its level and its message."""

import re
from functools import lru_cache
from typing import NamedTuple

from mcp_cache_proxy.documents.cells import MONTHS, hour_of_day

TIME = r"""(?x:
    (?: \d{4}[-/]\d\d[-/]\d\d[T ] | \d\d?[./]\d\d?[./]\d{4}[ ] | \d\d?/\w{3}/\d{4}: | \d\d[ -]\w{3}[ -]\d{4}[ ]
      | [A-Z][a-z]{2}[ ][ \d]\d[ ] | \b\d\d-\d\d[ ] )?
    (?: \d\d?:\d\d:\d\d (?:[.,]\d{1,9})? [ ][AP]M\b | \d\d:\d\d:\d\d (?:[.,]\d{1,9})? )
    (?: Z | [ ]?[-+]\d\d:?\d\d\b | [ ](?:UTC|GMT|[CEMP][SD]T|CES?T|BST|IST|JST)\b )?
)"""
_SHORT_LEVELS = {
    short: level
    for level, shorts in {
        "TRACE": "TRC TRCE",
        "VERBOSE": "V VRB",
        "DEBUG": "D DBG DBUG",
        "INFO": "I INF",
        "WARNING": "W WRN",
        "ERROR": "E ERR ERRO FAIL",
        "FATAL": "F FTL",
    }.items()
    for short in shorts.split()
}
_LEVELS = (
    "TRACE|TRCE?|DEBUG|DBU?G|VERBOSE|VRB|FINE|INFO?|LOG|NOTICE|WARNING|WARN|WRN"
    "|ERROR|ERRO?|SEVERE|CRITICAL|CRIT|ALERT|EMERG|FATAL|FTL|PANIC"
)

_TIME = re.compile(TIME)
_LEVEL = re.compile(
    rf"""(?x)
    [\])"]?[ \t]*+ (?P<source> (?:\S{{1,80}}+[ \t]++){{0,5}}? )
    (?: (?:[\[<(|]|[a-z]++\.(?=[A-Z]++:))? (?P<upper>{_LEVELS}) \d? \b
      | (?:(?:\#\#)?\[(?:\w++:)?|(?:level|lvl|severity)="?) (?P<marked>(?i:{_LEVELS}|assert|issue)) (?=[\]"\s]|$)
    ) \ *+ (?:[\]>)|:"]++|-(?=\ ))? [ \t]*+
    | [\])]?\ *+ (?P<leading>(?i:{_LEVELS})|fail): \ *+
    | \ ++\d++\ ++\d++\ (?P<android>[VDIWEF])\ ++
    """
)
_CONSOLE = re.compile(r"(?:msgid=\d++ |\[ *+\d++ms\] )?\[(?P<level>[A-Za-z]{3,24})\] ")
_GLOG = re.compile(r"(?P<letter>[IWEF])\d{4} (?P<time>[\d:.]++) ++\d++ ")
_DETAIL = re.compile(rf"\n{TIME}.{{0,200}}? (?=(?:DETAIL|HINT|CONTEXT|STATEMENT|QUERY):  )")
_CLOCK = re.compile(r"(?<!\d)(?P<hour>\d?\d)(?P<rest>:\d\d(?::\d\d(?:[.,]\d++)?)?) ?(?P<half>[AaPp][Mm])?")
_STAMP_CHARS = 120
"""An entry's time is within so many characters of its start."""
_BARE_LEADS = ("", "[", 'time="', "time=", "ts=")


class LogEntry(NamedTuple):
    time: str | None
    level: str | None
    """In capitals and not abbreviated, so that one query serves every logger."""
    message: str
    source: str | None = None
    """What stands before the level, other than the time: a container, a process, a thread or a logger."""


def time_in(text: str, start: int = 0) -> re.Match[str] | None:
    """The time of the entry that starts here."""
    line_end = text.find("\n", start, start + _STAMP_CHARS)
    return _TIME.search(text, start, line_end if line_end >= 0 else start + _STAMP_CHARS)


def entry_of(text: str, is_level_usual: bool = True) -> LogEntry:
    """Where levels are not usual, one that stands bare after other words is a word of the message."""
    text = text.rstrip()
    if glog := _GLOG.match(text):
        return LogEntry(glog["time"], _SHORT_LEVELS[glog["letter"]], text[glog.end() :])
    time = time_in(text)
    leads = time is not None and text[: time.start()] in _BARE_LEADS
    rest = time.end() if time and leads else 0
    if "\n" in text and leads:
        text = _DETAIL.sub("\n", text)
    spelled = time[0] if time else None
    level = _LEVEL.match(text, rest)
    if level and (is_level_usual or not _is_among_words(level)):
        name = level[level.lastindex or 0].upper()
        source = (level["source"] or "").replace(spelled or "", "").strip(" \t-|")
        return LogEntry(spelled, _SHORT_LEVELS.get(name, name), text[level.end() :], source or None)
    return LogEntry(spelled, None, text[rest:].lstrip('] "') if rest else text)


def _is_among_words(level: re.Match[str]) -> bool:
    last_word = (level["source"] or "").rstrip().rpartition(" ")[2]
    return last_word.isalnum() and level[0].rstrip().endswith(f" {level['upper']}")


def console_entry_of(text: str) -> LogEntry:
    """What stands without a level is an error that the page did not catch."""
    if found := _CONSOLE.match(text):
        return LogEntry(None, found["level"].upper(), text[found.end() :].rstrip())
    return LogEntry(None, "ERROR", text.rstrip())


def is_within(time: str, start: str, end: str) -> bool:
    """The end counts whole, as far as it is spelled. Days and years count where the log and the question give them."""
    days, clock = _moment(time)
    (first_days, first), (last_days, last) = _moment(start), _moment(end)
    padded, cut = clock.ljust(len(first), "0"), clock[: len(last)]
    if days and first_days:
        known = min(len(days[0]), len(first_days[0]), len((last_days or first_days)[0]))
        return any(
            (day[-known:], padded) >= (first_day[-known:], first) and (day[-known:], cut) <= (last_day[-known:], last)
            for day, first_day, last_day in zip(days, first_days, last_days or first_days, strict=True)
        )
    after, before = padded >= first, cut <= last
    return (after or before) if first[: len(last)] > last else (after and before)  # It may span midnight.


def _moment(text: str) -> tuple[tuple[str, ...], str]:
    """The readings of the day, and the clock's digits."""
    if not (found := _CLOCK.search(text)):
        return (), ""
    return _days(text[: found.start()]), hour_of_day(found["hour"], found["half"]) + re.sub(r"\D", "", found["rest"])


@lru_cache(maxsize=1024)
def _days(text: str) -> tuple[str, ...]:
    """As `2026-03-04` or `03-04`, twice: `04/03/2026` with its day first, and with its month first. Empty for none."""
    words = re.findall(r"[A-Za-z]{3,}|[0-9]+", text)
    years = [word for word in words if word.isdecimal() and len(word) == len("2026")]
    numbers = [word.zfill(2) for word in words if word.isdecimal() and word not in years]
    months = [f"{MONTHS.index(name) + 1:02}" for word in words if (name := word[:3].title()) in MONTHS]
    if len(months + numbers) != 2:
        return ()
    day, swapped = ("-".join(years + pair) for pair in (months + numbers, numbers[::-1]))
    if months or not years or words[0] in years:
        return day, day
    return (swapped, swapped) if "." in text else (swapped, day)
