"""What stands out in a log: its errors and warnings, and the lines that repeat most."""

import re
from collections import Counter

from mcp_cache_proxy.formats.text.log_entries import time_in
from mcp_cache_proxy.support.wording import clip, listing

_ALARM_WORDS = (b"fatal", b"panic", b"critical", b"severe", b"error", b"exception", b"fail", b"warn", b'" 50')
_ALARM = re.compile(
    r"""(?x)
      \b(?:FATAL|PANIC|CRITICAL|SEVERE|ERROR|FAIL(?:ED|URE)?|WARN(?:ING)?)\b | \w(?:Error|Exception)(?::|$)
    | \b(?:[Ee]rror|[Ff]atal|panic|[Ww]arn(?:ing)?)[:\]\[] | level\W{1,3}(?:error|fatal|warn)
    | HTTP/[\d.]+"\ 5\d\d\b"""
)
_ALARMS_READ = 1000
"""Of a word that is everywhere, so many lines at each end stand for the rest."""
_LINE_BYTES, _ALARM_CHARS, _KIND_CHARS = 400, 200, 80
_LATEST_LEVEL = 70
"""A level this near the start of a stamped line has only a time and ids before it."""
_SAMPLED_PLACES, _SAMPLED_LINES, _COMMONEST_LINES = 20, 10_000, 300
_SHOWN_KINDS, _LEAST_REPEATS, _LEAST_SHARE = 8, 3, 0.01
_SHORTEST_PREFIX, _KINDS_WITH_PREFIX = 12, 4
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
_NUMBER_OR_ID = re.compile(r"-?\b(?:0x)?[a-f]*+\d[\da-f]*+(?:[-:.,T/]\d++)*+Z?|\d++")


def template(line: str) -> str:
    """The line with its numbers and ids masked, and without a leading time."""
    return _NUMBER_OR_ID.sub("#", line[:_LINE_BYTES]).lstrip("# ")


def alarms(text: str, room: int) -> str:
    data = text.encode(errors="replace")
    lowered = data.lower()
    places = [[found.start() for found in re.finditer(word, lowered)] for word in _ALARM_WORDS]
    read = [at[:_ALARMS_READ] + at[_ALARMS_READ:][-_ALARMS_READ:] for at in places]
    starts = {lowered.rfind(b"\n", max(at - _LINE_BYTES, 0), at) + 1 for some in read for at in some}
    kinds: dict[str, list[str]] = {}
    for start in sorted(starts):
        line = data[start : start + _LINE_BYTES].partition(b"\n")[0].decode(errors="ignore").strip()
        if found := _ALARM.search(line):
            is_level = found.start() < _LATEST_LEVEL and found[0].isupper() and time_in(line[: found.start()])
            message = line[found.start() :] if is_level else line
            kinds.setdefault(template(message), []).append(message)
    rarest = sorted(kinds.values(), key=lambda lines: ("warn" in lines[0][:_LATEST_LEVEL].lower(), len(lines)))
    is_whole = read == places
    items = (
        (f"{len(lines):,}{'' if is_whole else '+'}× " if lines[1:] else "") + clip(lines[0], _ALARM_CHARS)
        for lines in rarest
    )
    label = "Errors and warnings, rarest first" if is_whole else "Errors and warnings, from a sample, rarest first"
    return listing(label, items, len(rarest), room, "\n")


def repeated(text: str, line_count: int, room: int) -> str:
    step = len(text) // _SAMPLED_PLACES + 1
    size = min(step * _SAMPLED_LINES // max(line_count, 1), step)
    sample = "".join(text[at : at + size] for at in range(0, len(text), step))
    lines = Counter(sample.encode(errors="replace").removesuffix(b"\n").translate(_ZEROS).split(b"\n"))
    counts: Counter[str] = Counter()
    for line, count in lines.most_common(_COMMONEST_LINES):
        counts[template(line.decode())] += count
    least = max(lines.total() * _LEAST_SHARE, _LEAST_REPEATS)
    common = {kind: count for kind, count in counts.most_common(_SHOWN_KINDS) if count >= least and kind.strip("# ")}
    prefix, is_exact = _logger_prefix(list(common)), size == step and len(lines) <= _COMMONEST_LINES
    items = (
        (f"{count:,}× " if is_exact else f"~{count * line_count / lines.total():,.0f}× ")
        + clip(f"…{kind.removeprefix(prefix)}" if prefix and kind.startswith(prefix) else kind, _KIND_CHARS)
        for kind, count in common.items()
    )
    return listing("Most repeated (# is any number)", items, 0, room, "\n")


def _logger_prefix(kinds: list[str]) -> str:
    """The words that the commonest few all start with."""
    prefix = kinds[0] if len(kinds) > 1 else ""
    while prefix and not all(kind.startswith(prefix) for kind in kinds[1:_KINDS_WITH_PREFIX]):
        prefix = prefix[: prefix.rfind(" ", 0, -1) + 1]
    return prefix if len(prefix) > _SHORTEST_PREFIX else ""
