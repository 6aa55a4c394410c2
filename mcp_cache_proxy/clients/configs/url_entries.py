"""Reads a remote server's entry, however its client writes it, into the variables that tell the proxy the same."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from mcp_cache_proxy.clients.configs.locations import CLAUDE_CODE, CURSOR, GEMINI
from mcp_cache_proxy.clients.configs.servers import URL_KEYS, value_at
from mcp_cache_proxy.clients.configs.syntax.config_text import NotEditable

HEADER, HEADER_TEMPLATE, CLIENT_SECRET = "MCP_CACHE_HEADER", "MCP_CACHE_HEADER_TEMPLATE", "MCP_CACHE_CLIENT_SECRET"
_CLIENT_ID, _SCOPE, _PORT = "MCP_CACHE_CLIENT_ID", "MCP_CACHE_SCOPE", "MCP_CACHE_CALLBACK_PORT"

# Each variable, and the places where clients keep its value.
SIGN_IN_PLACES: dict[str, list[tuple[str, ...]]] = {
    _CLIENT_ID: [("oauth", "clientId"), ("oauth", "client_id"), ("oauthClientId",), ("auth", "CLIENT_ID")],
    CLIENT_SECRET: [("oauth", "clientSecret"), ("auth", "CLIENT_SECRET")],
    _SCOPE: [("oauth", "scopes"), ("oauth", "scope"), ("scopes",), ("oauthScopes",), ("auth", "scopes")],
    _PORT: [
        ("oauth", "callbackPort"),
        ("oauth", "callback_port"),
        ("auth", "redirectPort"),
        ("oauth", "redirectUri"),
        ("oauth", "callback_url"),
    ],
}
HEADER_KEYS = ("headers", "http_headers")
CONNECTION_KEYS = (
    "type",
    *URL_KEYS,
    *HEADER_KEYS,
    *("env_http_headers", "bearer_token_env_var", "oauthPublicClient"),
    *dict.fromkeys(place[0] for places in SIGN_IN_PLACES.values() for place in places),
)
"""All that says how to reach a remote server, and has no place in a local one's entry."""

_BEYOND_THE_PROXY = (
    "headersHelper",
    "authProviderType",
    "oauth_resource",
    "oauthGrantType",
    "requestOptions",
    "apiKey",
)

_BRACED = r"\$\{(?P<name>\w+)(?::-(?P<default>[^}]*))?\}"
_BRACED_OR_BARE = rf"{_BRACED}|\$(?P<bare>[A-Za-z_]\w*)"
_EDITORS = r"\$\{env:(?P<name>\w+)\}"
# The variables that a client fills in, in a local server's arguments and environment as in a remote one's headers.
_VARIABLES = {
    CLAUDE_CODE: _BRACED,
    GEMINI: _BRACED_OR_BARE,
    "Copilot CLI": _BRACED_OR_BARE,
    "opencode": r"\{env:(?P<name>\w+)\}",
    CURSOR: _EDITORS,
    "VS Code": _EDITORS,
}
_ANY_VARIABLE = re.compile(r"\$\{[^}]{0,200}\}|\{(?:env|file):[^}]{0,200}\}")
_SECRET_NAME = re.compile(r"key|token|secret|passw|auth|sig|credential", re.IGNORECASE)
_SECRET_SEGMENT = re.compile(r"(?=[^/]*\d)[^/]{32,}")


class Connection(NamedTuple):
    """As the proxy will get it, with the client's variables filled in."""

    url: str
    variables: dict[str, str]


def variables_for(table: dict[str, Any]) -> dict[str, str]:
    """The client's own variables stay as they are written. Raises NotEditable."""
    if key := next((key for key in _BEYOND_THE_PROXY if key in table), None):
        raise NotEditable(f"mcp-cache has nothing like its {key}")
    headers = [f"{name}: {value}" for key in HEADER_KEYS for name, value in _table(table, key).items()]
    templates = [f"{name}: ${{{variable}}}" for name, variable in _table(table, "env_http_headers").items()]
    if bearer := table.get("bearer_token_env_var"):
        templates.append(f"Authorization: Bearer ${{{bearer}}}")
    if not all(line.isprintable() for line in headers + templates):
        raise NotEditable("one of its headers holds a control character")
    found = {HEADER: "\n".join(headers), HEADER_TEMPLATE: "\n".join(templates)} | dict(_sign_in(table))
    return {name: value for name, value in found.items() if value}


def forwarded(table: dict[str, Any]) -> list[str]:
    """The variables that Codex must pass on, since it fills in none itself."""
    names = [*_table(table, "env_http_headers").values(), table.get("bearer_token_env_var")]
    return [str(name) for name in names if name]


def connection_for(url: str, variables: dict[str, str], client: str | None) -> Connection:
    """Raises NotEditable."""
    filled = {name: value if name == HEADER_TEMPLATE else _filled(value, client) for name, value in variables.items()}
    connection = Connection(_filled(url, client), filled)
    try:
        parts = urlsplit(connection.url)
    except ValueError:
        raise NotEditable("its URL is not valid") from None
    if parts.scheme not in ("http", "https"):
        raise NotEditable("its URL does not start with http:// or https://")
    has_secret = any(_SECRET_NAME.search(name) for name, _ in parse_qsl(parts.query))
    if has_secret or "@" in parts.netloc or any(map(_SECRET_SEGMENT.fullmatch, parts.path.split("/"))):
        raise NotEditable("its URL seems to hold a secret, which a command line would show to other users")
    return connection


def _sign_in(table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for variable, places in SIGN_IN_PLACES.items():
        value = next(filter(None, (value_at(table, place) for place in places)), "")
        text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
        if variable == _PORT and text and not text.isdecimal():
            if not (port := re.match(r"http://(?:localhost|127\.0\.0\.1):(\d+)", text)):
                raise NotEditable("its sign-in returns to an address that is no port of this machine")
            text = port[1]
        yield variable, text


def _table(table: dict[str, Any], key: str) -> dict[str, Any]:
    value = table.get(key) or {}
    if not isinstance(value, dict):
        raise NotEditable(f"its {key} is not a table of names and values")
    return value


def _filled(text: str, client: str | None) -> str:
    def value(found: re.Match[str]) -> str:
        groups = found.groupdict()
        name = groups["name"] or groups["bare"]
        filling = os.environ.get(name) or groups.get("default")
        if filling is None:
            raise NotEditable(f"it uses the variable {name}, which is not set here; set it and run this again")
        return filling

    pattern = _VARIABLES.get(client or CLAUDE_CODE)
    if unknown := _ANY_VARIABLE.search(re.sub(pattern, "", text) if pattern else text):
        raise NotEditable(f"only its client can fill in {unknown[0]}, so the connection cannot be tried")
    return re.sub(pattern, value, text) if pattern else text
