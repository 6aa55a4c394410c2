"""`mcp-cache query`."""

from typing import Any

import click
from click.shell_completion import CompletionItem

from mcp_cache_proxy.api import ResultCache
from mcp_cache_proxy.cli.options import json_option, model_option, store_options
from mcp_cache_proxy.cli.output import echo, echo_json, printable
from mcp_cache_proxy.cli.stored import complete_id, response_named
from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search.page import Page, Request
from mcp_cache_proxy.search.query import MODES
from mcp_cache_proxy.store import is_id
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import dumps
from mcp_cache_proxy.support.wording import stack

MAX_FILE_BYTES = 500_000_000

_ALL = 10**12
"""More hits and characters than any result has."""
_MODES_OF_VALUES = ("jsonpath", "jq", "sql")


def _complete(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    return complete_id(context, parameter, start) or [CompletionItem(start, type="file")]


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("source", metavar="ID|FILE|-", shell_complete=_complete)
@click.argument("query")
@click.option("--mode", metavar="MODE", help=f"{', '.join(MODES)}; else from the query's prefix or look.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Show this many hits.")
@click.option("--offset", type=click.IntRange(min=0), metavar="N", default=0, help="Skip this many hits.")
@click.option("--context-lines", type=click.IntRange(min=0), metavar="N", help="Lines to show around each hit.")
@click.option("--case-sensitive", is_flag=True, default=None, help="Tell upper from lower case.")
@store_options
@model_option
@json_option
def query(
    source: str,
    query: str,
    mode: str | None,
    limit: int | None,
    offset: int,
    context_lines: int | None,
    case_sensitive: bool | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Search a stored response, a UTF-8 file or standard input, as query_response does for the model.

    QUERY is keywords, a | b, a /regex/, a $.jsonpath, or starts with jq:, sql:, css:, read: or semantic:.

    With --json, all hits are printed as one array; for jsonpath, jq and sql these are the bare values or rows.
    Several statements give an array of such arrays.

    \b
    Examples:
      mcp-cache query resp_0123456789ab "payment form"
      mcp-cache query orders.csv 'sql: select status, sum(total) from t group by 1' --json
    """
    wanted = limit or (_ALL if as_json else None)
    request = Request(query, mode, wanted, offset, context_lines, case_sensitive, _ALL, as_json)
    with ResultCache(**options) as cache:
        if is_id(source):
            page = response_named(cache, source).searched(lambda searcher: searcher.search(request))
        else:
            page = cache.context.responses.searcher(document_of([_read(source)])).search(request)
    if not as_json:
        echo(page.render(more=lambda offset: f"More: repeat with --offset {offset}."))
        return
    pages = [*page.earlier, page]
    if not limit and any(each.at_least or each.next_offset is not None for each in pages):
        raise UserError("There are too many hits to print. Narrow the query, or give --limit.")
    arrays = [_as_json(each, bare=page.mode in _MODES_OF_VALUES) for each in pages]
    echo_json(f"[{','.join(arrays)}]" if page.earlier else arrays[0])
    if remarks := stack(*(stack(each.notice, each.advice) for each in pages)):
        click.echo(printable(remarks), err=True)


def _as_json(page: Page, bare: bool) -> str:
    return f"[{','.join(hit.text for hit in page.hits)}]" if bare else dumps(page.hits)


def _read(source: str) -> str:
    with click.open_file(source, "rb") as file:
        data: bytes = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"{source} is larger than {MAX_FILE_BYTES // 10**6} MB. Search a part of it.")
    if not data:
        raise UserError(f"{source} is empty.")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{source} is not UTF-8 (line {line}). Save it as UTF-8, or convert it with iconv.") from None
