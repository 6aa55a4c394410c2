"""Finding JSON data in text, however it is spelled: strict, flawed, a record a line, or as Python prints it."""

import ast
import contextlib
import re
from collections.abc import Iterator

import msgspec

from mcp_cache_proxy.formats.json.python_rows import Rows
from mcp_cache_proxy.formats.json.records import Json
from mcp_cache_proxy.support import jsontext

_PROSE_CHARS = 4000
"""How far from either end of a text its data may lie."""

_STRETCH_CHARS = 100_000
_PYTHON_STRING = r"""('[^'\\]*+(?:\\.[^'\\]*+)*+'|"[^"\\]*+(?:\\.[^"\\]*+)*+")"""
_PYTHON_WORDS = {"None": "null", "True": "true", "False": "false", "nan": "null", "-inf": "null", "inf": "null"}


def find_data(text: str) -> tuple[int, int, Json | str] | None:
    """The span of the data that makes up most of the text, and its view. A JSON string comes back decoded."""
    starts = re.finditer(r'(?m)(?:^|: )[ \t]*(?=[\[{"])', text[:_PROSE_CHARS])
    for start in [found.end() for found in starts][:8]:
        head = text[start : start + 1500]
        python = re.match(r"[\[{(\s]+(?:-?\d[\d.]*, )*'|\[\(", head) is not None
        if not (python or _opens_json(head)):
            continue
        for end in _ends(text, start):
            with contextlib.suppress(ValueError, SyntaxError, RecursionError):
                return start, end, _from_python(text[start:end]) if python else _from_json(text[start:end])
        break  # What follows the start of broken data is a piece of it, and would be taken for the whole.
    return None


def json_lines(text: str, lines: list[str]) -> Json:
    view = _lenient(text, f"[{','.join(line for line in lines if line and not line.isspace())}]")
    view.name = "JSON Lines, read as one array"
    return view


def _opens_json(head: str) -> bool:
    """Whether the text reads as JSON until it is cut off, and is no small value among prose."""
    first_line = head.partition("\n")[0] if head.startswith("{") and "}\n{" in head.replace("\r", "") else None
    try:
        msgspec.json.decode(jsontext.repair(first_line or head[: head.rfind(",") + 1 or None]), type=msgspec.Raw)
    except RecursionError:
        return True
    except ValueError as error:
        return "truncated" in str(error) or (head.startswith("[[") and "trailing" in str(error))
    return first_line is not None or len(head) < 1500 or head.startswith("[")


def _ends(text: str, start: int) -> Iterator[int]:
    closer = {"[": "]", "{": "}", '"': '"'}[text[start]]
    floor = max(len(text) - _PROSE_CHARS, start + (len(text) - start) // 2)
    ends = [found.start() + 1 for found in re.compile(rf"(?m)\{closer}[ \t\r]*$").finditer(text, floor)]
    at_margin = [end for end in ends if text[end - 2] == "\n"]
    yield from dict.fromkeys(ends[-1:] + at_margin[:-4:-1] + ends[:-5:-1] + ends[:1])


def _from_json(text: str) -> Json | str:
    if text.startswith('"'):
        return jsontext.loads(text.encode(), str)
    first = text.find("\n")
    if first > 0 and text[:first].rstrip().endswith(("}", "]")):
        return json_lines(text, text.split("\n"))
    try:
        return _lenient(text, text)
    except ValueError:
        if "\n}\n{" not in text:
            raise
    return json_lines(text, [text.replace("\n}\n{", "\n},{")])


def _lenient(text: str, json: str) -> Json:
    try:
        return Json(text, json)
    except RecursionError:
        return Json(text, jsontext.flatten(jsontext.repair(json)))
    except ValueError as error:
        if "truncated" in str(error) or "trailing" in str(error):
            raise
    return Json(text, jsontext.repair(json))


def _from_python(text: str) -> Json:
    pieces, start = [], 0
    while start < len(text):
        # A stretch at a time stays in the processor's cache. One that ends inside a string has a quote left over.
        end = text.find("}, {'", start + _STRETCH_CHARS) + 1 or len(text)
        if (respelled := _respelled(text[start:end])) is None:
            end, respelled = len(text), _respelled(text[start:])
        if respelled is None:
            raise ValueError("an unclosed string")
        pieces.append(respelled)
        start = end
    json = "".join(pieces)
    try:
        return Rows(text, json)
    except ValueError:
        view = Json(text, json)
        view.name = "Python data, read as JSON"
        return view


def _respelled(text: str) -> str | None:
    """A `repr` as JSON, in bulk; `ast.literal_eval` takes ten times as long."""
    pieces = re.split(_PYTHON_STRING, text)
    between = "\0".join(pieces[::2])
    if "'" in between or '"' in between:
        return None
    if "(" in between:
        between = re.sub(
            r"datetime\.\w+\(((?:\d+, )*\d+)(?:, tzinfo=((?:[^()]|\([^()]*(?:\([^()]*\))?\))*))?\)", _moment, between
        )
        between = re.sub(r"\b(?:Decimal|UUID)\(\0\)", "\0", between)
        between = between.replace(",)", ")").replace("(", "[").replace(")", "]")
    for word, spelled in _PYTHON_WORDS.items():
        between = between.replace(word, spelled)
    pieces[::2] = between.replace("b\0", "\0").split("\0")
    strings = pieces[1::2]
    joined = "\0".join(strings)
    plain = joined.replace("'", '"').split("\0") if strings else []
    odd = '"' in joined or "\\" in joined
    for at in [at for at, string in enumerate(strings if odd else ()) if '"' in string or "\\" in string]:
        plain[at] = jsontext.dumps(ast.literal_eval(strings[at]).encode(errors="replace").decode())
    pieces[1::2] = plain
    return "".join(pieces)


def _moment(call: re.Match[str]) -> str:
    numbers = [int(number) for number in call[1].split(", ")]
    date = [] if call[0].startswith("datetime.time(") else numbers[:3]
    time = numbers[len(date) :]
    spelled = ["-".join(f"{number:02}" for number in date)] if date else []
    if time:
        fraction = "".join(f".{number:06}" for number in time[3:])
        spelled.append(":".join(f"{number:02}" for number in [*time, 0, 0][:3]) + fraction)
    zone = (call[2] or "").replace("datetime.", "").replace("(", " ").replace(")", "")
    if "\0" in zone:
        raise ValueError("a named time zone")
    return f'"{"T".join(spelled)}{zone and " "}{zone}"'
