"""What a tool call is to the cache: one that a rule covers, a read that just passes, or a write."""

import contextlib
import math
from enum import Enum, auto
from typing import NamedTuple

from mcp_cache_proxy.protocol.listing import Tool
from mcp_cache_proxy.reuse.answers import Question, Tag
from mcp_cache_proxy.reuse.arguments import KeyedArguments, decode
from mcp_cache_proxy.reuse.rules import Rules
from mcp_cache_proxy.reuse.urls import Hosts
from mcp_cache_proxy.support.jsontext import Buffer
from mcp_cache_proxy.support.settings import Settings

CACHE_TTL = "cache_ttl"
CACHE_TTL_ARGUMENT = {
    "type": "number",
    "description": "Oldest cached answer to accept, in seconds. 0 forces a live call.",
}

_PLAIN_PARAMS = {"name", "arguments", "_meta"}
"""Anything more, such as a task or the inputs of a retry, lies outside the key."""
_WRITING_METHODS = ("POST", "PUT", "PATCH", "DELETE")


class Uncovered(Enum):
    READ = auto()
    WRITE = auto()


class Circumstances(NamedTuple):
    """All that an answer may depend on but the call itself."""

    revision: str
    roots: str
    account: str
    private: bool
    """Something has happened that may have been a login, so this run's answers are its own."""


class Coverage:
    def __init__(self, settings: Settings) -> None:
        self.rules, self.hosts = Rules(settings.reuse), Hosts(settings.revalidate)
        self._across_runs = settings.reuse_across_runs

    def takes_ttl(self, tool: Tool) -> bool:
        """Whether `cache_ttl` is ours on this tool. The client may hold a list from an earlier run, which had it."""
        if tool.exempt or tool.nested:
            return False
        if not tool.listed:
            return self.rules.may_cover(tool.name, globs=True)
        has_room = tool.arguments is not None and CACHE_TTL not in tool.arguments
        return has_room and self.rules.may_cover(tool.name, globs=tool.read_only)

    def classify(self, tool: Tool, line: Buffer, max_age: float, given: Circumstances) -> Question | Uncovered:
        reads = tool.read_only and not tool.outdated
        globs = reads and not (tool.exempt or tool.nested)  # Another proxy's own tools answer from its store.
        uncovered = Uncovered.READ if reads else Uncovered.WRITE
        if not self.rules.may_cover(tool.name, globs):
            return uncovered
        try:
            params = decode(bytes(line))["params"]
            arguments = KeyedArguments(dict(params.get("arguments") or {}), dict(params.get("_meta") or {}))
        except ValueError, TypeError, RecursionError:
            return uncovered
        urls = arguments.urls
        if not (reads or (self.rules.vouch_for(tool.name, urls) and arguments.method not in _WRITING_METHODS)):
            return Uncovered.WRITE
        life = self.rules.life(tool.name, globs, urls)
        if not life or params.keys() - _PLAIN_PARAMS or not isinstance(params.get("arguments") or {}, dict):
            return Uncovered.READ
        anonymous = not (given.private or arguments.has_credentials)
        # The origin shows us what it shows a stranger who asks for one page.
        visible = anonymous and len(urls) == 1 and arguments.method == "GET" and self.hosts.allow(urls[0])
        return Question(
            key=arguments.key(tool.name, given.revision, given.roots, *filter(None, [given.account])),
            tool=tool.name,
            tags=frozenset(Tag(name, url) for name in ("", tool.name) for url in ("", *urls)),
            life=life,
            max_age=max_age,
            can_force=not (tool.exempt or tool.nested),
            account=given.account,
            shared=self._across_runs and anonymous,
            origin_url=urls[0] if visible else None,
        )


def seconds_in(value: object) -> float | None:
    """The age in a `cache_ttl`, or None for what is none. Models also send numbers as strings."""
    if value is None or value == "":
        return math.inf
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        with contextlib.suppress(ValueError, OverflowError):
            return float(value) if float(value) >= 0 else None
    return None
