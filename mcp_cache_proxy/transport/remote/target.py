"""The server's URL and the user's headers, checked once."""

import contextlib
import ipaddress
import os
import re
from collections.abc import Iterator, Sequence

import httpx2

from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.log import log
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.transport.remote.failures import RemoteError

HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
"""A token of RFC 9110."""

_VARIABLE = re.compile(r"\$\{ (?P<name> \w++ ) (?: :- (?P<default> [^${}]*+ ) )? \}", re.VERBOSE)
_FRAMING_HEADERS = ("content-length", "transfer-encoding")
_PORTS = range(1, 1 << 16)


class Target:
    """Raises UserError. No message quotes a header's value, or more of the URL than its host: both may be keys."""

    def __init__(self, url: str, settings: Settings) -> None:
        self.url = _parse_url(url)
        self.host = self.url.netloc.decode()
        self.headers = _parse_headers([*settings.headers, *_filled(settings.header_templates)])
        self.has_credentials = bool(self.headers or self.url.userinfo)
        self.has_own_authorization = "authorization" in self.headers or bool(self.url.userinfo)
        if self.has_credentials:
            self.require_privacy()

    def require_privacy(self) -> None:
        if self.url.scheme == "http" and not _is_loopback(self.url.host):
            raise RemoteError(f"Headers, passwords and tokens are not sent to {self.host} over plain http. Use https.")

    def same_origin(self, url: httpx2.URL) -> bool:
        return (url.scheme, url.netloc) == (self.url.scheme, self.url.netloc)


def _parse_url(text: str) -> httpx2.URL:
    with contextlib.suppress(httpx2.InvalidURL, UnicodeError):
        url = httpx2.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and (url.port is None or url.port in _PORTS):
            return url.copy_with(fragment=None, raw_path=url.raw_path)  # An empty path becomes "/".
    raise UserError("The server's URL is not valid. It should look like https://example.com/mcp.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _parse_headers(lines: Sequence[str]) -> httpx2.Headers:
    headers = []
    for number, line in enumerate(filter(str.strip, lines), 1):
        name, colon, value = (piece.strip() for piece in line.partition(":"))
        if not (colon and HEADER_NAME.fullmatch(name)):
            raise UserError(f"Header {number} is not written as 'NAME: VALUE'.")
        if not value.replace("\t", " ").isprintable():
            raise UserError(f"The value of the header {name} has a line break or a control character.")
        if name.lower() in _FRAMING_HEADERS:
            raise UserError(f"The header {name} cannot be set: it follows from each message.")
        headers.append((name.encode(), value.encode()))
    return httpx2.Headers(headers)


def _filled(templates: Sequence[str]) -> Iterator[str]:
    def value_of(variable: re.Match[str]) -> str:
        return os.environ.get(variable["name"]) or variable["default"] or ""

    for template in templates:
        required = [variable["name"] for variable in _VARIABLE.finditer(template) if variable["default"] is None]
        if unset := [name for name in required if not os.environ.get(name)]:
            log(f"a header is left out, because {unset[0]} is not set")
        else:
            yield _VARIABLE.sub(value_of, template)
