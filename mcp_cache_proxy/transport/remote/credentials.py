"""The access token for each request, and when to refresh it, open a browser or give up."""

import shlex
import threading
import time
from collections.abc import Sequence
from http import HTTPStatus

import httpx2

from mcp_cache_proxy.support import log
from mcp_cache_proxy.support.settings import Settings
from mcp_cache_proxy.transport.remote.failures import RemoteError, SignInNeeded, public_form
from mcp_cache_proxy.transport.remote.renewal import Attempt, Rejection, Renewal, RenewalOutcome
from mcp_cache_proxy.transport.remote.sign_ins import AccessToken, SignIns
from mcp_cache_proxy.transport.remote.target import Target

_WAIT_SECONDS = 25.0
"""How long a request waits for a sign-in. Clients give up after 30, and would never show our error."""
_POLL_SECONDS = 0.05
_MAX_REJECTIONS = 3
"""Enough for a refresh, a sign-in and more scopes."""


class Credentials:
    def __init__(self, target: Target, settings: Settings) -> None:
        self._target, self._settings = target, settings
        self._sign_ins = SignIns(settings.cache_dir, target.url, settings.oauth.client_id)
        self._lock = threading.Lock()
        self._attempt: Attempt | None = None
        self._prompted_for: set[str] = set()
        """The purposes for which the browser has been opened."""
        self._dead_token: str | None = None
        """One that only a person can replace."""

    def account(self) -> str:
        return self._sign_ins.current().read().account

    def token(self, rejections: Sequence[Rejection], may_prompt: bool) -> str | None:
        """The one to try after these refusals of a request. Raises RemoteError."""
        if self._target.has_own_authorization:
            return None
        if rejections:
            self._target.require_privacy()
            return self._renew(rejections[-1].token, rejections, may_prompt)
        if not (token := self._stored()):
            return None
        self._target.require_privacy()
        return self._renew(token.access_token, (), may_prompt) if token.expired else token.access_token

    def rejection(self, response: httpx2.Response, token: str | None) -> Rejection | None:
        """None if another token would not help."""
        rejection = Rejection(token, response.status_code, response.headers.get("www-authenticate", ""))
        if self._target.has_own_authorization or (self._target.headers and not (token or rejection.challenge)):
            return None  # The user's key is what was refused.
        lacks_scopes = rejection.status == HTTPStatus.FORBIDDEN and rejection.wants_scopes
        return rejection if lacks_scopes or rejection.status == HTTPStatus.UNAUTHORIZED else None

    def accepted(self, token: str | None) -> None:
        """Once a token has worked, a later need to sign in may open the browser again."""
        if token:
            self._prompted_for.discard("")

    def _renew(self, stale: str | None, rejections: Sequence[Rejection], may_prompt: bool) -> str:
        latest = rejections[-1] if rejections else None
        if len(rejections) > _MAX_REJECTIONS:
            raise self._sign_in_needed(latest, "It refuses each new token.")
        if not may_prompt and stale == self._dead_token:
            raise self._sign_in_needed(latest, "")
        purpose = latest.challenge if latest and latest.wants_scopes else ""
        refused_tokens = [rejection for rejection in rejections if rejection.token and not rejection.wants_scopes]
        with self._lock:
            if token := self._other_than(stale):
                return token
            outcome = self._await(
                Renewal(
                    url=str(self._target.url),
                    cache_dir=str(self._settings.cache_dir),
                    options=self._settings.oauth,
                    stale_token=stale,
                    purpose=purpose,
                    rejection=latest,
                    may_refresh=len(refused_tokens) <= 1,
                    may_open_browser=may_prompt and not self._settings.no_browser and purpose not in self._prompted_for,
                    wait_seconds=self._settings.timeout_seconds or _WAIT_SECONDS,
                )
            )
        if outcome.renewed and (stored := self._stored()):
            return stored.access_token
        if not outcome.needs_person:
            raise RemoteError(outcome.failure)
        if not purpose:
            self._dead_token = stale
        raise self._sign_in_needed(latest, outcome.failure)

    def _await(self, renewal: Renewal) -> RenewalOutcome:
        """An attempt that is still open for the same need is joined, with its deadline."""
        attempt = self._attempt
        if not (attempt and attempt.is_open_for(renewal)):
            if not (renewal.stale_token or renewal.may_open_browser or renewal.options.client_secret):
                return RenewalOutcome("If it takes an API key instead, give the right one with --header.")
            if attempt:
                attempt.dismiss()
            log.debug(f"getting a new token for {self._target.host}")
            self._attempt = attempt = Attempt(renewal, on_browser=lambda: self._prompted_for.add(renewal.purpose))
        while not attempt.outcome:
            if self._other_than(renewal.stale_token):
                attempt.dismiss()
                return RenewalOutcome(renewed=True)
            if time.monotonic() > attempt.deadline:
                return RenewalOutcome("No sign-in was finished in time.")
            time.sleep(_POLL_SECONDS)
        return attempt.outcome

    def _stored(self) -> AccessToken | None:
        return self._sign_ins.current().read().token()

    def _other_than(self, stale: str | None) -> str | None:
        """What another thread, another proxy or `login` has stored meanwhile."""
        token = self._stored()
        return token.access_token if token and token.access_token != stale and not token.expired else None

    def _sign_in_needed(self, rejection: Rejection | None, reason: str) -> SignInNeeded:
        url, settings = self._target.url, self._settings
        options = {
            "--cache-dir": None if settings.cache_dir == Settings().cache_dir else settings.cache_dir,
            "--client-id": settings.oauth.client_id,
            "--scope": " ".join([*(settings.oauth.scope or "").split(), *(rejection.more_scopes if rejection else ())]),
            "--callback-port": settings.oauth.callback_port,
        }
        words = [word for flag, value in options.items() if value for word in (flag, str(value))]
        command = shlex.join(["mcp-cache", "login", public_form(url) + ("?…" if url.query else ""), *words])
        with_query = ", with the URL's whole query" if url.query else ""
        status = f" (HTTP {rejection.status})" if rejection else ""
        sentences = [
            f"{self._target.host} needs a sign-in{status}.",
            reason,
            f"In a terminal, run{with_query}: {command}",
        ]
        return SignInNeeded(" ".join(filter(None, sentences)))
