"""Getting a new token is left to a short-lived process, which loads the SDK.

That keeps the proxy small, keeps a browser's output off our stdout, and lets a refresh finish if we are killed.
"""

import contextlib
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable

import msgspec
from msgspec import Struct

from mcp_cache_proxy.support import surroundings
from mcp_cache_proxy.support.settings import OAuthOptions
from mcp_cache_proxy.transport.remote.failures import RemoteError

BROWSER_SECONDS = 300.0
"""How long a person has to sign in."""

BROWSER_OPENED = b"browser\n"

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
    purpose: str
    """Empty for a sign-in, or the challenge that asks for more scopes."""
    rejection: Rejection | None
    may_refresh: bool
    may_open_browser: bool
    wait_seconds: float
    """How long the request that needs the token waits."""

    @property
    def browser_seconds(self) -> float:
        """The sign-in stays open after that request has failed, unless `login` would find its port taken."""
        return self.wait_seconds if self.options.callback_port else max(self.wait_seconds, BROWSER_SECONDS)


class RenewalOutcome(Struct):
    """What it answers, on its stdout. BROWSER_OPENED may come first."""

    failure: str = ""
    renewed: bool = False
    needs_person: bool = True


class Attempt:
    """One run of the OAuth process. It ends when its stdin closes, but not in the middle of a refresh."""

    def __init__(self, renewal: Renewal, on_browser: Callable[[], object]) -> None:
        self._renewal, self._on_browser = renewal, on_browser
        self.deadline = time.monotonic() + renewal.wait_seconds
        self.outcome: RenewalOutcome | None = None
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
        threading.Thread(target=self._converse, daemon=True).start()

    def is_open_for(self, renewal: Renewal) -> bool:
        own = self._renewal
        return not self.outcome and (own.stale_token, own.purpose) == (renewal.stale_token, renewal.purpose)

    def dismiss(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def _converse(self) -> None:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(msgspec.json.encode(self._renewal) + b"\n")
            self._process.stdin.flush()
            while (line := self._process.stdout.readline()) == BROWSER_OPENED:
                self._on_browser()
            self.outcome = msgspec.json.decode(line, type=RenewalOutcome)
        except OSError, ValueError:
            self.outcome = RenewalOutcome(surroundings.upgrade_notice() or "The process that signs in gave no answer.")
        self.dismiss()
        self._process.stdout.close()
        self._process.wait()
