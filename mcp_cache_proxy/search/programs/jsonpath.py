"""Mode `jsonpath`: RFC 9535, and jsonpath-ng's dialect for what the standard refuses. Runs in the worker."""

import contextlib
import re
from typing import Any, NamedTuple

import jsonpath_rfc9535

from mcp_cache_proxy.documents.address import JsonPath, Key
from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.search.page import Page, Request
from mcp_cache_proxy.search.programs.inputs import Input, inputs_of
from mcp_cache_proxy.search.programs.pitfalls import fitted, pitfalls
from mcp_cache_proxy.search.programs.values import Outcome, others, page_of, telling
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import dumps, loads
from mcp_cache_proxy.support.wording import clip, listing, stack

_MAX_DEPTH = 900
_SHORT_CHARS, _KEY_CHARS, _KEYS_CHARS = 200, 60, 700
_PREFIXES_TRIED = 12
_VALUES_READ = 200


class _PathMatch(NamedTuple):
    keys: tuple[Key, ...]
    value: Any
    is_computed: bool = False
    """The dialect can count and add, so that its value need not be the one at the path."""


def search(document: Document, request: Request) -> Page:
    inputs = inputs_of(document)
    outcomes = []
    for one in inputs.all:
        matches = find(fitted(request.query, one), one.value)
        outcomes.append(Outcome(one, matches, not matches))
    shown = telling(outcomes)

    def spell(data: Input, match: _PathMatch) -> tuple[str, str]:
        # A wrapper's path needs no part's number unless what it wraps has the same.
        is_bare = data.part.incidental and len(shown) == 1 and not document.main.read(JsonPath(match.keys))
        return str(JsonPath(match.keys)) if is_bare and not data.table else data.place(match.keys), _json(data, match)

    page = page_of(request, shown, spell, ("match", "matches"), titled=False)
    page.advice = stack(
        page.advice,
        others([outcome for outcome in outcomes if outcome.values], shown, _json),
        inputs.unseen,
        "" if page.total else _instead(request.query, shown[0].input.value),
        *pitfalls(request.query, [outcome.input for outcome in shown], inputs.all, is_jq=False),
    )
    return page


def _json(data: Input, match: _PathMatch) -> str:
    """As the result spells it: 3.10 is not 3.1."""
    node = data.root.at(match.keys)
    if node and not (match.is_computed and loads(node.raw, object) != match.value):
        return dumps(node.value()) if b"\\" in bytes(node.raw) else str(node.raw, "utf-8")
    return dumps(match.value)


def find(query: str, data: Any) -> list[_PathMatch]:
    try:
        compiled = jsonpath_rfc9535.JSONPathEnvironment(max_recursion_depth=_MAX_DEPTH).compile(query)
    except jsonpath_rfc9535.JSONPathError as error:
        return _find_in_dialect(query.strip(), data, str(error).strip().partition("\n")[0])
    try:
        return [_PathMatch(node.location, node.value) for node in compiled.finditer(data)]
    except jsonpath_rfc9535.JSONPathError, RecursionError:
        raise UserError("The data is nested too deeply for `..`. Name the path, or search by keywords.") from None


def _find_in_dialect(query: str, data: Any, refusal: str) -> list[_PathMatch]:
    from jsonpath_ng.exceptions import JSONPathError
    from jsonpath_ng.ext.parser import parse
    from jsonpath_ng.ext.string import DefintionInvalid

    try:
        return [_PathMatch(_dialect_path(found), found.value, True) for found in parse(query).find(data)]
    except (
        JSONPathError,
        DefintionInvalid,
        re.error,
        ArithmeticError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ):
        raise UserError(
            f"Not valid JSONPath: {clip(refusal, _SHORT_CHARS)}. "
            "Examples: $.items[0], $..name, $.items[?@.price < 10].name"
        ) from None


def _dialect_path(found: Any) -> tuple[Key, ...]:
    steps = []
    while found.context is not None:
        steps += [*getattr(found.path, "fields", ()), *getattr(found.path, "indices", ())][:1]
        found = found.context
    return tuple(reversed(steps))


def _instead(query: str, data: Any) -> str:
    """What is there at the deepest path that matches."""
    for prefix in _prefixes(query):
        with contextlib.suppress(UserError):
            if values := [match.value for match in find(prefix, data)]:
                rest = query[len(prefix) :]
                if re.fullmatch(r"\.(?:length|size|count)(?:\(\))?", rest):
                    count = len(values[0]) if len(values) == 1 and hasattr(values[0], "__len__") else len(values)
                    return f"JSONPath has no {rest}; {prefix} has {count:,}. To count, use jq: … | length"
                return f"The deepest path that matches is {prefix}: {_contents(values)}"
    return ""


def _prefixes(query: str) -> list[str]:
    """The query without its last segments, longest first."""
    depth, cuts = 0, []
    for token in re.finditer(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\.+|[\[\]]""", query):
        if not depth and token[0][0] in ".[":
            cuts.append(token.start())
        depth += (token[0] == "[") - (token[0] == "]")
    return [query[:cut] for cut in reversed(cuts[-_PREFIXES_TRIED:]) if cut > 1] + ["$"]


def _contents(values: list[Any]) -> str:
    arrays = [value for value in values if isinstance(value, list)]
    members = [item for array in arrays[:_VALUES_READ] for item in array[:_VALUES_READ]] or values[:_VALUES_READ]
    keys = list(dict.fromkeys(key for member in members if isinstance(member, dict) for key in member))
    kind = f"an array of {len(arrays[0]):,}, whose items have the keys" if arrays else "it has the keys"
    if keys:
        return listing(kind, (clip(key, _KEY_CHARS) for key in keys), len(keys), _KEYS_CHARS, ", ")
    return (f"an array of {len(arrays[0]):,}: " if arrays else "") + clip(dumps(values[0]), _SHORT_CHARS)
