"""The access token for each request. Getting a new one is left to a short-lived process, which loads the SDK.

That keeps the proxy small, keeps a browser's output off our stdout, and lets a refresh finish if we are killed.
"""

import contextlib
import re
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from http import HTTPStatus

import httpx2
import msgspec
from msgspec import Struct

from mcp_cache_proxy.support import log, surroundings
from mcp_cache_proxy.support.settings import OAuthOptions, Settings
from mcp_cache_proxy.transport.remote.failures import RemoteError, SignInNeeded
from mcp_cache_proxy.transport.remote.sign_ins import SignInFile
from mcp_cache_proxy.transport.remote.target import Target, public_form

BROWSER_SECONDS = 300.0
"""How long a person has to sign in."""

_WAIT_SECONDS = 25.0
"""How long a request waits for that. Clients give up after 30, and would never show our error."""
_POLL_SECONDS = 0.05
_MAX_REJECTIONS = 3
"""Enough for a refresh, a sign-in and more scopes."""
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.oauth import serve; serve()"
_MORE_SCOPES = re.compile(r'error\s*+=\s*+"?insufficient_scope')
_SCOPES = re.compile(r'\bscope="([^"]*+)"')


class Rejection(Struct):
    """The server's refusal of a token, or of a request without one."""

    token: str | None
    status: int
    challenge: str

    @property
    def wants_scopes(self) -> bool:
        return bool(_MORE_SCOPES.search(self.challenge))

    @property
    def more_scopes(self) -> list[str]:
        named = _SCOPES.search(self.challenge) if self.wants_scopes else None
        return named[1].split() if named else []


class Renewal(Struct):
    """What the OAuth process is asked, on its stdin."""

    url: str
    cache_dir: str
    options: OAuthOptions
    stale_token: str | None
    rejection: Rejection | None
    may_refresh: bool
    browser_seconds: float
    """Zero if no browser may be opened."""


class Outcome(Struct):
    """What it answers, on its stdout."""

    failure: str = ""
    renewed: bool = False
    needs_person: bool = True
    opened_browser: bool = False


class Credentials:
    def __init__(self, target: Target, settings: Settings) -> None:
        self._target, self._settings = target, settings
        self._file = SignInFile(settings.cache_dir, target.url)
        self._lock = threading.Lock()
        self._attempt: _Attempt | None = None
        self._asked: set[str] = set()
        """What the browser has been opened for: "" for a sign-in, or a challenge for more scopes."""

    def account(self) -> str:
        return self._file.read().account

    def token(self, rejections: Sequence[Rejection], may_prompt: bool) -> str | None:
        """The one to try after these refusals of a request. Raises RemoteError."""
        if self._target.has_own_authorization:
            return None
        if rejections:
            self._target.require_privacy()
            return self._renew(rejections[-1].token, rejections, may_prompt)
        if not (token := self._file.read().token()):
            return None
        self._target.require_privacy()
        expired = time.time() >= token.valid_until
        return self._renew(token.access_token, (), may_prompt) if expired else token.access_token

    def rejection(self, response: httpx2.Response, token: str | None) -> Rejection | None:
        """None if another token would not help."""
        rejection = Rejection(token, response.status_code, response.headers.get("www-authenticate", ""))
        helps = rejection.status == HTTPStatus.UNAUTHORIZED or (
            rejection.status == HTTPStatus.FORBIDDEN and rejection.wants_scopes
        )
        return rejection if helps and not self._target.has_own_authorization else None

    def accepted(self, token: str | None) -> None:
        """Once a token has worked, a later need to sign in may open the browser again."""
        if token:
            self._asked.discard("")

    def _renew(self, stale: str | None, rejections: Sequence[Rejection], may_prompt: bool) -> str:
        if len(rejections) > _MAX_REJECTIONS:
            raise self._sign_in_needed(rejections[-1], "It refuses each new token.")
        latest = rejections[-1] if rejections else None
        purpose = latest.challenge if latest and latest.wants_scopes else ""
        with self._lock:
            if token := self._other_than(stale):
                return token
            if not (self._attempt and self._attempt.outcome is None):
                may_open = may_prompt and not self._settings.no_browser and purpose not in self._asked
                may_refresh = sum(bool(r.token) and not r.wants_scopes for r in rejections) <= 1
                self._attempt = self._start(stale, latest, may_refresh, may_open)
                if may_open:
                    self._asked.add(purpose)
            attempt = self._attempt
            while attempt.outcome is None and time.monotonic() < attempt.deadline and not self._other_than(stale):
                time.sleep(_POLL_SECONDS)
            outcome = attempt.outcome or Outcome("No sign-in was finished in time.", opened_browser=True)
            token = self._other_than(stale)
            if token or attempt.outcome:
                attempt.dismiss()
                self._attempt = None
            if attempt.may_open and not outcome.opened_browser:
                self._asked.discard(purpose)
        if token:
            return token
        if outcome.renewed and (stored := self._file.read().token()):
            return stored.access_token  # It was issued again, or lives too briefly to count. The server decides.
        raise self._sign_in_needed(latest, outcome.failure) if outcome.needs_person else RemoteError(outcome.failure)

    def _other_than(self, stale: str | None) -> str | None:
        """What another thread, another proxy or `login` has stored meanwhile."""
        token = self._file.read().token()
        return token.access_token if token and token.access_token != stale and time.time() < token.valid_until else None

    def _start(self, stale: str | None, rejection: Rejection | None, may_refresh: bool, may_open: bool) -> _Attempt:
        log.debug(f"getting a new token for {self._target.host}")
        options, wait_seconds = self._settings.oauth, self._settings.timeout_seconds or _WAIT_SECONDS
        # The sign-in stays open after the request has failed, unless `login` would find its port taken.
        browser_seconds = wait_seconds if options.callback_port else max(wait_seconds, BROWSER_SECONDS)
        url, folder = str(self._target.url), str(self._settings.cache_dir)
        renewal = Renewal(url, folder, options, stale, rejection, may_refresh, browser_seconds if may_open else 0)
        return _Attempt(renewal, wait_seconds)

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


class _Attempt:
    """One run of the OAuth process. It ends when its stdin closes, but not in the middle of a refresh."""

    def __init__(self, renewal: Renewal, wait_seconds: float) -> None:
        self.may_open = bool(renewal.browser_seconds)
        self.deadline = time.monotonic() + wait_seconds
        self.outcome: Outcome | None = None
        flags = "-EP" if sys.flags.ignore_environment else "-P"
        try:
            self._process = subprocess.Popen(
                [sys.executable, flags, "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=surroundings.server_environment(),  # The browser inherits it.
                start_new_session=True,
            )
        except OSError as error:
            raise RemoteError(f"Cannot start the sign-in: {error.strerror}. Restart this server.") from None
        threading.Thread(target=self._converse, args=(renewal,), daemon=True).start()

    def dismiss(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def _converse(self, renewal: Renewal) -> None:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(msgspec.json.encode(renewal) + b"\n")
            self._process.stdin.flush()
            self.outcome = msgspec.json.decode(self._process.stdout.readline(), type=Outcome)
        except OSError, ValueError:
            self.outcome = Outcome(surroundings.upgrade_notice() or "The process that signs in gave no answer.")
        self.dismiss()
        self._process.stdout.close()
        self._process.wait()
