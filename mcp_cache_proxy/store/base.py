"""What every store offers, and how each call may fail."""

import os
import re
from collections.abc import Iterable
from typing import Protocol

from msgspec import Struct

from mcp_cache_proxy.support.errors import UserError
from mcp_cache_proxy.support.jsontext import Buffer

SALT_BYTES = 16
_ID_BYTES = 6
"""Short for a model to copy, and too many values for two live entries to share one."""


class StoreError(UserError):
    """The store could not do what was asked."""


class Gone(StoreError):
    """No such entry: it expired, was evicted or deleted, or never existed."""


class Damaged(StoreError):
    """The entry exists, but cannot be read back exactly."""


class Unavailable(StoreError):
    """The shared store is down, slow, full or refusing. What it holds is unknown, and may be back later."""


class Incomplete(Unavailable):
    """A list that lacks the shared store's part. `entries` is the rest: fit to show, but not to clear by."""

    def __init__(self, message: str, entries: list[Entry]) -> None:
        super().__init__(message)
        self.entries = entries


class Entry(Struct, frozen=True, kw_only=True):
    """What is known about a stored line without reading it. It never holds the environment, nor any secret."""

    id: str
    scope: str
    server: str
    tool: str
    path: tuple[str, ...] = ("result",)
    """The keys that lead from the stored message to its tool result."""
    size_bytes: int
    tokens: int = 0
    created_at: float
    ttl_seconds: float
    about: str = ""
    """A short description for lists, such as a page's address and title. Manifests may lack it."""
    notes: dict[str, str] = {}
    """What the repeat-call cache keeps with an answer."""
    used_at: float = 0
    """Filled in by the store, like `stored_bytes`."""
    stored_bytes: int = 0

    @property
    def expires_at(self) -> float:
        return self.used_at + self.ttl_seconds


class Store(Protocol):
    """Shared by many processes and threads, without a daemon. Any call may raise StoreError."""

    def put(self, entry: Entry, data: Buffer) -> None:
        """Publish the entry whole or not at all, evicting others if need be. A whole entry with this id is kept."""

    def get(self, entry_id: str, renew: bool = True) -> Entry:
        """Look an entry up and, unless told not to, restart its life. Raises Gone or Damaged."""

    def read(self, entry_id: str) -> bytes:
        """Exactly the bytes that were put. Raises Gone or Damaged."""

    def delete(self, entry_id: str) -> bool:
        """Whether there was such an entry. Its attachments go with it."""

    def entries(self, prefix: str = "resp_") -> list[Entry]:
        """The live entries whose ids start so, of all scopes, newest first. It raises rather than miss any."""

    def attach(self, entry_id: str, name: str, data: bytes) -> None:
        """Keep derived data with an entry, in place of any of that name (letters, digits and hyphens)."""

    def attachment(self, entry_id: str, name: str) -> bytes | None:
        """None where it is missing or damaged, since it can be derived again. It raises where that is unknown."""

    def clean(self) -> None:
        """Remove what has expired, what exceeds the cap, and the leftovers of crashes."""

    def salt(self) -> bytes:
        """The key of scopes' hashes, the same for all who share the store."""


def new_id() -> str:
    return "resp_" + os.urandom(_ID_BYTES).hex()


def is_id(text: str) -> bool:
    """Whether this names a response, or an answer kept for a repeated call."""
    return re.fullmatch(r"resp_[0-9a-f]{12}|call_[0-9a-f]{12,96}", text) is not None


def missing(entry_id: str) -> Gone:
    return Gone(f"{entry_id} is not in the cache." if is_id(entry_id) else "There is no such response.")


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9-]{1,200}", name):
        raise StoreError(f"{name!r} cannot name an attachment: use letters, digits and hyphens.")
    return name


def newest_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: -entry.created_at)
