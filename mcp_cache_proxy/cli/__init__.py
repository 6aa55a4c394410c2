"""The command line. A subcommand's module is imported only when it is run, so the proxy pays for none of them."""

import importlib
import os
import sys
from typing import Any

import click

from mcp_cache_proxy.errors import UserError

SUBCOMMANDS = {
    "demo": ("demo", "See the proxy at work on a built-in server."),
    "wrap": ("wrap", "Put the proxy before the servers in your clients' configs."),
    "unwrap": ("wrap", "Take it out again."),
    "doctor": ("doctor", "Check the set-up, or one server."),
    "stats": ("stats", "Show the tokens saved."),
    "list": ("responses", "List the stored responses."),
    "show": ("responses", "Print a response's outline, or its text."),
    "query": ("query", "Search a response, a file or standard input."),
    "clear": ("responses", "Delete stored responses."),
}


def subcommand(name: str) -> click.Command:
    module = importlib.import_module(f"{__name__}.{SUBCOMMANDS[name][0]}")
    return next(value for value in vars(module).values() if isinstance(value, click.Command) and value.name == name)


def main() -> None:
    try:
        sys.exit(_dispatch(sys.argv[1:]))
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except UserError as error:
        _fail(str(error), getattr(error, "status", 1))
    except (click.Abort, KeyboardInterrupt):
        sys.exit(130)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.", 1)


def _dispatch(args: list[str]) -> Any:
    from mcp_cache_proxy.cli.proxy import proxy

    if "_MCP_CACHE_COMPLETE" in os.environ:
        return click.Group(commands=[subcommand(name) for name in SUBCOMMANDS]).main(args, "mcp-cache")
    if args and args[0] in SUBCOMMANDS:
        return subcommand(args[0]).main(
            args[1:], f"mcp-cache {args[0]}", standalone_mode=False, windows_expand_args=False, obj=args[1:]
        )
    later = proxy.main(args, "mcp-cache", standalone_mode=False, windows_expand_args=False, obj=args)
    return _dispatch(later) if isinstance(later, list) else later


def _fail(message: str, status: int) -> None:
    from mcp_cache_proxy.cli.output import printable

    click.echo(f"mcp-cache: {printable(message)}", err=True)
    sys.exit(status)
