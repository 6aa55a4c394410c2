"""`mcp-cache list`, `show` and `clear`."""

import time
from typing import Any

import click

from mcp_cache_proxy.cli.options import json_option, store_options
from mcp_cache_proxy.cli.output import echo, echo_exactly, echo_json, echo_table
from mcp_cache_proxy.cli.stored import complete_id, response_named
from mcp_cache_proxy.store import Entry, listable, open_store
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Json, dumps
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.support.units import format_duration, format_size, plural


@click.command("list")
@store_options
@json_option
def list_responses(as_json: bool, **options: Any) -> None:
    """List the stored responses of all servers, newest first.

    \b
    Example:
      mcp-cache list --json | jq -r '.[0].id'
    """
    entries, missing = listable(open_store(Settings(**options)))
    if as_json:
        echo_json(dumps([_fields(entry) for entry in entries]))
    elif not entries:
        echo("No responses are stored.")
    else:
        now = time.time()
        rows = [_row(entry, now) for entry in entries]
        echo_table(("id", "server", "tool", "fetched", "size", "tokens", "age", "expires in"), rows, text_columns=4)
    if missing:
        raise UserError(missing)


@click.command()
@click.argument("response_id", metavar="ID", shell_complete=complete_id)
@click.option("--raw", is_flag=True, help="Write the result's text exactly, for scripts.")
@click.option("--wire", is_flag=True, help="Write the server's whole message as it was received, pictures included.")
@store_options
@json_option
def show(response_id: str, raw: bool, wire: bool, as_json: bool, **options: Any) -> None:
    """Print a stored response's outline, as get_response_info gives it to the model.

    \b
    Example:
      mcp-cache show resp_0123456789ab --raw | grep -c ERROR
    """
    from mcp_cache_proxy.api import ResultCache
    from mcp_cache_proxy.tools.injected import information

    with ResultCache(**options) as cache:
        response, context = response_named(cache, response_id), cache.context
        if raw or wire:
            echo_exactly(context.store.read(response_id) if wire else response.text.encode())
            return
        outline = information(response, context, context.settings.limits())
        if as_json:
            echo_json(dumps(_fields(response.entry) | {"format": response.document.main.name, "outline": outline}))
        else:
            echo(f"{outline}\n\nAdd --raw for the whole text, or search it with `mcp-cache query {response_id} WORDS`.")


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=complete_id)
@store_options
@json_option
def clear(ids: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Delete these responses or, without an id, all responses and kept answers. Totals and backups stay.

    \b
    Example:
      mcp-cache clear
    """
    store = open_store(Settings(**options))
    store.clean()
    wanted = ids or [entry.id for entry in store.entries("")]
    missing = [entry_id for entry_id in wanted if not store.delete(entry_id)]
    deleted = len(wanted) - len(missing)
    if as_json:
        echo_json(dumps({"deleted": deleted}))
    else:
        echo(f"Deleted {plural(deleted, 'entry', 'entries')}.")
    if ids and missing:
        raise UserError(f"There is no stored response {', '.join(missing)}.")


def _row(entry: Entry, now: float) -> tuple[str, ...]:
    age, life = format_duration(now - entry.created_at), format_duration(entry.expires_at - now)
    size = format_size(entry.size_bytes)
    return entry.id, entry.server, entry.tool, entry.about, size, f"{entry.tokens:,}", age, life


def _fields(entry: Entry) -> Json:
    names = ("id", "server", "tool", "about", "size_bytes", "stored_bytes", "tokens", "created_at", "expires_at")
    return {name: getattr(entry, name) for name in names}
