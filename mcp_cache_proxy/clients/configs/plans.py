"""Decides what wrapping or unwrapping does to each server of a file. Nothing is written here."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from mcp_cache_proxy.clients.configs import editing, program
from mcp_cache_proxy.clients.configs.files import ConfigFile
from mcp_cache_proxy.clients.configs.locations import Location
from mcp_cache_proxy.clients.configs.servers import Server, find_servers
from mcp_cache_proxy.clients.configs.syntax.document import Document, NotEditable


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
class Change:
    server: Server
    command: list[str]
    """The server's own command, which stays as it is."""
    old_head: list[str]
    new_head: list[str]
    """The words before that command; none for an unwrapped server."""


@dataclass
class Plan:
    location: Location
    file: ConfigFile
    document: Document
    """The file as it will be."""
    servers: list[Server]
    """The servers that were asked for."""
    changes: list[Change] = field(default_factory=list)
    refusals: list[tuple[Server, str]] = field(default_factory=list)


def plan_wrap(
    location: Location, file: ConfigFile, names: Collection[str], grammar: Grammar, executable: str, options: list[str]
) -> Plan:
    """Wrap the local servers called `names`, or all of them.

    A wrapped server is left as it is, unless `options` replace its own or its mcp-cache has gone.
    """
    executable = program.NAME if location.shared else executable

    def edit(document: Document, server: Server, head: list[str], command: list[str]) -> tuple[Document, list[str]]:
        start, kept = [executable], []
        if head:
            count = program.count_proxy_words(head)
            kept = [word for word in head[count:] if word != "--"]
            missing = program.is_missing(head[0])
            if not missing and options in ([], kept):
                return document, head
            start = start if missing else head[:count]
            document = editing.strip(document, server, len(head))
        elif _holds_arguments(command[0]):
            raise NotEditable("its command holds arguments; move them to args")
        needs_dashes = command[0] in grammar.subcommands or command[0].startswith("-")
        # The dashes also record that an empty `args` was there before us, for `editing.strip`.
        dashes = ["--"] if needs_dashes or editing.has_empty_args(document, server) else []
        words = [*start, *(options or kept), *dashes]
        return editing.prepend(document, server, words), words

    return _plan(location, file, names, grammar, edit)


def plan_unwrap(location: Location, file: ConfigFile, names: Collection[str], grammar: Grammar) -> Plan:
    """Unwrap the servers called `names`, or all of them."""

    def edit(document: Document, server: Server, head: list[str], command: list[str]) -> tuple[Document, list[str]]:
        return editing.strip(document, server, len(head)) if head else document, []

    return _plan(location, file, names, grammar, edit)


def _plan(
    location: Location,
    file: ConfigFile,
    names: Collection[str],
    grammar: Grammar,
    edit: Callable[[Document, Server, list[str], list[str]], tuple[Document, list[str]]],
) -> Plan:
    servers = [server for server in find_servers(file.document.data) if not names or server.name in names]
    plan = Plan(location, file, file.document, servers)
    for server in servers:
        if server.remote:
            continue
        try:
            head, command = grammar.split(server)
            plan.document, new_head = edit(plan.document, server, head, command)
        except NotEditable as reason:
            plan.refusals.append((server, str(reason)))
        else:
            if new_head != head:
                plan.changes.append(Change(server, command, head, new_head))
    return plan


def _holds_arguments(command: str) -> bool:
    """Some clients split `npx -y server` themselves, but the proxy would take it for one program's name."""
    words = command.split()
    if len(words) < 2 or os.path.exists(command):
        return False
    is_path = any(mark in words[0] for mark in "/\\$%")
    return not is_path or os.path.isfile(words[0]) or any(word.startswith("--") for word in words)
