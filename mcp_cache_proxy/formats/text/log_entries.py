"""Reading one entry of a log: its time, its level and its message."""

import re
from typing import NamedTuple

TIME = r"""(?x:
    (?: \d{4}[-/]\d\d[-/]\d\d[T ] | \d\d?[./]\d\d?[./]\d{4}[ ] | \d\d?/\w{3}/\d{4}: | \d\d[ ]\w{3}[ ]\d{4}[ ]
      | [A-Z][a-z]{2}[ ][ \d]\d[ ] )?
    \d\d:\d\d:\d\d (?:[.,]\d{1,9})? (?: Z | [ ]?[-+]\d\d:?\d\d\b | [ ](?:UTC|GMT|[CEMP][SD]T|CES?T|BST|IST|JST)\b )?
)"""
LEVELS = "TRACE|DEBUG|VERBOSE|FINE|INFO|LOG|NOTICE|WARNING|WARN|ERROR|ERR|SEVERE|CRITICAL|CRIT|ALERT|EMERG|FATAL|PANIC"

_TIME = re.compile(TIME)
_LEVEL = re.compile(
    rf"""(?x)
    (?: [\])"]?\ *+ (?:\S{{1,80}}+\ ++){{0,5}}? )                       # A process, a thread, a logger
    (?: [\[<(|]? (?P<upper>{LEVELS}) \d? \b
      | (?:(?:\#\#)?\[(?:\w++:)?|(?:level|lvl|severity)="?) (?P<marked>(?i:{LEVELS}|assert|issue)) (?=[\]"\s]|$)
    ) \ *+ (?:[\]>)|:"]++|-(?=\ ))? \ *+
    | [\])]?\ *+ (?P<leading>(?i:{LEVELS})): \ *+
    """
)
_CONSOLE = re.compile(r"(?:msgid=\d++ |\[ *+\d++ms\] )?\[(?P<level>[A-Za-z]{3,24})\] ")
_GLOG = re.compile(r"(?P<letter>[IWEF])\d{4} (?P<time>[\d:.]++) ++\d++ ")
_GLOG_LEVELS = {"I": "INFO", "W": "WARNING", "E": "ERROR", "F": "FATAL"}
_DETAIL = re.compile(rf"\n{TIME}.{{0,200}}? (?=(?:DETAIL|HINT|CONTEXT|STATEMENT|QUERY):  )")
_CLOCK = re.compile(r"(?:(?P<day>\d{4}[-/]\d\d[-/]\d\d)[T ]|\d{4}:)?(?P<clock>\d?\d:\d\d(?::\d\d(?:[.,]\d++)?)?)")
_STAMP_CHARS = 120
"""An entry's time is within so many characters of its start."""
_BARE_LEADS = ("", "[", 'time="', "time=", "ts=")


class Entry(NamedTuple):
    time: str | None
    level: str | None
    """In capitals, so that one query serves every logger."""
    message: str


def time_in(text: str, start: int = 0) -> re.Match[str] | None:
    """The time of the entry that starts here."""
    line_end = text.find("\n", start, start + _STAMP_CHARS)
    return _TIME.search(text, start, line_end if line_end >= 0 else start + _STAMP_CHARS)


def entry_of(text: str) -> Entry:
    text = text.rstrip()
    if glog := _GLOG.match(text):
        return Entry(glog["time"], _GLOG_LEVELS[glog["letter"]], text[glog.end() :])
    time = time_in(text)
    leads = time is not None and text[: time.start()] in _BARE_LEADS
    rest = time.end() if time and leads else 0
    if "\n" in text and leads:
        text = _DETAIL.sub("\n", text)
    spelled = time[0] if time else None
    if level := _LEVEL.match(text, rest):
        return Entry(spelled, level[level.lastindex or 0].upper(), text[level.end() :])
    return Entry(spelled, None, text[rest:].lstrip('] "') if rest else text)


def console_entry_of(text: str) -> Entry:
    """What stands without a level is an error that the page did not catch."""
    found = _CONSOLE.match(text)
    return (
        Entry(None, found["level"].upper(), text[found.end() :].rstrip())
        if found
        else Entry(None, "ERROR", text.rstrip())
    )


def is_within(time: str, start: str, end: str) -> bool:
    """The end counts whole, as far as it is spelled. Days count only where the log and the question both give them."""
    day, clock = _moment(time)
    (first_day, first), (last_day, last) = _moment(start), _moment(end)
    padded, cut = clock.ljust(len(first), "0"), clock[: len(last)]
    if day and first_day:
        return (day, padded) >= (first_day, first) and (day, cut) <= (last_day or first_day, last)
    after, before = padded >= first, cut <= last
    return (after or before) if first[: len(last)] > last else (after and before)  # It may span midnight.


def _moment(text: str) -> tuple[str, str]:
    """The day, if it is spelled as ISO 8601 does, and the clock's digits."""
    if not (found := _CLOCK.search(text)):
        return "", ""
    clock = found["clock"] if found["clock"][2] == ":" else f"0{found['clock']}"
    return (found["day"] or "").replace("/", "-"), re.sub(r"\D", "", clock)
