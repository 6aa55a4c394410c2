"""Turns a remote server's entry into one that starts the proxy, and back, byte for byte.

The way back needs no backup. The entry carries, in one variable, the fields that it lost, and a patch that gives the
restored entry its old layout. The patch only points at the URL and the headers, so it holds no second copy of a secret.
"""

import base64
import contextlib
import copy
import json
import zlib
from typing import Any, NamedTuple

from mcp_cache_proxy.clients.configs import editing, url_entries
from mcp_cache_proxy.clients.configs.locations import Location
from mcp_cache_proxy.clients.configs.servers import Server, value_at
from mcp_cache_proxy.clients.configs.syntax.config_text import ConfigText, KeyPath, NotEditable, ParseError
from mcp_cache_proxy.clients.configs.url_entries import CLIENT_SECRET, HEADER, HEADER_KEYS, Connection
from mcp_cache_proxy.transport import is_url

UNDO = "MCP_CACHE_UNWRAP"

_FORWARDED = "env_vars"


class _Style(NamedTuple):
    """How a client writes its entries."""

    client: str | None = None
    command: str = "command"
    has_args: bool = True
    env: str = "env"
    local_type: str = "stdio"
    remote_type: str | None = "http"
    url: str = "url"
    headers: str = "headers"


# By the section that the servers are in, which tells these clients apart in a file of any name.
_STYLES: dict[object, _Style] = {
    "mcp": _Style("opencode", has_args=False, env="environment", local_type="local", remote_type="remote"),
    "mcp_servers": _Style("Codex", remote_type=None, headers="http_headers"),
    "extensions": _Style("goose", command="cmd", env="envs", remote_type="streamable_http", url="uri"),
    "context_servers": _Style("Zed", remote_type=None),
}


class _Undo(NamedTuple):
    url_key: str
    fields: dict[str, Any]
    """With nothing in place of each secret."""
    before: int = 0
    after: int = 0
    """How many characters the patch covers on each side of the URL's key."""
    patch: str = ""


def stands_for_url(server: Server) -> bool:
    """Whether a wrapped entry reaches a remote server. A client's variable may stand for the start of its URL."""
    return UNDO in server.variables or is_url(server.argv[-1])


def is_convertible(config: ConfigText, server: Server, location: Location) -> bool:
    try:
        convert(config, server, location, ["mcp-cache"])
    except NotEditable:
        return False
    return True


def convert(config: ConfigText, server: Server, location: Location, words: list[str]) -> tuple[ConfigText, Connection]:
    """Start the proxy with `words` in place of connecting. Raises NotEditable."""
    path, style = server.command_path, _style(server)
    table: dict[str, Any] = value_at(config.data, path[:-1])
    url, variables = str(table[str(path[-1])]), url_entries.variables_for(table)
    if not server.enabled:
        raise NotEditable("it is turned off")
    connection = url_entries.connection_for(url, variables, style.client or location.client)

    def converted(undo: _Undo) -> ConfigText:
        fields: dict[str, Any] = {"type": style.local_type} if "type" in table else {}
        argv = [*words, url]
        fields |= {style.command: argv[0], "args": argv[1:]} if style.has_args else {style.command: argv}
        fields[style.env] = (table.get(style.env) or {}) | variables | {UNDO: _encoded(json.dumps(undo).encode())}
        if names := url_entries.forwarded(table):
            fields[_FORWARDED] = names
        return editing.replace_fields(config, path, [*url_entries.CONNECTION_KEYS, *fields], fields)

    undo = _Undo(str(path[-1]), _without_secrets(table, path, style))
    restored = _with_url(converted(undo), (*path[:-1], style.command), style, url, undo)
    return converted(_with_patch(undo, restored, path, config.text)), connection


