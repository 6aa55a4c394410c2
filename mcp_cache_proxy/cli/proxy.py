"""`mcp-cache COMMAND` and `mcp-cache URL`: the proxy itself."""

from typing import Any

import click

from mcp_cache_proxy import __version__
from mcp_cache_proxy.cli import SUBCOMMANDS
from mcp_cache_proxy.cli.options import PROXY_PARSING, ServerCommand, proxy_options, settings_of
from mcp_cache_proxy.support.system import ServerProcess
from mcp_cache_proxy.transport import is_url

_EPILOG = "\b\nSubcommands, each with its own --help:\n" + "\n".join(
    f"  {name:8}{purpose}" for name, (_, purpose) in SUBCOMMANDS.items()
)


@click.command(cls=ServerCommand, context_settings=PROXY_PARSING, epilog=_EPILOG)
@proxy_options
@click.option(
    "--claude-code-tokens",
    envvar="MAX_MCP_OUTPUT_TOKENS",
    hidden=True,
    type=lambda text: int(text) if text.isdecimal() else None,
)
@click.version_option(__version__, message="mcp-cache %(version)s")
@click.argument("command", nargs=-1, type=click.UNPROCESSED, metavar="[--] COMMAND [ARGS]... | URL")
@click.pass_context
def proxy(context: click.Context, /, command: tuple[str, ...], **options: Any) -> list[str] | None:
    """Run an MCP server, or connect to one. A tool result that is too large for the client is stored, and replaced
    by a summary that the model can search. Everything else passes through unchanged.

    \b
    Examples:
      mcp-cache npx -y @playwright/mcp --headless
      mcp-cache https://example.com/mcp

    Each option can also be set by a variable, such as MCP_CACHE_MAX_TOKENS.
    """
    if not command:
        click.echo(context.get_help(), err=True)
        context.exit(2)
    before: list[str] = context.obj.args[: -len(command)]
    if command[0] in SUBCOMMANDS and before[-1:] != ["--"]:
        return [command[0], *before, *command[1:]]
    # A process starts while we import the rest.
    server = None if is_url(command[0]) else context.obj.server or ServerProcess(command)

    from mcp_cache_proxy.relay.run import run
    from mcp_cache_proxy.search.semantic import model

    settings = settings_of(**options, semantic=model.is_ready(options["model_dir"]))
    if server:
        from mcp_cache_proxy.transport.child import ChildUpstream

        run(ChildUpstream(server, command), settings)
    else:
        from mcp_cache_proxy.transport.remote.upstream import HttpUpstream

        run(HttpUpstream(command[0], settings), settings)
    return None
