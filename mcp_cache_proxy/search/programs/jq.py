"""Mode `jq`. Runs in the worker."""

import re
from itertools import islice

import jq

from mcp_cache_proxy.documents.document import Document
from mcp_cache_proxy.formats.json.records import Json
from mcp_cache_proxy.search.page import Page, Request
from mcp_cache_proxy.search.programs.values import data_of, page_of, pitfalls
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.units import plural
from mcp_cache_proxy.support.wording import clip, stack

_COUNTED = 1_000_000

# These shadow all that reaches outside the result; `import` and `include` are syntax errors after a definition.
# JSON inside a string is already parsed here, so `fromjson` lets it through.
_PRELUDE = (
    "def env: {}; def input_filename: null; def get_search_list: []; def get_prog_origin: null; "
    'def get_jq_origin: null; def modulemeta: error("modules are not available"); '
    'def _parse: fromjson; def fromjson: if type == "string" then _parse else . end; {} as $ENV | '
)


def search(document: Document, request: Request) -> Page:
    data = str(data_of(document, request.query), "utf-8")

    def help_text() -> str:
        return stack(_input(data), *pitfalls(document, request))

    try:
        # Values leave as text, since the binding would round integers of 19 digits.
        program = jq.compile(f"{_PRELUDE}(\n{request.query}\n) | tojson")
    except ValueError as error:
        cause = re.sub(r"jq: error: | at <top-level>.*| \(Unix shell.*", "", str(error).partition("\n")[0])
        raise UserError(f"Not a valid jq program: {clip(cause, 300)}. Example: map(select(.id > 1)) | length") from None
    try:
        values = [str(value) for value in islice(program.input_text(data), _COUNTED)]
    except ValueError as error:
        raise UserError(f"jq failed: {clip(str(error), 300)}\n{help_text()}") from None
    headline = ("At least " if len(values) == _COUNTED else "") + plural(len(values), "value") + ":"
    if not values:
        return Page("0 values.", advice=help_text())
    page = page_of(
        document, headline, (("", value) for value in islice(values, request.offset, None)), len(values), request
    )
    if all(value == "null" for value in values):
        page.advice = help_text()
    return page


def _input(data: str) -> str:
    try:
        return f"The input is . = {Json(data).shape(600)}"
    except ValueError:
        return ""
