"""`mcp-cache login` and `mcp-cache logout`."""

from typing import Any

import click

from mcp_cache_proxy.cli.options import cache_dir_option, settings_of, sign_in_options
from mcp_cache_proxy.cli.output import echo
from mcp_cache_proxy.transport.remote.oauth import Authorizer
from mcp_cache_proxy.transport.remote.renewal import BROWSER_SECONDS
from mcp_cache_proxy.transport.remote.sign_ins import SignIns
from mcp_cache_proxy.transport.remote.target import Target


@click.command()
@click.argument("url")
@sign_in_options
@cache_dir_option
def login(url: str, **options: Any) -> None:
    """Sign in to the server at URL with OAuth. Every proxy for that URL then uses the sign-in, running ones too.

    A client's secret is read from MCP_CACHE_CLIENT_SECRET.

    \b
    Example:
      mcp-cache login https://example.com/mcp
    """
    settings = settings_of(**options)
    target = Target(url, settings)
    target.require_privacy()
    lead = "Open this address" if settings.no_browser else "If no browser opens, go to this address"

    def show_link(link: str) -> None:
        echo(f"{lead} to sign in to {target.host}:\n{link}")

    file = SignIns(settings.cache_dir, target.url, settings.oauth.client_id).current()
    Authorizer(target.url, file, settings.oauth).sign_in(show_link, not settings.no_browser, BROWSER_SECONDS)
    echo(f"Signed in to {target.host}.")


@click.command()
@click.argument("url")
@cache_dir_option
def logout(url: str, **options: Any) -> None:
    """Delete the tokens for the server at URL, and ask for them to be revoked.

    \b
    Example:
      mcp-cache logout https://example.com/mcp
    """
    settings = settings_of(**options)
    target = Target(url, settings)
    files = SignIns(settings.cache_dir, target.url).with_tokens()
    revoked = [Authorizer(target.url, file, settings.oauth).sign_out() for file in files]
    if not files:
        echo(f"You are not signed in to that URL of {target.host}.")
    elif all(revoked):
        echo(f"Signed out of {target.host}.")
    else:
        echo(f"Signed out of {target.host}. The tokens are deleted here, but the server did not revoke them.")
