"""Where a sign-in is kept: one private file for each URL, which every proxy of this user reads."""

import hashlib
import math
from pathlib import Path

import httpx2
import msgspec
from msgspec import Struct

from mcp_cache_proxy.support import system


class AccessToken(Struct):
    access_token: str
    expires_at: float | None = None

    @property
    def valid_until(self) -> float:
        return math.inf if self.expires_at is None else self.expires_at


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


class SignInFile:
    def __init__(self, cache_dir: Path, url: httpx2.URL) -> None:
        self.path = cache_dir / "sign-ins" / f"{hashlib.blake2b(str(url).encode(), digest_size=16).hexdigest()}.json"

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
