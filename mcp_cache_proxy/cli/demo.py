"""`mcp-cache demo`."""

import re
import sys
import tempfile

import click

from mcp_cache_proxy.cli.output import echo, styled
from mcp_cache_proxy.clients.probe import through_proxy
from mcp_cache_proxy.demo.shop import shop_page
from mcp_cache_proxy.support import tokens
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import dumps
from mcp_cache_proxy.support.units import format_size


@click.command()
def demo() -> None:
    """Send a 1.3 MB shop page through the real proxy, and search it as a model would. Nothing is kept.

    \b
    Example:
      mcp-cache demo
    """
    page = shop_page()
    before = tokens.estimate(page)
    _step(f"1. The server returns a shop page: {format_size(len(page))}, about {before:,} tokens.")
    server = [sys.executable, "-P", "-m", "mcp_cache_proxy.demo"]
    with (
        tempfile.TemporaryDirectory() as folder,
        through_proxy(["--cache-dir", folder, "--client", "claude-desktop", *server], "demo") as client,
    ):
        client.greet()
        definitions = dumps(client.tools()[1:])
        summary = client.call("get_page")
        if not (stored := re.search(r"resp_\w+", summary[:200])):
            raise UserError("The page was not summarised. Unset the MCP_CACHE_ variables, and try again.")
        _step("2. The model gets this instead:", summary)
        reply = client.call("query_response", response_id=stored[0], query="payment")
        _step('3. It searches for "payment":', reply)
    after = sum(map(tokens.estimate, (definitions, summary, reply)))
    _step(
        f"4. It read about {after:,} tokens, the six tool definitions included: "
        f"{before - after:,} tokens saved ({1 - after / before:.1%})."
    )


def _step(title: str, text: str = "") -> None:
    click.echo(styled(title, bold=True))
    echo("".join(f"\n   {line}" for line in text.splitlines()) + "\n" * bool(text))
