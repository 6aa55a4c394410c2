"""Finds the server entries in a config's data, whichever client's shape it has."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mcp_cache_proxy.clients.configs.program import count_proxy_words
from mcp_cache_proxy.clients.configs.syntax.document import KeyPath

_SECTIONS: list[KeyPath] = [
    ("mcpServers",),
    ("servers",),
    ("mcp_servers",),
    ("mcp",),
    ("mcp", "servers"),
    ("extensions",),
    ("context_servers",),
]
_URL_KEYS = ("url", "uri", "httpUrl", "serverUrl")
_LOCAL_TYPES = ("stdio", "local")


@dataclass(frozen=True)
class Server:
    name: str
    entry: dict[str, Any]
    command_path: KeyPath = ()
    """Leads to the program, or to a list of the program and its arguments."""
    argv: tuple[str, ...] = ()
    """Empty for a remote server."""
    project: str | None = None
    """The folder that Claude Code confines this entry to."""

    @property
    def label(self) -> str:
        return self.name if self.project is None else f"{self.name} (in {self.project})"

    @property
    def remote(self) -> bool:
        return not self.argv

    @property
    def wrapped(self) -> bool:
        return not self.remote and count_proxy_words(self.argv) > 0


def value_at(data: Any, path: KeyPath) -> Any:
    """What `data` holds at `path`, or None."""
    for step in path:
        if isinstance(data, list) and isinstance(step, int):
            data = data[step]
        else:
            data = data.get(step) if isinstance(data, dict) else None
    return data


def find_servers(data: Any) -> list[Server]:
    """The local and remote servers. Entries that are neither, such as a client's built-in extensions, are left out."""
    return [server for found in _entries(data) if (server := _read(*found))]


def find_commandless(data: Any) -> list[str]:
    """The names of entries that ought to have a command or a URL, and have neither."""
    return [
        name
        for name, entry, path, project in _entries(data)
        if entry.get("type", "stdio") in _LOCAL_TYPES
        and path not in _SECTIONS
        and not _read(name, entry, path, project)
    ]


def _entries(data: Any) -> Iterator[tuple[str, dict[str, Any], KeyPath, str | None]]:
    """Each entry's name, table, path and project."""
    sections: list[tuple[KeyPath, str | None]] = [(path, None) for path in _SECTIONS]
    if isinstance(projects := value_at(data, ("projects",)), dict):
        sections += [(("projects", project, "mcpServers"), project) for project in projects]
    for path, project in sections:
        section = value_at(data, path)
        if isinstance(section, dict):
            for name, entry in section.items():
                if isinstance(entry, dict):
                    yield name, entry, (*path, name), project
        elif isinstance(section, list):
            for index, entry in enumerate(section):
                if isinstance(entry, dict):
                    yield str(entry.get("name", f"#{index + 1}")), entry, (*path, index), project


def _read(name: str, entry: dict[str, Any], path: KeyPath, project: str | None) -> Server | None:
    holder, key = entry, "cmd" if "cmd" in entry else "command"
    if isinstance(entry.get("transport"), dict):  # Cline
        holder, path = entry["transport"], (*path, "transport")
    elif isinstance(entry.get("command"), dict):  # Older releases of Zed
        holder, path, key = entry["command"], (*path, "command"), "path"

    command = holder.get(key)
    has_url = any(holder.get(url_key) for url_key in _URL_KEYS)
    if has_url and (not command or holder.get("type", "stdio") not in _LOCAL_TYPES):
        return Server(name, entry, project=project)
    if isinstance(command, str):
        args = holder.get("args")
        command = [command, *(args if isinstance(args, list) else [])]
    if isinstance(command, list) and command and command[0]:
        return Server(name, entry, (*path, key), tuple(map(str, command)), project)
    return None
