"""`wrap` and `unwrap`: put the servers in clients' configs behind the proxy, or take them out."""

import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
from click.core import ParameterSource

from mcp_cache_proxy.cli import SUBCOMMANDS
from mcp_cache_proxy.cli.options import cache_dir_option, split_proxy_args, together
from mcp_cache_proxy.cli.output import printable, styled
from mcp_cache_proxy.clients.configs import advice, diff, files, locations, program
from mcp_cache_proxy.clients.configs.locations import Location
from mcp_cache_proxy.clients.configs.plans import Grammar, Plan, Wrapping, plan_unwrap, plan_wrap
from mcp_cache_proxy.support import tokens
from mcp_cache_proxy.support.errors import UserError

_DIFF_COLOURS = {"@": "cyan", "-": "red", "+": "green"}

_shared_options = together(
    click.option("-y", "--yes", is_flag=True, help="Write without asking."),
    click.option("--dry-run", is_flag=True, help="Show the changes and write nothing."),
    click.option("--server", "names", multiple=True, metavar="NAME", help="Only this server. Repeatable."),
    cache_dir_option,
)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, type=click.Path(readable=False), metavar="[FILE]... [PROXY OPTIONS]")
@click.option("--remote", is_flag=True, help="Also convert URL entries, each once a connection to it has worked.")
@_shared_options
def wrap(
    words: tuple[str, ...], remote: bool, yes: bool, dry_run: bool, names: tuple[str, ...], cache_dir: Path
) -> None:
    """Put the servers in your clients' configs behind mcp-cache.

    With no FILE, finds your own configs; a project's config is changed only when named. Shows the
    changes, asks, and keeps a backup. Proxy options (see mcp-cache --help) go into each entry.

    \b
    Examples:
      mcp-cache wrap
      mcp-cache wrap .mcp.json --server playwright --max-tokens 9000
    """
    paths, options = _separate(list(words))
    if click.get_current_context().get_parameter_source("cache_dir") is ParameterSource.COMMANDLINE:
        options += ["--cache-dir", str(cache_dir)]
    executable, found = program.own_path(), _locate(paths)
    if re.search("[\ud800-\udfff]", "".join([executable, *options])):
        raise UserError("An option or the path of mcp-cache is not valid Unicode, so a config cannot hold it.")
    if any(location.shared for location in found) and any(map(diff.has_url_secret, options)):
        raise UserError("A project's config is shared, so keep URLs with a login out of it: use MCP_CACHE_STORE.")

    asked = Wrapping(executable, options, remote)
    batch = _Batch(found, names, partial(plan_wrap, asked=asked), advice.wrap_notes)
    if program.is_temporary(executable):
        _say(f"Warning: this mcp-cache lives in a cache that may be cleared. {program.INSTALL_ADVICE}")
    # Connecting sends the entry's headers, with this shell's variables in them, so it waits for consent.
    proven = [_proven(plan, names, asked, cache_dir) for plan in batch.agreed("Wrap", yes=yes, dry_run=dry_run)]
    written = batch.write("Wrapped", proven, cache_dir)
    for rules in advice.approval_rules(written):
        click.echo(f"\n{printable(rules)}")
    if written and not yes and sys.stdin.isatty():
        _offer_vocabulary(cache_dir)
    batch.finish()


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[FILE]...")
@_shared_options
def unwrap(paths: tuple[str, ...], yes: bool, dry_run: bool, names: tuple[str, ...], cache_dir: Path) -> None:
    """Undo wrap, and keep any edits made since.

    With no FILE, finds your own configs; a project's config is changed only when named.

    \b
    Examples:
      mcp-cache unwrap
      mcp-cache unwrap .mcp.json --server playwright
    """
    batch = _Batch(_locate(paths), names, plan_unwrap, lambda plan: ())
    batch.write("Unwrapped", batch.agreed("Unwrap", yes=yes, dry_run=dry_run), cache_dir)
    batch.finish()


