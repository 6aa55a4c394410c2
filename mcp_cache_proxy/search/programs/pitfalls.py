"""Where a jq or JSONPath program runs without an error, but probably does not mean what it says."""

import difflib
import json
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import Any

from mcp_cache_proxy.documents.address import Key
from mcp_cache_proxy.documents.cells import EXACT_DIGITS
from mcp_cache_proxy.documents.schema import why_text
from mcp_cache_proxy.formats.json.records import jq_path
from mcp_cache_proxy.search.programs.inputs import Input
from mcp_cache_proxy.search.programs.values import is_empty
from mcp_cache_proxy.support.jsontext import dumps
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing

_MOST_FIELDS = 30
_NAME_CHARS = 60
_NOTICE_CHARS = 320
_KEYS_BYTES = 1_000_000

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_NUMBER = r"-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?"
_USE = re.compile(
    rf"""
    (?: \. (?P<name> [^\W\d]\w*+ ) | (?: \. | (?<=[\w.\]@$)]) \[ ) (?P<quoted> {_STRING} ) \]? ) \??
    (?: \s*+ (?P<operator> [=!<>]= | [<>=] ) \s*+ (?P<literal> {_STRING} | {_NUMBER} | true\b | false\b )? )?
    | {_STRING}    # Any other string is passed over.
    """,
    re.VERBOSE,
)
_MADE_BY_JQ = {"key", "value", "offset", "length", "string", "captures", "size", "count"}
"""Keys in what `to_entries` and `match` give, and what other dialects of JSONPath count with."""
_SORTS = r"\b(?:sort|min|max)_by\([-\w. ]{0,100}$"
_THEN = r"\]?\)?\]?\s*+\|\s*+"


class _Use:
    """A field that the program names, and what it does with it there."""

    def __init__(self, found: re.Match[str]) -> None:
        self.name = found["name"] or _unquoted(found["quoted"])
        self.shown = clip(dumps(self.name), _NAME_CHARS)
        is_compared = found["operator"] != "=" or found.string.startswith("$")  # In jq, `=` assigns.
        self.operator = found["operator"] or ""
        self.literal = (is_compared and found["literal"]) or ""
        self.before = found.string[max(found.start() - 2 * _NAME_CHARS, 0) : found.start()]
        self.after = found.string[found.end() :]

    @property
    def is_ordered(self) -> bool:
        return bool(
            self.operator.startswith(("<", ">"))
            or re.search(_SORTS, self.before)
            or re.match(_THEN + r"(?:sort|min|max|add)\b", self.after)
        )

    @property
    def favours_null(self) -> bool:
        """jq puts null below every number, and counts it in a length."""
        return bool(
            self.operator.startswith("<")
            or re.search(r">=?\s*+[\w.]*$|\bmin_by\([\w. ]*$", self.before)
            or (
                re.search(r"\bsort_by\([\w. ]*$", self.before)
                and not re.match(rf"{_THEN}(?:rev|last|\.\[-)", self.after)
            )
            or re.match(_THEN + r"(?:min\b|\(?add\s*+/\s*+length)", self.after)
        )


class _FieldValues:
    """What the data has under one key."""

    def __init__(self, name: str, data: Any) -> None:
        self.values: list[Any] = []
        self.lacking = 0
        """The records without it, beside those that have it."""
        self.inside: set[str] = set()
        """The keys of the objects that hold it; empty for one that is the root, or in an array."""
        waiting = [("", data)]
        while waiting:
            key, value = waiting.pop()
            if type(value) is dict:
                if name in value:
                    self.values.append(value[name])
                    self.inside.add(key)
                waiting += [item for item in value.items() if type(item[1]) in (dict, list)]
            elif type(value) is list:
                has = [name in item for item in value if type(item) is dict]
                self.lacking += has.count(False) if any(has) else 0
                waiting += [("", item) for item in value if type(item) in (dict, list)]
        self.kinds = Counter(map(type, self.values))


