"""The options, each declared once for all the commands that take it."""

import importlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mcp_cache_proxy.support.client_names import CLIENT_NAMES
from mcp_cache_proxy.support.units import parse_duration, parse_size
from mcp_cache_proxy.transport import is_url

if TYPE_CHECKING:  # A server starts before it is imported.
    from mcp_cache_proxy.support.settings import Settings

PROXY_PARSING = {"allow_interspersed_args": False, "help_option_names": ["-h", "--help"], "max_content_width": 100}


class ServerCommand(click.Command):
    """Its `command` argument is a program, to which all later words belong, or a URL, which options may follow."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = self.make_parser(ctx).parse_args(list(args))[0].get("command")
        ctx.allow_interspersed_args = for_url = isinstance(words, tuple) and any(map(is_url, words[:1]))
        rest = super().parse_args(ctx, args)
        if for_url and len(ctx.params["command"]) > 1:
            raise click.UsageError("Only options may follow a URL. Put a header in quotes: --header 'NAME: VALUE'")
        return rest


class _OnePerLine(click.types.StringParamType):
    """A variable holds one value a line."""

    def split_envvar_value(self, rv: str) -> Sequence[str]:
        return rv.splitlines()


def option[F: Callable[..., Any]](flag: str, *names: str, **details: Any) -> Callable[[F], F]:
    """An option that can also be set by a variable: `--max-tokens` by `MCP_CACHE_MAX_TOKENS`."""
    variable = "MCP_CACHE_" + flag.removeprefix("--").partition("/")[0].replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, **details)


def positive(parse: Callable[[str], float]) -> Callable[[str], float]:
    def parse_positive(text: str) -> float:
        if (value := parse(str(text))) <= 0:
            raise ValueError("it must be more than zero")
        return value

    return parse_positive


def _folder(text: str) -> Path:
    return Path(text).expanduser().absolute()  # Client configs are not read by a shell.


def _checked_by(module: str, parser: str) -> Callable[[str], str]:
    """The value stays text. Its parser is imported only if the option is given."""

    def check(text: str) -> str:
        getattr(importlib.import_module(f"mcp_cache_proxy.{module}"), parser)(text)
        return text

    return check


def together[F: Callable[..., Any]](*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


_DURATION = {"type": positive(parse_duration), "metavar": "DURATION", "show_default": True}
_SIZE = {"type": positive(parse_size), "metavar": "SIZE", "show_default": True}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
cache_dir_option = option(
    "--cache-dir",
    type=_folder,
    default="~/.mcp-cache",
    show_default=True,
    metavar="DIR",
    help="Where results are kept.",
)
model_option = option("--model-dir", type=_folder, metavar="DIR", help="Take the model for semantic search from here.")
store_options = together(
    cache_dir_option,
    option(
        "--store",
        "store_url",
        type=_checked_by("support.redis_url", "check_store_url"),
        metavar="URL",
        help="Keep results in Redis: redis://… or rediss://…",
    ),
)
sign_in_options = together(
    option("--client-id", metavar="ID", help="Sign in as this OAuth client, where the server registers none."),
    option("--scope", metavar="SCOPES", help="Ask for these OAuth scopes, with spaces between them."),
    option("--callback-port", type=click.IntRange(1, 65535), metavar="N", help="Await the browser on this port."),
    option("--no-browser", is_flag=True, help="Open no browser to sign in."),
)
remote_options = together(
    option(
        "--header",
        "headers",
        type=_OnePerLine(),
        multiple=True,
        metavar="'NAME: VALUE'",
        help="Send this header to a URL. Repeatable.",
    ),
    option(
        "--header-template",
        "header_templates",
        type=_OnePerLine(),
        multiple=True,
        metavar="'NAME: VALUE'",
        help="The same, with each ${VARIABLE} filled in from the environment.",
    ),
    option("--timeout", "timeout_seconds", help="How long a URL may stay silent: 10m for a call.", **_DURATION),
    sign_in_options,
)
proxy_options = together(
    option(
        "--client",
        type=click.Choice(CLIENT_NAMES, case_sensitive=False),
        metavar="NAME",
        help=f"Keep this client's limits, whatever it calls itself: {', '.join(CLIENT_NAMES)}.",
    ),
    option("--max-tokens", type=click.IntRange(min=1), metavar="N", help="Replace the client's limits."),
    option("--max-bytes", default="900KB", help="More text than this is stored whatever the client.", **_SIZE),
    option("--ttl", "ttl_seconds", default="1h", help="Life of a result after its last use.", **_DURATION),
    store_options,
    option("--max-disk", "max_disk_bytes", default="1GB", help="The least recently used results go first.", **_SIZE),
    option(
        "--chunk-size",
        "chunk_chars",
        type=click.IntRange(min=1),
        default=10_000,
        show_default=True,
        metavar="CHARS",
        help="Size of a get_chunk reply.",
    ),
    option("--compression/--no-compression", default=True, help="Compress stored results (the default)."),
    option("--exempt", multiple=True, metavar="GLOB", help="Never touch these tools. Repeatable."),
    option(
        "--tools",
        type=click.Choice(["all", "minimal"]),
        default="all",
        help="minimal adds only query_response and get_chunk.",
    ),
    option("--find", multiple=True, metavar="GLOB", help="Add the find argument to these tools only. Repeatable."),
    option("--no-find", is_flag=True, help="Add the find argument to no tool."),
    model_option,
    option(
        "--reuse",
        type=_checked_by("reuse.rules", "parse_rule"),
        multiple=True,
        metavar="TOOL[@URL_GLOB]=FRESH[/STALE]",
        help="Answer repeated calls from the cache. Repeatable; the first match wins.",
    ),
    option("--reuse-across-runs", is_flag=True, help="Keep those answers over a restart."),
    option(
        "--revalidate",
        type=_checked_by("reuse.urls", "parse_host"),
        multiple=True,
        metavar="HOST",
        help="Ask this host whether a page has changed before calling the tool again. Repeatable.",
    ),
    option(
        "--hint-ttl",
        type=_checked_by("protocol.hints", "parse_hint"),
        multiple=True,
        metavar="METHOD=DURATION",
        help="Let the client keep this method's results, such as tools/list=5m. Repeatable.",
    ),
    option("--hint-scope", type=click.Choice(["private", "public"]), help="Who may share those results."),
    option("--hint-overwrite", is_flag=True, help="Replace the server's own ttlMs too."),
    remote_options,
    option("--debug", is_flag=True, help="Log decisions and timings to stderr."),
)


def settings_of(
    client_id: str | None = None, scope: str | None = None, callback_port: int | None = None, **options: Any
) -> Settings:
    """From parsed options. The client's secret has no option, since other users can read a command line."""
    from mcp_cache_proxy.support.settings import OAuthOptions, Settings

    secret = os.environ.get("MCP_CACHE_CLIENT_SECRET") or None
    return Settings(**options, oauth=OAuthOptions(client_id, secret, scope, callback_port))


def split_proxy_args(args: list[str]) -> tuple[list[str], list[str]]:
    """The proxy's own options, and the server's command. Raises click.UsageError."""

    @click.command(context_settings=PROXY_PARSING, add_help_option=False)
    @proxy_options
    @click.argument("command", nargs=-1, type=click.UNPROCESSED)
    def parser(**_: object) -> None: ...

    command = list(parser.make_context("mcp-cache", list(args)).params["command"])
    options = args[: len(args) - len(command)]
    return options[:-1] if options[-1:] == ["--"] else options, command
