"""Mode `jsonpath`: RFC 9535, and jsonpath-ng's dialect for what the standard refuses. Runs in the worker."""

import contextlib
import re
from collections.abc import Callable
from itertools import islice
from typing import Any

import jsonpath_rfc9535

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.formats.json.values import json_path
from mcp_cache_proxy.search.page import Page, Request
from mcp_cache_proxy.search.programs.values import data_of, page_of, pitfalls
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import dumps, loads
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, listing, stack

Match = tuple[Callable[[], str], Any]
"""How to spell the path, which is done only for what is shown, and the value."""


class _Standard(jsonpath_rfc9535.JSONPathEnvironment):
    max_recursion_depth = 900


def search(document: Document, request: Request) -> Page:
    data = loads(data_of(document, request.query), object)
    matches = find(request.query, data)
    headline = plural(len(matches), "match", "matches") + "."
    if not matches:
        return Page(headline, advice=stack(_instead(request.query, data), *pitfalls(document, request)))
    values = ((path(), dumps(value)) for path, value in islice(matches, request.offset, None))
    return page_of(document, headline, values, len(matches), request)


def find(query: str, data: Any) -> list[Match]:
    try:
        compiled = _Standard().compile(query)
    except jsonpath_rfc9535.JSONPathError as error:
        return _find_in_dialect(query.strip(), data, str(error).strip().partition("\n")[0])
    return [(lambda node=node: json_path(node.location), node.value) for node in compiled.finditer(data)]  # type: ignore[misc]


def _find_in_dialect(query: str, data: Any, refusal: str) -> list[Match]:
    from jsonpath_ng.ext.parser import parse

    try:
        return [(lambda found=found: _dialect_path(found), found.value) for found in parse(query).find(data)]  # type: ignore[misc]
    except MemoryError, RecursionError:
        raise
    except Exception:
        raise UserError(
            f"Not valid JSONPath: {clip(refusal, 200)}. Examples: $.items[0], $..name, $.items[?@.price < 10].name"
        ) from None


def _dialect_path(found: Any) -> str:
    steps = []
    while found.context is not None:
        steps += [*getattr(found.path, "fields", ()), *getattr(found.path, "indices", ())][:1]
        found = found.context
    return json_path(reversed(steps))


def _instead(query: str, data: Any) -> str:
    """What is there at the deepest path that matches."""
    for prefix in _prefixes(query):
        with contextlib.suppress(UserError):
            if values := [value for _, value in find(prefix, data)]:
                rest = query[len(prefix) :]
                if re.fullmatch(r"\.(?:length|size|count)(?:\(\))?", rest):
                    count = len(values[0]) if len(values) == 1 and hasattr(values[0], "__len__") else len(values)
                    return f'JSONPath has no {rest}; {prefix} has {count:,}. To count, use mode="jq" and `length`.'
                return f"The deepest path that matches is {prefix}: {_contents(values)}"
    return ""


def _prefixes(query: str) -> list[str]:
    """The query without its last segments, longest first."""
    depth, cuts = 0, []
    for token in re.finditer(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\.+|[\[\]]""", query):
        if not depth and token[0][0] in ".[":
            cuts.append(token.start())
        depth += (token[0] == "[") - (token[0] == "]")
    return [query[:cut] for cut in reversed(cuts[-12:]) if cut > 1] + ["$"]


def _contents(values: list[Any]) -> str:
    arrays = [value for value in values if isinstance(value, list)]
    members = [item for array in arrays[:100] for item in array[:200]] or values[:1000]
    keys = list(dict.fromkeys(key for member in members if isinstance(member, dict) for key in member))
    kind = f"an array of {len(arrays[0]):,}, whose items have the keys" if arrays else "it has the keys"
    if keys:
        return listing(kind, (clip(key, 60) for key in keys), len(keys), 700, ", ")
    return (f"an array of {len(arrays[0]):,}: " if arrays else "") + clip(dumps(values[0]), 200)
