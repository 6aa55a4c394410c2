"""What the repeat-call cache remembers."""

from dataclasses import dataclass
from typing import NamedTuple

from mcp_cache_proxy.reuse.rules import Life

VALIDATED_SECONDS = 86_400
"""An answer with a validator is worth keeping past STALE, since the origin may yet vouch for it."""


class Tag(NamedTuple):
    """Names the answers of a tool, for a URL, or both. The empty tag names them all."""

    tool: str = ""
    url: str = ""


class Validator(NamedTuple):
    """What an origin said of a page before the tool was asked for it."""

    header: str
    value: str
    place: str
    """A salted hash of the URL that said so, after redirects."""


class Question(NamedTuple):
    """What a call that a rule covers asks for."""

    key: str
    tool: str
    tags: frozenset[Tag]
    life: Life
    max_age: float
    can_force: bool
    """Whether the model has `cache_ttl` to get a live answer with."""
    account: str
    shared: bool
    """Its answer may come from, and go to, other runs."""
    origin_url: str | None
    """Set if the origin may be asked whether the page has changed."""


@dataclass(eq=False)
class Answer:
    key: str
    tool: str
    tags: frozenset[Tag]
    result: bytes | None
    """None while only the store has it."""
    received_at: float
    keep_seconds: float
    shared: bool
    stamp: str
    """The state of the scope's invalidations before the server was asked."""
    validator: Validator | None = None
    stored_id: str = ""


class Failure(NamedTuple):
    at: float
    text: str
    stamp: str
    tags: frozenset[Tag]
