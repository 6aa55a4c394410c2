"""Finds the server entries in a config's data, whichever client's shape it has."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mcp_cache_proxy.clients.configs.program import count_proxy_words
from mcp_cache_proxy.clients.configs.syntax.config_text import KeyPath

_SECTIONS: list[KeyPath] = [
    ("mcpServers",),
    ("servers",),
    ("mcp_servers",),
    ("mcp",),
    ("mcp", "servers"),
    ("extensions",),
    ("context_servers",),
]
URL_KEYS = ("httpUrl", "url", "uri", "serverUrl")
_LOCAL_TYPES = ("stdio", "local")


@dataclass(frozen=True)
class Server:
    name: str
    entry: dict[str, Any]
    command_path: KeyPath
    """Leads to the program, to a list of the program and its arguments, or to a remote server's URL."""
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
    def variables(self) -> set[str]:
        """The names that the entry sets in its server's environment, in upper case as Windows takes them."""
        tables = (self.entry, self.entry.get("transport"), self.entry.get("command"))
        found = (value_at(table, (key,)) for table in tables for key in ("env", "environment", "envs"))
        return {name.upper() for variables in found if isinstance(variables, dict) for name in variables}

    @property
    def enabled(self) -> bool:
        """YAML's scalars are read as text."""
        return self.entry.get("disabled") not in (True, "true") and self.entry.get("enabled") not in (False, "false")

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
    url_key = next((url_key for url_key in URL_KEYS if holder.get(url_key)), None)
    if url_key and (not command or holder.get("type", "stdio") not in _LOCAL_TYPES):
        return Server(name, entry, (*path, url_key), project=project)
    if isinstance(command, str):
        args = holder.get("args")
        command = [command, *(args if isinstance(args, list) else [])]
    if isinstance(command, list) and command and command[0]:
        return Server(name, entry, (*path, key), tuple(map(str, command)), project)
    return None
