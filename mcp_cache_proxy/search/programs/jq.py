"""Mode `jq`. Runs in the worker."""

import re
from functools import lru_cache
from itertools import islice
from typing import Any

import jq

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.formats.json.shape import shape_of
from mcp_cache_proxy.search.page import MOST_COUNTED, Page, Request
from mcp_cache_proxy.search.programs.inputs import Input, inputs_of
from mcp_cache_proxy.search.programs.pitfalls import fitted, pitfalls
from mcp_cache_proxy.search.programs.values import Outcome, is_empty, others, page_of, telling
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.wording import clip, stack

_CAUSE_CHARS, _SHAPE_CHARS = 300, 600

# These shadow all that reaches outside the result; `import` and `include` are syntax errors after a definition.
# JSON inside a string is already parsed here, so `fromjson` lets it through.
_PRELUDE = (
    "def env: {}; def input_filename: null; def get_search_list: []; def get_prog_origin: null; "
    'def get_jq_origin: null; def modulemeta: error("modules are not available"); '
    'def _parse: fromjson; def fromjson: if type == "string" then _parse else . end; {} as $ENV | . as $parts | '
)


def search(document: Document, request: Request) -> Page:
    inputs = inputs_of(document)
    if re.search(r"\$parts\b", request.query) and "as $parts" not in request.query:
        merged = [one for one in inputs.all if not one.is_remark] or inputs.all
        outcomes = [_run(request.query, Input(document.main, b"[%b]" % b",".join(one.json for one in merged)))]
    else:
        merged = []
        outcomes = [_run(fitted(request.query, one), one) for one in inputs.all]
    shown = telling(outcomes)
    first = shown[0]
    if first.error:
        notices = pitfalls(request.query, [first.input], inputs.all)
        raise UserError(stack(f"jq failed: {first.error}", _shape(first.input), *notices, inputs.unseen))
    titled = len(shown) > 1 or (len(outcomes) > 1 and not first.input.is_incidental and _are_rivals(inputs.all))
    page = page_of(request, shown, lambda _, value: ("", value), ("value", "values"), titled)
    page.at_least = any(len(outcome.values) == MOST_COUNTED for outcome in shown)
    if page.total:
        page.headline = f"{'At least ' if page.at_least else ''}{page.headline.removesuffix('.')}:"
    values = [value for outcome in shown for value in outcome.values[: len(page.hits) + request.offset]]
    page.advice = stack(
        page.advice,
        "It ran on each alone. For all at once, start from $parts, an array of them." if len(shown) > 1 else "",
        others(outcomes, shown, lambda _, value: value),
        inputs.unseen,
        _shape(first.input) if all(value == "null" for value in first.values) else "",
        *pitfalls(request.query, merged or [outcome.input for outcome in shown], inputs.all, values),
    )
    return page


def _are_rivals(inputs: list[Input]) -> bool:
    return sum(not one.is_incidental for one in inputs) > 1


def _run(program: str, data: Input) -> Outcome[str]:
    compiled = _compiled(program)
    try:
        values = list(islice(compiled.input_text(data.json.decode()), MOST_COUNTED))
    except ValueError as error:
        return Outcome(data, [], True, clip(str(error), _CAUSE_CHARS) or "error")
    return Outcome(data, values, all(map(is_empty, values)))


@lru_cache(maxsize=1)
def _compiled(program: str) -> Any:
    try:
        # Values leave as text, since the binding would round integers of 19 digits.
        return jq.compile(f"{_PRELUDE}(\n{program}\n) | tojson")
    except ValueError as error:
        cause = re.sub(r"jq: error: | at <top-level>.*| \(Unix shell.*", "", str(error).partition("\n")[0])
        raise UserError(
            f"Not a valid jq program: {clip(cause, _CAUSE_CHARS)}. Example: map(select(.id > 1)) | length"
        ) from None


def _shape(data: Input) -> str:
    return f"The input is . = {shape_of(data.root, _SHAPE_CHARS)}"
