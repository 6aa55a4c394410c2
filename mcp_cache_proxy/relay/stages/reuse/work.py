"""What the repeat-call cache asks of the store and of origins."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from mcp_cache_proxy.relay.chain import Work
from mcp_cache_proxy.relay.stored_answers import StoredAnswers
from mcp_cache_proxy.reuse.answers import Validator
from mcp_cache_proxy.reuse.urls import Hosts

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.services import Services
    from mcp_cache_proxy.transport.origin import PageState


class InStore[T](Work[T], frozen=True):
    instead = "calls go to the server while the cache fails"
    method: Callable[..., T]
    args: tuple[object, ...]

    def run(self, services: Services) -> T:
        return self.method(services.answers(), *self.args)


def in_store[T, *Args](method: Callable[[StoredAnswers, *Args], T], *args: *Args) -> Work[T]:
    return InStore(method, args)


class AskOrigin(Work["PageState"], frozen=True):
    instead = "calling the tool without asking the origin"
    url: str
    validator: Validator | None
    hosts: Hosts

    def run(self, services: Services) -> PageState:
        from mcp_cache_proxy.transport.origin import probe

        return probe(self.url, self.validator, self.hosts, services.answers().conceal)


class CountHit(Work[None], frozen=True):
    instead = "leaving the totals as they are"
    in_place = True
    server: str
    tool: str

    def run(self, services: Services) -> None:
        services.usage().add(self.server, self.tool, reuse_hits=1)
