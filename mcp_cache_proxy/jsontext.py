"""JSON as servers really write it: with NaN, lone surrogates, invalid UTF-8, raw control characters, deep nesting."""

import re
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")
Json = dict[str, Any]
Buffer = bytes | bytearray | msgspec.Raw

MAX_DEPTH = 200
"""Where JSON is too deep to parse, what lies below this depth is kept as one string."""

_TOKEN = r'(?s)"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[\[\]{}]|NaN|-?Infinity'
_CONSTANTS = {"NaN": "null", "Infinity": "1.7976931348623157e308", "-Infinity": "-1.7976931348623157e308"}  # As in jq.
_FLAW_IN_STRING = r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..|([\x00-\x1f])"


def loads(data: Buffer, shape: type[T]) -> T:
    """Decode into `shape`, after a repair if need be. Raises ValueError."""
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError:
        raise
    except (ValueError, RecursionError):
        return msgspec.json.decode(repair(str(data, "utf-8", "replace")), type=shape)


def dumps(value: object) -> str:
    return msgspec.json.encode(value).decode(errors="replace")


def repair(text: str) -> str:
    """Respell what a strict parser refuses, and nothing else: numbers and layout stay as they are."""
    pieces: list[str] = []
    copied = depth = deep_start = 0
    for token in re.finditer(_TOKEN, text):
        start, end = token.span()
        first = text[start]
        if first in "[{":
            depth += 1
            if depth == MAX_DEPTH + 1:
                deep_start = start
            continue
        if first in "]}":
            depth -= 1
            if depth != MAX_DEPTH:
                continue
            start, mended = deep_start, dumps(text[deep_start:end])
        elif depth > MAX_DEPTH:
            continue
        else:
            mended = re.sub(_FLAW_IN_STRING, _mend, token[0]) if first == '"' else _CONSTANTS[token[0]]
        pieces += (text[copied:start], mended)
        copied = end
    return "".join([*pieces, text[copied:]])


def _mend(flaw: re.Match[str]) -> str:
    return flaw[1] or (f"\\u{ord(flaw[2]):04x}" if flaw[2] else "\ufffd")