def fitted(query: str, data: Input) -> str:
    """A table's cells have no quotes to show their type. So, as in SQL, a literal takes that of its column."""
    if not (table := data.table):
        return query

    def fit(found: re.Match[str]) -> str:
        if not (found["literal"] and (use := _Use(found)).literal and use.name in table.names):
            return found[0]
        column, literal = table.names.index(use.name), use.literal
        is_quoted = literal[0] in "\"'"
        if table.is_text_in_json(column):
            literal = literal if is_quoted or use.is_ordered else f'"{literal}"'
        elif is_quoted:
            plain = table.type(column).plain
            value = plain.get(cell := _unquoted(literal), cell)
            if value is None and [*plain.values()].count(None) == 1:
                literal = "null"
            elif value and re.fullmatch(rf"(?!-?0\d)(?:{_NUMBER}|true|false)", value):
                literal = value
        return found[0].removesuffix(use.literal) + literal

    return _USE.sub(fit, query)


def pitfalls(
    query: str, used: Sequence[Input], everything: Sequence[Input], values: Sequence[str] = (), is_jq: bool = True
) -> list[str]:
    """Notices for the reply. `used` are the inputs that gave its `values`, which are JSON."""
    notices = list(_unknown_keys(query, everything))
    found_nothing = is_jq and all(map(is_empty, values))
    for data in used:
        left_out = data.table.left_out if data.table else data.part.left_out
        notices.append(listing("Left out of the data", left_out, len(left_out), _NOTICE_CHARS))
        notices += data.table.caveats if data.table else ()
        uses = _uses(fitted(query, data))
        notices += _repeated_keys(uses, data)
        uses += _shorthand_uses(query) if found_nothing else ()
        for name in dict.fromkeys(use.name for use in uses):
            its = [use for use in uses if use.name == name]
            if found_nothing or any(use.literal or use.is_ordered or use.favours_null for use in its):
                field = _FieldValues(name, data.value)
                notices += (_wrong_type(use, field, data) for use in its)
                notices += (_nulls(use, field, query) for use in its if is_jq)
                notices.append(_misplaced(its[0], field, query, data) if found_nothing else "")
    if values and not any(notices):
        notices.append(_odd_values(query, used, values))
    return list(filter(None, dict.fromkeys(notices)))


def _uses(query: str) -> list[_Use]:
    return [_Use(found) for found in _USE.finditer(query) if found["name"] or found["quoted"]][:_MOST_FIELDS]


def _shorthand_uses(query: str) -> list[_Use]:
    """jq's `{title}` stands for `{title: .title}`."""
    return _uses(" ".join(f".{name}" for name in re.findall(r"[{,]\s*+([^\W\d]\w*+)\s*+(?=[,}])", query)))


def _unquoted(literal: str) -> str:
    try:
        return str(json.loads(f'"{literal[1:-1]}"'))
    except ValueError:
        return literal[1:-1]


def _times_as_key(name: str, text: bytes) -> int:
    spellings = {json.dumps(name, ensure_ascii=ascii_only) for ascii_only in (True, False)}
    spellings |= {spelled.replace("/", r"\/") for spelled in spellings}
    return sum(text.count(f"{spelled}:".encode(errors="replace")) for spelled in spellings)


def _unknown_keys(query: str, inputs: Sequence[Input]) -> Iterator[str]:
    if re.search(r"fromjson|_entries|\(\S+\):|setpath|INDEX|reduce", query):  # These make keys out of values.
        return
    for use in _uses(query):
        name = re.escape(use.name)
        is_made = use.name in _MADE_BY_JQ or re.search(rf'{name}"?\s*+(?::|[|+]?=(?![=~]))|<{name}>|\${name}', query)
        if is_made or use.after.startswith("-") or any(_times_as_key(use.name, data.json) for data in inputs):
            continue
        keys = {key for data in inputs for key in re.findall(rb'"([^"\\]{1,80})":', data.json[:_KEYS_BYTES])}
        known = {text.lower(): text for text in (key.decode(errors="replace") for key in keys)}
        nearest = [dumps(known[key]) for key in difflib.get_close_matches(use.name.lower(), known)]
        yield f"No object has the key {use.shown}." + (f" Nearest: {', '.join(nearest)}." if nearest else "")


def _repeated_keys(uses: Sequence[_Use], data: Input) -> Iterator[str]:
    """Decoding is what tells. Large data is decoded only for a key that is repeated with no object between."""
    if data.table:
        return
    if len(data.json) > _KEYS_BYTES:
        keys = {use: re.escape(dumps(use.name).encode() + b":") for use in uses}
        uses = [use for use, key in keys.items() if re.search(key + rb"[^{}]*?" + key, data.json)]
    kept = dumps(data.value).encode() if uses else b""
    for use in uses:
        if _times_as_key(use.name, data.json) > _times_as_key(use.name, kept):
            yield f"An object has the key {use.shown} more than once; only the last counts. Keywords find each."


