"""Data as Python prints it, which is how SQL servers and many others answer."""

import ast
import contextlib
import datetime
import re
from bisect import bisect_right
from collections.abc import Container, Iterator
from functools import cached_property, lru_cache
from typing import Any

from mcp_cache_proxy.documents.address import Address
from mcp_cache_proxy.documents.part import Focus, Passage
from mcp_cache_proxy.documents.tally import DecodedLines
from mcp_cache_proxy.formats.json.hits import as_row
from mcp_cache_proxy.formats.json.nodes import Node
from mcp_cache_proxy.formats.json.passages import Passages
from mcp_cache_proxy.formats.json.records import Json
from mcp_cache_proxy.formats.json.shape import spread
from mcp_cache_proxy.formats.json.values import unescaped
from mcp_cache_proxy.support.jsontext import dumps, loads

STRING = r"""(?:'[^'\\\n]*+(?:\\.[^'\\\n]*+)*+'|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+")"""

_STRETCH_CHARS = 4000
"""So much is respelled at a time, so that one odd value sends only its neighbours the slow way."""
_CALL_DEPTH = 4
_CALL_CHARS = 1000
"""A longer call is not worked out, but kept as it is spelled."""
_WORDS = {"None": "null", "True": "true", "False": "false", "-inf": "null", "inf": "null", "nan": "null"}
_NUMBER = r"-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:[eE][-+]?\d{1,2})?"


def _arguments(depth: int) -> str:
    inner = f"|{_arguments(depth - 1)}" if depth else ""
    return rf"""\((?:[^()'"]++|{STRING}{inner})*+\)"""


# A string, or an object that stands for one value: `Decimal('1.5')`, `<Colour.RED: 1>`.
_CALL = rf"(?<![\w.])[A-Za-z_][\w.]*+{_arguments(_CALL_DEPTH)}"
_TOKEN = rf"((?=['\"<A-Za-z_])(?:b?{STRING}|{_CALL}|<[^<>\n]{{1,300}}+>))"


class PythonData(Json):
    name = "Python data, read as JSON"
    verbatim = False

    def __init__(self, text: str, literal: str | None = None) -> None:
        """`literal` is the text as one value, if it is not that already."""
        super().__init__(text, "".join(_respelled(literal or text)))
        rows = map(self.root.child, spread(range(len(self.root.members))) if self.root.kind == b"[" else ())
        keys = {tuple(row.members) if row.kind == b"{" else () for row in rows}
        self._names = keys.pop() if len(keys) == 1 else ()
        if self._names:
            self.name, self.folds = "table of Python rows", False

    @cached_property
    def passages(self) -> Passages:
        return Passages(self.root, lambda json: unescaped(_with_none(json)))

    def show(self, index: int, focus: Focus, room: int, taken: Container[int] = ()) -> Passage:
        shown = super().show(index, focus, room, taken)
        return shown if shown.header else shown._replace(text=_with_none(shown.text))

    def address_at(self, offset: int) -> Address:
        commas = self._commas.before(offset)
        ends, lost = self._lost_commas
        return self._record_after(commas - lost[bisect_right(ends, commas) - 1])

    @cached_property
    def _readable(self) -> str:
        return _unescaped(self.text)

    @cached_property
    def _lost_commas(self) -> tuple[list[int], list[int]]:
        """For each call or tuple whose JSON has fewer commas: how many commas there are up to its end, and lost."""
        ends, lost, counted = [0], [0], 0
        for token in re.finditer(rf"{_TOKEN}|,\)", self.text) if "(" in self.text else ():
            if token[0][-1] == ")" and (fewer := token[0].count(",") - _value(token[1] or "''").count(",")):
                ends.append(ends[-1] + self.text.count(",", counted, token.end()))
                lost.append(lost[-1] + fewer)
                counted = token.end()
        return ends, lost

    def _as_row(self, node: Node) -> Passage | None:
        if self._names and node.kind == b"{" and len(node.keys) == 1 and tuple(node.members) == self._names:
            return Passage(node.address, as_row(node.value().values(), "None"), header=as_row(self._names))
        return super()._as_row(node)


class PythonLines(PythonData):
    """A row a line, as a loop prints them."""

    def __init__(self, text: str) -> None:
        super().__init__(text, f"[{', '.join(filter(None, text.split('\n')))}]")

    def address_at(self, offset: int) -> Address:
        return self.line_address(self._lines.before(offset))

    @cached_property
    def _lines(self) -> DecodedLines:
        return DecodedLines(self.text, _unescaped)


def _unescaped(text: str) -> str:
    return unescaped(text).replace("\\'", "'")


def _with_none(json: str) -> str:
    """Hits and searches have the server's word for it."""
    if "null" not in json:
        return json
    if '\\"' in json:
        return re.sub(r'("(?:[^"\\]++|\\.)*+")|null', lambda found: found[1] or "None", json)
    pieces = json.split('"')
    pieces[::2] = '"'.join(pieces[::2]).replace("null", "None").split('"')
    return '"'.join(pieces)


