"""The address that `--store` gives. It may hold a password, so no message repeats it.

It is checked before the server starts, which should not wait for the store's libraries.
"""

import importlib.util
import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from mcp_cache_proxy.support.errors import UserError

_USUAL_PORT = 6379
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


class RedisAddress(NamedTuple):
    host: str
    port: int
    database: int
    username: str | None
    password: str | None
    tls: bool
    tls_files: dict[str, str]
    salt: str

    def __repr__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def check_store_url(url: str) -> RedisAddress:
    """Raises UserError if the URL is malformed or redis-py is missing. It neither imports redis-py nor connects."""
    address = _parse(url)
    if importlib.util.find_spec("redis") is None:
        raise UserError(
            "--store needs the redis extra. In a checkout of mcp-cache, run `pipx install --force '.[redis]'` "
            "or `pip install '.[redis]'`."
        )
    return address


def _parse(url: str) -> RedisAddress:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:  # Its message may quote a part of the password.
        raise _malformed("its host or port cannot be read") from None
    if parts.scheme not in ("redis", "rediss"):
        raise _malformed("it does not start with redis:// or rediss://")
    if not parts.hostname or port == 0:
        raise _malformed("it names no host and port")
    if "#" in url or not re.fullmatch(r"(/[0-9]{0,9})?", parts.path):
        raise _malformed("what follows the host is not a database number")
    if parts.username and parts.password is None:
        raise _malformed("a password needs a colon before it")
    tls = parts.scheme == "rediss"
    pairs = (pair.partition("=") for pair in parts.query.split("&") if pair)
    options = {name: unquote(value) for name, _, value in pairs}
    salt = options.pop("salt", "")
    if options.keys() - set(_TLS_FILES if tls else ()):
        raise _malformed(f"its only options are salt and, with rediss://, {', '.join(_TLS_FILES)}")
    username, password = (unquote(text) if text else None for text in (parts.username, parts.password))
    return RedisAddress(
        parts.hostname, port or _USUAL_PORT, int(parts.path[1:] or 0), username, password, tls, options, salt
    )


def _malformed(cause: str) -> UserError:
    return UserError(
        f"The --store URL is not valid: {cause}. Write redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], "
        "or rediss:// for TLS, and percent-encode any / ? # [ ] % in the password."
    )