def _wrong_type(use: _Use, field: _FieldValues, data: Input) -> str:
    strings = [value for value in field.values if type(value) is str]
    is_quoted = use.literal[:1] in ('"', "'")
    table = data.table if use.is_ordered and strings else None
    if table and use.name in table.names and (cause := why_text(table, table.names.index(use.name))):
        return cause
    if is_quoted and not strings and (kinds := field.kinds.keys() & {int, float, bool}):
        kind = "true or false" if bool in kinds else "numbers"
        return f"{use.shown} holds {kind}, not strings, so none is like {clip(use.literal, _NAME_CHARS)}."
    if not strings:
        return ""
    numbers = [string for string in strings if re.fullmatch(_NUMBER, string)]
    is_misordered = use.is_ordered and numbers and sorted(numbers) != sorted(numbers, key=float)
    is_mismatched = use.literal and not is_quoted and (use.is_ordered or numbers or len(strings) == len(field.values))
    if not is_mismatched and not (is_misordered and 2 * len(numbers) > len(strings)):
        return ""
    return (
        f"{use.shown} holds {plural(len(strings), 'string')}, such as {clip(dumps(strings[0]), _NAME_CHARS)}, and "
        "those are compared as text, never as numbers. Use jq's tonumber, or sql:."
    )


def _nulls(use: _Use, field: _FieldValues, query: str) -> str:
    nulls = field.kinds[type(None)] + field.lacking
    name = re.escape(use.name)
    is_heeded = re.search(
        rf'null|//|\b(?:numbers|values|has|type)\b|{name}"?\]?\s*+(?:>|and\b)|select\(\.{name}\)', query
    )
    if not (nulls and use.favours_null) or is_heeded:
        return ""
    return (
        f"{use.shown} is null or missing in {plural(nulls, 'record')}. jq takes null for less than any number, and "
        "counts it in a length. Select `!= null` first, or use sql:."
    )


def _misplaced(use: _Use, field: _FieldValues, query: str, data: Input) -> str:
    if not field.inside or ".." in query or any(key and key in query for key in field.inside):
        return ""
    waiting: deque[tuple[tuple[Key, ...], Any]] = deque([((), data.value)])
    while True:  # The nearest to the root first. The field's values show that there is one.
        keys, value = waiting.popleft()
        if type(value) is dict and use.name in value:
            break
        members = value.items() if type(value) is dict else enumerate(value)
        waiting += (((*keys, key), member) for key, member in members if type(member) in (dict, list))
    holder = next((key for key in reversed(keys) if isinstance(key, str)), "")
    if holder in query or (isinstance(keys[-1], int) and ".[]" in query):
        return ""
    return f"The key {use.shown} is at {clip(jq_path((*keys, use.name)), 2 * _NAME_CHARS)}."


def _odd_values(query: str, used: Sequence[Input], values: Sequence[str]) -> str:
    """What only the outcome shows."""
    sorts_cells = re.search(r"\[\d*+\]\W*+(?:sort|min|max|add)\b|_by\(\.\[\d|^\W*+(?:sort|min|max|add)\b", query)
    if sorts_cells and "tonumber" not in query and re.fullmatch(rf'\[?"{_NUMBER}"(?:,"{_NUMBER}")*+\]?', values[0]):
        return "These numbers are strings, and are compared and added as text. Use tonumber first."
    if re.search(r"\[\d++\]\s*+[<>]=?\s*+-?\d", query) and any(_has_numbers_in_strings(data) for data in used):
        return "Some cells are numbers in strings, which jq takes for greater than any number. Use tonumber first."
    for digits in re.findall(rf'(?<![\w".])\d{{{EXACT_DIGITS + 1},}}+(?![\w".])', " ".join(values))[:_MOST_FIELDS]:
        if int(digits[: 2 * EXACT_DIGITS]) > 2**53 and not any(digits.encode() in data.json for data in used):
            return f"jq computes with {EXACT_DIGITS} exact digits, so {clip(digits, _NAME_CHARS)} may be rounded."
    return ""


def _has_numbers_in_strings(data: Input) -> bool:
    return re.search(rb'[\[,]"-?[\d.]++"[\],]', data.json) is not None
