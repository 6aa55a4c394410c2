"""Decides what wrapping or unwrapping does to each server of a file. Nothing is written here."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from mcp_cache_proxy.clients.configs import editing, program, remote
from mcp_cache_proxy.clients.configs.files import ConfigFile
from mcp_cache_proxy.clients.configs.locations import Location
from mcp_cache_proxy.clients.configs.servers import Server, find_servers
from mcp_cache_proxy.clients.configs.syntax.config_text import ConfigText, NotEditable
from mcp_cache_proxy.clients.configs.url_entries import Connection

MINIMAL = ("--tools", "minimal")


@dataclass(frozen=True)
class Grammar:
    """What this package needs to know of the proxy's command line."""

    server_command: Callable[[list[str]], list[str]]
    """Gives what follows the proxy's options; nothing if they are not valid."""
    subcommands: Collection[str]

    def split(self, server: Server) -> tuple[list[str], list[str]]:
        """The words that start the proxy, and the server's own command. Raises `NotEditable`."""
        argv = list(server.argv)
        if not server.wrapped:
            return [], argv
        command = self.server_command(argv[program.count_proxy_words(argv) :])
        head = argv[: len(argv) - len(command)]
        if not command or (command[0] in self.subcommands and head[-1] != "--"):
            raise NotEditable("it runs mcp-cache without a server's command, or with options that are not valid")
        return head, command


@dataclass(frozen=True)
class EntryChange:
    server: Server
    command: list[str]
    """The server's own command, which stays as it is."""
    old_head: list[str]
    new_head: list[str]
    """The words before that command; none for an unwrapped server."""
    connection: Connection | None = None
    """Of a remote server that is being converted: this must be seen to work first."""


@dataclass
class Plan:
    location: Location
    file: ConfigFile
    config: ConfigText
    """The file as it will be."""
    servers: list[Server]
    """The servers that were asked for."""
    changes: list[EntryChange] = field(default_factory=list)
    refusals: list[tuple[Server, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Wrapping:
    """What `wrap` was asked for."""

    executable: str
    options: list[str]
    remote: bool = False
    unreachable: Mapping[str, str] = field(default_factory=dict)
    """By their labels, the remote servers that a connection has failed for, with the reasons."""


def plan_wrap(location: Location, file: ConfigFile, names: Collection[str], grammar: Grammar, asked: Wrapping) -> Plan:
    """Wrap the servers called `names`, or all of them.

    A wrapped server is left as it is, unless new options replace its own or its mcp-cache cannot start.
    """
    plan = _empty_plan(location, file, names)
    for server in plan.servers:
        if asked.remote or not server.remote:
            with _refusing(plan, server):
                _wrap(plan, server, grammar, asked)
    return plan


def plan_unwrap(location: Location, file: ConfigFile, names: Collection[str], grammar: Grammar) -> Plan:
    """Unwrap the servers called `names`, or all of them."""
    plan = _empty_plan(location, file, names)
    for server in reversed(plan.servers):  # In TOML one entry's tables may lie around another's.
        if server.wrapped:
            with _refusing(plan, server):
                head, command = grammar.split(server)
                if len(command) == 1 and remote.stands_for_url(server):
                    plan.config = remote.restore(plan.config, server, head)
                else:
                    plan.config = editing.strip(plan.config, server, len(head))
                plan.changes.insert(0, EntryChange(server, command, head, []))
    return plan


def _empty_plan(location: Location, file: ConfigFile, names: Collection[str]) -> Plan:
    servers = [server for server in find_servers(file.config.data) if not names or server.name in names]
    return Plan(location, file, file.config, servers)


@contextlib.contextmanager
def _refusing(plan: Plan, server: Server) -> Iterator[None]:
    try:
        yield
    except NotEditable as reason:
        plan.refusals.append((server, str(reason)))


def _wrap(plan: Plan, server: Server, grammar: Grammar, asked: Wrapping) -> None:
    head, command = grammar.split(server)
    count = program.count_proxy_words(head) if head else 0
    start, options = _start(plan, server, head[:count], asked), [word for word in head[count:] if word != "--"]
    if not head or (asked.options and options not in (asked.options, [*asked.options, *MINIMAL])):
        chosen = any(word.partition("=")[0] == MINIMAL[0] for word in asked.options)
        options = [*asked.options, *MINIMAL] if not chosen and _has_all_tools(plan, server, asked) else asked.options
    elif start == head[:count]:
        return

    if server.remote:
        if server.label in asked.unreachable:
            raise NotEditable(asked.unreachable[server.label])
        plan.config, connection = remote.convert(plan.config, server, plan.location, [*start, *options])
        plan.changes.append(EntryChange(server, [connection.url], [], [*start, *options], connection))
        return
    if not head and _holds_arguments(command[0]):
        raise NotEditable("its command holds arguments; move them to args")
    config = editing.strip(plan.config, server, len(head)) if head else plan.config
    needs_dashes = command[0] in grammar.subcommands or command[0].startswith("-")
    # The dashes also record that an empty `args` was there before us, for `editing.strip`.
    dashes = ["--"] if needs_dashes or editing.has_empty_args(config, server) else []
    words = [*start, *options, *dashes]
    plan.config = editing.prepend(config, server, words)
    plan.changes.append(EntryChange(server, command, head, words))


def _start(plan: Plan, server: Server, present: list[str], asked: Wrapping) -> list[str]:
    """The words that start mcp-cache: those that are `present`, if they can."""
    works = bool(present) and not program.is_missing(present[0])
    if "PYTHONHOME" not in server.variables:
        return present if works else [program.NAME if plan.location.shared else asked.executable]
    if works and {"-E", "-I"} & set(present):
        return present
    if plan.location.shared:
        raise NotEditable("its PYTHONHOME would stop mcp-cache, and the way round needs a path of this machine")
    return program.isolated_command()


def _has_all_tools(plan: Plan, server: Server, asked: Wrapping) -> bool:
    """Whether the model that sees this server already gets all of our tools from another."""
    waiting = {later.label for later in plan.servers[plan.servers.index(server) :]} if asked.options else ()
    return any(
        other.wrapped
        and other.enabled
        and other.project in (None, server.project)
        and other.label not in waiting
        and not is_minimal(other.argv)
        for other in find_servers(plan.config.data)
    )


def is_minimal(words: Sequence[str]) -> bool:
    return MINIMAL in pairwise(words) or "=".join(MINIMAL) in words


def _holds_arguments(command: str) -> bool:
    """Some clients split `npx -y server` themselves, but the proxy would take it for one program's name."""
    words = command.split()
    if len(words) < 2 or os.path.exists(command):
        return False
    is_path = any(mark in words[0] for mark in "/\\$%")
    return not is_path or os.path.isfile(words[0]) or any(word.startswith("--") for word in words)
