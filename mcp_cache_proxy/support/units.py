"""Durations, sizes and counts, as people write and read them."""

import re

_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_BYTES = {"": 1, "b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in (("", 1000), ("b", 1000), ("ib", 1024))
}


def parse_duration(text: str) -> float:
    """Seconds. Raises ValueError."""
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *(ms|[smhd]?)", text.strip().lower())
    if not found:
        raise ValueError(f"{text!r} is not a duration such as 90, 30s, 5m or 1h")
    return float(found[1]) * _SECONDS[found[2]]


def parse_size(text: str) -> int:
    """Bytes. Raises ValueError."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([a-z]*)", text.strip().lower())
    if not found or found[2] not in _BYTES:
        raise ValueError(f"{text!r} is not a size such as 900KB or 1GB")
    return int(float(found[1]) * _BYTES[found[2]])


def format_size(size_bytes: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("KB", 10**3)):
        if size_bytes >= scale:
            return f"{size_bytes / scale:.{1 if size_bytes < 100 * scale else 0}f} {unit}"
    return f"{size_bytes} B"


def format_duration(seconds: float) -> str:
    for unit, scale in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * scale:
            return f"{seconds / scale:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"