def restore(config: ConfigText, server: Server, head: list[str]) -> ConfigText:
    """Undo `convert`, or what a user did like it by hand. `head` is all before the URL. Raises NotEditable."""
    style = _style(server)
    table: dict[str, Any] = value_at(config.data, server.command_path[:-1])
    undo = _undo_in(table, style, head)
    restored = _with_url(config, server.command_path, style, server.argv[-1], undo)
    at = restored.field((*server.command_path[:-1], undo.url_key)).key.start
    start, end = max(at - undo.before, 0), at + undo.after
    # An entry that was edited since no longer matches the patch, and keeps the new layout.
    with contextlib.suppress(zlib.error, ValueError, ParseError):
        original = zlib.decompressobj(zdict=restored.text[start:end].encode()).decompress(_decoded(undo.patch))
        patched = type(config)(restored.text[:start] + original.decode() + restored.text[end:])
        if patched.data == restored.data:
            return patched
    return restored


def _style(server: Server) -> _Style:
    in_vscode_settings = server.command_path[:2] == ("mcp", "servers")
    return _Style() if in_vscode_settings else _STYLES.get(server.command_path[0], _Style())


def _without_secrets(table: dict[str, Any], path: KeyPath, style: _Style) -> dict[str, Any]:
    fields = {key: copy.deepcopy(table[key]) for key in table if key in (*url_entries.CONNECTION_KEYS, style.env)}
    fields |= {key: {} for key in (*HEADER_KEYS, style.env) if key in fields} | {str(path[-1]): ""}
    return _with_client_secret(fields, "")


def _with_client_secret(fields: dict[str, Any], secret: str) -> dict[str, Any]:
    for outer, inner in url_entries.SIGN_IN_PLACES[CLIENT_SECRET]:
        if value_at(fields, (outer, inner)) is not None:
            fields = fields | {outer: fields[outer] | {inner: secret}}
    return fields


def _with_url(config: ConfigText, command_path: KeyPath, style: _Style, url: str, undo: _Undo) -> ConfigText:
    variables = dict(value_at(config.data, (*command_path[:-1], style.env)) or {})
    fields = _with_client_secret(undo.fields, variables.get(CLIENT_SECRET, "")) | {undo.url_key: url}
    if lines := str(variables.get(HEADER, "")).splitlines():
        headers = (line.partition(":") for line in lines if line.strip())
        key = next((key for key in HEADER_KEYS if key in fields), style.headers)
        fields[key] = {name: value.removeprefix(" ") for name, _, value in headers}
    if others := {name: value for name, value in variables.items() if not name.startswith("MCP_CACHE_")}:
        fields[style.env] = others
    return editing.replace_fields(config, command_path, ["type", "args", style.env, _FORWARDED, *fields], fields)


def _with_patch(undo: _Undo, restored: ConfigText, url_path: KeyPath, original: str) -> _Undo:
    text, at = restored.text, restored.field(url_path).key.start
    start = min(_shared_chars(text, original), at)
    tail = min(_shared_chars(text[start:][::-1], original[start:][::-1]), len(text) - at - 1)
    end = len(text) - tail
    compressor = zlib.compressobj(zlib.Z_BEST_COMPRESSION, zdict=text[start:end].encode())
    patch = compressor.compress(original[start : len(original) - tail].encode()) + compressor.flush()
    return undo._replace(before=at - start, after=end - at, patch=_encoded(patch))


def _shared_chars(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _undo_in(table: dict[str, Any], style: _Style, head: list[str]) -> _Undo:
    variables = table.get(style.env) or {}
    if UNDO in variables:
        try:
            return _Undo(*json.loads(_decoded(variables[UNDO])))
        except ValueError, TypeError:
            raise NotEditable(f"its {UNDO} is damaged; change it by hand") from None
    by_option = any(word.startswith(("--header", "--client-id", "--scope", "--callback-port")) for word in head)
    if by_option or variables.keys() & {url_entries.HEADER_TEMPLATE, *url_entries.SIGN_IN_PLACES}:
        raise NotEditable("its headers or sign-in were set up by hand; change it back by hand")
    return _Undo(style.url, {"type": style.remote_type} if style.remote_type else {})


def _encoded(data: bytes) -> str:
    """With no character that a client could take for a variable."""
    return base64.urlsafe_b64encode(data).decode()


def _decoded(text: str) -> bytes:
    return base64.urlsafe_b64decode(text)
