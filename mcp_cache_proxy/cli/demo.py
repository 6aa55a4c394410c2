"""`mcp-cache demo`."""

import tempfile

import click

from mcp_cache_proxy.api import ResultCache
from mcp_cache_proxy.cli.output import echo, styled
from mcp_cache_proxy.demo.shop import shop_page
from mcp_cache_proxy.protocol.messages import MARK
from mcp_cache_proxy.support import tokens
from mcp_cache_proxy.support.jsontext import Json, dumps
from mcp_cache_proxy.support.units import format_size

_ONE_CALL = "read: Payment by bank transfer"


@click.command()
def demo() -> None:
    """Show what a model reads of a 1.3 MB shop page, in two calls and in one. Nothing is kept.

    \b
    Example:
      mcp-cache demo
    """
    page = shop_page()
    result, before = {"content": [{"type": "text", "text": page}]}, tokens.estimate(page)
    _step(f"1. The server returns a shop page: {format_size(len(page))}, about {before:,} tokens.")
    with tempfile.TemporaryDirectory() as folder, ResultCache(cache_dir=folder) as cache:
        summary = cache.shrink(result, "get_page")
        _step("2. The model gets this instead:", _text(summary))
        search = {"response_id": summary["_meta"][MARK + "id"], "query": "payment"}
        reply = cache.call_tool("query_response", search)
        _step('3. It searches for "payment":', _text(reply))
        answer = cache.shrink(result, "get_page", find=_ONE_CALL)
        _step(f"4. Or it asks in the first call, with find={dumps(_ONE_CALL)}:", _text(answer))
        read = (dumps(cache.tool_definitions()), _text(summary), _text(reply))
    after = sum(map(tokens.estimate, read))
    _step(
        f"Steps 2 and 3 took about {after:,} tokens, the six tool definitions included: "
        f"{before - after:,} tokens saved ({1 - after / before:.1%}). Step 4 took {tokens.estimate(_text(answer)):,}."
    )


def _text(result: Json) -> str:
    return "\n".join(block["text"] for block in result["content"])


def _step(title: str, text: str = "") -> None:
    click.echo(styled(title, bold=True))
    echo("".join(f"\n   {line}" for line in text.splitlines()) + "\n" if text else "")
