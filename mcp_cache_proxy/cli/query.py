"""`mcp-cache query`."""

from typing import Any

import click
from click.shell_completion import CompletionItem

from mcp_cache_proxy.cli.options import json_option, model_option, store_options
from mcp_cache_proxy.cli.output import echo, echo_json, printable
from mcp_cache_proxy.cli.stored import complete_id, opened, response_named
from mcp_cache_proxy.formats.unwrap import document_of
from mcp_cache_proxy.search.modes import Searcher, mode_of
from mcp_cache_proxy.search.page import Page, Request
from mcp_cache_proxy.store import is_id
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import dumps

MAX_FILE_BYTES = 500_000_000

_ALL = 10**12


def _complete(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    return complete_id(context, parameter, start) or [CompletionItem(start, type="file")]


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("source", metavar="ID|FILE|-", shell_complete=_complete)
@click.argument("query")
@click.option("--mode", metavar="MODE", help="text, regex, jsonpath, jq, css or semantic; else from the query's look.")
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

    With --json, all hits are printed as one array; for jsonpath and jq these are the bare values.

    \b
    Examples:
      mcp-cache query resp_0123456789ab "payment form"
      mcp-cache query orders.csv 'map(.total) | add' --mode jq
    """
    mode = mode_of(query, mode)
    request = Request(query, mode, limit or (_ALL if as_json else None), offset, context_lines, case_sensitive, _ALL)
    with opened(**options) as context:
        if is_id(source):
            searcher = response_named(context, source).searcher
        else:
            searcher = Searcher(document_of([_read(source)]), context.workers, context.settings.model_dir)
        page = searcher.search(request)
    if not as_json:
        echo(page.render().replace("repeat with offset=", "repeat with --offset "))
    elif page.headline.startswith("At least") and not limit:
        raise UserError(f"{page.headline.rstrip(':.')} are too many to print. Narrow the query, or give --limit.")
    else:
        echo_json(_as_json(page, bare=mode in ("jsonpath", "jq")))
        if page.advice:
            click.echo(printable(page.advice), err=True)


def _as_json(page: Page, bare: bool) -> str:
    if bare:
        return f"[{','.join(hit.text for hit in page.hits)}]"
    return dumps(page.hits)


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
