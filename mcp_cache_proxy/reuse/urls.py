"""URLs: when two are the same, and which hosts may be asked about them."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

DEFAULT_PORTS = {"http": 80, "https": 443}

_WEB_URL = re.compile(
    r"""(?aix)
    (?P<scheme> https? ) ://
    (?P<user> [^/?#\\\s]* @ )?
    (?P<host> [^/?#\\\s]+ )
    (?P<path> (?: / [^?#]* )? )
    (?: \? (?P<query> [^#]* ) )?
    (?P<fragment> \# .* )?
    """
)
_HOST = re.compile(r"(?ax) (?: (?P<name> [\w.-]+ ) | \[ (?P<ipv6> [0-9a-f:.]+ ) \] ) (?: : (?P<port> \d{1,5} ) )?")
_MAX_PORT = 65535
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
    found = _HOST.fullmatch(text.lower())
    if not found or int(found["port"] or 0) > _MAX_PORT:
        raise ValueError("give one host, such as docs.example.com or localhost:8080, without scheme, path or wildcard")
    return found["name"] or found["ipv6"], int(found["port"]) if found["port"] else None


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
