"""One HTTP request to the server: with the user's credentials, within its origin, and stoppable at any point."""

import contextlib
import functools
import socket
import ssl
from collections.abc import Callable, Iterator, Mapping
from http.cookiejar import CookieJar
from typing import Any

import httpx2
from msgspec import Struct

from mcp_cache_proxy import __version__
from mcp_cache_proxy.support import cancellation, log
from mcp_cache_proxy.transport.remote.credentials import Credentials
from mcp_cache_proxy.transport.remote.failures import Refusal, RemoteError, network_error
from mcp_cache_proxy.transport.remote.renewal import Rejection
from mcp_cache_proxy.transport.remote.target import Target

CONNECT_SECONDS = 10.0

_KEEP_ALIVE_SECONDS = 4.0
"""Node and uvicorn hang up after 5. A call that crossed with that would be lost, since none is sent twice."""
_IDLE_CONNECTIONS = 8
_MAX_REDIRECTS = 5
_ERROR_BODY_BYTES = 1 << 16
_JSON_ERROR_BODY_BYTES = 1 << 26
"""A JSON-RPC error is passed on whole, with its data."""


class HttpRequest(Struct, frozen=True):
    method: str
    headers: Mapping[str, str]
    silence_seconds: float | None
    body: bytes | None = None
    url: httpx2.URL | None = None
    """If it is not the target's."""
    may_prompt: bool = False
    """Whether somebody waits for it, so that a browser may be opened."""
    on_sent: Callable[[], object] = lambda: None


class Connections:
    def __init__(self, target: Target, credentials: Credentials) -> None:
        self.target, self._credentials = target, credentials
        self._cookies = CookieJar()  # Load balancers pin a session with one.
        self._idle: dict[bool, list[_Connection]] = {True: [], False: []}
        """By whether they go around a network proxy."""

    @contextlib.contextmanager
    def open(self, request: HttpRequest) -> Iterator[httpx2.Response]:
        """A successful response, unread. Raises RemoteError or Cancelled, also while the body is read.

        The request is repeated only after a redirect or a refused token, when the server has not acted on it.
        """
        rejections: list[Rejection] = []
        while True:
            token = self._credentials.token(rejections, request.may_prompt)
            with self._send(request, token) as response:
                if response.is_success:
                    self._credentials.accepted(token)
                    yield response
                    return
                refusal = self.refusal(response, _error_body(response))
            if not (rejection := self._credentials.rejection(response, token)):
                raise refusal
            rejections.append(rejection)

    def refusal(self, response: httpx2.Response, body: bytes) -> Refusal:
        url, authorization = self.target.url, response.request.headers.get("authorization", "")
        values = [authorization, *self.target.headers.values(), *url.params.values(), url.password]
        return Refusal(response, body, [value.rpartition(" ")[2] for value in values])

    @contextlib.contextmanager
    def _send(self, request: HttpRequest, token: str | None) -> Iterator[httpx2.Response]:
        # A network proxy would read credentials that travel over plain http.
        direct = self.target.url.scheme == "http" and bool(token or self.target.has_credentials)
        idle = self._idle[direct]
        try:
            connection = idle.pop()
        except IndexError:
            connection = _Connection(self._new_client(direct))
        try:
            with (
                cancellation.stopped_by(connection.abort),
                contextlib.closing(self._follow(connection, request, token)) as response,
            ):
                log.debug(f"{request.method} to {self.target.host}: HTTP {response.status_code}")
                yield response
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
            cancellation.check()
            raise network_error(error, self.target.host, request.silence_seconds) from None
        finally:
            if len(idle) < _IDLE_CONNECTIONS:
                idle.append(connection)
            else:
                connection.client.close()

    def _follow(self, connection: _Connection, request: HttpRequest, token: str | None) -> httpx2.Response:
        seconds = request.silence_seconds
        sent = connection.client.build_request(
            request.method,
            request.url or self.target.url,
            content=request.body,
            headers={**request.headers, "Authorization": f"Bearer {token}"} if token else request.headers,
            timeout=httpx2.Timeout(seconds, connect=min(seconds or CONNECT_SECONDS, CONNECT_SECONDS)),
            extensions={"trace": functools.partial(connection.observe, request.on_sent)},
        )
        response = connection.client.send(sent, stream=True)
        for _ in range(_MAX_REDIRECTS):
            redirected = response.next_request
            if not (redirected and redirected.method == sent.method and self.target.same_origin(redirected.url)):
                break
            response.close()
            response = connection.client.send(redirected, stream=True)
        return response

    def _new_client(self, direct: bool) -> httpx2.Client:
        try:
            client = httpx2.Client(
                headers={"User-Agent": f"mcp-cache/{__version__}"},
                cookies=self._cookies,
                verify=self._tls,
                trust_env=not direct,
                limits=httpx2.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS),
            )
        except ValueError, httpx2.InvalidURL:
            raise RemoteError("HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an http, https or socks5 URL.") from None
        except OSError as error:
            raise RemoteError(f"Cannot read the certificates in SSL_CERT_FILE: {error.strerror}.") from None
        client.headers.update(self.target.headers)
        return client

    @functools.cached_property
    def _tls(self) -> ssl.SSLContext:
        """Loading the system's certificates is slow, so a plain URL gets a context that trusts none."""
        secure = self.target.url.scheme == "https"
        return httpx2.create_ssl_context() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class _Connection:
    """A client that serves one request at a time, so that we know the socket that a request is waiting on."""

    def __init__(self, client: httpx2.Client) -> None:
        self.client = client
        self._socket: socket.socket | None = None

    def observe(self, on_sent: Callable[[], object], event: str, details: dict[str, Any]) -> None:
        """httpx2's `trace` extension."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
        elif event.endswith("send_request_headers.started"):
            cancellation.check()
        elif event.endswith("receive_response_headers.started") and details["request"].method != b"CONNECT":
            on_sent()

    def abort(self) -> None:
        if self._socket:
            with contextlib.suppress(OSError):  # SSLSocket's own method would drop the TLS state under its reader.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


def _error_body(response: httpx2.Response) -> bytes:
    content_type = response.headers.get("content-type", "")
    limit = _JSON_ERROR_BODY_BYTES if "json" in content_type else _ERROR_BODY_BYTES
    body = bytearray()
    with contextlib.suppress(httpx2.HTTPError):  # The status says more than a broken body.
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > limit:
                break
    return bytes(body)
