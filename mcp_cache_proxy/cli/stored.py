"""How the commands reach stored responses."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

from mcp_cache_proxy.store import Gone, open_store
from mcp_cache_proxy.store.usage import Usage
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.settings import Settings

if TYPE_CHECKING:
    from mcp_cache_proxy.tools.context import Context
    from mcp_cache_proxy.tools.responses import Response


@contextlib.contextmanager
def opened(**options: Any) -> Iterator[Context]:
    from mcp_cache_proxy.tools.context import Context

    settings = Settings(**options)
    context = Context(settings, open_store(settings), Usage(settings.cache_dir))
    try:
        yield context
    finally:
        context.workers.close()


def response_named(context: Context, response_id: str) -> Response:
    try:
        return context.responses.open(response_id)
    except Gone:
        raise UserError(f"There is no stored response {response_id}. `mcp-cache list` shows those there are.") from None


def complete_id(context: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
    settings = Settings(context.params.get("cache_dir") or Settings().cache_dir, context.params.get("store_url"))
    try:
        return [CompletionItem(entry.id) for entry in open_store(settings).entries() if entry.id.startswith(start)]
    except UserError:
        return []
