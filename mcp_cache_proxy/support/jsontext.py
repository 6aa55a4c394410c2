"""JSON as servers really write it: with NaN, lone surrogates, invalid UTF-8, raw control characters, deep nesting."""

import re
from typing import Any

import msgspec

Json = dict[str, Any]
Buffer = bytes | bytearray | msgspec.Raw

MAX_DEPTH = 200
"""Where JSON is too deep to parse, what lies below this depth is kept as one string."""

_LARGEST = "1.7976931348623157e308"
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
# All that is sound is passed over inside the regex engine, a stretch at a time so that other threads get a turn.
_FLAW = rf"""(?sx)
    (?: [^"NI\d]++
      | " [^"\\\x00-\x1f]*+ (?: \\ (?!u[dD]) [^\x00-\x1f] [^"\\\x00-\x1f]*+ )*+ "    # No control, no surrogate.
      | \d{{1,300}}+ (?:\.\d++)?+ (?: [eE] (?: -\d++ | \+?\d\d?+ ) )?+ (?![\deE])   # Within the range of a float.
    ){{0,20000}}+
    ( {_STRING} | NaN | Infinity | \d[\d.eE+-]*+ | . | \Z )
"""
# Group 1 is what to leave alone: an escaped backslash, or a pair.
_SURROGATE = r"(?x) \\ ( \\ | u[dD][89abAB].. \\u[dD][c-fC-F].. ) | \\u[dD][89a-fA-F].."


def loads[T](data: Buffer, shape: type[T]) -> T:
    """Decode into `shape`, after a repair if need be. Raises ValueError."""
    try:
        return msgspec.json.decode(data, type=shape)
    except (ValueError, RecursionError) as error:
        if isinstance(error, msgspec.ValidationError) and "out of range" not in str(error):
            raise
    repaired = repair(str(data, "utf-8", "replace"))
    try:
        return msgspec.json.decode(repaired, type=shape)
    except RecursionError:
        return msgspec.json.decode(flatten(repaired), type=shape)


def dumps(value: object) -> str:
    return msgspec.json.encode(value).decode(errors="replace")


def renditions(flawed: str) -> tuple[str, str | None]:
    """Sound JSON for programs, and if it differs, for a reader: there NaN and Infinity keep their names."""
    data = repair(flawed)
    shown = repair(flawed, for_reader=True) if "NaN" in flawed or "Infinity" in flawed else None
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except RecursionError:
        return flatten(data), None
    return data, shown


def repair(text: str, for_reader: bool = False) -> str:
    """Respell the values that a strict parser refuses, as jq does. All else stays as it is."""

    def mended(found: re.Match[str]) -> str:
        sound = text[found.start() : found.start(1)]
        if for_reader and found[1] in ("NaN", "Infinity"):
            unsigned = sound.removesuffix("-")
            return f'{unsigned}"{sound[len(unsigned) :]}{found[1]}"'
        return (sound.removesuffix("-") if found[1] == "NaN" else sound) + _mended(found[1])

    return re.sub(_FLAW, mended, text)


def flatten(text: str) -> str:
    """Turn each value below MAX_DEPTH into a string."""
    pieces: list[str] = []
    copied = depth = start = 0
    for token in re.finditer(rf"(?s){_STRING}|[\[\]{{}}]", text):
        if token[0] in "[{":
            depth += 1
            start = token.start() if depth == MAX_DEPTH + 1 else start
        elif token[0] in "]}":
            depth -= 1
            if depth == MAX_DEPTH:
                pieces += (text[copied:start], dumps(text[start : token.end()]))
                copied = token.end()
    return "".join([*pieces, text[copied:]])


def _mended(token: str) -> str:
    if token.startswith('"'):
        token = re.sub(_SURROGATE, lambda found: found[0] if found[1] else "\ufffd", token)
        return re.sub("[\x00-\x1f]", lambda found: f"\\u{ord(found[0]):04x}", token)
    if re.fullmatch(r"Infinity|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", token) and float(token) == float("inf"):
        return _LARGEST
    return "null" if token == "NaN" else token
