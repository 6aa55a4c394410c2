"""Finding JSON data in text, however it is spelled: strict, flawed, a record a line, or as Python prints it."""

import contextlib
import re
from collections.abc import Iterator
from itertools import islice

import msgspec

from mcp_cache_proxy.formats.frames import NOTE_CHARS, PROSE_CHARS, SEVERAL_SHARE
from mcp_cache_proxy.formats.json.lines import CutOff, JsonLines
from mcp_cache_proxy.formats.json.python import STRING, PythonData, PythonLines
from mcp_cache_proxy.formats.json.records import Json
from mcp_cache_proxy.support import jsontext

type Data = tuple[int, int, Json | str]
"""A span, and its part. A JSON string comes back decoded."""

_MOST_VALUES = 20
"""A text with more large values between its words is a log."""
_MOST_STARTS = 8
_HEAD_CHARS = 1500
_NEXT_LINES = 20
_LEAST_RUN_LINES = 4
"""Of the next lines, so many must open a record, unless the very next does."""
_TRAILING_SPACE_CHARS = 20
_LEAST_RECORDS, _RECORDS_SHARE = 3, 0.6

_CLOSERS = {"[": "]", "{": "}", "(": ")", '"': '"'}
_START = re.compile(r'(?m)(?:^|: )[ \t]*+(?=[\[{"(])')
# A single quote, a tuple or a constant of Python comes before any double quote.
_PYTHON = re.compile(r"""[\[{(][\s\d.,:\[\]{}-]{0,200}+(?:b?'|[A-Za-z_.]{0,40}+\(|None\b|True\b|False\b)""")
_BRACKET = re.compile(rf"""(?:[^\[\]{{}}()'"]++|{STRING}|"[^"\\]*+(?:\\.[^"\\]*+)*+")*+([\[\]{{}}()])""")


def find_data(text: str) -> list[Data]:
    """The values that make up most of the text, in order; none if it is mostly something else."""
    if lines := _record_lines(text):
        return [lines]
    found: list[Data] = []
    while len(found) < _MOST_VALUES and (data := _next_data(text, found[-1][1] if found else 0)):
        found.append(data)
    sizes = [end - start for start, end, _ in found]
    is_most = found and (2 * max(sizes) > len(text) - found[0][0] or sum(sizes) > SEVERAL_SHARE * len(text))
    return found if is_most else []


def _record_lines(text: str) -> Data | None:
    """An object a line, whatever stands on the lines before and between them."""
    first = re.compile(r'(?m)^\{ ?"').search(text, 0, PROSE_CHARS)
    if not first or text.find("\n{", _line_end(text, first.end())) < 0:
        return None
    lines = [found.span() for found in islice(re.compile(r".++").finditer(text, first.start()), _NEXT_LINES)]
    records = [end - start for start, end in lines if text[start] == "{" and text[start:end].rstrip().endswith("}")]
    if len(records) < _LEAST_RECORDS or sum(records) < _RECORDS_SHARE * (lines[-1][1] - first.start()):
        return None
    # A line that is the end of a record belongs with them, as what is left out.
    before = text[: first.start()].removesuffix("\n")
    start = before.rfind("\n") + 1 if before.endswith("}") else first.start()
    end = _line_end(text, text.rfind("\n{") + 1)
    with contextlib.suppress(ValueError):
        return (start, end, JsonLines(text[start:end])) if 2 * (end - start) > len(text) else None
    return None


def _next_data(text: str, at: int) -> Data | None:
    for opening in islice(_START.finditer(text, at, at + PROSE_CHARS), _MOST_STARTS):
        start = opening.end()
        is_python = _PYTHON.match(text, start) is not None
        if start < at or not (is_python or (text[start] != "(" and _opens_json(text[start : start + _HEAD_CHARS]))):
            continue
        if not (data := _python_at(text, start) if is_python else _json_at(text, start)):
            # What follows the start of broken data is a piece of it, and would be taken for the whole.
            if re.match(r"[\[{(\s]++['\"]", text[start : start + _HEAD_CHARS]):
                return None
        elif _is_worth_a_part(text, data):
            return data
        else:
            at = data[1]
    return None


