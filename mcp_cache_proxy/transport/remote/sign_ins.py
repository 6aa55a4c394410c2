"""Where a sign-in is kept: one private file for each URL and OAuth client, which every proxy of this user reads."""

import hashlib
import time
from pathlib import Path

import httpx2
import msgspec
from msgspec import Struct

from mcp_cache_proxy.support import system

_NAME_BYTES = 16


class AccessToken(Struct):
    access_token: str
    expires_at: float | None = None

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and time.time() >= self.expires_at


class _SdkState(Struct):
    """The part that we read of the SDK's `StoredTokens`."""

    tokens: AccessToken | None = None


class SignIn(Struct):
    account: str = ""
    """Random, and new with each sign-in and sign-out, but not with a refresh."""
    state: str | None = None
    """As `mcp.client.oauth` wrote it."""

    def token(self) -> AccessToken | None:
        try:
            return msgspec.json.decode(self.state or "{}", type=_SdkState).tokens
        except ValueError:
            return None


class SignInFile(Struct, frozen=True):
    path: Path

    def read(self) -> SignIn:
        """A missing or damaged file is no sign-in."""
        try:
            return msgspec.json.decode(self.path.read_bytes(), type=SignIn)
        except OSError, ValueError:
            return SignIn()

    def write(self, sign_in: SignIn) -> None:
        """Readers see all of it or none. The caller holds the file's lock."""
        draft = self.path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        system.write_private(draft, msgspec.json.encode(sign_in))
        system.replace(draft, self.path)


class SignIns:
    """Those of one URL."""

    def __init__(self, cache_dir: Path, url: httpx2.URL, client_id: str | None = None) -> None:
        self._folder, self._client_id = cache_dir / "sign-ins" / _digest(str(url)), client_id
        self._own = SignInFile(self._folder / f"{_digest(client_id or '')}.json")

    def current(self) -> SignInFile:
        """The named client's. If none was named, a sign-in through any client will do."""
        if self._client_id or self._own.read().state:
            return self._own
        return next(iter(self.with_tokens()), self._own)

    def with_tokens(self) -> list[SignInFile]:
        return [file for file in map(SignInFile, sorted(self._folder.glob("*.json"))) if file.read().token()]


def _digest(text: str) -> str:
    return hashlib.blake2b(ascii(text).encode(), digest_size=_NAME_BYTES).hexdigest()
