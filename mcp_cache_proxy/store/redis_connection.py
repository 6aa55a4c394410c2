"""The connection to Redis: each command has a time limit, and each failure is told in words of our own."""

import threading
import time
from typing import Any

from mcp_cache_proxy.store.base import Unavailable
from mcp_cache_proxy.support.deadline import within
from mcp_cache_proxy.support.redis_url import RedisAddress

COMMAND_SECONDS = 2.0
PAUSE_SECONDS = 5.0
"""A server that was too slow is left alone for this long, so that calls do not each wait for it."""

_TOO_SLOW = "is not answering in time"


class RedisConnection:
    def __init__(self, address: RedisAddress) -> None:
        self._address = address
        self._paused_until = 0.0
        self._client: Any = None
        self._lock = threading.Lock()

    def call(self, *command: str | bytes | int) -> Any:
        """Raises Unavailable, after which the command may or may not have taken effect."""
        if time.monotonic() < self._paused_until:
            raise self.unavailable(_TOO_SLOW)
        client = self._opened()

        from redis import RedisError

        try:
            return within(COMMAND_SECONDS, lambda: client.execute_command(*command))
        except (RedisError, OSError, ValueError) as error:  # ValueError: a bad host name, or no Redis at that port.
            cause = _cause(error)
            raise (self.too_slow() if cause == _TOO_SLOW else self.unavailable(cause)) from None

    def too_slow(self) -> Unavailable:
        self._paused_until = time.monotonic() + PAUSE_SECONDS
        return self.unavailable(_TOO_SLOW)

    def unavailable(self, cause: str) -> Unavailable:
        return Unavailable(f"Redis at {self._address} {cause}.")

    def _opened(self) -> Any:
        with self._lock:
            if self._client is None:
                self._client = _client(self._address)
            return self._client


def _client(address: RedisAddress) -> Any:
    import redis  # It takes 0.1 s, which a proxy that stores nothing never pays.

    options: dict[str, Any] = {
        "host": address.host,
        "port": address.port,
        "db": address.database,
        "username": address.username,
        "password": address.password,
        "protocol": 2,
        "socket_timeout": COMMAND_SECONDS,
        "socket_connect_timeout": COMMAND_SECONDS,
    }
    if address.tls:
        options |= {"connection_class": redis.SSLConnection, "ssl_cert_reqs": "required", "ssl_check_hostname": True}
        options |= address.tls_files
    return redis.Redis(connection_pool=redis.ConnectionPool(**options))


def _cause(error: Exception) -> str:
    """Never the error's own text: a server may quote the command that it refused, password included."""
    from redis import exceptions

    match error:
        case exceptions.TimeoutError() | TimeoutError():
            return _TOO_SLOW
        case exceptions.AuthenticationError():
            return "did not accept the user name and password"
        case exceptions.NoPermissionError():
            return "does not let this user run a command that mcp-cache needs"
        case exceptions.ReadOnlyError():
            return "is a read-only replica"
        case exceptions.ResponseError() if "maxmemory" in str(error):
            return "is full"
        case exceptions.ResponseError() if "DB index" in str(error):
            return "has no database of that number"
        case exceptions.ResponseError():
            return "refused a command"
        case _ if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "has a certificate that could not be verified (ssl_ca_certs in the URL names a private authority)"
        case _ if isinstance(error.__context__, FileNotFoundError):
            return "cannot be reached, since a certificate or key file in the URL is missing"
    return "cannot be reached"
