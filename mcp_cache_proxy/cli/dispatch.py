"""Running the command that was asked for, and turning its failure into one line."""

import importlib
import os
import sys
from typing import Any, NamedTuple

import click

from mcp_cache_proxy.cli import SUBCOMMANDS
from mcp_cache_proxy.cli.output import prepare_streams, printable
from mcp_cache_proxy.cli.proxy import proxy
from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.system import ServerProcess

_INTERRUPTED_STATUS = 130
"""As in a shell."""


class Invocation(NamedTuple):
    """Click's `context.obj`."""

    args: list[str]
    server: ServerProcess | None = None
    """If it is running already."""


def subcommand(name: str) -> click.Command:
    module = importlib.import_module(f"{__package__}.{SUBCOMMANDS[name][0]}")
    return next(value for value in vars(module).values() if isinstance(value, click.Command) and value.name == name)


def run(args: list[str], server: ServerProcess | None) -> None:
    prepare_streams()
    try:
        sys.exit(_dispatch(Invocation(args, server)))
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except UserError as error:
        _fail(str(error), getattr(error, "status", 1))
    except click.Abort, KeyboardInterrupt:
        sys.exit(_INTERRUPTED_STATUS)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.", 1)


def _dispatch(invocation: Invocation) -> Any:
    if "_MCP_CACHE_COMPLETE" in os.environ:
        return click.Group(commands=[subcommand(name) for name in SUBCOMMANDS]).main([], "mcp-cache")
    command: click.Command = proxy
    name, args = "mcp-cache", invocation.args
    if args and args[0] in SUBCOMMANDS:
        command, name, invocation = subcommand(args[0]), f"{name} {args[0]}", Invocation(args[1:])
    outcome = command.main(invocation.args, name, standalone_mode=False, windows_expand_args=False, obj=invocation)
    # Options that came before a subcommand's name are handed back, behind it.
    return _dispatch(Invocation(outcome)) if isinstance(outcome, list) else outcome


def _fail(message: str, status: int) -> None:
    click.echo(f"mcp-cache: {printable(message)}", err=True)
    sys.exit(status)
