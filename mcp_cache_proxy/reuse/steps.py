"""What the cache remembers, and what it asks the relay to do."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mcp_cache_proxy.protocol.actions import Replay, ToServer
from mcp_cache_proxy.protocol.messages import RequestId
from mcp_cache_proxy.reuse.rules import Life
from mcp_cache_proxy.support.jsontext import Buffer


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


@dataclass(frozen=True, eq=False)
class Call:
    """A client's request that a rule covers."""

    id: RequestId
    line: Buffer
    """As the server is to get it."""
    tool: str
    key: str
    tags: frozenset[Tag]
    life: Life
    max_age: float
    modern: bool
    exempt: bool
    shared: bool
    """Its answer may come from, and go to, other runs."""
    origin_url: str | None
    """Set if the origin may be asked whether the page has changed."""
    progress_token: object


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


@dataclass(eq=False)
class Flight:
    """One call to the server, and the clients' calls that wait for it."""

    id: RequestId
    call: Call
    line: Buffer
    started_at: float
    stamp: str
    previous: Answer | None
    waiting: list[Call] = field(default_factory=list)
    validator: Validator | None = None
    sent: bool = False
    personal: bool = False
    """The server asked the client something meanwhile, so the answer may depend on more than the key."""

    @property
    def background(self) -> bool:
        return self.id != self.call.id


@dataclass(frozen=True)
class Deliver:
    """Hand this line to the session, as if the server had just written it."""

    line: Buffer
    replay: Replay | None = None


@dataclass(frozen=True)
class Look:
    """Read the stamp, and any stored answer better than `held`. Report to `Cache.looked`."""

    call: Call
    held: Answer | None
    epoch: int


@dataclass(frozen=True)
class Probe:
    """Ask the origin. Report to `Cache.probed`."""

    flight: Flight
    url: str
    validator: Validator | None


@dataclass(frozen=True)
class Save:
    """Store the answer, report to `Memory.saved`, and go on with `then`."""

    answer: Answer
    result: bytes
    then: list[Step]


@dataclass(frozen=True)
class Forget:
    """Delete the shared answer to this call, and go on with `then`."""

    key: str
    then: list[Step]


@dataclass(frozen=True)
class Announce:
    """Tell the other proxies of this scope of a write, and go on with `then`."""

    then: list[Step]


Step = ToServer | Deliver | Look | Probe | Save | Forget | Announce