class _Batch:
    """Shows the plan for each file, then writes them. One file's failure does not stop the others."""

    def __init__(
        self,
        found: list[Location],
        names: tuple[str, ...],
        make_plan: Callable[[Location, files.ConfigFile, tuple[str, ...], Grammar], Plan],
        notes: Callable[[Plan], Iterable[str]],
    ) -> None:
        self.plans: list[Plan] = []
        self.failures: list[str] = []
        for location in found:
            try:
                self.plans.append(make_plan(location, files.read(location.path), names, _GRAMMAR))
            except files.ConfigError as error:
                self._fail(location, error)
        self._check_names(names)
        for plan in self.plans:
            if plan.servers or not names:
                _show(plan, notes(plan))

    def agreed(self, verb: str, *, yes: bool, dry_run: bool) -> list[Plan]:
        """Ask, and return the plans to carry out."""
        pending = [plan for plan in self.plans if plan.changes]
        if not pending:
            if self.plans:
                _say(f"Nothing to {verb.lower()}.")
            return []
        if dry_run or not (yes or _confirm(f"{verb} {_count_servers(pending)}?")):
            _say("Nothing was written.")
            return []
        return pending

    def write(self, verb: str, plans: list[Plan], cache_dir: Path) -> list[Plan]:
        """Return the plans that were carried out."""
        written = []
        for plan in (plan for plan in plans if plan.changes):
            try:
                backup = files.replace(plan.file, plan.config.text, cache_dir)
            except files.ConfigError as error:
                self._fail(plan.location, error)
            else:
                _say(f"Wrote {_short(plan.location.path)} (backup: {_short(backup)})")
                written.append(plan)
        if written:
            _say(f"{verb} {_count_servers(written)}. Restart the client to apply this.", bold=True)
        return written

    def finish(self) -> None:
        if self.failures:
            raise UserError(_escape_line_feeds(" ".join(self.failures)))

    def _fail(self, location: Location, error: files.ConfigError) -> None:
        self.failures.append(f"{_short(location.path)} was left alone: {error}.")

    def _check_names(self, names: tuple[str, ...]) -> None:
        present = {server.name for plan in self.plans for server in plan.servers}
        if unknown := [name for name in names if name not in present]:
            self.failures.append(f"No server is called {', '.join(unknown)}. To list them: mcp-cache wrap --dry-run")
            self.finish()


def _separate(words: list[str]) -> tuple[list[str], list[str]]:
    """Tell files from proxy options, which may come in any order."""
    paths: list[str] = []
    options: list[str] = []
    while words:
        # The proxy's parser stops at the first word that is not an option, and wants to find one.
        # An option at the end that lacks its value takes the first of these two.
        found, rest = split_proxy_args([*words, "(nothing)", "(nothing)"])
        if len(rest) < 2:
            raise click.UsageError(f"Option {words[-1]} needs a value.")
        options += found
        words = rest[:-2]
        if words:
            paths.append(words.pop(0))
    return paths, options


def _server_command(args: list[str]) -> list[str]:
    try:
        return split_proxy_args(args)[1]
    except click.UsageError:
        return []


_GRAMMAR = Grammar(_server_command, SUBCOMMANDS)


def _proven(plan: Plan, names: tuple[str, ...], asked: Wrapping, cache_dir: Path) -> Plan:
    """The plan without the remote servers that cannot be reached through the proxy."""
    unreachable = {}
    for change in plan.changes:
        if connection := change.connection:
            from mcp_cache_proxy.clients.remote import prove_connection

            _say(f"Connecting to {change.server.label}…")
            try:
                prove_connection(connection.url, connection.variables, cache_dir)
            except UserError as error:
                unreachable[change.server.label] = str(error)
                _say(f"Skipped {change.server.label}: {error}", color="yellow")
    if not unreachable:
        return plan
    return plan_wrap(plan.location, plan.file, names, _GRAMMAR, replace(asked, unreachable=unreachable))


def _locate(paths: Iterable[str]) -> list[Location]:
    found = [locations.identify(Path(path)) for path in paths] or locations.find_user_configs()
    if not found:
        command = click.get_current_context().command.name
        raise UserError(f"Found no MCP client's config in your home folder. Name one: mcp-cache {command} FILE")
    return locations.without_repeats(found)


def _show(plan: Plan, notes: Iterable[str]) -> None:
    location = plan.location
    _say(_short(location.path) + (f" ({location.client})" if location.client else ""), bold=True)
    for line in diff.diff_lines(plan):
        _say(line, color=_DIFF_COLOURS[line[0]])
    for server, reason in plan.refusals:
        _say(f"Skipped {server.label}: {reason}.", color="yellow")
    for note in notes:
        _say(note)
    if not plan.servers:
        _say("No servers.")
    elif location.shared and any(change.new_head for change in plan.changes):
        _say("This file belongs to a project: everyone who uses it needs mcp-cache on their PATH.")
    click.echo()


def _confirm(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo()
        raise UserError("Nothing was written, as there is no terminal to ask on. Add --yes.") from None


def _offer_vocabulary(cache_dir: Path) -> None:
    question = "\nDownload the tokenizer's vocabulary (1.7 MB), to count tokens instead of estimating them?"
    if not tokens.has_vocabulary(cache_dir) and click.confirm(question, default=True):
        try:
            tokens.download_vocabulary(cache_dir)
        except UserError as error:
            _say(f"{error} The proxy works without it. To try again: mcp-cache doctor --download tokenizer")


def _count_servers(plans: list[Plan]) -> str:
    count = sum(len(plan.changes) for plan in plans)
    return f"{count} server" if count == 1 else f"{count} servers"


def _short(path: Path) -> str:
    return str("~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path)


def _say(text: str, color: str | None = None, bold: bool = False) -> None:
    click.echo(styled(_escape_line_feeds(text), color, bold))


def _escape_line_feeds(text: str) -> str:
    """A name in a config must not pass for a line of the diff."""
    return text.replace("\n", "\\n")
