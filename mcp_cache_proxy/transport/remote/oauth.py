"""Signing in, refreshing and signing out, all done by `mcp.client.oauth`. Importing it is slow."""

import contextlib
import functools
import logging
import os
import secrets
import sys
import threading
import webbrowser
from collections.abc import Awaitable, Callable, Iterator, Sequence
from pathlib import Path

import anyio
import httpx2
import msgspec
from filelock import FileLock, Timeout
from mcp.client import oauth as sdk
from msgspec.structs import replace

from mcp_cache_proxy.support import log, system
from mcp_cache_proxy.support.settings import OAuthOptions
from mcp_cache_proxy.transport.remote.failures import RemoteError, SignInNeeded, network_error
from mcp_cache_proxy.transport.remote.renewal import BROWSER_OPENED, Renewal, RenewalOutcome
from mcp_cache_proxy.transport.remote.sign_ins import SignIn, SignInFile, SignIns

_TOKEN_KINDS = ("tokens", "grant_tokens")

# The SDK's warnings repeat its errors. Without a handler, Python would print them.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class _SharedTokens(sdk.InMemoryOAuthStore):
    """Tokens go to the shared file. The SDK locks them through `compare_and_set`, so one process spends each."""

    def __init__(self, file: SignInFile) -> None:
        super().__init__()
        self._file = file
        self.changes_account = False

    async def get(self, key: sdk.StoreKey) -> str | None:
        return self._file.read().state if key.kind in _TOKEN_KINDS else await super().get(key)

    async def compare_and_set(
        self, key: sdk.StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        if key.kind not in _TOKEN_KINDS:
            return await super().compare_and_set(key, expected, value, ttl)
        with _lock(self._file, ".lock"):
            stored = self._file.read()
            if stored.state != expected:
                return False
            account = stored.account if stored.account and not self.changes_account else secrets.token_hex(8)
            self._file.write(SignIn(account, value))
            return True


class _Steps(sdk.OAuthSteps):
    link = ""
    """The latest authorization URL. The SDK itself gives us only a loopback address that leads there."""

    async def start_authorization(
        self,
        ctx: sdk.StepContext,
        discovery: sdk.Discovery,
        client: sdk.RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> sdk.PendingAuthorization:
        pending = await super().start_authorization(ctx, discovery, client, scopes, **params)
        self.link = pending.url
        return pending


class Authorizer:
    """The methods raise RemoteError."""

    def __init__(self, url: httpx2.URL, file: SignInFile, options: OAuthOptions) -> None:
        self._url, self._options = str(url), options
        self._file = file
        self._store, self._steps = _SharedTokens(file), _Steps()

    def sign_in(
        self,
        show_link: Callable[[str], None],
        open_browser: bool,
        seconds: float,
        challenge: sdk.Challenge | None = None,
    ) -> None:
        async def show(start_url: str) -> None:
            show_link(self._steps.link)
            if open_browser:  # Some browsers return only when they are closed.
                threading.Thread(target=webbrowser.open, args=(start_url,), daemon=True).start()

        async def sign_in(auth: sdk.UserAuth) -> None:
            if (await auth.get_settings()).grant:
                await auth.refresh()
            else:
                await sdk.authorize_in_browser(auth, challenge, open_url=show, timeout=seconds)

        self._store.changes_account = True
        self._run(sign_in, challenge)

    def refresh(self, stale_token: str | None, challenge: sdk.Challenge | None) -> None:
        """Raises SignInNeeded if that takes a person."""
        self._run(lambda auth: auth.get_access_token(rejected_token=stale_token, challenge=challenge), challenge)

    def sign_out(self) -> bool:
        """Whether the authorization server, too, has revoked the tokens."""
        self._store.changes_account = True
        tokens = self._stored_tokens()
        if tokens and tokens.client and tokens.client.kind == "pre_registered":  # Revoking takes its secret.
            self._options = replace(self._options, client_id=tokens.client.client_id)
        return self._run(lambda auth: auth.delete_tokens())

    def _run[T](self, work: Callable[[sdk.UserAuth], Awaitable[T]], challenge: sdk.Challenge | None = None) -> T:
        async def run() -> T:
            app = sdk.OAuthApp(
                "mcp-cache",
                store=self._store,
                server_settings={self._url: await self._server_settings(challenge)},
                steps=self._steps,
                http_client_factory=_http_client,
            )
            return await work(app.auth(self._url, user_id="local"))

        with _explained(httpx2.URL(self._url).netloc.decode()):
            return anyio.run(run)

    async def _server_settings(self, challenge: sdk.Challenge | None) -> sdk.ServerSettings:
        options = self._options
        scopes = options.scope.split() if options.scope else None
        port = options.callback_port or 0
        if not options.client_id:
            return sdk.ServerSettings(scopes=scopes, redirect_uri=f"http://127.0.0.1:{port}/{{issuer_hash}}/callback")
        server = await self._authorization_server(challenge)
        client = sdk.RegisteredClient(
            issuer=server.issuer, client_id=options.client_id, client_secret=options.client_secret
        )
        grants = server.model_dump().get("grant_types_supported") or ()
        if options.client_secret and "client_credentials" in grants and "authorization_code" not in grants:
            return sdk.ServerSettings(client=client, grant=sdk.client_credentials, scopes=scopes or ())
        # The user registers this address by hand, so it cannot depend on the issuer.
        redirect_uri = f"http://localhost:{port}/callback"
        return sdk.ServerSettings(
            client=client, scopes=scopes, redirect_uri=redirect_uri, allow_fixed_redirect_uri=True
        )

    async def _authorization_server(self, challenge: sdk.Challenge | None) -> sdk.AuthorizationServerMetadata:
        """A client's secret stays with the issuer that it was first used at, whichever the server names later."""
        tokens = self._stored_tokens()
        if tokens and tokens.client and tokens.client.client_id == self._options.client_id:
            return tokens.authorization_server
        context = sdk.StepContext(server_url=self._url, challenge=challenge, http_client_factory=_http_client)
        return (await self._steps.discover(context)).authorization_server

    def _stored_tokens(self) -> sdk.Tokens | None:
        try:
            return sdk.StoredTokens.model_validate_json(self._file.read().state or "").tokens
        except ValueError:
            return None


def _http_client() -> httpx2.AsyncClient:
    """Plain http is for loopback only, where a network proxy must not read it."""
    return httpx2.AsyncClient(verify=_tls(), mounts={"http://": None})


_tls = functools.cache(httpx2.create_ssl_context)


def _lock(file: SignInFile, suffix: str) -> FileLock:
    system.make_private_dir(file.path.parent)
    return FileLock(file.path.with_suffix(suffix), mode=0o600)


@contextlib.contextmanager
def _explained(host: str) -> Iterator[None]:
    """The SDK's advice is for programmers, and follows the first sentence."""
    try:
        yield
    except sdk.PreRegistrationRequiredError:
        raise SignInNeeded(
            "It does not register clients by itself. If it takes an API key, give that with --header. Otherwise "
            "register http://localhost:PORT/callback with it, and give --client-id and --callback-port."
        ) from None
    except sdk.AuthorizationRequiredError as error:
        raise SignInNeeded("" if error.reason == "no_tokens" else f"{error}.") from None
    except sdk.OAuthError as error:
        text = f"Cannot sign in to {host}. {str(error).partition('. ')[0]}."
        if error.reason == "network_error" and error.__cause__:
            text += f" {network_error(error.__cause__, 'that host', None)}"
        elif isinstance(error.__cause__, OSError):
            text += f" {error.__cause__}."
        elif error.reason == "issuer_not_listed":
            text += " To give the client's id and secret to that issuer, run mcp-cache logout first."
        raise (RemoteError if isinstance(error, sdk.OAuthUnavailableError) else SignInNeeded)(text) from None
    except (OSError, ValueError) as error:  # From the proxy and certificate variables, or a bad scope.
        raise RemoteError(f"Cannot sign in to {host}: {getattr(error, 'strerror', type(error).__name__)}.") from None


def _renew(renewal: Renewal, refreshing: threading.Lock, answer: Callable[[bytes], None]) -> None:
    url = httpx2.URL(renewal.url)
    file = SignIns(Path(renewal.cache_dir), url, renewal.options.client_id).current()
    authorizer = Authorizer(url, file, renewal.options)
    challenge = None
    if rejection := renewal.rejection:
        response = httpx2.Response(rejection.status, headers={"WWW-Authenticate": rejection.challenge})
        challenge = sdk.Challenge.from_response(response, renewal.url)
    try:
        if not renewal.may_refresh:
            raise SignInNeeded("It refuses a refreshed token too.")
        with refreshing:
            authorizer.refresh(renewal.stale_token, challenge)
            return
    except SignInNeeded:
        if not renewal.may_open_browser:
            raise

    def show_link(link: str) -> None:
        answer(BROWSER_OPENED)
        log.log(f"sign in to {url.netloc.decode()} in your browser. If none opens, go to {link}")

    try:  # Several proxies that start together open one tab.
        with _lock(file, ".browser").acquire(timeout=renewal.wait_seconds):
            token = file.read().token()
            if not token or token.access_token == renewal.stale_token:
                authorizer.sign_in(show_link, True, renewal.browser_seconds, challenge)
    except Timeout:
        raise SignInNeeded("Another proxy has opened the browser for it.") from None
    except OSError as error:
        raise RemoteError(f"Cannot keep a sign-in in {file.path.parent}: {error.strerror}.") from None


def serve() -> None:
    """The process that a proxy starts for one Renewal."""
    renewal = msgspec.json.decode(sys.stdin.buffer.readline(), type=Renewal)
    lifeline, answers, nowhere = os.dup(0), os.dup(1), os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):  # The browser inherits these.
        os.dup2(nowhere, descriptor)
    refreshing = threading.Lock()

    def answer(line: bytes) -> None:
        with contextlib.suppress(OSError):
            os.write(answers, line)

    def end_with_the_proxy() -> None:
        os.read(lifeline, 1)
        with refreshing:
            os._exit(0)

    threading.Thread(target=end_with_the_proxy, daemon=True).start()
    try:
        _renew(renewal, refreshing, answer)
        outcome = RenewalOutcome(renewed=True)
    except RemoteError as error:
        outcome = RenewalOutcome(str(error), needs_person=isinstance(error, SignInNeeded))
    answer(msgspec.json.encode(outcome) + b"\n")