def _is_worth_a_part(text: str, data: Data) -> bool:
    """Unlike a small value among words."""
    start, end, content = data
    if isinstance(content, str) and text[end : end + 1].strip():
        return False
    if end - start > min(NOTE_CHARS, len(text) // 2):
        return True
    is_last = len(text) - end < _TRAILING_SPACE_CHARS and not text[end:].strip()
    return is_last and isinstance(content, Json) and text[start - 1] == "\n" and b'"' in content.root.head


def _opens_json(head: str) -> bool:
    """Whether the text reads as JSON until it is cut off or a value ends."""
    try:
        msgspec.json.decode(jsontext.repair(head[: head.rfind(",") + 1 or None]), type=msgspec.Raw)
    except RecursionError:
        return True
    except ValueError as error:
        return "truncated" in str(error) or "trailing characters" in str(error)
    return True


def _python_at(text: str, start: int) -> Data | None:
    for end in _python_ends(text, start):
        with contextlib.suppress(ValueError, RecursionError):
            if end == _line_end(text, start) and (last := _last_record_end(text, start, end)) > end:
                return start, last, PythonLines(text[start:last])
            return start, end, PythonData(text[start:end])
    return None


def _python_ends(text: str, start: int) -> Iterator[int]:
    """A `repr` is usually one line, which spares the walk through its brackets."""
    line_end = _line_end(text, start)
    if is_whole_line := text[line_end - 1] == _CLOSERS[text[start]]:
        yield line_end
    if (end := _closed_at(text, start)) and not (is_whole_line and end == line_end):
        yield end


def _json_at(text: str, start: int) -> Data | None:
    closer = _CLOSERS[text[start]]
    tail = text[-_HEAD_CHARS:]
    end = len(text) - len(tail) + len(tail.rstrip())
    if (
        closer != '"'
        and text[end - 1] == closer
        and f"{closer}\n{text[start]}" not in text[start : start + PROSE_CHARS]
    ):
        with contextlib.suppress(ValueError, RecursionError):  # The usual case, in one pass.
            return start, end, Json(text[start:end])
    with contextlib.suppress(ValueError):
        if not (end := _json_end(text, start)):
            return _cut_off_at(text, start) if closer != '"' else None
        if closer == '"':
            return start, end, jsontext.loads(text[start:end].encode(), str)
        if (last := _last_record_end(text, start, end)) > end:
            with contextlib.suppress(ValueError):
                return start, last, JsonLines(text[start:last])
        try:
            return start, end, Json(text[start:end])
        except ValueError, RecursionError:
            return start, end, Json(text[start:end], *jsontext.renditions(text[start:end]))
    return None


def _cut_off_at(text: str, start: int) -> Data | None:
    """Its data ends with the last whole member of the array or object that has most of the text. Raises ValueError."""
    opened: list[list[int]] = []  # Where each starts, and where its last whole member ends.
    at = start
    while (found := _BRACKET.match(text, at)) and len(opened) < jsontext.MAX_DEPTH:
        at = found.end()
        if found[1] in "[{(":
            opened.append([at, at])
        elif len(opened) == 1:
            return None
        elif opened.pop() and text.startswith(",", at):
            opened[-1][1] = at
    depth, (first, end) = max(enumerate(opened), key=lambda each: each[1][1] - each[1][0])
    closers = "".join(_CLOSERS[text[after - 1]] for after, _ in opened[depth::-1])
    return (start, len(text), CutOff(text[start:], end - start, closers)) if 2 * end > len(text) + first else None


def _json_end(text: str, start: int) -> int:
    """Of the value that starts here; 0 if it has none."""
    for stop in (start + PROSE_CHARS, len(text)):
        rest = text[start:stop].encode()
        try:
            return start + len(str(msgspec.json.decode(rest, type=msgspec.Raw), "utf-8"))
        except (ValueError, RecursionError) as error:
            if trailing := re.search(r"trailing characters \(byte (\d+)\)", str(error)):
                return start + len(rest[: int(trailing[1]) - 1].rstrip().decode())
            if "truncated" not in str(error):
                return _closed_at(text, start)
    return 0


def _closed_at(text: str, start: int) -> int:
    """Where the bracket that starts here is closed, or the string; 0 if nowhere."""
    if text[start] == '"':
        return found.end() if (found := re.compile(r'(?s)"[^"\\]*+(?:\\.[^"\\]*+)*+"').match(text, start)) else 0
    depth = 0
    while found := _BRACKET.match(text, start):
        start, depth = found.end(), depth + (1 if found[1] in "[{(" else -1)
        if not depth:
            return start
    return 0


def _last_record_end(text: str, start: int, end: int) -> int:
    """If the value is the first of a run, back to back or each on lines of its own: where the run ends."""
    opener, closer = text[start], _CLOSERS[text[start]]
    if text.startswith((opener, " " + opener), end):
        return text.rfind(closer) + 1
    line_end = text.find("\n", end)
    if line_end < 0 or text[end:line_end].strip():
        return end
    # Records may be far apart, so that a few lines are looked at, however long they are.
    firsts = [found[1] for found in islice(re.compile(r"\n([^\s}\]])").finditer(text, end), _NEXT_LINES)]
    if firsts[:1] != [opener] and firsts.count(opener) < max(len(firsts) // 2, _LEAST_RUN_LINES):
        return end
    last = text.rfind("\n" + opener) + 1
    if text[last + 1 : last + 2] == "\n":  # It is indented.
        return found + 2 if (found := text.find("\n" + closer, last)) > 0 else len(text)
    return _line_end(text, last)


def _line_end(text: str, at: int) -> int:
    return end if (end := text.find("\n", at)) >= 0 else len(text)