def _respelled(text: str) -> Iterator[str]:
    """A `repr` as JSON, in bulk; `ast.literal_eval` takes ten times as long, and knows no dates."""
    start = 0
    while start < len(text):
        end = text.find("}, {'", start + _STRETCH_CHARS) + 1 or len(text)
        if (json := _stretch(text[start:end])) is None:  # It may have ended inside a string.
            end, json = len(text), _stretch(text[start:])
        if json is None:
            raise ValueError("an unclosed string")
        yield json
        start = end


def _stretch(text: str) -> str | None:
    if "\0" in text:
        raise ValueError("a NUL, which Python would have escaped")
    if '"' not in text and "\\" not in text:
        pieces = text.split("'")
        between = "\0".join(pieces[::2])
        has_objects = "b" in between or "<" in between or ("(" in between and re.search(r"\((?<=\w\()", between))
        if len(pieces) % 2 and not has_objects:
            pieces[::2] = _punctuation(between).split("\0")
            return '"'.join(pieces)
    pieces = re.split(_TOKEN, text)
    between = "\0".join(pieces[::2])
    if "'" in between or '"' in between:
        return None
    pieces[::2] = _punctuation(between).split("\0")
    pieces[1::2] = map(_value, pieces[1::2])
    return "".join(pieces)


def _punctuation(between: str) -> str:
    """What stands between the strings, with a NUL for each of those."""
    if "(" in between:
        between = between.replace(",)", ")").replace("(", "[").replace(")", "]")
    for word, spelled in _WORDS.items():
        between = between.replace(word, spelled)
    if between.count(":") != between.count("\0:"):  # Keys that are no strings.
        between = re.sub(r"(?<![\w.-])([\w.-]++):", r'"\1":', between)
    if between.count("{") != between.count("{\0:") + between.count("{}"):  # Perhaps sets.
        between = re.sub(r"\{([^{}:]++)\}", r"[\1]", between)
    return between


@lru_cache(maxsize=4096)
def _value(token: str) -> str:
    """As JSON. An object that is not known here stays as it is spelled, in a string."""
    if token[0] == "'" and '"' not in token and "\\" not in token:
        return f'"{token[1:-1]}"'
    if wrapped := re.fullmatch(r"([\w.]++)\((?:'([^'\\]*+)'|([-+\w.]++))\)", token):
        kind, inner = wrapped[1].rpartition(".")[2], wrapped[2] or wrapped[3] or ""
        if (kind == "Decimal" or wrapped[3]) and kind != "time":
            return inner if re.fullmatch(_NUMBER, inner) else _WORDS.get(inner, _WORDS.get(inner.lower(), dumps(inner)))
        if wrapped[2] is not None:
            return dumps(inner)
    if plain := re.fullmatch(r"datetime\.(date|datetime|time)\(([\d, ]++)\)", token):
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            return f'"{getattr(datetime, plain[1])(*map(int, plain[2].split(","))).isoformat()}"'
    with contextlib.suppress(ValueError, TypeError, SyntaxError, OverflowError, LookupError, OSError):
        # The parser would print a warning for an escape that `repr` never writes.
        is_odd = re.search(r"""\\[^'"nrtxuU]""", token.replace("\\\\", ""))
        if not is_odd and (token[-1] in "'\"" or len(token) <= _CALL_CHARS):
            source = token.replace("=<UTC>", "=pytz.utc") if token[-1] == ")" else token
            return dumps(_plain(_evaluated(ast.parse(source, mode="eval").body)))
    return _as_record(token) or dumps(token)


def _as_record(call: str) -> str | None:
    """A driver's row: `Row(id=1)` or `RealDictRow({'id': 1})`."""
    if not (found := re.fullmatch(r"(?s)[\w.]++\((?:(?P<dict>\{.*\})|(?P<named>\w++=.*))\)", call)):
        return None
    pieces = re.split(_TOKEN, found["named"] or "")
    pieces[::2] = (re.sub(r"\b(\w++)=", r"'\1': ", between) for between in pieces[::2])
    with contextlib.suppress(ValueError, RecursionError):
        json = "".join(_respelled(found["dict"] or f"{{{''.join(pieces)}}}"))
        loads(json.encode(), dict)
        return json
    return None


def _evaluated(node: ast.expr) -> Any:
    """Only literals and the constructors of times are worked out. Nothing else is ever called."""
    if isinstance(node, ast.Call):
        name = ast.unparse(node.func).rpartition(".")[2]
        arguments = [_evaluated(argument) for argument in node.args]
        named = {str(keyword.arg): _evaluated(keyword.value) for keyword in node.keywords}
        if name == "ZoneInfo":
            from zoneinfo import ZoneInfo

            return ZoneInfo(*arguments, **named)
        if name in ("date", "datetime", "time", "timedelta", "timezone"):
            return getattr(datetime, name)(*arguments, **named)
        if name in ("set", "frozenset") and not arguments:
            return []
        if name == "Timestamp":
            return arguments[0]
        raise ValueError("an unknown call")
    return datetime.UTC if isinstance(node, ast.Attribute) and node.attr.lower() == "utc" else ast.literal_eval(node)


def _plain(value: object) -> object:
    match value:
        case datetime.timedelta():
            return seconds if (seconds := value.total_seconds()) % 1 else int(seconds)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case []:
            return value
        case bytes():
            return value.decode(errors="backslashreplace")
        case str():
            return value.encode(errors="replace").decode()
    raise ValueError("no value of JSON")
