"""What the repeat-call cache asks of the store and of origins."""

from typing import TYPE_CHECKING

from mcp_cache_proxy.relay.chain import Work
from mcp_cache_proxy.reuse.answers import Answer, Question, Tag, Validator
from mcp_cache_proxy.reuse.urls import Hosts
from mcp_cache_proxy.support.errors import UserError

if TYPE_CHECKING:
    from mcp_cache_proxy.relay.services import Services
    from mcp_cache_proxy.transport.origin import Finding


class _CacheWork[T](Work[T], frozen=True):
    instead = "calls go to the server while the cache fails"


class CountHit(_CacheWork[None], frozen=True):
    in_place = True
    server: str
    tool: str

    def run(self, services: Services) -> None:
        services.usage().add(self.server, self.tool, reuse_hits=1)


class Look(_CacheWork[tuple[str, Answer | None]], frozen=True):
    """The current stamp, and any stored answer that is better than the one held."""

    question: Question
    held: Answer | None
    across_runs: bool

    def run(self, services: Services) -> tuple[str, Answer | None]:
        stamp = services.answers().stamp(self.question.tags) if self.across_runs else ""
        return stamp, services.answers().find(self.question, self.held, stamp)


class Probe(_CacheWork["Finding"], frozen=True):
    url: str
    validator: Validator | None
    hosts: Hosts

    def run(self, services: Services) -> Finding:
        from mcp_cache_proxy.transport.origin import probe

        return probe(self.url, self.validator, self.hosts, services.answers().conceal)


class Save(_CacheWork[str], frozen=True):
    """Gives the answer's id in the store."""

    answer: Answer
    result: bytes
    server: str

    @property
    def size_bytes(self) -> int:
        return len(self.result)

    def run(self, services: Services) -> str:
        return services.answers().save(self.answer, self.result, self.server)


class Forget(_CacheWork[None], frozen=True):
    """Delete the shared answer that has this key."""

    key: str

    def run(self, services: Services) -> None:
        services.store().delete(services.answers().shared_id(self.key))


class Discard(_CacheWork[None], frozen=True):
    stored_ids: list[str]

    def run(self, services: Services) -> None:
        for stored_id in self.stored_ids:
            services.store().delete(stored_id)


class Announce(_CacheWork[bool], frozen=True):
    """Tell the other proxies of this scope of a write."""

    def run(self, services: Services) -> bool:
        services.answers().void(Tag())
        return True


class Tidy(_CacheWork[None], frozen=True):
    """After a save, make room. After a write, delete what it has made void."""

    after_write: bool

    def run(self, services: Services) -> None:
        answers = services.answers()
        with answers.tidying:
            if self.after_write:
                answers.sweep()
            else:
                answers.trim()


class CountAnswers(_CacheWork[int], frozen=True):
    """How many of these, and of the shared ones, still hold."""

    own: list[Answer]

    def run(self, services: Services) -> int:
        answers = services.answers()
        return sum(answer.stamp == answers.stamp(answer.tags) for answer in self.own) + len(answers.sweep())


class Invalidate(_CacheWork[int | UserError], frozen=True):
    """How many shared answers had this tag, or why the store could not be told."""

    tag: Tag

    def run(self, services: Services) -> int | UserError:
        try:
            answers = services.answers()
            before = answers.sweep()
            answers.void(self.tag)
            return len(before - answers.sweep())
        except UserError as error:
            return error
