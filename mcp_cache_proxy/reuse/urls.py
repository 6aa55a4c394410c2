"""URLs: when two are the same, and which hosts may be asked about them."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

DEFAULT_PORTS = {"http": 80, "https": 443}

_WEB_URL = re.compile(r"(?ai)(https?)://([^/?#\\\s]*@)?([^/?#\\\s]+)((?:/[^?#]*)?)(?:\?([^#]*))?(#.*)?")
_TRACKER = re.compile(r"(?:utm_\w*|fbclid|gclid|mc_cid|mc_eid)(?:=[^;]*)?")  # Some sites also split at ";".


def is_web_url(text: str) -> bool:
    return _WEB_URL.fullmatch(text) is not None


def normalise(url: str) -> str:
    """Respell only what cannot change the meaning. Nothing is decoded or sorted."""
    if not (found := _WEB_URL.fullmatch(url)):
        return url
    scheme, user, host, path, query, fragment = found.groups()
    scheme = scheme.lower()
    host = (host.lower() if host.isascii() else host).removesuffix(f":{DEFAULT_PORTS[scheme]}")
    kept = [] if query is None else [pair for pair in query.split("&") if not _TRACKER.fullmatch(pair)]
    return f"{scheme}://{user or ''}{host}{path}{'?' if kept else ''}{'&'.join(kept)}{fragment or ''}"


def parse_host(text: str) -> tuple[str, int | None]:
    """The name and port in a `--revalidate` value. Raises ValueError."""
    found = re.fullmatch(r"(?a)(?:([\w.-]+)|\[([0-9a-f:.]+)\])(?::(\d{1,5}))?", text.lower())
    if not found or int(found[3] or 0) > 65535:
        raise ValueError("give one host, such as docs.example.com or localhost:8080, without scheme, path or wildcard")
    return found[1] or found[2], int(found[3]) if found[3] else None


class Hosts:
    def __init__(self, texts: Iterable[str]) -> None:
        self._listed = {parse_host(text) for text in texts}

    def allow(self, url: str) -> bool:
        if not (self._listed and is_web_url(url)):
            return False
        try:
            parts = urlsplit(url)
            port = parts.port or DEFAULT_PORTS[parts.scheme]
        except ValueError:
            return False
        return "@" not in parts.netloc and bool(self._listed & {(parts.hostname, None), (parts.hostname, port)})
