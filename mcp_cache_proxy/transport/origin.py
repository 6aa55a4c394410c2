"""Asking a listed host whether a page has changed. The repeat-call cache opens no other connection."""

import contextlib
import http.client
import time
from collections.abc import Callable
from email.message import Message
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from mcp_cache_proxy import __version__
from mcp_cache_proxy.reuse.answers import Validator
from mcp_cache_proxy.reuse.urls import DEFAULT_PORTS, Hosts

TIMEOUT_SECONDS = 3

_MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_NO_HEAD = (HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_GONE = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)


class PageState(NamedTuple):
    """Any failure gives the defaults, which say nothing."""

    validator: Validator | None = None
    """The one that holds now."""
    unchanged: bool = False
    changed: bool = False
    forbids_keeping: bool = False


def probe(url: str, known: Validator | None, hosts: Hosts, conceal: Callable[[str], str]) -> PageState:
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
            if status not in _REDIRECTS or not headers["Location"]:
                return _state_of(status, headers, known, place)
            url = urljoin(url, headers["Location"])
    return PageState()


def _state_of(status: int, headers: Message, known: Validator | None, place: str) -> PageState:
    if status in _GONE:
        return PageState(changed=known is not None)
    if status not in (HTTPStatus.OK, HTTPStatus.NOT_MODIFIED):
        return PageState()
    if "no-store" in _items(headers, "Cache-Control") or "*" in _items(headers, "Vary"):
        return PageState(forbids_keeping=True)
    if known is None:
        return PageState(_validator(headers, place) if status == HTTPStatus.OK else None)
    version = headers["ETag" if known.header == "If-None-Match" else "Last-Modified"] or known.value
    changed = known.place != place or version.removeprefix("W/") != known.value.removeprefix("W/")
    if status == HTTPStatus.NOT_MODIFIED and not changed:
        return PageState(known, unchanged=True)
    return PageState(_validator(headers, place), changed=changed)


def _items(headers: Message, name: str) -> set[str]:
    return {item.strip().lower() for value in headers.get_all(name, []) for item in value.split(",")}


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
