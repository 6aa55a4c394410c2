"""How the commands reach stored responses."""

from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from mcp_cache_proxy.store import Gone, open_store
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.settings import Settings

if TYPE_CHECKING:
    from mcp_cache_proxy.api import ResultCache
    from mcp_cache_proxy.tools.response import Response


def response_named(cache: ResultCache, response_id: str) -> Response:
    try:
        return cache.context.responses.open(response_id)
    except Gone:
        raise UserError(f"There is no stored response {response_id}. `mcp-cache list` shows those there are.") from None


def complete_id(context: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
    settings = Settings(context.params.get("cache_dir") or Settings().cache_dir, context.params.get("store_url"))
    try:
        return [CompletionItem(entry.id) for entry in open_store(settings).entries() if entry.id.startswith(start)]
    except UserError:
        return []
