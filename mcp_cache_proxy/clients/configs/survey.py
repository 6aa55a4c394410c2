"""Reports the state of the user's configs, and changes nothing."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mcp_cache_proxy.clients.configs import files, program
from mcp_cache_proxy.clients.configs.locations import find_user_configs
from mcp_cache_proxy.clients.configs.servers import Server, find_servers


@dataclass(frozen=True)
class ServerStatus:
    name: str
    state: Literal["wrapped", "unwrapped", "remote"]
    missing_executable: str | None = None
    """The path that a wrapped entry starts mcp-cache from, if nothing is there. Wrapping again mends it."""


@dataclass(frozen=True)
class ConfigStatus:
    client: str
    path: Path
    servers: tuple[ServerStatus, ...] = ()
    error: str | None = None
    """Why the file could not be read, such as `line 4 is not valid JSON: …`."""


def survey_configs() -> list[ConfigStatus]:
    """One status for each of the user's own configs that exists. Names and errors are raw text from those files."""
    statuses = []
    for location in find_user_configs():
        assert location.client is not None
        try:
            servers = find_servers(files.read(location.path).config.data)
        except files.ConfigError as error:
            statuses.append(ConfigStatus(location.client, location.path, error=str(error)))
        else:
            statuses.append(ConfigStatus(location.client, location.path, tuple(map(_status, servers))))
    return statuses


def _status(server: Server) -> ServerStatus:
    if not server.wrapped:
        return ServerStatus(server.label, "remote" if server.remote else "unwrapped")
    return ServerStatus(server.label, "wrapped", server.argv[0] if program.is_missing(server.argv[0]) else None)
