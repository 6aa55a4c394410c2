"""Asking a listed host whether a page has changed. The repeat-call cache opens no other connection."""

import contextlib
import http.client
import time
from collections.abc import Callable
from email.message import Message
from email.utils import parsedate_to_datetime
from urllib.parse import quote, urljoin, urlsplit

from mcp_cache_proxy import __version__
from mcp_cache_proxy.reuse.steps import Validator
from mcp_cache_proxy.reuse.urls import DEFAULT_PORTS, Hosts

TIMEOUT_SECONDS = 3

_MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_NO_HEAD = (405, 501)


def probe(
    url: str, known: Validator | None, hosts: Hosts, conceal: Callable[[str], str]
) -> tuple[bool, Validator | None]:
    """Whether `known` still holds, and the validator that holds now. Any failure gives neither."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
        for _ in range(_MAX_REDIRECTS + 1):
            if not hosts.allow(url):
                break
            place = conceal(url)
            # A date, or a short ETag, could also match another page that the redirect now leads to.
            condition = {known.header: known.value} if known and known.place == place else {}
            status, headers = _ask("HEAD", url, condition, deadline)
            if status in _NO_HEAD:
                status, headers = _ask("GET", url, condition, deadline)
            if status == 304 and condition:
                return True, known
            if status not in _REDIRECTS or not headers["Location"]:
                return False, _validator(headers, place) if status == 200 else None
            url = urljoin(url, headers["Location"])
    return False, None


def _ask(method: str, url: str, condition: dict[str, str], deadline: float) -> tuple[int, Message]:
    """The body is never read."""
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    parts = urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), safe="%/?:@!$&'()*+,;=[]")
    port = parts.port or DEFAULT_PORTS[parts.scheme]
    with contextlib.closing(kind(parts.hostname or "", port, timeout=seconds)) as connection:
        connection.request(method, target, headers={"User-Agent": f"mcp-cache/{__version__}"} | condition)
        with connection.getresponse() as response:
            return response.status, response.headers


def _validator(headers: Message, place: str) -> Validator | None:
    if etag := headers["ETag"]:
        return Validator("If-None-Match", etag, place)
    modified, date = headers["Last-Modified"], headers["Date"]
    with contextlib.suppress(TypeError, ValueError):
        # Dates count whole seconds, so a page changed in this second may change again under the same one.
        if parsedate_to_datetime(modified) < parsedate_to_datetime(date):
            return Validator("If-Modified-Since", modified, place)
    return None
